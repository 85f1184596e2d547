"""Finds a short, clear polyline between two points with OMPL's RRT-Connect."""

from collections.abc import Callable
from typing import Any

import numpy as np
from ompl import base, geometric, util

from clc_ros.core.schema import Array


def search(
    start: Array,
    goal: Array,
    low: Array,
    high: Array,
    is_free: Callable[[Array], bool],
    resolution: float,
    most_checks: int,
    seconds_left: Callable[[], float],
    seed: int,
) -> Array | None:
    """(N, D) corners, or None if so many checks of a motion, or the time that is left, find none.

    The count makes a busy machine find what an idle one does. `is_free` says whether all of some
    (N, D) points are, and is asked at this `resolution`.
    """
    checks = 0

    def clear_between(a: Array, b: Array) -> bool:
        nonlocal checks
        checks += 1
        count = int(np.linalg.norm(b - a) / resolution) + 2
        return is_free(a + np.linspace(0.0, 1.0, count)[:, None] * (b - a))

    def vector(state: Any) -> Array:
        return np.array([state[axis] for axis in range(len(start))])

    if clear_between(start, goal):
        return np.array([start, goal])

    util.noOutputHandler()
    util.RNG.setSeed(seed % 2**31 + 1)
    space = base.RealVectorStateSpace(len(start))
    bounds = base.RealVectorBounds(len(start))
    for axis in range(len(start)):
        bounds.setLow(axis, low[axis])
        bounds.setHigh(axis, high[axis])
    space.setBounds(bounds)
    setup = geometric.SimpleSetup(space)
    information = setup.getSpaceInformation()

    class Motions(base.MotionValidator):
        def checkMotion(self, a: Any, b: Any) -> bool:
            return clear_between(vector(a), vector(b))

    setup.setStateValidityChecker(lambda state: is_free(vector(state)[None]))
    information.setMotionValidator(Motions(information))
    ends = [information.allocState() for _ in range(2)]
    for state, point in zip(ends, (start, goal), strict=True):
        for axis, value in enumerate(point):
            state[axis] = value
    setup.setStartAndGoalStates(*ends)
    planner = geometric.RRTConnect(information)
    planner.setRange(max(10 * resolution, float(np.linalg.norm(goal - start)) / 4))
    setup.setPlanner(planner)
    setup.solve(
        base.PlannerTerminationCondition(lambda: checks > most_checks or not seconds_left())
    )
    if not setup.haveExactSolutionPath():
        return None
    path = setup.getSolutionPath()
    simplifier = geometric.PathSimplifier(information)
    simplifier.reduceVertices(path)
    for _ in range(3):
        simplifier.partialShortcutPath(path, 30, 30)
    simplifier.reduceVertices(path)
    return np.array([vector(path.getState(i)) for i in range(path.getStateCount())])
