"""Procedural memory and a control-barrier reflex for ROS 2 robots."""
