"""Router, reflex, recorder and caretaker around the sandbox, without ROS."""

from functools import partial
from typing import Any, Self

from clc_ros.core.episode import TaskRecord
from clc_ros.core.parameters import read_parameters
from clc_ros.core.policy import Policy
from clc_ros.core.progress import Progress, silent
from clc_ros.core.robot import Command, ReflexReport
from clc_ros.core.schema import Model
from clc_ros.core.setup import Setup
from clc_ros.core.task_type import load_task_types
from clc_ros.demo import wire
from clc_ros.recorder.flight_recorder import ARM_TOPICS, TOPICS, FlightRecorder
from clc_ros.recorder.settings import RecorderSettings
from clc_ros.recorder.subject import Subject
from clc_ros.reflex.robots import load_envelope
from clc_ros.routing.decision import STATE_PERIOD, Request
from clc_ros.routing.job import Job
from clc_ros.routing.router import Router
from clc_ros.routing.sandboxed import Sandboxed
from clc_ros.routing.settings import RouterSettings
from clc_ros.sim.arm.cell import Cell
from clc_ros.sim.arm.hazards import ArmHazards
from clc_ros.sim.arm.simulator import ArmReading
from clc_ros.sim.hazards import Hazards
from clc_ros.sim.rig import Rig
from clc_ros.sim.simulator import Reading
from clc_ros.skills.caretaker import Caretaker
from clc_ros.skills.workshop import Workshop
from clc_ros.store import Store


class EmbeddedStack:
    def __init__(self, setup: Setup, seed: int = 0, progress: Progress = silent) -> None:
        envelope = load_envelope(setup.config)
        world, profile = setup.load_world(), setup.load_profile()
        task_types = load_task_types(setup.tasks)
        settings = read_parameters(RecorderSettings, "recorder", setup.config)
        self._store = Store(setup.store)
        self.rig = Rig.in_sandbox(envelope, world, profile, seed)
        loop = self.rig.loop
        self.router = Router(
            self._store,
            envelope,
            world,
            task_types,
            seed=1000 * seed,
            rehearsal=True,
            actions=profile.actions,
            settings=RouterSettings.from_yaml(setup.config),
            policy=Policy.from_yaml(setup.config),
            clock=lambda: loop.state.t,
        )
        workshop = Workshop(self._store, envelope, profile, self.router.registry.policy, progress)
        self._caretaker = Caretaker(self._store, workshop, world)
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
        self._stated_at = 0.0
        self._hazards: Any = (
            ArmHazards(loop.simulator) if isinstance(loop, Cell) else Hazards(loop.simulator)
        )
        self._sandboxed = Sandboxed(self.router, self.rig, counts_runs=True)
        self.dispatcher = self._sandboxed.dispatcher
        self.dispatcher.listeners.append(self._recorder.on_task)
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
        """Raises UnavailableError if the robot is in no state to begin."""
        return self.carry_out(Job.of(request)).records[-1]

    def carry_out(self, job: Job) -> Job:
        self._sandboxed.run(job)
        self.rig.loop.idle(0.5)
        self._recorder.clips.sync()
        return job

    def learn(self) -> list[str]:
        """What the learner says of each loop, once the stack has rested."""
        self.rest()
        return self._caretaker.loops

    def rest(self) -> None:
        while not self._caretaker.waiting:
            self._caretaker.tend()
        self.router.refresh()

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
            self._recorder.on_state(reading.t, self.dispatcher.task_state())
        self._recorder.on_pose(reading.t, *reading.position.tolist())
        self._recorder.on_reflex(report)
        self._recorder.tick(reading.t)
