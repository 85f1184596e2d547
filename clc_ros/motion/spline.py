"""Cubic B-splines over normalised time: their basis, their limits and their timing."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.interpolate import BSpline

from clc_ros.core.errors import InputError
from clc_ros.core.plan import Trajectory
from clc_ros.core.schema import Array

# The knots fall on samples, where the piecewise linear acceleration has its extremes.
PHASE = np.linspace(0.0, 1.0, 201)
SPAN_COUNTS = (20, 40, 100)
# A spline's ending. The first two are also how many control points it pins at each end.
MOVING, AT_REST, PERIODIC = 1, 2, 3
_MOST_SAMPLES = 10_000_000
_RAMP = 0.15  # The share of a cycle that a periodic motion covers while it speeds up from rest.


@dataclass(frozen=True)
class Limit:
    """A bound on the norm of some columns' velocity (order 1) or acceleration (order 2)."""

    order: int
    columns: slice
    bound: float


def on_norms(speed: float, acceleration: float) -> list[Limit]:
    return [Limit(1, slice(None), speed), Limit(2, slice(None), acceleration)]


def curve(control: Array) -> BSpline:
    knots = np.concatenate([[0.0] * 3, np.linspace(0.0, 1.0, len(control) - 2), [1.0] * 3])
    return BSpline(knots, control, 3)


@cache
def basis(controls: int) -> tuple[Array, Array, Array]:
    """Matrices from control points to the value and two derivatives at each of `PHASE`."""
    spline = curve(np.eye(controls))
    return spline(PHASE), spline(PHASE, 1), spline(PHASE, 2)


@cache
def freedom(controls: int, ending: int) -> Array:
    """(K, F): the changes to control points that leave the ends as they are.

    Their positions stay. `AT_REST` keeps their velocities too, and `PERIODIC` joins the end
    smoothly to the beginning.
    """
    if ending != PERIODIC:
        return np.eye(controls)[:, ending:-ending]
    value, slope, bend = basis(controls)
    kept = np.array([value[0], value[-1], slope[0] - slope[-1], bend[0] - bend[-1]])
    return np.linalg.svd(kept)[2][len(kept) :].T


@cache
def fitter(controls: int, ending: int) -> Array:
    """(K, 201): from values at `PHASE` to the nearest spline that has the same ends."""
    value, free = basis(controls)[0], freedom(controls, ending)
    ends = np.zeros((controls, len(PHASE)))
    if ending != PERIODIC:
        ends[:ending, 0] = ends[-ending:, -1] = 1.0
    else:
        ends[:, 0] = 1.0
    return ends + free @ np.linalg.pinv(value @ free) @ (np.eye(len(PHASE)) - value @ ends)


def shortest_duration(control: Array, limits: Sequence[Limit]) -> float:
    if not limits:
        return 0.0
    return _shortest(control.T @ _to_rates(len(control)), limits)


@cache
def _to_rates(controls: int) -> Array:
    return _rates(*basis(controls)[1:])


def timed(
    control: Array, duration: float, limits: Sequence[Limit], step: float | None = None
) -> Trajectory:
    """Over `duration`, or longer if the limits require it. Samples are at most `step` apart."""
    duration = max(duration, shortest_duration(control, limits))
    if step is None:
        value, slope, _ = basis(len(control))
        return Trajectory(PHASE * duration, value @ control, slope @ control / duration)
    phase, spline = _phases(duration, step), curve(control)
    return Trajectory(phase * duration, spline(phase), spline(phase, 1) / duration)


def repeated(
    control: Array,
    shift: Array,
    cycles: int,
    at_rest: bool,
    duration: float,
    limits: Sequence[Limit],
    step: float | None = None,
) -> Trajectory:
    """Like `timed`, for a closed spline that is gone round `cycles` times and drifts by `shift`."""
    spline, drift = curve(control), shift / cycles
    ramp = 2 * _RAMP / (cycles + 2 * _RAMP)  # As a share of the time.

    def at(phase: Array) -> tuple[Array, Array, Array]:
        if at_rest:
            turns, rate, change = (cycles * each[:, None] for each in _eased(phase, ramp))
        else:
            turns, rate, change = cycles * phase[:, None], np.array(cycles), np.array(0)
        within = turns[:, 0] % 1.0
        tangent = spline(within, 1) + drift
        bend = spline(within, 2) * rate**2 + tangent * change
        return spline(within) + turns * drift, tangent * rate, bend

    phase = np.linspace(0.0, 1.0, 400 * cycles + 1)
    positions, velocities, accelerations = at(phase)
    # The knots fall between these samples, so the acceleration may peak there.
    between = np.abs(np.diff(accelerations, axis=0, append=accelerations[-1:])) / 2
    accelerations = np.abs(accelerations) + between
    duration = max(duration, _shortest(_rates(velocities, accelerations), limits))
    if step is not None:
        phase = _phases(duration, step)
        positions, velocities, _ = at(phase)
    return Trajectory(phase * duration, positions, velocities / duration)


def _eased(phase: Array, ramp: float) -> tuple[Array, Array, Array]:
    """From 0 to 1, with two derivatives: at a steady rate between two ramps of a half cosine."""
    edge = np.minimum(phase, 1 - phase)
    angle = np.pi * np.minimum(edge / ramp, 1.0)
    done = ramp * (angle - np.sin(angle)) / (2 * np.pi) + np.maximum(edge - ramp, 0.0)
    top, rising = 1 / (1 - ramp), phase < 0.5
    change = top * np.pi * np.sin(angle) / (2 * ramp)
    return (
        np.where(rising, top * done, 1 - top * done),
        top * (1 - np.cos(angle)) / 2,
        np.where(rising, change, -change),
    )


def _phases(duration: float, step: float) -> Array:
    if duration > _MOST_SAMPLES * step:
        raise InputError(f"a step of {step:g} s would give over {_MOST_SAMPLES} samples")
    return np.linspace(0.0, 1.0, max(int(np.ceil(duration / step - 1e-6)), 1) + 1)


def _rates(velocities: Array, accelerations: Array) -> Array:
    """(D, 3 N): the velocities, their second differences and the accelerations, side by side."""
    ripple = np.pad(np.diff(velocities, 2, axis=0), ((1, 1), (0, 0)))
    return np.vstack([velocities, ripple, accelerations]).T.copy()


def _shortest(rates: Array, limits: Sequence[Limit]) -> float:
    """From the rates of the same motion in one second."""
    squares, seconds, columns = rates * rates, 0.0, None
    for limit in limits:
        if limit.columns != columns:
            columns = limit.columns
            peaks = squares[columns].sum(axis=0).reshape(3, -1).max(axis=1)
            speed, ripple, bend = np.sqrt(peaks).tolist()
        # Between two samples a parabola rises by an eighth of its second difference; allow twice.
        most = speed + ripple / 4 if limit.order == 1 else bend
        seconds = max(seconds, (most / limit.bound) ** (1 / limit.order))
    return seconds
