"""Where the runs of a campaign take place. Results do not depend on it."""

import multiprocessing
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from typing import Self, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Workers:
    def __init__(self, jobs: int = 1) -> None:
        """One job is this process, and zero a process for each core."""
        self._jobs = jobs or len(os.sched_getaffinity(0))
        self._pool: Executor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """In order. The function and the items must pickle."""
        if self._jobs == 1:
            return map(function, items)
        context = multiprocessing.get_context("spawn")
        self._pool = self._pool or ProcessPoolExecutor(self._jobs, context)
        return self._pool.map(function, items)
