"""Finds the few skills that are worth weighing, however many there are."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import get_args

import numpy as np

from clc_ros.core.card import Card, Latency
from clc_ros.core.evidence import GRADES
from clc_ros.core.schema import Position
from clc_ros.core.task import Value
from clc_ros.skills.skill import Skill

_LATENCIES = get_args(Latency)


class Index:
    """The skills of one task type, with their verified ranges side by side.

    It only orders them. Whether one may run is for `checks` to say.
    """

    def __init__(self, skills: list[Skill], usable: Callable[[Card], bool]) -> None:
        self.skills = sorted(skills, key=lambda each: _preference(each.card))
        count = len(skills)
        self._unusable = np.array([not usable(each.card) for each in self.skills], dtype=float)
        self._latency = np.array([_LATENCIES.index(each.card.latency) for each in self.skills])
        # By a variable's name and length, (2, length, skills); and for each place, who has it.
        self._bounds: dict[tuple[str, int], np.ndarray] = {}
        self._placed: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(count, dtype=bool))
        self._places: dict[tuple[str, str], list[int]] = defaultdict(list)
        for row, skill in enumerate(self.skills):
            for name, variable in skill.card.variables.items():
                self._placed[name][row] = bool(variable.places)
                for place in variable.places:
                    self._places[name, place].append(row)
                if variable.low and len(variable.low) == len(variable.high):
                    self._bounds_of(name, len(variable.low))[:, :, row] = (
                        variable.low,
                        variable.high,
                    )

    def nearest(
        self, values: Mapping[str, Value | Position], latency: str
    ) -> Iterator[tuple[Skill, bool]]:
        """Each skill and whether it may fit: those that may come first, and then near misses."""
        if len(self.skills) < 2:
            return ((each, True) for each in self.skills)
        miss = self._unusable + (self._latency < _LATENCIES.index(latency))
        for name, value in values.items():
            miss += self._miss(name, value)
        return ((self.skills[row], not miss[row]) for row in np.argsort(miss, kind="stable"))

    def _miss(self, name: str, value: Value | Position) -> np.ndarray | float:
        """From 0 inside the range to 1 far outside it."""
        if isinstance(value, str):
            lacking = self._placed[name].copy()
            lacking[self._places.get((name, value), [])] = False
            return lacking
        column = np.reshape(value, (-1, 1))
        if (bounds := self._bounds.get((name, len(column)))) is None:
            return 0.0
        beyond = np.maximum(bounds[0] - column, column - bounds[1]).max(axis=0).clip(0.0)
        return beyond / (1 + beyond)

    def _bounds_of(self, name: str, length: int) -> np.ndarray:
        if (name, length) not in self._bounds:
            unbounded = np.full((length, len(self.skills)), np.inf)
            self._bounds[name, length] = np.array([-unbounded, unbounded])
        return self._bounds[name, length]


def _preference(card: Card) -> tuple[bool, int, str]:
    return card.state == "probationary", -GRADES.index(card.grade), card.name
