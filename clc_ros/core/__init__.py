"""The data that every other layer shares: tasks, plans, worlds, episodes and cards."""
