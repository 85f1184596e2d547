"""Tasks for arms, planned and run in a simulator."""

from functools import cache

import numpy as np

from clc_ros.core import paths
from clc_ros.core.profile import Profile, find_profile
from clc_ros.core.task import Task
from clc_ros.core.task_type import TaskType, load_task_types
from clc_ros.core.world import World
from clc_ros.execution.executor import Executor
from clc_ros.planning.planner import plan
from clc_ros.planning.robots import rules_of
from clc_ros.reflex.robots import load_envelope
from clc_ros.sim.effects import Effects

CELL = World.from_yaml(paths.ARM_WORLD)
TASKS = load_task_types(paths.ARM_TASKS)
GRIPPER = Profile.from_yaml(find_profile("sim_arm")).actions
PICK_PLACE = {"pick": (0.45, -0.4, 0.04), "place": (0.42, 0.47, 0.04), "place_yaw": 0.3}


@cache
def own_arm():
    envelope = load_envelope(paths.ARM_CONFIG)
    return envelope, rules_of(envelope)


def planned(rules, steps, start, world=CELL, arguments=None, holding=None, seed=0):
    definition = steps if isinstance(steps, TaskType) else TaskType(steps=steps)
    task = Task.bind("t", definition, arguments or {}, np.array(start), world, holding)
    return task, plan(rules.expand(task), world, rules, seed)


def run(cell, rules, steps, arguments=None):
    simulator = cell.simulator
    holding = cell.reflex.tool.attached
    task, segments = planned(rules, steps, cell.state.position, simulator.world, arguments, holding)
    executor = Executor(task, segments, rules, Effects(GRIPPER, simulator))
    cell.execute(executor)
    cell.idle(0.4)
    return executor
