"""One plan, run in the sandbox through the reflex, and judged by the simulator's truth."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from clc_ros.core.conditions import Conditions
from clc_ros.core.episode import FlownMove, Track
from clc_ros.core.plan import Plan
from clc_ros.core.profile import Profile
from clc_ros.core.task import Task
from clc_ros.execution.executor import Executor
from clc_ros.planning.arm.space import JointSpace
from clc_ros.planning.robots import Rules, rules_of
from clc_ros.reflex.robots import AnyEnvelope
from clc_ros.sim.arm.cell import Cell
from clc_ros.sim.rig import Rig, lay_out_parts


@dataclass(frozen=True)
class Flown:
    failure: str  # A run that needed the reflex has failed.
    contacts: int
    moves: list[FlownMove]
    worst_error: float
    truth: Track  # A drone's centre, or an arm's joints.


@dataclass(frozen=True)
class Testbed:
    """A robot in the sandbox. The profile says what each named action does there."""

    __test__ = False

    envelope: AnyEnvelope
    profile: Profile = field(default_factory=Profile)

    @cached_property
    def rules(self) -> Rules:
        return rules_of(self.envelope)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (type(self.envelope), self.envelope.model_dump_json(), self.profile)

    def rig(self, task: Task, conditions: Conditions, seed: int) -> Rig:
        return Rig.in_sandbox(self.envelope, task.world, self.profile, seed, task.start, conditions)

    def run(self, task: Task, plan: Plan, conditions: Conditions, seed: int) -> Flown:
        """It ends as soon as it has failed."""
        rules = self.rules
        rig = self.rig(task, conditions, seed)
        loop, executor = rig.loop, Executor(task, plan, rules, rig.effects)
        if isinstance(loop, Cell) and isinstance(rules, JointSpace):
            lay_out_parts(loop.simulator, plan, rules.kinematics)
        times, positions, stray, failure = [], [], rules.tracking.stray, ""
        while not (executor.finished or failure):
            loop.step(executor.step(loop.state, loop.report))
            times.append(loop.state.t)
            positions.append(rig.true_position)
            if rig.contacts:
                failure = "the robot touched something"
            elif executor.interventions:
                failure = f"the reflex had to step in: {executor.interventions[0]}"
            elif executor.worst_error > stray:
                failure = f"it strayed over {stray:.2g} {rules.tracking.unit} in {executor.label}"
        truth = Track(np.array(times), np.array(positions))
        failure = failure or executor.failure
        return Flown(failure, rig.contacts, executor.moves, executor.worst_error, truth)


_RESTORED: dict[tuple[str, str], Testbed] = {}  # A worker covers an arm's links only once.


def _restored(kind: type[AnyEnvelope], envelope: str, profile: Profile) -> Testbed:
    key = envelope, profile.digest()
    if key not in _RESTORED:
        _RESTORED.clear()
        _RESTORED[key] = Testbed(kind.model_validate_json(envelope), profile)
    return _RESTORED[key]
