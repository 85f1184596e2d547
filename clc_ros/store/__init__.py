"""One directory that holds everything: SQLite for episodes, cards and incidents; MCAP for clips."""

from clc_ros.store.store import Store

__all__ = ["Store"]
