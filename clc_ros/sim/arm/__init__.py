"""A simulated arm in its cell, from any URDF, in the sandbox and in Gazebo."""
