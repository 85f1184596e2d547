"""Where a scenario that gives tasks takes place, and the lengths that it is scaled by."""

import math
from collections.abc import Collection, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from clc_ros.core.schema import as_point
from clc_ros.core.setup import spawn_point
from clc_ros.core.world import Shape, World
from clc_ros.ratchet.ready_pose import ready_pose
from clc_ros.ratchet.stack import Stack
from clc_ros.ratchet.task_harness import MEASURES, Clearance, TaskHarness, drone_clearance
from clc_ros.reflex.arm import ArmEnvelope
from clc_ros.reflex.envelope import Envelope
from clc_ros.sim.arm.sandbox import ArmSandbox
from clc_ros.sim.rig import Rig
from clc_ros.sim.sandbox import Sandbox
from clc_ros.sim.scenario import Scenario
from clc_ros.tuning.validation.harness import Frame, Nodes, Stage, Subject, keys_of

_EFFECTS = {
    "drone": ("task", "shapes", "moves", "push", "sensors", "emergency_stop"),
    "arm": ("task", "shapes", "people", "moves", "sensors", "emergency_stop"),
}
_PATIENCE = 300.0  # s for a task


@dataclass
class TaskSubject:
    """The whole stack under test, in one scenario. It keeps the harness that it last started."""

    stack: Stack
    plain: Subject  # The same robot, behind its reflex alone.
    scenario: Scenario
    engine: str = "embedded"
    turned: bool = False  # A drone's world, if it is drawn anew for each seed.
    harness: TaskHarness | None = field(default=None, init=False)

    stages: Collection[str] = ("open",)
    measures: Collection[str] = MEASURES

    @property
    def robot(self) -> str:
        return self.stack.envelope.robot

    @property
    def effects(self) -> Collection[str]:
        return _EFFECTS[self.robot]

    @property
    def _truth(self) -> Any:
        """An arm's."""
        return self.plain.truth  # type: ignore[attr-defined]

    def identity(self) -> str:
        return f"{self.stack.digest()} {self.scenario.digest()} {self.engine}"

    def describe(self) -> list[str]:
        return self.plain.describe()

    def scale_names(self) -> Collection[str]:
        return list(self._scales())

    def stage(self, name: str, seed: int, fine_sensors: bool, nodes: Nodes | None) -> Stage:
        frame = self._frame(seed)
        return Stage(frame, self._scales(), partial(self._start, frame, seed))

    def _scales(self) -> dict[str, float | str]:
        """Of the robot as it is built, so that a change of the envelope changes no task."""
        vehicle = self.stack.vehicle
        scales = {"margin": vehicle.obstacles.margin, "patience": _PATIENCE}
        if isinstance(vehicle, Envelope):
            rules, low, high = vehicle.flight_rules(), vehicle.geofence.min, vehicle.geofence.max
            berth, room = rules.body + rules.slack, min(high[0] - low[0], high[1] - low[1]) / 2
            floor, ceiling = (max(0.0, each[2] - vehicle.column.ground) for each in (low, high))
            scales |= {
                "radius": vehicle.vehicle.radius,
                "berth": berth,
                "cruise": rules.speed,
                "acceleration": rules.acceleration,
                "room": room,
                "span": min(5 * berth, (room - berth) / 1.4),
                "floor": floor,
                "level": min(floor + 3 * berth, (floor + ceiling) / 2),
                "ceiling": ceiling,
            }
        else:
            scales |= {"reach": self._truth.model.reach, "span": 0.2 * self._truth.model.reach}
        return keys_of(vehicle) | scales

    def _frame(self, seed: int) -> Frame:
        vehicle = self.stack.vehicle
        if self.scenario.world:
            return Frame(np.zeros(3), 0.0)
        if isinstance(vehicle, ArmEnvelope):
            return ready_pose(self.stack.vehicle_json)[1]
        x, y, _ = np.add(vehicle.geofence.min, vehicle.geofence.max) / 2
        turns = self.turned and not self.scenario.has_one_map
        heading = np.random.default_rng([seed, 2]).uniform(-math.pi, math.pi) if turns else 0.0
        return Frame(np.array([x, y, vehicle.column.ground]), heading)

    def _world(self, frame: Frame, drawn: Mapping[str, Any]) -> World:
        local, vehicle = World.model_validate(drawn), self.stack.vehicle
        places = {
            name: each.model_copy(update={"position": as_point(frame.point(each.position))})
            for name, each in local.places.items()
        }
        static: dict[str, Shape] = {}
        ground, start = frame.origin[2], tuple[float, ...]()
        if isinstance(vehicle, ArmEnvelope):  # Its floor is out of its reach.
            static = vehicle.obstacles.static
            ground = vehicle.arm.base.xyz[2] - self._truth.model.reach
            start = tuple(ready_pose(self.stack.vehicle_json)[0])
        return World(
            name=local.name,
            ground=ground,
            start=start,
            shapes=dict(static) | {name: frame.shape(each) for name, each in local.shapes.items()},
            parts={name: frame.shape(each) for name, each in local.parts.items()},
            places=places,
        )

    def _start(self, frame: Frame, seed: int, setting: Mapping[str, Any]) -> TaskHarness:
        world = self.scenario.world or self._world(frame, setting["world"])
        conditions = {name: max(round(x, 4), 0.0) for name, x in setting["conditions"].items()}
        build = self._drone if self.robot == "drone" else self._arm
        robot, clearance = build(world, frame, setting["start"], conditions, seed)
        with ExitStack() as resources:
            resources.callback(robot.loop.simulator.close)
            types, clock = self.scenario.task_types, lambda: robot.loop.state.t
            routing = self.stack.routing(world, types, seed=seed % 2**28, clock=clock)
            router = resources.enter_context(routing)
            self.harness = TaskHarness(
                robot, router, frame, conditions, clearance, resources.pop_all()
            )
        return self.harness

    def _drone(
        self, world: World, frame: Frame, start: Any, conditions: dict[str, float], seed: int
    ) -> tuple[Rig, Clearance]:
        envelope, vehicle = self.stack.envelope, self.stack.vehicle
        assert isinstance(envelope, Envelope) and isinstance(vehicle, Envelope)
        if start is not None and len(start) != 3:
            raise ValueError("a drone's `start` is a point: [x, y, z]")
        built = envelope.model_copy(update={"vehicle": vehicle.vehicle})
        where = built, world, spawn_point(world) if start is None else as_point(frame.point(start))
        simulator: Any
        if self.engine == "gazebo":
            from clc_ros.sim.gazebo import Gazebo

            simulator = Gazebo(*where, yaw=frame.heading)
        else:
            simulator = Sandbox(*where, seed, conditions, yaw=frame.heading)
        robot = Rig.around(simulator, envelope, self.stack.profile)
        return robot, drone_clearance(robot, vehicle.vehicle.radius)

    def _arm(
        self, world: World, frame: Frame, start: Any, conditions: dict[str, float], seed: int
    ) -> tuple[Rig, Clearance | None]:
        """A start that does not suit this arm gives way to one that does."""
        envelope, vehicle = self.stack.envelope, self.stack.vehicle
        assert isinstance(envelope, ArmEnvelope) and isinstance(vehicle, ArmEnvelope)
        world = world.model_copy(update={"start": tuple(start)}) if start else world
        simulator: Any
        if self.engine == "gazebo":
            from clc_ros.sim.arm.gazebo import ArmGazebo

            simulator = ArmGazebo(vehicle, world, None, seed)
        else:
            simulator = ArmSandbox(vehicle, world, None, seed)
        simulator.set_conditions(conditions)
        truth = self._truth

        def clearance(shapes: Mapping[str, Any]) -> float:
            truth.move(simulator.true_joints)
            return float(truth.clearance(shapes.values()))

        wanted = any(name.endswith("clearance") for name in self.scenario.uses)  # It is slow.
        robot = Rig.around(simulator, envelope, self.stack.profile)
        return robot, clearance if wanted else None
