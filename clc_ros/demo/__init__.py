"""The stories, and a whole stack in one process to run them on."""
