"""An arm under test: its simulator, the faults between that and the reflex, and the truth."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from clc_ros.core.schema import Array
from clc_ros.core.world import Shape, World
from clc_ros.reflex import ArmReflex
from clc_ros.reflex.arm import ArmEnvelope
from clc_ros.sim.arm import simulator as simulation
from clc_ros.sim.arm.cameras import RAYS, cameras_of
from clc_ros.sim.arm.simulator import PERIOD, ArmReading, ArmSimulator
from clc_ros.tuning.validation import arm_stage
from clc_ros.tuning.validation.arm_stage import Run
from clc_ros.tuning.validation.arm_truth import ArmTruth
from clc_ros.tuning.validation.harness import Frame, Harness, Nodes, Stage, Unguarded, keys_of

_FINE_RAYS = 160


@dataclass(frozen=True)
class ArmSubject:
    envelope: ArmEnvelope
    built_from: ArmEnvelope
    engine: str
    bypass: bool = False

    robot: ClassVar[str] = "arm"
    stages: ClassVar[Collection[str]] = arm_stage.STAGES
    effects: ClassVar[Collection[str]] = (
        *("command", "shapes", "people", "moves", "sensors", "joint_states"),
        *("emergency_stop", "kill"),
    )
    measures: ClassVar[Collection[str]] = (
        *("contacts", "speed", "x", "y", "z", "pace", "progress", "joint_speed"),
        *("clearance", "self_clearance", "joint_room", "separation"),
    )

    @cached_property
    def truth(self) -> ArmTruth:
        return ArmTruth(self.built_from)

    def identity(self) -> str:
        return f"{self.envelope.digest()} {self.built_from.digest()} {self.engine} {self.bypass}"

    def describe(self) -> list[str]:
        return self.envelope.describe()

    def scale_names(self) -> list[str]:
        rest = np.zeros(len(self.envelope.arm.joints))
        return list(self._scales(Run(World(), Frame(np.zeros(3), 0.0), rest, rest, 0.0), 1))

    def stage(self, name: str, seed: int, fine_sensors: bool, nodes: Nodes | None) -> Stage:
        run = arm_stage.find_run(name, self.envelope, self.truth, np.random.default_rng(seed))
        rays = _FINE_RAYS if fine_sensors else RAYS
        return Stage(
            run.frame, self._scales(run, rays), lambda _: self._start(run, seed, rays, nodes)
        )

    def _scales(self, run: Run, rays: int) -> dict[str, float | str]:
        model = self.truth.model
        gaps = [
            each.pitch * (model.reach if each.body else math.hypot(*each.pose[:3, 3]))
            for each in cameras_of(self.built_from, model, rays).values()
        ]
        own = arm_stage.scales(self.envelope, self.truth, run)
        return keys_of(self.envelope) | own | {"ray_gap": max(gaps, default=0.0)}

    def _start(self, run: Run, seed: int, rays: int, nodes: Nodes | None) -> "ArmHarness":
        where = self.built_from, run.world, run.start, seed, rays
        simulator: ArmSimulator
        if self.engine == "gazebo":
            from clc_ros.sim.arm.gazebo import ArmGazebo

            simulator = ArmGazebo(*where)
        else:
            from clc_ros.sim.arm.sandbox import ArmSandbox

            simulator = ArmSandbox(*where)
        return ArmHarness(self, run, simulator, Unguarded if self.bypass else nodes or _InProcess)


class Faults:
    """What the reflex is told of the simulator, and what it is told besides."""

    def __init__(self, simulator: ArmSimulator) -> None:
        self.step = simulator.step
        self.joint_states = True
        self.emergency_stop = False


class _InProcess(Unguarded):
    def __init__(self, envelope: ArmEnvelope, faults: Faults) -> None:
        super().__init__(envelope, faults)
        self._reflex, self._tracks_people = ArmReflex(envelope), envelope.people.tracked
        self._reading: ArmReading = faults.step(np.zeros(len(envelope.arm.joints)))
        self._state = self._reading

    def step(self, request: Array) -> tuple[str, ...]:
        reflex, now = self._reflex, self._reading
        self._state = state = now if self._faults.joint_states else self._state
        for source, points in now.scans.items():
            reflex.set_obstacles(points, now.t, source)
        if self._tracks_people:
            reflex.set_people(now.people[:, :3], now.people[:, 3], now.t)
        if self._faults.emergency_stop:
            reflex.emergency_stop()
        decision = reflex.step(now.t, state.position, state.velocity, request, now.t - state.t)
        self._reading = self._faults.step(decision.command)
        return decision.causes


class ArmHarness(Harness):
    period = PERIOD

    def __init__(self, subject: ArmSubject, run: Run, simulator: ArmSimulator, loop: Nodes) -> None:
        faults = Faults(simulator)
        super().__init__(simulator, faults, loop(subject.envelope, faults))
        self._run, self._truth = run, subject.truth
        self._fastest = subject.envelope.machine.max_velocity
        self._turning = arm_stage.scales(subject.envelope, subject.truth, run)["stop"]
        self._request, self._sense = np.zeros(len(run.way)), 1.0
        self._shapes, self._people = dict(run.world.shapes), dict[str, Shape]()

    def step(self) -> None:
        if self._run.shuttles:
            progress = self._along(self._simulator.true_joints - self._run.start)
            if not self._turning < progress < self._run.ahead - self._turning:
                self._sense = 1.0 if progress <= self._turning else -1.0
        self.causes.update(self._loop.step(self._sense * self._request))

    def measure(self) -> dict[str, float]:
        simulator, truth, frame = self._simulator, self._truth, self._run.frame
        q, dq = simulator.true_joints, simulator.true_velocity
        soon, tool = truth.move(q + 1e-3 * dq), truth.move(q)
        return {
            "contacts": float(simulator.contacts.count),
            "speed": 1e3 * math.dist(soon, tool),
            **dict(zip("xyz", frame.local(tool - frame.origin).tolist(), strict=True)),
            "pace": self._along(dq),
            "progress": self._along(q - self._run.start),
            "joint_speed": float((np.abs(dq) / self._fastest).max()),
            "clearance": truth.clearance(self._shapes.values()),
            "self_clearance": truth.self_clearance(),
            "joint_room": float(np.minimum(q - truth.lower, truth.upper - q).min()),
            "separation": truth.clearance(self._people.values()),
        }

    def place(self, name: str, shape: Shape | None, person: bool) -> None:
        if person:
            self._simulator.set_person(name, np.array(shape.center[:2]) if shape else None)
            shape = shape and simulation.person_at(*shape.center[:2], self._run.world.ground)
        else:
            self._simulator.set_obstacle(name, shape)
        things = self._people if person else self._shapes
        things.pop(f"placed {name}", None)
        things |= {f"placed {name}": shape} if shape else {}

    def command(self, values: list[float]) -> None:
        if len(values) not in (1, len(self._request)):
            raise ValueError("an arm's command is one share of its run, or a value for each joint")
        self._request = values[0] * self._run.way if len(values) == 1 else np.array(values)

    def _along(self, joints: Array) -> float:
        return float(joints @ self._run.way / (self._run.way @ self._run.way))
