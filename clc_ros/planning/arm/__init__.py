"""Planning in the joint space of a serial arm."""
