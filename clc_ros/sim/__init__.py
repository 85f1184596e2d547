"""Simulators: the MuJoCo sandbox and Gazebo. Both are built from the envelope and the world."""
