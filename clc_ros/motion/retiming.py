"""Gives a geometric path the quickest timing within limits, from rest to rest (TOPP-RA)."""

import itertools

import numpy as np
import toppra
from scipy.interpolate import CubicSpline

from clc_ros.core.plan import PlanningError, Trajectory
from clc_ros.core.schema import Array
from clc_ros.motion import paths

_SAMPLE_PERIOD = 0.04
_SHORTEST = 1e-3

# TOPP-RA limits each joint. A joint for each of these directions approximates a limit on the norm.
_LATTICE = np.array([each for each in itertools.product((-1, 0, 1), repeat=3) if each > (0, 0, 0)])
_DIRECTIONS = _LATTICE / np.linalg.norm(_LATTICE, axis=1, keepdims=True)


def retime(waypoints: Array, max_speed: float, max_acceleration: float) -> Trajectory:
    """A smooth curve through (N, 3) waypoints, timed within the limits."""
    along = paths.arc_length(waypoints)
    if along[-1] < _SHORTEST:
        return Trajectory.still(waypoints[-1], 0.0)
    distinct = np.diff(along, append=np.inf) > 1e-9
    along, waypoints = along[distinct], waypoints[distinct]

    def both_ways(limit: float) -> Array:
        return np.tile([-limit, limit], (len(_DIRECTIONS), 1))

    grid = np.linspace(0.0, along[-1], int(np.clip(along[-1] / 0.15, 40, 2000)))
    _, rates, _ = toppra.algorithm.TOPPRA(
        [
            toppra.constraint.JointVelocityConstraint(both_ways(max_speed)),
            toppra.constraint.JointAccelerationConstraint(both_ways(max_acceleration)),
        ],
        toppra.SplineInterpolator(along, waypoints @ _DIRECTIONS.T),
        gridpoints=grid,
        solver_wrapper="seidel",
    ).compute_parameterization(0.0, 0.0)
    return _sampled(CubicSpline(along, waypoints), grid, rates, max_speed, max_acceleration)


def _sampled(
    curve: CubicSpline, grid: Array, rates: Array | None, max_speed: float, max_acceleration: float
) -> Trajectory:
    if rates is None or not (np.isfinite(rates).all() and (rates[1:-1] > 0).all()):
        raise PlanningError("the path cannot be timed within the limits")
    steps = 2 * np.diff(grid) / (rates[1:] + rates[:-1])
    knots = np.concatenate([[0.0], np.cumsum(steps)])
    times = np.linspace(0.0, knots[-1], int(np.clip(knots[-1] / _SAMPLE_PERIOD, 10, 50_000)))
    cell = np.minimum(np.searchsorted(knots, times, side="right") - 1, len(steps) - 1)
    rate = np.interp(times, knots, rates)
    along = grid[cell] + (rates[cell] + rate) / 2 * (times - knots[cell])
    trajectory = Trajectory(times, curve(along), curve(along, 1) * rate[:, None])

    acceleration = paths.peak(np.diff(trajectory.velocities, axis=0)) / times[1]
    excess = paths.peak(trajectory.velocities) / max_speed, (acceleration / max_acceleration) ** 0.5
    return trajectory.slowed(max(1.0, *excess))
