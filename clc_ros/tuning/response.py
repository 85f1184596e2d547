"""The reflex's model of a vehicle, fitted to one stop: a delay, a lag and a limit on braking."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.integrate import cumulative_trapezoid
from scipy.optimize import least_squares

from clc_ros.core.schema import Array
from clc_ros.tuning.stops import Stop

# Lag, acceleration and delay, then the first velocity and a steady tracking error in m/s.
_LOW = np.array([0.005, 0.02, 0.0, *[-np.inf] * 3, *[-0.5] * 3])
_HIGH = np.array([10.0, 200.0, 1.2, *[np.inf] * 3, *[0.5] * 3])
_SATURATED = 1.4  # The lag alone must ask for this many times the limit for the limit to show.
_SIGNIFICANT = 16.0  # Variances of the noise: four standard deviations.
_STEP = 1e-5  # For derivatives.
_GRID = 0.02  # s


@dataclass(frozen=True)
class Response:
    lag: float  # s
    acceleration: float  # m/s²
    delay: float  # s


@dataclass(frozen=True)
class Fit:
    stop: Stop
    response: Response  # Unless `saturated`, its acceleration is only what the stop showed.
    saturated: bool
    velocity: Array  # (3,) m/s at the first sample, without the noise
    tracking_error: float  # m/s that remained


def fit_stop(stop: Stop) -> Fit:
    seen = peak_acceleration(stop.times, stop.velocities, 0.1)
    values, cost = _best_values(stop, seen, limited=True)
    # Noise alone can make a limit seem to fit, so it must do clearly better than none.
    unlimited, unlimited_cost = _best_values(stop, seen, limited=False)
    if unlimited_cost - cost < _SIGNIFICANT * cost / stop.velocities.size:
        values = unlimited
    lag, limit, delay = values[:3].tolist()
    velocities = _velocities(stop, values[None])[0]
    errors = _in_force(stop, stop.times - delay) + values[6:] - velocities
    demand = float(np.linalg.norm(errors, axis=1).max()) / lag
    saturated = demand > _SATURATED * limit
    response = Response(lag, limit if saturated else min(limit, demand, seen), delay)
    return Fit(stop, response, saturated, values[3:6], float(np.linalg.norm(values[6:])))


def travel(stop: Stop, response: Response, velocity: Array) -> Array:
    """(N, 3) metres that such a vehicle would have moved under the stop's commands."""
    row = [response.lag, response.acceleration, response.delay, *velocity, 0, 0, 0]
    velocities = _velocities(stop, np.array([row]))[0]
    return np.asarray(cumulative_trapezoid(velocities, stop.times, axis=0, initial=0))


def peak_acceleration(times: Array, velocities: Array, span: float) -> float:
    """The greatest mean acceleration over `span` seconds, in m/s²."""
    # Without smoothing, the greatest of many differences would be mostly noise.
    count = max(1, min(len(times) // 2, int(span / 3 / np.median(np.diff(times)))))
    times = sliding_window_view(times, count).mean(axis=-1)
    velocities = sliding_window_view(velocities, count, axis=0).mean(axis=-1)
    later = np.searchsorted(times, times + span - 1e-6)
    earlier = np.flatnonzero(later < len(times))
    later = later[earlier]
    changes = np.linalg.norm(velocities[later] - velocities[earlier], axis=1)
    return float(np.nanmax(changes / (times[later] - times[earlier]), initial=0.0))


def _best_values(stop: Stop, seen: float, limited: bool) -> tuple[Array, float]:
    """By least squares on the velocity, with the cost. `seen` is about the most acceleration."""
    low = _LOW.copy()
    low[1] = _LOW[1] if limited else _HIGH[1] / 2

    def misfit(rows: Array) -> Array:
        return (_velocities(stop, rows) - stop.velocities).reshape(len(rows), -1)

    def slopes(values: Array) -> Array:
        errors = misfit(values + _STEP * np.eye(len(values) + 1, len(values)))
        return (errors[:-1] - errors[-1]).T / _STEP

    # A limit that is never reached has no slope to follow, so the search starts from a grid.
    duration = stop.times[stop.settled or -1]
    scales = np.array([duration / 5, seen + 0.1, duration / 10, *[0.3] * 6])
    shares = product((0.15, 0.4, 0.8, 1.3, 2.0), (0.5, 0.65, 0.8, 0.95), (0.1, 0.5, 1.0, 2.0, 4.0))
    grid = np.array([[*scales[:3] * each, *stop.velocities[0], 0, 0, 0] for each in shares])
    grid = grid.clip(low + _STEP, _HIGH - _STEP)
    start = grid[np.square(misfit(grid)).sum(axis=1).argmin()]
    result = least_squares(
        lambda x: misfit(x[None])[0], start, slopes, (low, _HIGH), x_scale=scales, ftol=1e-5
    )
    return result.x, result.cost


def _velocities(stop: Stop, rows: Array) -> Array:
    """(K, N, 3) for K rows of values, which are stepped together because the loop is the cost.

    The steps follow the commands' own times and the result is shifted by the delay. That keeps
    it smooth in the delay, where steps from sample to sample would round it.
    """
    lag, limit, delay = rows[:, :1], rows[:, 1:2], rows[:, 2:3]
    knots = _knots(stop, stop.times[0] - delay.max())
    own = np.maximum(knots, stop.times[0] - delay)  # Each row starts at its own time.
    velocities = [rows[:, 3:6]]
    for command, dt in zip(_in_force(stop, knots[:-1]), np.diff(own).T[:, :, None], strict=True):
        target = command + rows[:, 6:]
        error = target - velocities[-1]
        size = np.sqrt((error * error).sum(axis=1, keepdims=True)) + 1e-12
        at_limit = np.minimum(np.maximum(size / limit - lag, 0.0), dt)
        left = (size - limit * at_limit) * np.exp((at_limit - dt) / lag)
        velocities.append(target - error * (left / size))
    sampled = [
        [np.interp(stop.times, times, axis) for axis in axes]
        for times, axes in zip(own + delay, np.stack(velocities, axis=-1), strict=True)
    ]
    return np.array(sampled).swapaxes(1, 2)


def _knots(stop: Stop, first: float) -> Array:
    """Times from `first` to the stop's end: every change of command, and a fine grid."""
    changes = stop.command_times[1:][np.diff(stop.commands, axis=0).any(axis=1)]
    grid = np.arange(np.floor(first / _GRID), stop.times[-1] / _GRID + 1) * _GRID
    return np.union1d(grid, changes[changes > first])


def _in_force(stop: Stop, times: Array) -> Array:
    """(len(times), 3) the latest command at each time."""
    return stop.commands[np.maximum(np.searchsorted(stop.command_times, times, "right") - 1, 0)]
