"""Runs a skill in Gazebo, which is the second part of a campaign that certifies it."""

import itertools
import os
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from clc_ros.core.card import Card
from clc_ros.core.conditions import Conditions
from clc_ros.core.errors import InputError
from clc_ros.core.evidence import Probe
from clc_ros.core.plan import PlanningError
from clc_ros.core.schema import as_point
from clc_ros.core.task import Task
from clc_ros.core.workers import Workers, result_of
from clc_ros.core.world import World
from clc_ros.reflex.arm import ArmEnvelope
from clc_ros.sim.arm.simulator import ArmSimulator
from clc_ros.sim.rig import Rig
from clc_ros.sim.simulator import Simulator
from clc_ros.sim.trial import Testbed
from clc_ros.skills import cases, drafting
from clc_ros.skills.attempt import Attempt, attempt, planned
from clc_ros.skills.candidate import Case
from clc_ros.skills.skill import Skill

_SEED = 7  # Not one of the sandbox's, so that the cases are new to the skill.
_DRAWS = 20  # For each run, among which to find a task that the skill takes.


def in_gazebo(
    card: Card, world: World, testbed: Testbed, runs: int, workers: Workers
) -> list[Probe]:
    """The corners of its range first. Raises InputError if it declines nearly all of that."""
    example, skill = drafting.example_of(card, world, testbed), Skill(card)

    def taken(task: Task) -> bool:
        try:
            return bool(planned(skill, task, testbed.rules))
        except (PlanningError, InputError):
            return False

    draws = itertools.islice(cases.drawn(card, example, testbed, _SEED), _DRAWS * runs)
    tasks = list(enumerate(itertools.islice(filter(taken, draws), runs)))
    if len(tasks) < runs:
        raise InputError(f"{card.label} declines too much of its own range in this world")
    run, title = partial(_run, card, testbed), f"{card.name} in Gazebo"
    with closing(workers.finished(run, tasks, title, Probe, fresh=True)) as answers:
        return [result_of(answer) for _, answer in sorted(answers, key=lambda each: each[0])]


@dataclass(frozen=True)
class _Gazebo(Testbed):
    """It varies no conditions."""

    resources: ExitStack = field(default_factory=ExitStack)

    def rig(self, task: Task, conditions: Conditions, seed: int) -> Rig:
        simulator: ArmSimulator | Simulator
        if isinstance(self.envelope, ArmEnvelope):
            from clc_ros.sim.arm.gazebo import ArmGazebo

            simulator = ArmGazebo(self.envelope, task.world, np.array(task.start), seed)
        else:
            from clc_ros.sim.gazebo import Gazebo

            simulator = Gazebo(self.envelope, task.world, as_point(task.start))
        self.resources.callback(simulator.close)
        return Rig.around(simulator, self.envelope, self.profile)


def _run(card: Card, testbed: Testbed, job: tuple[int, Task]) -> Probe:
    """In a process of its own, which can have only one Gazebo."""
    os.dup2(2, 1)  # Gazebo talks on standard output.
    os.environ.pop("GZ_PARTITION", None)  # Runs side by side must not hear each other.
    (seed, task), gazebo = job, _Gazebo(testbed.envelope, testbed.profile)
    with gazebo.resources:
        return attempt(Attempt(card, gazebo, Case(task), "synthetic", seed))
