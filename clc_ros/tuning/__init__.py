"""Finding an envelope from a recorded flight, and trying an envelope on one."""
