"""Motion primitives and retiming."""
