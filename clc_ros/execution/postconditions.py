"""A step or a task is done when its postconditions hold on sensed state."""

import math

import numpy as np

from clc_ros.core.plan import Move
from clc_ros.core.robot import State
from clc_ros.core.rules import FlightRules
from clc_ros.core.schema import Array, Point
from clc_ros.core.task import Task
from clc_ros.execution.pilot import on_ground
from clc_ros.planning.robots import Rules

_FULL_CIRCLE = math.radians(340)


def off_goal(move: Move, state: State, rules: Rules) -> float:
    """The ground is not level, so on it only the horizontal distance counts."""
    grounded = isinstance(rules, FlightRules) and move.goal[2] < rules.fence.min[2]
    axes = slice(2 if grounded else None)
    return math.dist(state.position[axes], move.goal[axes])


def unmet(task: Task, rules: Rules, flown: Array, final: State) -> str | None:
    """The first postcondition that does not hold, in words. `flown` is (N, D)."""
    for condition in task.definition.postconditions:
        if condition.near:
            away = _distance(task, rules, final.position, condition.near.to)
            if not away <= task.number(condition.near.within):
                return f"it ended {away:.2f} m from {condition.near.to}"
        if condition.circled:
            offsets = flown - task.position(condition.circled.around)
            swept = np.ptp(np.unwrap(np.arctan2(offsets[:, 1], offsets[:, 0])))
            if not swept >= _FULL_CIRCLE:
                return f"it went only {math.degrees(swept):.0f}° round {condition.circled.around}"
        if (
            condition.landed
            and isinstance(rules, FlightRules)
            and not on_ground(final, task.world.ground, rules)
        ):
            return "it is not on the ground"
    return None


def _distance(task: Task, rules: Rules, position: Array, to: Point | str) -> float:
    if isinstance(rules, FlightRules):
        return math.dist(position[:2], task.position(to)[:2])
    return math.dist(rules.kinematics.tool(position)[0], rules.expansion(task).point(to))
