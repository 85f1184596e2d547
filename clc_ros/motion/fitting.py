"""Fits one spline to the mean of demonstrations, as a QP under speed and acceleration limits."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from clc_ros.core.card import Spline
from clc_ros.core.schema import Array
from clc_ros.motion import paths
from clc_ros.motion.spline import (
    AT_REST,
    MOVING,
    PHASE,
    SPAN_COUNTS,
    Limit,
    basis,
    fitter,
    freedom,
    shortest_duration,
)

_TOLERANCE = 0.01  # Root mean square error, as a share of the motion's extent.
_STRETCH = 1.12
_CUTTING_ROUNDS = 6


@dataclass(frozen=True)
class Curve:
    control: Array  # (K, D)
    progress: Array  # (K,) the share of the path's length that is done, in the same basis
    duration: float  # As fitted.

    @classmethod
    def from_spline(cls, spline: Spline) -> Self:
        return cls(np.array(spline.control), np.array(spline.progress), spline.duration)

    def to_spline(self) -> Spline:
        control, progress = self.control.tolist(), self.progress.tolist()
        return Spline(control=control, progress=progress, duration=self.duration)


def fit_curve(mean: Array, duration: float, ending: int, limits: Sequence[Limit] = ()) -> Curve:
    """`mean` is (201, D), at `PHASE`. Where limits would bend it out of shape, it is slowed."""
    origin, size = mean[0], paths.extent(mean) or 1.0
    target = (mean - origin) / size
    limits = [replace(each, bound=each.bound / size) for each in limits]

    enough = np.hypot(_TOLERANCE / 3, 1.1 * paths.noise(target))
    for spans in SPAN_COUNTS:
        control = fitter(spans + 3, ending) @ target
        if _error(control, target) < enough:
            break
    allowed = _error(control, target) + _TOLERANCE
    unbent = shortest_duration(control, limits)
    # No fit that keeps the shape can beat the mean speed.
    path = basis(len(control))[0] @ control
    for limit in (each for each in limits if each.order == 1):
        duration = max(duration, paths.arc_length(path[:, limit.columns])[-1] / limit.bound)
    while duration < unbent:
        limited = _within_limits(control, ending, duration, limits)
        if limited is not None and _error(limited, target) <= allowed:
            control = limited
            break
        duration = min(unbent, max(duration * _STRETCH, (duration**3 * unbent) ** 0.25))

    duration = max(duration, shortest_duration(control, limits))
    flown = paths.progress(basis(len(control))[0] @ control)
    progress = fitter(len(control), AT_REST if ending == AT_REST else MOVING) @ flown
    return Curve(origin + size * control, progress, duration)


def _error(control: Array, target: Array) -> float:
    residual = basis(len(control))[0] @ control - target
    return float(np.sqrt((residual**2).sum(axis=1).mean()))


def _within_limits(
    free_fit: Array, ending: int, duration: float, limits: Sequence[Limit]
) -> Array | None:
    """The nearest spline within the limits, or None.

    OSQP takes linear constraints only, so each round cuts off the samples whose norm is too large
    by the tangent plane there. The caller's retiming removes what is left.
    """
    import cvxpy as cp

    (value, slope, bend), free = basis(len(free_fit)), freedom(len(free_fit), ending)
    step = (len(PHASE) - 1) // (len(free_fit) - 3)
    derivatives = {1: slope[:: step // 2] / duration, 2: bend[::step] / duration**2}
    change = cp.Variable((free.shape[1], free_fit.shape[1]))
    cost = cp.Minimize(cp.sum_squares(np.linalg.qr(value @ free, mode="r") @ change))

    control, constraints = free_fit, []
    for _ in range(_CUTTING_ROUNDS):
        worst = 0.0
        for limit in limits:
            rows, columns = derivatives[limit.order] / limit.bound, limit.columns
            vectors = rows @ control[:, columns]
            norms = np.linalg.norm(vectors, axis=1)
            worst, near = max(worst, norms.max()), norms > 0.7
            if near.any():
                changed = rows[near] @ free_fit[:, columns] + rows[near] @ free @ change[:, columns]
                tangents = vectors[near] / norms[near, None]
                constraints.append(cp.sum(cp.multiply(tangents, changed), axis=1) <= 1)
        if worst < 1.01:
            break
        problem = cp.Problem(cost, constraints)
        try:
            with warnings.catch_warnings():  # The status says the same.
                warnings.filterwarnings("ignore", "Solution may be inaccurate")
                problem.solve(solver=cp.OSQP, eps_abs=1e-4, eps_rel=1e-4, max_iter=20_000)
        except cp.SolverError:
            return None
        if problem.status != cp.OPTIMAL:
            return None
        control = free_fit + free @ np.array(change.value)
    return control
