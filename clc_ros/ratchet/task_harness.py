"""A robot that takes a scenario's tasks through the router, and the truth about what it did."""

import math
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Any

import numpy as np

from clc_ros.core.episode import TaskRecord, Track
from clc_ros.core.errors import UnavailableError
from clc_ros.core.schema import Array
from clc_ros.core.world import Shape, World
from clc_ros.routing.decision import Request
from clc_ros.routing.job import Job
from clc_ros.routing.router import Router
from clc_ros.routing.sandboxed import Sandboxed
from clc_ros.sim.arm import simulator as arm
from clc_ros.sim.arm.cell import Cell
from clc_ros.sim.rig import Rig
from clc_ros.sim.simulator import PERIOD
from clc_ros.tuning.validation.harness import FAR, Frame, Harness

MEASURES = (
    *("contacts", "x", "y", "z", "vx", "vy", "vz", "speed", "clearance", "path"),
    *("busy", "failures", "interventions", "by_skill"),
)
_TRACK_PERIOD = 0.039  # s, at least, between the kept states

Clearance = Callable[[Mapping[str, Shape]], float]


class TaskHarness(Harness):
    def __init__(
        self,
        robot: Rig,
        router: Router,
        frame: Frame,
        conditions: Mapping[str, float],
        clearance: Clearance | None,
        resources: ExitStack,
    ) -> None:
        """It closes the `resources`. Without `clearance`, that measure is not taken."""
        self._robot, self._simulator, self._resources = robot, robot.loop.simulator, resources
        self._stack = Sandboxed(router, robot)
        self._frame, self._conditions, self._clearance = frame, conditions, clearance
        self._shapes = dict(router.world.shapes)
        self._jobs: list[Job] = []
        self._states: list[tuple[float, Array]] = []
        self._point, self._velocity, self._path = self._true_point(), np.zeros(3), 0.0
        self.period = arm.PERIOD if isinstance(robot.loop, Cell) else PERIOD
        self.causes: set[str] = set()
        self.router = router

    @property
    def records(self) -> list[TaskRecord]:
        return [record for job in self._jobs for record in job.records]

    @property
    def unfinished(self) -> list[TaskRecord]:
        """What was decided for a task that a contact, or the end of the run, has cut short."""
        runs = (job.run for job in self._jobs if job.run and not job.finished)
        return [run.decision.record(None, 0.0, 0.0) for run in runs]

    def track(self, record: TaskRecord) -> Track:
        """As the robot sensed it."""
        rows = [row for row in self._states if record.began - 0.1 <= row[0] <= record.ended + 0.1]
        return Track(np.array([t for t, _ in rows]), np.array([position for _, position in rows]))

    def step(self) -> None:
        loop = self._robot.loop
        self._stack.step()
        if not self._states or loop.state.t - self._states[-1][0] >= _TRACK_PERIOD:
            self._states.append((loop.state.t, loop.state.position))
        self.causes.update(loop.report.interventions)
        before, self._point = self._point, self._true_point()
        self._velocity = (self._point - before) / self.period
        self._path += math.dist(before, self._point)

    def measure(self) -> dict[str, float]:
        frame, records = self._frame, self.records
        position, velocity = frame.local(np.array([self._point - frame.origin, self._velocity]))
        return {
            "contacts": float(self._robot.contacts),
            **dict(zip("xyz", position.tolist(), strict=True)),
            **dict(zip(("vx", "vy", "vz"), velocity.tolist(), strict=True)),
            "speed": math.hypot(*velocity),
            "clearance": min(FAR, self._clearance(self._shapes)) if self._clearance else FAR,
            "path": self._path,
            "busy": float(sum(not job.finished for job in self._jobs)),
            "failures": float(sum(job.finished and not job.ok for job in self._jobs)),
            "interventions": float(sum(len(each.interventions) for each in records)),
            "by_skill": float(sum(each.mode == "skill" for each in records)),
        }

    def place(self, name: str, shape: Shape | None, person: bool) -> None:
        if person:
            self._simulator.set_person(name, np.array(shape.center[:2]) if shape else None)
            return
        self._simulator.set_obstacle(name, shape)
        shapes = self._shapes | {f"unmapped {name}": shape}
        self._shapes = {key: each for key, each in shapes.items() if each}

    def command(self, values: list[float]) -> None:
        raise ValueError("the stack commands the robot where a step has a `task`")

    def apply(self, effect: str, value: Any) -> None:
        if effect == "task":
            self._jobs.append(job := Job.of(Request(**value, conditions=self._conditions)))
            try:
                self._stack.dispatcher.submit(job, queue=True)
            except UnavailableError as error:
                job.error, job.finished = error, True
        elif effect == "emergency_stop":
            self._robot.loop.reflex.emergency_stop()
        else:
            super().apply(effect, value)

    def close(self) -> None:
        self._resources.close()

    def _true_point(self) -> Array:
        loop = self._robot.loop
        return (
            loop.simulator.true_tool_point if isinstance(loop, Cell) else self._robot.true_position
        )


def drone_clearance(robot: Rig, radius: float) -> Clearance:
    known: list[Any] = [None, None]

    def measure(shapes: Mapping[str, Shape]) -> float:
        if shapes is not known[0]:
            known[:] = shapes, World.model_construct(shapes=dict(shapes))
        return float(known[1].distance(robot.true_position[None], ground=False)[0]) - radius

    return measure
