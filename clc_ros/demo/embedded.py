"""Router, reflex, recorder and learner around the sandbox, without ROS."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

from clc_ros.core.episode import TaskRecord, TaskState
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
from clc_ros.recorder.subject import Subject
from clc_ros.reflex.robots import load_envelope
from clc_ros.routing.router import STATE_PERIOD, Request, Router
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
        self._recorder = FlightRecorder(
            setup.store, settings, Subject.of(envelope, world, "/{}".format)
        )
        self._joints = self._recorder.subject.joints
        self._types = ARM_TOPICS if self._joints else TOPICS
        for topic, type_name in self._types.items():
            self._recorder.add_topic(f"/{topic}", type_name)
        self._recorder.add_topic("/reflex/envelope", "std_msgs/msg/String", latched=True)
        self._recorder.clips.write(
            "/reflex/envelope", 0.0, wire.encode_text(envelope.model_dump_json())
        )
        self._state: Callable[[], TaskState] = TaskState
        self._stated_at = 0.0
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
            self._state = partial(decision.state, executor)
            loop.execute(executor)
        record = decision.record(executor, began, loop.state.t)
        self._recorder.on_task(record)
        self._state = TaskState
        loop.idle(0.5)
        self._recorder.clips.sync()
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
            self._recorder.write(
                f"/{topic}", reading.t, data, partial(wire.decode, self._types[topic], data)
            )
        if reading.t - self._stated_at >= STATE_PERIOD:
            self._stated_at = reading.t
            self._recorder.on_state(reading.t, self._state())
        self._recorder.on_pose(reading.t, *reading.position.tolist())
        self._recorder.on_reflex(report)
        self._recorder.tick(reading.t)
