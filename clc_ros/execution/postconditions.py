"""A task is done when its postconditions hold on sensed state."""

import math

import numpy as np

from clc_ros.core.robot import State
from clc_ros.core.rules import FlightRules
from clc_ros.core.schema import Array
from clc_ros.core.task import Task
from clc_ros.execution.follower import on_ground

_FULL_CIRCLE = math.radians(340)


def unmet(task: Task, rules: FlightRules, flown: Array, final: State) -> str | None:
    """The first postcondition that does not hold, in words. `flown` is (N, 3)."""
    for condition in task.definition.postconditions:
        if condition.near:
            away = math.dist(final.position[:2], task.position(condition.near.to)[:2])
            if not away <= task.number(condition.near.within):
                return f"it ended {away:.2f} m from {condition.near.to}"
        if condition.circled:
            offsets = flown - task.position(condition.circled.around)
            swept = np.ptp(np.unwrap(np.arctan2(offsets[:, 1], offsets[:, 0])))
            if not swept >= _FULL_CIRCLE:
                return f"it went only {math.degrees(swept):.0f}° round {condition.circled.around}"
        if condition.landed and not on_ground(final, task.world.ground, rules):
            return "it is not on the ground"
    return None
