import os
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, Self, TypeVar

from clc_ros.core.errors import UnavailableError
from clc_ros.core.progress import Progress, silent
from clc_ros.core.workers.cluster import ClusterPool
from clc_ros.core.workers.journal import Journal
from clc_ros.core.workers.local import LocalPool
from clc_ros.core.workers.pool import Function, Lost, Pool, Raised, answer

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_UNASKED = 16  # Processes, each of which may take some hundreds of MB.


class Workers:
    """One job is this process, and zero a process for each core. A `scheduler` is Dask's.

    With a `journal` folder, results outlast an interrupt. They go once the `with` block has ended
    without one.
    """

    def __init__(
        self,
        jobs: int = 1,
        scheduler: str | None = None,
        journal: Path | None = None,
        progress: Progress = silent,
    ) -> None:
        self.jobs = jobs or min(len(os.sched_getaffinity(0)), _MOST_UNASKED)
        self.remote = scheduler is not None
        self.journal = Journal(journal) if journal else None
        self.resumed = 0  # Results that were taken from the journal.
        self._progress = progress
        self._pool: Pool = LocalPool(self.jobs) if scheduler is None else ClusterPool(scheduler)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self._pool.close()
        if self.journal and not failure:
            self.journal.forget()

    def stays_here(self, count: int) -> bool:
        """Whether so many jobs run in this process."""
        return not self.remote and min(self.jobs, count) <= 1

    def map(
        self,
        function: Callable[[Item], Result],
        items: Sequence[Item],
        title: str = "",
        keep: Any = None,
        lost: Callable[[Item, Lost], Result] | None = None,
    ) -> Generator[Result, None, None]:
        """In order. Whoever stops reading ends the jobs that are left.

        The function, the items and the results must pickle, and a result must depend on nothing
        but its item. With a `title` it shows progress. With the results' type as `keep`, they go in
        the journal. `lost` gives the result of a job that takes its process down.
        """
        early: dict[int, Any] = {}
        with closing(self.finished(function, items, title, keep)) as answers:
            for index, item in enumerate(items):
                while index not in early:
                    early.update([next(answers)])
                found = early.pop(index)
                yield lost(item, found) if lost and isinstance(found, Lost) else result_of(found)

    def finished(
        self,
        function: Function,
        items: Sequence[Any],
        title: str = "",
        keep: Any = None,
        fresh: bool = False,
    ) -> Generator[tuple[int, Any], None, None]:
        """Each index with its answer, for `result_of`, as they finish.

        With `fresh`, each job has a new process, which it may change as it likes.
        """
        journal = self.journal if keep else None
        places = [journal.place((function, each)) for each in items] if journal else []
        kept = self._kept(journal, places, keep) if journal else {}
        left = {index: item for index, item in enumerate(items) if index not in kept}
        show = self._progress if title and items else silent
        show(title, len(kept), len(items))
        yield from kept.items()
        if self.stays_here(len(left)) and not fresh:
            answers = ((index, answer(function, item)) for index, item in left.items())
        else:
            answers = self._pool.run(function, left, fresh)
        with closing(answers):
            for done, (index, found) in enumerate(answers, len(kept) + 1):
                if journal and not isinstance(found, Lost | Raised):
                    journal.write(places[index], keep, found)
                show(title, done, len(items))
                yield index, found

    def _kept(self, journal: Journal, places: list[Path | None], kind: Any) -> dict[int, Any]:
        kept = {}
        for index, place in enumerate(places):
            try:
                kept[index] = journal.read(place, kind)
            except LookupError:
                continue
        self.resumed += len(kept)
        return kept


def result_of(found: Any) -> Any:
    """Raises what its job raised."""
    if isinstance(found, Lost):
        raise UnavailableError(f"a job could not be finished: {found.cause}")
    if isinstance(found, Raised):
        if not found.error.__traceback__:
            found.error.add_note(f"In a worker:\n{found.where}")
        raise found.error
    return found
