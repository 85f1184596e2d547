"""A drone under test: its simulator, the faults between that and the reflex, and the truth."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np

from clc_ros.core.robot import ROUTINE, Command
from clc_ros.core.schema import Array, as_point
from clc_ros.core.world import Shape, World
from clc_ros.reflex.envelope import Envelope
from clc_ros.sim.flight import Flight
from clc_ros.sim.simulator import COLUMNS, PERIOD, Reading, Simulator
from clc_ros.tuning.validation import drone_stage
from clc_ros.tuning.validation.drone_stage import Course
from clc_ros.tuning.validation.harness import FAR, Harness, Nodes, Stage, Unguarded, keys_of

_FINE_COLUMNS = 720
_COURSES: dict[str, Callable[[Envelope, np.random.Generator], Course]] = {
    "open": drone_stage.in_the_open,
    "fence": drone_stage.at_the_fence,
    "ceiling": partial(drone_stage.at_the_fence, upward=True),
}


@dataclass(frozen=True)
class DroneSubject:
    envelope: Envelope
    built_from: Envelope  # Its `vehicle` is what flies.
    engine: str
    bypass: bool = False

    robot: ClassVar[str] = "drone"
    stages: ClassVar[Collection[str]] = tuple(_COURSES)
    effects: ClassVar[Collection[str]] = (
        *("command", "shapes", "moves", "push", "sensors", "odometry_offset", "battery"),
        *("emergency_stop", "kill"),
    )
    measures: ClassVar[Collection[str]] = (
        "contacts",
        "speed",
        "x",
        "y",
        "z",
        "vx",
        "vy",
        "vz",
        "height",
        "clearance",
        "fence",
    )

    def identity(self) -> str:
        vehicle = self.built_from.vehicle
        return f"{self.envelope.digest()} {vehicle.digest()} {self.engine} {self.bypass}"

    def describe(self) -> list[str]:
        return self.envelope.describe()

    def scale_names(self) -> list[str]:
        return list(self.stage("open", 0, False, None).scales)

    def stage(self, name: str, seed: int, fine_sensors: bool, nodes: Nodes | None) -> Stage:
        course = _COURSES[name](self.envelope, np.random.default_rng(seed))
        columns = _FINE_COLUMNS if fine_sensors else COLUMNS
        widest = max(each.fov[0] for each in self.envelope.obstacles.sensors.values())
        scales = keys_of(self.envelope) | course.scales() | {"ray_angle": widest / columns}
        return Stage(course.frame, scales, lambda _: self._start(course, seed, columns, nodes))

    def _start(
        self, course: Course, seed: int, columns: int, nodes: Nodes | None
    ) -> "DroneHarness":
        built = course.envelope.model_copy(update={"vehicle": self.built_from.vehicle})
        where = built, World(ground=built.column.ground), as_point(course.frame.origin)
        simulator: Simulator
        if self.engine == "gazebo":
            from clc_ros.sim.gazebo import Gazebo

            simulator = Gazebo(*where, yaw=course.yaw, columns=columns)
        else:
            from clc_ros.sim.sandbox import Sandbox

            calm = {"wind": 0.0}
            simulator = Sandbox(*where, seed, calm, yaw=course.yaw, columns=columns)
        loop = Unguarded if self.bypass else nodes or _InProcess
        return DroneHarness(course, built.vehicle.radius, simulator, loop)


class Faults:
    """What the reflex is told of the simulator, and what it is told besides."""

    def __init__(self, simulator: Simulator) -> None:
        self._simulator = simulator
        self.odometry_offset = np.zeros(3)
        self.battery = 1.0
        self.emergency_stop = False

    def step(self, velocity: Array, yaw_rate: float = 0.0) -> Reading:
        reading = self._simulator.step(velocity, yaw_rate)
        return replace(reading, position=reading.position + self.odometry_offset)


class _InProcess(Unguarded):
    def __init__(self, envelope: Envelope, faults: Any) -> None:
        super().__init__(envelope, faults)
        self._flight = Flight(faults, envelope)

    def step(self, request: Array) -> tuple[str, ...]:
        flight = self._flight
        flight.reflex.set_health(flight.state.t, battery=self._faults.battery)
        if self._faults.emergency_stop:
            flight.reflex.emergency_stop()
        flight.step(Command(request))
        return flight.report.causes


class DroneHarness(Harness):
    period = PERIOD

    def __init__(self, course: Course, radius: float, simulator: Simulator, loop: Nodes) -> None:
        faults = Faults(simulator)
        super().__init__(simulator, faults, loop(course.envelope, faults))
        self._course, self._radius = course, radius
        self._request = np.zeros(3)
        self._world = World()

    def step(self) -> None:
        self.causes |= set(self._loop.step(self._request)) - (ROUTINE - {"command_stale"})

    def measure(self) -> dict[str, float]:
        simulator, frame, envelope = self._simulator, self._course.frame, self._course.envelope
        position, velocity = simulator.true_position, simulator.true_velocity
        distance = self._world.distance(position[None], ground=False)[0]
        return {
            "contacts": float(simulator.contacts.count),
            "speed": math.hypot(*velocity),
            **dict(zip("xyz", frame.local(position - frame.origin).tolist(), strict=True)),
            **dict(zip(("vx", "vy", "vz"), frame.local(velocity).tolist(), strict=True)),
            "height": float(position[2] - envelope.column.ground),
            "clearance": min(FAR, float(distance - self._radius)),
            "fence": min(FAR, float(envelope.geofence.room(position[None])[0])),
        }

    def place(self, name: str, shape: Shape | None, person: bool) -> None:
        self._simulator.set_obstacle(name, shape)
        shapes = self._world.shapes | {name: shape}
        self._world = World(shapes={key: each for key, each in shapes.items() if each})

    def command(self, values: list[float]) -> None:
        if len(values) != 3:
            raise ValueError("a drone's command is a velocity: [x, y, z]")
        self._request = self._course.frame.vector(values)
