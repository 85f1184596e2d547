"""Fits a primitive to demonstrations, as a QP under speed and acceleration limits."""

import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from clc_ros.core.episode import Track
from clc_ros.core.errors import InputError
from clc_ros.core.schema import Array
from clc_ros.motion import paths
from clc_ros.motion.primitive import PHASE, SPAN_COUNTS, Primitive, basis, shortest_duration

_TOLERANCE = 0.01  # Root mean square error, as a share of the motion's extent.
_STRETCH = 1.12
_CUTTING_ROUNDS = 6


def fit_primitive(
    demos: Sequence[tuple[ArrayLike, ArrayLike]],
    *,
    max_speed: float | None = None,
    max_acceleration: float | None = None,
    at_rest: bool = False,
) -> Primitive:
    """Fit `[(times, positions), ...]`, of any dimension and scale, that show one motion.

    The limits bound the norms of velocity and acceleration. Where they would bend the motion out
    of shape, it is slowed instead. `at_rest` makes it begin and end without velocity.
    """
    for name, limit in (("max_speed", max_speed), ("max_acceleration", max_acceleration)):
        if limit is not None and not 0 < limit < np.inf:
            raise InputError(f"{name} must be positive and finite, not {limit}")
    tracks = _tracks(demos)
    mean = np.mean([each.at(each.times[0] + PHASE * each.duration) for each in tracks], axis=0)
    duration = float(np.mean([each.duration for each in tracks]))
    origin, size = mean[0], paths.extent(mean) or 1.0
    target = (mean - origin) / size
    limits = [limit and limit / size for limit in (max_speed, max_acceleration)]

    pinned = 2 if at_rest else 1
    for spans in SPAN_COUNTS:
        control = _least_squares(target, spans + 3, pinned)
        if _error(control, target) < _TOLERANCE / 2:
            break
    allowed = _error(control, target) + _TOLERANCE
    unbent = shortest_duration(control, *limits)
    # No fit that keeps the shape can beat the mean speed.
    duration = max(duration, paths.arc_length(target)[-1] / limits[0] if limits[0] else 0.0)
    while duration < unbent:
        limited = _within_limits(control, pinned, duration, limits)
        if limited is not None and _error(limited, target) <= allowed:
            control = limited
            break
        duration = min(unbent, max(duration * _STRETCH, (duration**3 * unbent) ** 0.25))

    duration = max(duration, shortest_duration(control, *limits))
    flown = paths.progress(basis(len(control))[0] @ control)
    progress = _least_squares(flown[:, None], len(control), pinned)[:, 0]
    return Primitive(origin + size * control, progress, duration, max_speed, max_acceleration)


def _tracks(demos: Sequence[tuple[ArrayLike, ArrayLike]]) -> list[Track]:
    tracks = [paths.clean(*demo) for demo in demos]
    if not tracks:
        raise InputError("there are no demonstrations to fit")
    for index, track in enumerate(tracks):
        if len(track.times) < 2:
            raise InputError(f"demonstration {index} has fewer than two usable samples")
        if track.positions.shape[1] != tracks[0].positions.shape[1]:
            raise InputError(f"demonstration {index} has another dimension than the first")
    return tracks


def _error(control: Array, target: Array) -> float:
    residual = basis(len(control))[0] @ control - target
    return float(np.sqrt((residual**2).sum(axis=1).mean()))


def _least_squares(target: Array, controls: int, pinned: int) -> Array:
    """The first and last `pinned` control points lie on the ends."""
    value = basis(controls)[0]
    control = np.zeros((controls, target.shape[1]))
    control[:pinned], control[-pinned:] = target[0], target[-1]
    rest = target - value @ control
    control[pinned:-pinned] = np.linalg.lstsq(value[:, pinned:-pinned], rest, rcond=None)[0]
    return control


def _within_limits(
    free_fit: Array, pinned: int, duration: float, limits: list[float | None]
) -> Array | None:
    """The nearest spline within the limits, or None.

    OSQP takes linear constraints only, so each round cuts off the samples whose norm is too large
    by the tangent plane there. The caller's retiming removes what is left.
    """
    import cvxpy as cp

    value, slope, bend = basis(len(free_fit))
    step = (len(PHASE) - 1) // (len(free_fit) - 3)
    derivatives = slope[:: step // 2] / duration, bend[::step] / duration**2
    rows = np.vstack(
        [each / limit for each, limit in zip(derivatives, limits, strict=True) if limit]
    )
    variable = cp.Variable(free_fit.shape)
    cost = cp.Minimize(cp.sum_squares(np.linalg.qr(value, mode="r") @ (variable - free_fit)))
    constraints = [variable[:pinned] == free_fit[:pinned], variable[-pinned:] == free_fit[-pinned:]]

    control = free_fit
    for _ in range(_CUTTING_ROUNDS):
        vectors = rows @ control
        norms = np.linalg.norm(vectors, axis=1)
        if norms.max() < 1.01:
            break
        near = norms > 0.7
        tangents = vectors[near] / norms[near, None]
        constraints.append(cp.sum(cp.multiply(tangents, rows[near] @ variable), axis=1) <= 1)
        problem = cp.Problem(cost, constraints)
        try:
            with warnings.catch_warnings():  # The status says the same.
                warnings.filterwarnings("ignore", "Solution may be inaccurate")
                problem.solve(solver=cp.OSQP, eps_abs=1e-4, eps_rel=1e-4, max_iter=20_000)
        except cp.SolverError:
            return None
        if problem.status != cp.OPTIMAL:
            return None
        control = np.array(variable.value)
        control[:pinned], control[-pinned:] = free_fit[:pinned], free_fit[-pinned:]
    return control
