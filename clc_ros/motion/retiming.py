"""Gives a geometric path the quickest timing within limits, from rest to rest (TOPP-RA)."""

import itertools
from functools import lru_cache

import numpy as np
import toppra
from scipy.interpolate import CubicSpline

from clc_ros.core.episode import Track
from clc_ros.core.plan import PlanningError, Trajectory
from clc_ros.core.schema import Array
from clc_ros.motion import paths

_SAMPLE_PERIOD = 0.04
_SHORTEST = 1e-3
_RAMP_TIMES = np.linspace(0.0, 1.0, 41)
_RAMP = paths.ramp(_RAMP_TIMES)
_RAMP_RATE = np.interp(
    _RAMP_TIMES, (0, paths.RAMP_SHARE, 1 - paths.RAMP_SHARE, 1), (0, 1, 1, 0)
) / (1 - paths.RAMP_SHARE)

# TOPP-RA limits each joint. A joint for each of these directions approximates a limit on the norm.
_LATTICE = np.array([each for each in itertools.product((-1, 0, 1), repeat=3) if each > (0, 0, 0)])
_DIRECTIONS = _LATTICE / np.linalg.norm(_LATTICE, axis=1, keepdims=True)


def retime(waypoints: Array, max_speed: float, max_acceleration: float) -> Trajectory:
    """A smooth curve through (N, 3) waypoints, timed within limits on the norms."""
    each = np.ones(len(_DIRECTIONS))
    trajectory = retime_axes(
        waypoints, waypoints @ _DIRECTIONS.T, max_speed * each, max_acceleration * each, 0.15
    )
    return trajectory.slowed(max(1.0, excess(trajectory, max_speed, max_acceleration)))


def excess(trajectory: Trajectory, max_speed: float, max_acceleration: float) -> float:
    """The factor by which it is too quick for limits on the norms."""
    velocities = trajectory.velocities
    acceleration = paths.peak(velocities[1:] - velocities[:-1]) / trajectory.times[1]
    return max(paths.peak(velocities) / max_speed, (acceleration / max_acceleration) ** 0.5)


def retime_axes(
    waypoints: Array, axes: Array, max_speeds: Array, max_accelerations: Array, spacing: float
) -> Trajectory:
    """A smooth curve through (N, D) waypoints, at which some limited quantities are (N, K) `axes`.

    The limits hold on a grid with this `spacing`, and may be passed slightly in between.
    """
    along = paths.arc_length(waypoints)
    if along[-1] < _SHORTEST:
        return Trajectory.still(waypoints[-1], 0.0)
    distinct = np.diff(along, append=np.inf) > 1e-9
    along = along[distinct]
    grid = np.linspace(0.0, along[-1], int(np.clip(along[-1] / spacing, 40, 2000)))
    _, rates, _ = toppra.algorithm.TOPPRA(
        [
            toppra.constraint.JointVelocityConstraint(np.outer(max_speeds, (-1, 1))),
            toppra.constraint.JointAccelerationConstraint(np.outer(max_accelerations, (-1, 1))),
        ],
        toppra.SplineInterpolator(along, axes[distinct]),
        gridpoints=grid,
        solver_wrapper="seidel",
    ).compute_parameterization(0.0, 0.0)
    return _sampled(CubicSpline(along, waypoints[distinct]), grid, rates)


def ramped(waypoints: Array) -> Trajectory:
    """Through close, evenly spaced waypoints in one second: no search for the quickest timing."""
    to_positions, to_velocities = _ramp_weights(len(waypoints))
    return Trajectory(_RAMP_TIMES, to_positions @ waypoints, to_velocities @ waypoints)


@lru_cache(maxsize=64)
def _ramp_weights(count: int) -> tuple[Array, Array]:
    along = Track(np.linspace(0.0, 1.0, count), np.eye(count))
    slopes = Track(along.times, np.gradient(along.positions, along.times, axis=0))
    return along.at(_RAMP), slopes.at(_RAMP) * _RAMP_RATE[:, None]


def _sampled(curve: CubicSpline, grid: Array, rates: Array | None) -> Trajectory:
    if rates is None or not (np.isfinite(rates).all() and (rates[1:-1] > 0).all()):
        raise PlanningError("the path cannot be timed within the limits")
    steps = 2 * np.diff(grid) / (rates[1:] + rates[:-1])
    knots = np.concatenate([[0.0], np.cumsum(steps)])
    times = np.linspace(0.0, knots[-1], int(np.clip(knots[-1] / _SAMPLE_PERIOD, 10, 50_000)))
    cell = np.minimum(np.searchsorted(knots, times, side="right") - 1, len(steps) - 1)
    rate = np.interp(times, knots, rates)
    along = grid[cell] + (rates[cell] + rate) / 2 * (times - knots[cell])
    return Trajectory(times, curve(along), curve(along, 1) * rate[:, None])
