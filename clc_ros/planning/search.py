"""Finds a short, clear polyline between two points with OMPL's RRT-Connect."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from ompl import base, geometric, util

from clc_ros.core.schema import Array, Point

_RESOLUTION = 0.1  # m between checked points


def search(
    start: Array,
    goal: Array,
    low: Point,
    high: Point,
    is_free: Callable[[Array], bool],
    deadline: float,
    seed: int,
) -> Array | None:
    """(N, 3) corners, or None if there is no way by the deadline (on `time.monotonic`).

    `is_free` says whether all of some (N, 3) points are.
    """

    def clear_between(a: Array, b: Array) -> bool:
        count = int(np.linalg.norm(b - a) / _RESOLUTION) + 2
        return is_free(a + np.linspace(0.0, 1.0, count)[:, None] * (b - a))

    if clear_between(start, goal):
        return np.array([start, goal])

    util.noOutputHandler()
    util.RNG.setSeed(seed % 2**31 + 1)
    space = base.RealVectorStateSpace(3)
    bounds = base.RealVectorBounds(3)
    for axis in range(3):
        bounds.setLow(axis, low[axis])
        bounds.setHigh(axis, high[axis])
    space.setBounds(bounds)
    setup = geometric.SimpleSetup(space)
    information = setup.getSpaceInformation()

    class Motions(base.MotionValidator):
        def checkMotion(self, a: Any, b: Any) -> bool:
            return clear_between(_point(a), _point(b))

    setup.setStateValidityChecker(lambda state: is_free(_point(state)[None]))
    information.setMotionValidator(Motions(information))
    ends = [information.allocState() for _ in range(2)]
    for state, point in zip(ends, (start, goal), strict=True):
        state[0], state[1], state[2] = point
    setup.setStartAndGoalStates(*ends)
    planner = geometric.RRTConnect(information)
    planner.setRange(max(1.0, float(np.linalg.norm(goal - start)) / 4))
    setup.setPlanner(planner)
    setup.solve(max(0.0, deadline - time.monotonic()))
    if not setup.haveExactSolutionPath():
        return None
    path = setup.getSolutionPath()
    simplifier = geometric.PathSimplifier(information)
    simplifier.reduceVertices(path)
    for _ in range(3):
        simplifier.partialShortcutPath(path, 30, 30)
    simplifier.reduceVertices(path)
    return np.array([_point(path.getState(i)) for i in range(path.getStateCount())])


def _point(state: Any) -> Array:
    return np.array([state[0], state[1], state[2]])
