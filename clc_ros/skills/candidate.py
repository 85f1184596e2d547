from dataclasses import dataclass

from clc_ros.core.card import Card
from clc_ros.core.task import Task
from clc_ros.skills.shapes import Shape


@dataclass(frozen=True)
class Case:
    task: Task
    shape: Shape | None = None  # What the flown path must look like, if it follows one.


@dataclass(frozen=True)
class Candidate:
    """An unverified skill, and the cases that its fit has not seen."""

    card: Card
    held_out: list[Case]


def split(episodes: list[int]) -> tuple[list[int], list[int]]:
    """Those to fit and those to hold out: every fourth, or else the last. Never part of one."""
    held_out = episodes[3::4] or episodes[-1:]
    return [each for each in episodes if each not in held_out], held_out
