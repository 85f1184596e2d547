"""A motion primitive: what some demonstrations show, for new ends, durations and via points."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from clc_ros.core.errors import InputError
from clc_ros.core.plan import Trajectory
from clc_ros.core.schema import Array
from clc_ros.motion import orientation, paths, spline
from clc_ros.motion.fitting import Curve
from clc_ros.motion.variation import Variation
from clc_ros.motion.ways import Frame

_MOST_CYCLES = 1000


@dataclass(frozen=True)
class Way:
    """The mean of demonstrations that may be averaged. It starts at the origin."""

    curve: Curve
    ends: Array  # (N, 2 D) their starts and goals
    variation: Variation | None


@dataclass(frozen=True)
class Primitive:
    ways: list[Way]  # The commonest first.
    frame: Frame | None
    limits: list[spline.Limit]
    at_rest: bool
    periodic: bool
    turn_weight: float | None  # What a quaternion is multiplied by within, if there is one.
    max_turn_rate: float | None

    @property
    def duration(self) -> float:
        """As fitted: of the commonest way, or of one cycle."""
        return self.ways[0].curve.duration

    def generate(
        self,
        start: ArrayLike,
        goal: ArrayLike,
        duration: float | None = None,
        *,
        via: Mapping[float, ArrayLike] | None = None,
        step: float | None = None,
        cycles: int = 1,
    ) -> Trajectory:
        """The motion from exactly `start` to exactly `goal`.

        It takes `duration`, by default the fitted one, or longer if the limits require that. `via`
        gives points to pass, by their share of the time. Samples are at most `step` seconds apart.
        """
        first, last = self._point(start, "start"), self._point(goal, "goal")
        points = {share: self._point(each, "a via point") for share, each in (via or {}).items()}
        self._check(duration, step, cycles, bool(points))
        weights = self._weights(first, last)
        if weights is not None:
            given, (first, last, points) = first, self._on_its_side(first, last, points, weights)

        ends = np.concatenate([first, last])
        way, control = self._chosen(ends, points)
        duration = duration or cycles * way.curve.duration
        if self.periodic:
            motion = spline.repeated(
                control, last - first, cycles, self.at_rest, duration, self.limits, step
            )
        else:
            motion = spline.timed(control, duration, self.limits, step)
        motion.positions[0], motion.positions[-1] = first, last
        if weights is None:
            return motion
        motion, needed = self._oriented(motion, weights, given, self._point(goal, "goal"))
        if needed <= motion.duration:
            return motion
        return self.generate(start, goal, 1.001 * needed, via=via, step=step, cycles=cycles)

    def _point(self, value: ArrayLike, what: str) -> Array:
        dimension = self.ways[0].curve.control.shape[1]
        try:
            point = np.array(value, dtype=float, ndmin=1)
        except (TypeError, ValueError):
            point = np.empty(0)
        if point.shape != (dimension,) or not math.isfinite(point.sum()):
            raise InputError(f"{what} must be {dimension} finite numbers, not {str(value)[:80]}")
        return point

    def _check(self, duration: float | None, step: float | None, cycles: int, via: bool) -> None:
        for name, value in (("duration", duration), ("step", step)):
            if value is not None and not 0 < value < math.inf:
                raise InputError(f"{name} must be positive and finite, not {value}")
        if cycles != 1 and not (self.periodic and cycles in range(1, _MOST_CYCLES + 1)):
            raise InputError(f"cycles must be 1, or up to {_MOST_CYCLES} if periodic, not {cycles}")
        if via and self.periodic:
            raise InputError("a periodic motion takes no via point")

    def _chosen(self, ends: Array, via: dict[float, Array]) -> tuple[Way, Array]:
        """The way nearest to the via points; or the commonest that was shown near these ends."""
        if via:
            options = [(way, self._control(way, ends)) for way in self.ways]
            bent = [(way, each, _bend(each, via, self.at_rest)) for way, each in options]
            way, control, change = min(bent, key=lambda option: paths.peak(option[2]))
            return way, control + change
        way = self.ways[0]
        if len(self.ways) > 1:
            shown, owners, size = self._shown
            starts, goals = (shown - ends).reshape(len(shown), 2, -1).swapaxes(0, 1)
            # Far from all of them, only the line from start to goal tells which is meant.
            away = np.minimum(paths.lengths(starts), size) + paths.lengths(goals - starts)
            nearest = away.min() + 0.01 * size
            way = self.ways[np.bincount(owners, (nearest / (away + nearest)) ** 4).argmax()]
        return way, self._control(way, ends)

    @cached_property
    def _shown(self) -> tuple[Array, NDArray[np.intp], float]:
        """The ends of all demonstrations, the way of each, and the motion's size."""
        owners = np.repeat(np.arange(len(self.ways)), [len(each.ends) for each in self.ways])
        size = max(paths.peak(each.curve.control) for each in self.ways)
        return np.vstack([each.ends for each in self.ways]), owners, size

    def _control(self, way: Way, ends: Array) -> Array:
        control, (start, goal) = way.curve.control, ends.reshape(2, -1)
        if way.variation:
            control = control + way.variation.at(ends)
        if self.periodic:
            return control + (start - control[0])
        if self.frame:
            control = control @ self.frame.world_from_frame(goal - start).T
        return paths.with_ends(control, way.curve.progress, start, goal)

    def _weights(self, start: Array, goal: Array) -> Array | None:
        """Of the columns, if the last four are a quaternion."""
        if self.turn_weight is None:
            return None
        if not orientation.is_unit(np.array([start[-4:], goal[-4:]])):
            if len(start) == 4:  # It was a curve on the unit sphere by chance.
                return None
            raise InputError(
                "start and goal must end in a unit quaternion, as the demonstrations do"
            )
        return np.array([1.0] * (len(start) - 4) + [self.turn_weight] * 4)

    def _on_its_side(
        self, start: Array, goal: Array, via: dict[float, Array], weights: Array
    ) -> tuple[Array, Array, dict[float, Array]]:
        """Weighted, each with the quaternion's sign for which the motion need not spin."""
        way = self.ways[0]

        def like(point: Array, other: Array) -> Array:
            point = point * weights
            point[-4:] *= math.copysign(1.0, point[-4:] @ other[-4:])
            return point

        start = like(start, way.ends[0, : len(start)])
        shown = spline.curve(way.curve.control + start)
        return (
            start,
            like(goal, shown(1.0)),
            {at: like(each, shown(at)) for at, each in via.items()},
        )

    def _oriented(
        self, motion: Trajectory, weights: Array, start: Array, goal: Array
    ) -> tuple[Trajectory, float]:
        """With unit quaternions; and the seconds that it needs to keep the turn rate."""
        positions, velocities = motion.positions / weights, motion.velocities / weights
        q, rate = positions[:, -4:], velocities[:, -4:]
        scale = math.copysign(1.0, q[0] @ start[-4:]) / np.linalg.norm(q, axis=1, keepdims=True)
        q *= scale
        rate[:] = scale * (rate - q * (q * rate).sum(axis=1, keepdims=True))
        goal[-4:] *= math.copysign(1.0, q[-1] @ goal[-4:])
        positions[0], positions[-1] = start, goal
        quickest = 2.01 * max(paths.peak(rate), paths.peak(np.diff(q, axis=0)) / motion.times[1])
        needed = motion.duration * quickest / (self.max_turn_rate or math.inf)
        return Trajectory(motion.times, positions, velocities), needed


def _bend(control: Array, via: dict[float, Array], at_rest: bool) -> Array:
    """The smoothest change to the control points that makes the spline pass these points."""
    shares, spans = sorted(via), len(control) - 3
    if not (np.diff([0.0, *shares, 1.0]) > 0.999 / spans).all():
        raise InputError(
            f"via points must lie {1 / spans:g} of the time from each other and from the ends, "
            f"but are at {shares}"
        )
    free = spline.freedom(len(control), spline.AT_REST if at_rest else spline.MOVING)
    rows = spline.curve(np.eye(len(control)))(shares)
    _, slope, bend = spline.basis(len(control))
    roughness = free.T @ (bend.T @ bend + 100 * slope.T @ slope) @ free
    reach = np.linalg.solve(roughness, (rows @ free).T)
    lack = np.array([via[each] for each in shares]) - rows @ control
    return free @ reach @ np.linalg.solve(rows @ free @ reach, lack)
