"""Puts an obstacle where it troubles a plan most."""

import numpy as np

from clc_ros.core.plan import Plan
from clc_ros.core.rules import FlightRules
from clc_ros.core.schema import as_point
from clc_ros.core.task import Task
from clc_ros.core.world import Sphere
from clc_ros.planning.robots import Rules, free_points


def roomy(rules: Rules) -> float:
    """A clearance, in metres, at which an obstacle is of no account."""
    if isinstance(rules, FlightRules):
        return rules.body + 2 * float(rules.room(rules.speed))
    return 0.4


def beside_path(task: Task, plan: Plan, rules: Rules, clearance: float) -> Task:
    """With a ball on its map: this far from the path, outside its hardest turn or level with it."""
    points = free_points(plan, rules)
    if len(points) < 12:
        return task
    steps = np.gradient(points, axis=0)
    speeds = np.linalg.norm(steps, axis=1)
    sides = np.cross(steps, (0.0, 0.0, 1.0))
    widths = np.linalg.norm(sides, axis=1)
    sides /= np.maximum(widths, 1e-12)[:, None]
    turns = np.einsum("ij,ij->i", np.gradient(steps, axis=0), sides)
    radius = 0.2 * roomy(rules)
    # The quickest places that turn come first. The ball may lie nearer no other part of the path.
    for index in np.argsort(-widths * (np.abs(turns) + 1e-3 * speeds))[::4]:
        centre = points[index] - np.copysign(clearance + radius, turns[index]) * sides[index]
        if np.linalg.norm(points - centre, axis=1).min() > 0.99 * (clearance + radius):
            ball = Sphere(type="sphere", center=as_point(centre), radius=radius)
            world = task.world.with_shapes(task.world.shapes | {"probe": ball})
            return task.model_copy(update={"world": world})
    return task
