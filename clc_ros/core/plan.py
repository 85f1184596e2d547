"""A plan is a timed trajectory for each move. The interpreter and skills both make one."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from clc_ros.core.schema import Array
from clc_ros.core.task_type import Act
from clc_ros.core.tool import ToolState

Phase = Literal["flight", "takeoff", "landing"]
MoveKind = Literal["vertical", "transit", "circle", "path", "joints", "linear", "wait", "action"]


class PlanningError(Exception):
    """There is no safe plan. The message says why."""


@dataclass(frozen=True)
class Move:
    """One part of a task, from rest to rest, before anyone has decided how to make it."""

    kind: MoveKind
    label: str
    start: Array
    goal: Array
    speed: float  # The most, in m/s: of a drone, or of an arm's tool point.
    phase: Phase = "flight"
    # The horizontal vector that gives the move its heading and its size.
    axis: tuple[float, float] = (1.0, 0.0)
    via: Array | None = None  # (N, D), start and goal included, where the task fixes the shape.
    heading: str | float | Array = "keep"  # "keep", "travel", radians, or a point to face.
    seconds: float = 0.0  # Of a wait.
    action: Act | None = None
    tool: ToolState | None = None  # An arm has this in place of a phase.
    laps: int = 1  # How often `via` goes through its shape.

    @property
    def still(self) -> bool:
        return self.kind in ("wait", "action")

    @property
    def free(self) -> bool:
        """Whether any way to its goal will do."""
        return self.kind in ("transit", "joints")


@dataclass(frozen=True)
class Trajectory:
    times: Array  # (N,), evenly spaced from zero
    positions: Array  # (N, D)
    velocities: Array  # (N, D)

    @classmethod
    def still(cls, position: Array, duration: float) -> "Trajectory":
        positions = np.array([position, position])
        return cls(np.array([0.0, max(duration, 1e-3)]), positions, np.zeros_like(positions))

    @property
    def duration(self) -> float:
        return float(self.times[-1])

    def slowed(self, factor: float) -> "Trajectory":
        return Trajectory(self.times * factor, self.positions, self.velocities / factor)

    def position(self, t: float) -> Array:
        return self._at(self.positions, t)

    def velocity(self, t: float) -> Array:
        return self._at(self.velocities, t)

    def _at(self, values: Array, t: float) -> Array:
        last = len(values) - 1
        place = min(max(t / self.duration, 0.0), 1.0) * last
        index = min(int(place), last - 1)
        return values[index] + (place - index) * (values[index + 1] - values[index])


@dataclass(frozen=True)
class Segment:
    move: Move
    trajectory: Trajectory


Plan = list[Segment]
