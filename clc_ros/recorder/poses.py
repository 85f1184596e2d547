"""The robot's recent poses, from which each episode is cut."""

import math
import uuid
from array import array
from bisect import bisect_left, bisect_right

import numpy as np

from clc_ros.core.episode import TaskRecord, Track
from clc_ros.core.task import Task
from clc_ros.core.task_type import TaskType
from clc_ros.core.world import World
from clc_ros.recorder.teleoperation import Stretch

_PERIOD = 0.039  # s, at least, between two
_MOST = int(3600 / _PERIOD)  # An episode lasts up to an hour.


class Poses:
    """A drone's positions, or an arm's joints."""

    def __init__(self) -> None:
        self._times, self._positions = array("d"), array("d")  # Flat, to keep an hour small.
        self.latest: tuple[float, ...] = ()

    def add(self, t: float, position: tuple[float, ...]) -> None:
        times = self._times
        if times and t < times[-1] - 1.0:  # The clock was set back.
            self._forget(len(times))
        if (not times or t - times[-1] >= _PERIOD) and math.isfinite(t + sum(position)):
            times.append(t)
            self._positions.extend(position)
            self.latest = position
        if len(times) > _MOST + _MOST // 60:
            self._forget(len(times) - _MOST)

    def between(self, began: float, ended: float) -> Track:
        first, last = bisect_left(self._times, began), bisect_right(self._times, ended)
        width = len(self.latest) or 3
        positions = np.array(self._positions[first * width : last * width])
        return Track(np.array(self._times[first:last]), positions.reshape(-1, width))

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

    def _forget(self, count: int) -> None:
        del self._times[:count], self._positions[: count * len(self.latest)]
