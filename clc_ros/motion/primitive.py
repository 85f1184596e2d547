"""A motion primitive: a spline over normalised time that adapts to new ends and durations."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import BSpline

from clc_ros.core.card import Spline
from clc_ros.core.errors import InputError
from clc_ros.core.plan import Trajectory
from clc_ros.core.schema import Array
from clc_ros.motion.paths import with_ends

# The knots fall on samples, where the piecewise linear acceleration has its extremes.
PHASE = np.linspace(0.0, 1.0, 201)
SPAN_COUNTS = (20, 40, 100)


@cache
def basis(controls: int) -> tuple[Array, Array, Array]:
    """Matrices from control points to the value and two derivatives at each of `PHASE`."""
    knots = np.concatenate([[0.0] * 3, np.linspace(0.0, 1.0, controls - 2), [1.0] * 3])
    spline = BSpline(knots, np.eye(controls), 3)
    return spline(PHASE), spline(PHASE, 1), spline(PHASE, 2)


@dataclass(frozen=True)
class Primitive:
    control: Array  # (K, D)
    progress: Array  # (K,)
    duration: float  # As fitted.
    max_speed: float | None = None
    max_acceleration: float | None = None

    @classmethod
    def from_spline(cls, spline: Spline) -> Self:
        return cls(np.array(spline.control), np.array(spline.progress), spline.duration)

    def to_spline(self) -> Spline:
        control, progress = self.control.tolist(), self.progress.tolist()
        return Spline(control=control, progress=progress, duration=self.duration)

    def generate(
        self, start: ArrayLike, goal: ArrayLike, duration: float | None = None
    ) -> Trajectory:
        """The motion from exactly `start` to exactly `goal`.

        It takes `duration`, by default the fitted one, or longer if the limits require that.
        """
        ends = [np.atleast_1d(np.asarray(end, dtype=float)) for end in (start, goal)]
        if any(end.shape != self.control.shape[1:] or not np.isfinite(end).all() for end in ends):
            raise InputError(f"start and goal must each be {self.control.shape[1]} finite numbers")
        duration = self.duration if duration is None else duration
        if not 0 < duration < np.inf:
            raise InputError(f"duration must be positive and finite, not {duration}")
        control = with_ends(self.control, self.progress, *ends)
        return timed(control, duration, self.max_speed, self.max_acceleration)


def shortest_duration(
    control: Array, max_speed: float | None, max_acceleration: float | None
) -> float:
    rates = control.T @ _to_rates(len(control))
    speed, ripple, bend = np.sqrt((rates * rates).sum(axis=0).reshape(3, -1).max(axis=1)).tolist()
    # Between two samples a parabola rises by an eighth of its second difference; allow twice.
    by_speed = (speed + ripple / 4) / max_speed if max_speed else 0.0
    return float(max(by_speed, (bend / max_acceleration) ** 0.5 if max_acceleration else 0.0))


@cache
def _to_rates(controls: int) -> Array:
    """To the velocity, its second differences and the acceleration, side by side."""
    _, slope, bend = basis(controls)
    ripple = np.pad(np.diff(slope, 2, axis=0), ((1, 1), (0, 0)))
    return np.vstack([slope, ripple, bend]).T.copy()


def timed(
    control: Array, duration: float, max_speed: float | None, max_acceleration: float | None
) -> Trajectory:
    value, slope, _ = basis(len(control))
    duration = max(duration, shortest_duration(control, max_speed, max_acceleration))
    return Trajectory(PHASE * duration, value @ control, slope @ control / duration)
