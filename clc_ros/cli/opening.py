"""Opens what the options name: the store, and the workers."""

from pathlib import Path
from typing import TYPE_CHECKING

from clc_ros.core import paths
from clc_ros.core.progress import Progress

if TYPE_CHECKING:
    from clc_ros.core.workers import Workers
    from clc_ros.store import Store


def open_store(root: Path | None) -> "Store":
    from clc_ros.store import Store

    return Store(root or paths.default_store())


def open_workers(jobs: int, scheduler: str | None, progress: Progress) -> "Workers":
    """For a `with` block. The same command goes on from where it was interrupted."""
    from clc_ros.core.workers import Workers

    return Workers(jobs, scheduler, paths.data_home() / "campaigns", progress)
