"""What came of a case, and the scores of many."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Self

import numpy as np

from clc_ros.core.card import Card
from clc_ros.core.episode import Episode, TaskRecord, Track
from clc_ros.core.schema import Model, Position
from clc_ros.core.task import Task
from clc_ros.ratchet.records import Case
from clc_ros.tuning.validation.outcome import Verdict

_NEAR = 0.02  # Of an argument's spread, within which two tasks are the same.
_SAME_START = 0.1  # m or rad


def loop_of(task: Task) -> str:
    return f"{task.name} {task.world.name}"


def loop_closed_by(card: Card) -> str:
    return f"{card.task_type} {card.world}"


class Sighting(Model):
    """Enough of a task to tell whether it was seen before."""

    kind: str  # Its type, world and places.
    numbers: list[float]
    start: Position

    @classmethod
    def of(cls, task: Task) -> Self:
        values = task.arguments.values()
        places = [each for each in values if isinstance(each, str)]
        numbers = np.hstack([[], *(each for each in values if not isinstance(each, str))])
        kind = " ".join([loop_of(task), *places])
        return cls(kind=kind, numbers=numbers.round(4).tolist(), start=task.start)


class Lesson(Model):
    """An episode of practice. It stays out of the store's episodes, which are a robot's own."""

    id: int = 0  # Below zero, so that it is never taken for one of those.
    basis: str = ""  # The scenario and the robot that it was practised with.
    record: TaskRecord
    rows: list[list[float]]  # The time, and then the position.

    @classmethod
    def of(cls, record: TaskRecord, track: Track) -> Self:
        rows = np.column_stack([track.times, track.positions]).round(4).tolist()
        return cls(record=record, rows=rows)

    @property
    def episode(self) -> Episode:
        rows = np.array(self.rows)
        return Episode(self.id, Track(rows[:, 0], rows[:, 1:]), self.record)


class Result(Model):
    case: Case
    verdict: Verdict
    cause: str = ""
    detail: str = ""
    flaw: str = ""  # Why it was no fair test.
    drawn: dict[str, float] = {}
    metrics: dict[str, float] = {}
    tasks: list[Sighting] = []
    loop: str = ""  # The type and the world of the first task that failed, or else of the last.
    skills: list[str] = []  # That ran.
    planned: bool = False  # Whether an interpreter had a part.
    lessons: list[Lesson] = []
    cpu_s: float = 0.0  # No score rests on it.

    @property
    def passed(self) -> bool:
        return self.verdict == "passed"

    @property
    def failed(self) -> bool:
        return self.verdict not in ("passed", "skipped")

    def critical(self, safety: bool = False) -> bool:
        return self.cause == "contact" or (safety and self.verdict == "failed")


def score(results: Iterable[Result]) -> float:
    """The share that passed. Runs that were no real test count where they are a scenario's most."""
    marks = []
    for runs in by_scenario(results).values():
        real = [each for each in runs if each.verdict != "inconclusive"]
        marks += [each.passed for each in (real if 2 * len(real) >= len(runs) else runs)]
    return round(fmean(marks), 6) if marks else 0.0


def by_scenario(results: Iterable[Result]) -> dict[str, list[Result]]:
    groups = defaultdict(list)
    for each in results:
        if each.verdict != "skipped":
            groups[each.case.scenario].append(each)
    return dict(groups)


def metrics(results: Sequence[Result]) -> dict[str, float]:
    """Means over the runs that passed, since a quick failure is no merit."""
    rows = [each.metrics for each in results if each.passed and each.metrics]
    return {name: round(fmean(row[name] for row in rows), 3) for name in rows[0]} if rows else {}


def overlap(tested: Sequence[Sighting], trained: Sequence[Sighting]) -> float:
    """The share of the tested tasks that a trained one nearly repeats."""

    def alike(a: Sighting, b: Sighting) -> bool:
        return (a.kind, len(a.numbers), len(a.start)) == (b.kind, len(b.numbers), len(b.start))

    def repeated(task: Sighting) -> bool:
        spread = np.ptp([each.numbers for each in (*tested, *trained) if alike(each, task)], axis=0)
        return any(
            (np.abs(np.subtract(each.numbers, task.numbers)) <= _NEAR * spread).all()
            and np.abs(np.subtract(each.start, task.start)).max() <= _SAME_START
            for each in trained
            if alike(each, task)
        )

    return round(fmean(map(repeated, tested)), 3) if tested and trained else 0.0
