"""Router, reflex, recorder and learner around the sandbox, without ROS."""

from typing import Self

from clc_ros.core.episode import TaskRecord
from clc_ros.core.parameters import read_parameters
from clc_ros.core.progress import Progress, silent
from clc_ros.core.robot import Command, ReflexReport
from clc_ros.core.setup import Setup, spawn_point
from clc_ros.core.task_type import load_task_types
from clc_ros.demo import wire
from clc_ros.execution.executor import Executor
from clc_ros.recorder.flight_recorder import TOPICS, FlightRecorder
from clc_ros.recorder.settings import RecorderSettings
from clc_ros.reflex.envelope import Envelope
from clc_ros.routing.router import Request, Router
from clc_ros.sim.flight import Flight
from clc_ros.sim.hazards import Hazard, Hazards
from clc_ros.sim.sandbox import Sandbox
from clc_ros.sim.simulator import Reading
from clc_ros.skills.learner import Learner
from clc_ros.store import Store


class EmbeddedStack:
    def __init__(self, setup: Setup, seed: int = 0, progress: Progress = silent) -> None:
        envelope, world = Envelope.from_yaml(setup.config), setup.load_world()
        task_types = load_task_types(setup.tasks)
        settings = read_parameters(RecorderSettings, "recorder", setup.config)
        self._store = Store(setup.store)
        self._router = Router(self._store, envelope, world, task_types, 1000 * seed, rehearsal=True)
        self._learner = Learner(self._store, envelope, progress)
        self._recorder = FlightRecorder(setup.store, settings)
        for topic, type_name in TOPICS.items():
            self._recorder.clips.add_topic(f"/{topic}", type_name)
        self._sandbox = Sandbox(envelope, world, spawn_point(world), seed)
        self._hazards = Hazards(self._sandbox)
        self._flight = Flight(self._sandbox, envelope)
        self._flight.observers.append(self._observe)
        self._flight.idle(0.5)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._recorder.close()
        self._store.close()

    @property
    def contacts(self) -> int:
        return self._sandbox.contacts.count

    def arm(self, hazard: Hazard) -> None:
        self._hazards.arm(hazard)

    def run(self, request: Request) -> TaskRecord:
        flight = self._flight
        began = flight.state.t
        decision = self._router.decide(request, flight.state.position)
        executor = (
            Executor(decision.task, decision.plan, self._router.rules) if decision.plan else None
        )
        if executor:
            flight.execute(executor)
        record = decision.record(executor, began, flight.state.t)
        self._recorder.on_task(record)
        flight.idle(0.5)
        return record

    def learn(self) -> list[str]:
        reasons = [loop.reason for loop in self._learner.learn()]
        self._router.refresh()
        return reasons

    def _observe(self, reading: Reading, command: Command | None, report: ReflexReport) -> None:
        self._hazards.update(reading)
        for topic, data in wire.encode(reading, command, report):
            self._recorder.clips.write(f"/{topic}", reading.t, data)
        self._recorder.on_pose(reading.t, *reading.position.tolist())
        self._recorder.on_reflex(report)
