from collections.abc import Callable
from dataclasses import dataclass, field

from clc_ros.core.card import Card
from clc_ros.core.conditions import Conditions
from clc_ros.core.task import Task
from clc_ros.skills.detect.shapes import Shape


@dataclass(frozen=True)
class Case:
    task: Task
    shape: Shape | None = None  # What the flown path must look like, if it follows one.
    conditions: Conditions = field(default_factory=dict)


@dataclass(frozen=True)
class Candidate:
    """An unverified skill, cases that its fit has not seen, and cases that it has."""

    card: Card
    held_out: list[Case]
    replayed: list[Case] = field(default_factory=list)
    example: Task | None = None  # Needed where there are no cases.


@dataclass(frozen=True)
class Found:
    """A loop, as any detector gives it to the learner."""

    name: str  # Of the skill that closes it, or would.
    episodes: list[int]
    sources: list[str]  # The imported files that it came from.
    needed: int  # Episodes, before it can be closed.
    # Raises InputError or PlanningError if this robot cannot do it. None: it is only reported.
    draft: Callable[[], Candidate] | None
    repeats: int = 0  # Where that is more than its episodes.
    spread: float = 0.0  # How unlike its motions are, from 0 to 1, where they would be no loop.
    remark: str = ""


def split(episodes: list[int]) -> tuple[list[int], list[int]]:
    """Those to fit and those to hold out: every fourth, or else the last. Never part of one."""
    held_out = episodes[3::4] or episodes[-1:]
    return [each for each in episodes if each not in held_out], held_out
