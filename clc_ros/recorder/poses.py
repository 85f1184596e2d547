"""The robot's recent poses, from which each episode is cut."""

import itertools
import math
import uuid
from collections import deque

import numpy as np

from clc_ros.core.episode import TaskRecord, Track
from clc_ros.core.task import Task
from clc_ros.core.task_type import TaskType
from clc_ros.core.world import World
from clc_ros.recorder.teleoperation import Stretch

_PERIOD = 0.039  # s, at least, between two
_LONGEST_EPISODE = 3600  # s


class Poses:
    """A drone's positions, or an arm's joints."""

    def __init__(self) -> None:
        self._rows: deque[tuple[float, ...]] = deque(maxlen=int(_LONGEST_EPISODE / _PERIOD))

    @property
    def latest(self) -> tuple[float, ...]:
        return self._rows[-1][1:] if self._rows else ()

    def add(self, t: float, position: tuple[float, ...]) -> None:
        if self._rows and t < self._rows[-1][0] - 1.0:  # The clock was set back.
            self._rows.clear()
        if (not self._rows or t - self._rows[-1][0] >= _PERIOD) and math.isfinite(sum(position)):
            self._rows.append((t, *position))

    def between(self, began: float, ended: float) -> Track:
        since = itertools.takewhile(lambda row: row[0] >= began, reversed(self._rows))
        rows = np.array([row for row in since if row[0] <= ended][::-1])
        rows = rows.reshape(-1, 1 + (len(self.latest) or 3))
        return Track(rows[:, 0], rows[:, 1:])

    def external(self, name: str, stretch: Stretch, of_joints: bool) -> TaskRecord | None:
        """The record of a motion that was no task; None if no poses were heard."""
        if len(poses := self.between(stretch.began, stretch.ended).positions) < 2:
            return None
        step = {"move_joints" if of_joints else "goto": {"to": poses[-1].tolist()}}
        return TaskRecord(
            id=uuid.uuid4().hex,
            task=Task.bind(name, TaskType.model_validate({"steps": [step]}), {}, poses[0], World()),
            mode="external",
            reason="a person or another program commanded it",
            decision_ms=0.0,
            ok=not stretch.failure,
            failure=stretch.failure,
            began=stretch.began,
            ended=stretch.ended,
            interventions=stretch.interventions,
        )
