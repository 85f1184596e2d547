"""Router, reflex, recorder and learner around the sandbox, without ROS."""

from typing import Any, Self

from clc_ros.core.episode import TaskRecord
from clc_ros.core.parameters import read_parameters
from clc_ros.core.progress import Progress, silent
from clc_ros.core.robot import Command, ReflexReport
from clc_ros.core.schema import Model
from clc_ros.core.setup import Setup
from clc_ros.core.task_type import load_task_types
from clc_ros.demo import wire
from clc_ros.execution.executor import Executor
from clc_ros.recorder.flight_recorder import ARM_TOPICS, TOPICS, FlightRecorder
from clc_ros.recorder.settings import RecorderSettings
from clc_ros.reflex.arm import ArmEnvelope
from clc_ros.reflex.robots import load_envelope
from clc_ros.routing.router import Request, Router
from clc_ros.sim.arm.cell import Cell
from clc_ros.sim.arm.hazards import ArmHazards
from clc_ros.sim.arm.simulator import ArmReading
from clc_ros.sim.hazards import Hazards
from clc_ros.sim.rig import Rig
from clc_ros.sim.simulator import Reading
from clc_ros.skills.learner import Learner
from clc_ros.store import Store


class EmbeddedStack:
    def __init__(self, setup: Setup, seed: int = 0, progress: Progress = silent) -> None:
        envelope, world, profile = (
            load_envelope(setup.config),
            setup.load_world(),
            setup.load_profile(),
        )
        task_types = load_task_types(setup.tasks)
        settings = read_parameters(RecorderSettings, "recorder", setup.config)
        self._store = Store(setup.store)
        self._router = Router(
            self._store, envelope, world, task_types, 1000 * seed, True, profile.actions
        )
        self._learner = Learner(self._store, envelope, progress, profile)
        self._recorder = FlightRecorder(setup.store, settings)
        self._joints = envelope.arm.joints if isinstance(envelope, ArmEnvelope) else ()
        for topic, type_name in (ARM_TOPICS if self._joints else TOPICS).items():
            self._recorder.clips.add_topic(f"/{topic}", type_name)
        self.rig = Rig.in_sandbox(envelope, world, profile, seed)
        loop = self.rig.loop
        self._hazards: Any = (
            ArmHazards(loop.simulator) if isinstance(loop, Cell) else Hazards(loop.simulator)
        )
        loop.observers.append(self._observe)
        loop.idle(0.5)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._recorder.close()
        self._store.close()

    @property
    def contacts(self) -> int:
        return self.rig.contacts

    def arm(self, hazard: Model) -> None:
        self._hazards.arm(hazard)

    def run(self, request: Request) -> TaskRecord:
        rig, loop = self.rig, self.rig.loop
        began = loop.state.t
        decision = self._router.decide(request, loop.state.position, rig.holding)
        executor = None
        if decision.plan:
            executor = Executor(decision.task, decision.plan, self._router.rules, rig.effects)
            loop.execute(executor)
        record = decision.record(executor, began, loop.state.t)
        self._recorder.on_task(record)
        loop.idle(0.5)
        return record

    def learn(self) -> list[str]:
        reasons = [loop.reason for loop in self._learner.learn()]
        self._router.refresh()
        return reasons

    def _observe(
        self, reading: Reading | ArmReading, command: Command | None, report: ReflexReport
    ) -> None:
        self._hazards.update(reading)
        if isinstance(reading, ArmReading):
            messages = wire.encode_arm(self._joints, reading, command, report)
        else:
            messages = wire.encode(reading, command, report)
        for topic, data in messages:
            self._recorder.clips.write(f"/{topic}", reading.t, data)
        self._recorder.on_pose(reading.t, *reading.position.tolist())
        self._recorder.on_reflex(report)
