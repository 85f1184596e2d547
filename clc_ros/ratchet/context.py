"""All that a cycle, or the gate, works with. Nothing is written to the store before `commit`."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from clc_ros.core.errors import InputError
from clc_ros.core.progress import Progress, silent
from clc_ros.core.setup import Setup
from clc_ros.core.task_type import load_task_types
from clc_ros.core.workers import Workers
from clc_ros.ratchet import field
from clc_ros.ratchet.records import Case, Standing
from clc_ros.ratchet.results import Result
from clc_ros.ratchet.runner import Runner
from clc_ros.ratchet.runs import subject_for
from clc_ros.ratchet.settings import RatchetSettings
from clc_ros.ratchet.stack import Stack, restored
from clc_ros.ratchet.status import load_state
from clc_ros.ratchet.suites import Suite, curriculum
from clc_ros.reflex.robots import load_envelope
from clc_ros.sim.scenario import Scenario
from clc_ros.skills.registry import Registry
from clc_ros.store import Store
from clc_ros.tuning.validation import trial
from clc_ros.tuning.validation.subjects import joints_of

Edit = Callable[[], object]  # Of the store.


@dataclass(frozen=True)
class Inputs:
    setup: Setup
    suites: Sequence[Path] = ()
    calibration: Sequence[Path] = ()
    vehicle: Path | None = None  # None: the robot is built as it was in the last cycle.
    transfer: bool = False  # Whether some cases run in Gazebo too.


class _UndoError(Exception):
    pass


class Context:
    def __init__(
        self, store: Store, inputs: Inputs, workers: Workers, progress: Progress = silent
    ) -> None:
        """Raises InputError before anything has run."""
        setup = inputs.setup
        self.store, self.inputs = store, inputs
        self.settings = RatchetSettings.from_yaml(setup.config)
        stack = Stack.of(setup)
        self.robot = stack.envelope.robot
        self.state = load_state(store, self.robot)
        self.stack = self._built(stack).with_memory(store)
        self.registry = Registry(store, stack.policy)
        suites = curriculum(
            self.robot, inputs.suites, setup.load_world(), load_task_types(setup.tasks)
        )
        self.suites = {suite.name: suite for suite in suites}
        self.scenarios = {each.name: each for suite in suites for each in suite.scenarios}
        for scenario in self.scenarios.values():
            self._check(scenario)
        for case in self.state.escrow:
            if case.source == "field" and case.case.scenario not in self.scenarios:
                self.add_scenario(field.restage(store, self.robot, case.case.scenario))
        self.runner = Runner(store, self.scenarios, workers, progress)
        self._edits: list[Edit] = []
        self._notes: list[Edit] = []

    def run(self, title: str, cases: Sequence[Case], stack: Stack | None = None) -> list[Result]:
        return self.runner.run(title, stack or self.stack, cases)

    def add_scenario(self, scenario: Scenario | None) -> None:
        self.scenarios |= {scenario.name: scenario} if scenario else {}

    def standings(self, *statuses: str) -> list[tuple[Suite, Standing]]:
        """Each suite without the scenarios that are left out of it."""
        return [
            (suite.only([s.name for s in suite.scenarios if s.name not in its.flawed]), its)
            for name, its in self.state.suites.items()
            if its.status in statuses and (suite := self.suites.get(name))
        ]

    def tried(self, edit: Edit) -> Stack:
        """The stack as it would be. No other process ever sees it."""
        with suppress(_UndoError), self.store.transaction():
            for each in (*self._edits, edit):
                each()
            stack = self.stack.with_memory(self.store)
            raise _UndoError
        return stack

    def keep(self, edit: Edit) -> None:
        self.stack = self.tried(edit)
        self._edits.append(edit)

    def note(self, edit: Edit) -> None:
        """One that leaves the stack as it is."""
        self._notes.append(edit)

    def record(self, kind: str, key: object, text: str, keep: int) -> None:
        self.note(partial(self.store.ledger.put, self.robot, kind, str(key), text, keep))

    def commit(self) -> None:
        with self.store.transaction():
            for edit in (*self._edits, *self._notes):
                edit()
            self.store.ledger.put(self.robot, "state", "", self.state.model_dump_json())

    def _built(self, stack: Stack) -> Stack:
        path, envelope = self.inputs.vehicle, stack.envelope
        text = load_envelope(path).model_dump_json() if path else self.state.vehicle
        try:
            vehicle = restored(text or stack.envelope_json)
            if joints_of(vehicle) != joints_of(envelope):
                raise InputError(f"it is another robot than that of {self.inputs.setup.config}")
            same = vehicle.digest() == envelope.digest()
        except ValueError as error:
            cure = "" if path else "; name an envelope with --vehicle"
            raise InputError(f"{path or 'the robot of the last cycle'}: {error}{cure}") from None
        return stack if same else replace(stack, vehicle_json=text)

    def _check(self, scenario: Scenario) -> None:
        trial.check(scenario, subject_for(self.stack, scenario, "embedded"))
        for name, definition in scenario.task_types.items():
            for action in set(definition.actions).difference(self.stack.profile.actions):
                cause = f"{name} needs the action {action!r}, which no --profile binds"
                raise scenario.document.error(("steps",), cause)
