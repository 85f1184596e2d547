"""What the store keeps of each task and each imported flight."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from clc_ros.core.plan import MoveKind
from clc_ros.core.schema import Array, Model, Position
from clc_ros.core.task import Task

Mode = Literal["interpreter", "skill", "refused", "external"]  # The last: another program's motion.


class FlownMove(Model):
    kind: MoveKind
    start: Position
    goal: Position
    axis: tuple[float, float]
    began: float
    ended: float


class ActionResult(Model):
    action: str
    result: dict[str, Any]


class TaskRecord(Model):
    """Holds the task's definition and world, so that it can be learned from on its own."""

    id: str
    task: Task
    mode: Mode
    reason: str
    skill: str | None = None  # name@version
    decision_ms: float
    ok: bool
    failure: str = ""
    began: float
    ended: float
    moves: list[FlownMove] = []
    interventions: list[str] = []
    results: list[ActionResult] = []
    tool_path: list[tuple[float, float, float, float]] = []  # Of an arm, thinned: t, x, y, z.


@dataclass(frozen=True)
class Track:
    times: Array  # (N,), rising
    positions: Array  # (N, D)

    @property
    def duration(self) -> float:
        return float(self.times[-1] - self.times[0]) if len(self.times) else 0.0

    @property
    def length(self) -> float:
        return float(np.linalg.norm(np.diff(self.positions, axis=0), axis=1).sum())

    def at(self, times: Array) -> Array:
        return np.column_stack([np.interp(times, self.times, axis) for axis in self.positions.T])


@dataclass(frozen=True)
class Episode:
    id: int
    track: Track
    record: TaskRecord | None = None  # Of a task.
    source: str | None = None  # The path of an imported flight.

    @property
    def path(self) -> Track:
        """In the world. An arm's track holds its joints, so this is its tool's."""
        if self.record and self.record.tool_path:
            rows = np.array(self.record.tool_path)
            return Track(rows[:, 0], rows[:, 1:])
        return self.track
