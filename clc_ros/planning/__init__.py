"""Motion planning with OMPL, and the check that every plan must pass."""
