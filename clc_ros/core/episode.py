"""What the store keeps of each task and each imported flight."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from clc_ros.core.correction import Correction, Fault
from clc_ros.core.plan import MoveKind
from clc_ros.core.routing import Routing
from clc_ros.core.schema import Array, Model, Position
from clc_ros.core.task import Task

# The last is a motion that another program, or a person, commanded.
Mode = Literal["interpreter", "skill", "reflex", "ask", "refused", "external"]
XYZ = ("x", "y", "z")
STOPPED_BY_REFLEX = "stopped by the reflex"  # How such a task's failure begins.


class FlownMove(Model):
    kind: MoveKind
    start: Position
    goal: Position
    axis: tuple[float, float]
    began: float
    ended: float
    error: float = 0.0  # The root mean square distance from the plan.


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
    routing: Routing = Routing()
    ok: bool
    failure: str = ""
    unmet: bool = False  # It ran to its end, and a postcondition did not hold.
    began: float
    ended: float
    moves: list[FlownMove] = []
    interventions: list[str] = []
    worst_error: float = 0.0  # From the plan, in m or rad.
    conditions: dict[str, float] = {}  # Those that were sensed or declared.
    results: list[ActionResult] = []
    corrections: list[Correction] = []
    fault: Fault | None = None  # Why it ended.
    fallback: str = ""  # What took a skill's task over.
    skill_fault: str = ""  # What failed through the skill's own doing, even if the task is ok.
    skill_moves: int | None = None  # How many of `moves` are the skill's, where it was cut short.
    residual: float = 0.0  # The worst error while the reflex did not hold the robot back.
    resumes: str = ""  # The id of the record of its part before a stop.
    mission: str = ""
    rehearsal: bool = False  # It ran in a sandbox, and says nothing of the robot.
    tool_path: list[tuple[float, float, float, float]] = []  # Of an arm, thinned: t, x, y, z.

    @property
    def smooth(self) -> bool:
        """It succeeded in one go, so `moves` are the task's own."""
        return self.ok and not (self.resumes or self.corrections)

    def audit(self) -> dict[str, Any]:
        """As JSON, without the map and the path."""
        task = self.task
        inputs = task.model_dump(mode="json", include={"arguments", "start"})
        where = {"world": task.world.name, "holding": sorted(task.holding)}
        rest = self.model_dump(mode="json", exclude={"task", "moves", "skill_moves", "tool_path"})
        return {"task": task.name} | inputs | where | rest


class TaskState(Model):
    """What the router is doing. Between tasks every field has its default."""

    task: str = ""
    mode: str = ""
    skill: str | None = None
    step: str = ""
    progress: float = 0.0
    began: float | None = None  # When the router took the robot, for whoever hears of it late.
    straying: float = 0.0  # The error from the plan, as a share of what a verified skill may have.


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
    names: tuple[str, ...] = XYZ  # Of its columns.
    epoch: int | None = None
    robot: str = ""  # Its name, where a store has the logs of several.
    mark: str | None = None  # The loop that a user put it in.

    @property
    def path(self) -> Track:
        """In the world. An arm's track holds its joints, so this is its tool's."""
        if self.record and self.record.tool_path:
            rows = np.array(self.record.tool_path)
            return Track(rows[:, 0], rows[:, 1:])
        if not self.record and self.names[:3] == XYZ:
            return Track(self.track.times, self.track.positions[:, :3])
        return self.track
