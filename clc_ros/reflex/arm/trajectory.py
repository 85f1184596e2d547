"""A timed trajectory, checked and turned into the path that the native core follows.

cpp_reflex/arm/clc/arm/path.hpp explains the units of a path's lengths and speeds.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import _clc_arm as native
import numpy as np

from clc_ros.core.errors import InputError, choices
from clc_ros.core.schema import Array
from clc_ros.reflex.arm.machine import Machine

START_TOLERANCE, PATH_TOLERANCE, GOAL_TOLERANCE = 0.01, 0.05, 0.01  # rad or m
LONGEST = 3600.0  # s
MOST_POINTS = 100_000

_SPACING = 0.002  # s between knots, unless that makes more than MOST_POINTS
_CRAWL = 0.002  # The least speed. It gives a pause a length.
_BEND = 0.35  # The share of each joint's acceleration that bends may take.
_SLOWING = 0.85 * native.PATH_BRAKING  # A little is kept for catching up.
_WINDOW = 0.01  # s over which a change of direction is measured

Tolerances = Mapping[str, float] | None


class JointsError(InputError):
    """The trajectory is not for this arm's joints."""


@dataclass(frozen=True)
class Waypoint:
    time: float  # s from the start
    positions: Sequence[float]
    velocities: Sequence[float] = ()
    accelerations: Sequence[float] = ()


class Trajectory:
    """Between points it is linear, cubic with velocities, and quintic with accelerations too.

    Tolerances are by joint; that of the path can only be tightened. Raises InputError. Arrays are
    in the order of `arm.joints`.
    """

    def __init__(
        self,
        machine: Machine,
        names: Sequence[str],
        points: Sequence[Waypoint],
        path_tolerance: Tolerances = None,
        goal_tolerance: Tolerances = None,
    ) -> None:
        self._machine, self.names = machine, machine.settings.arm.joints
        columns = self._columns(list(names))
        if len(points) == 1:  # As a planner sends when the arm is already at its goal.
            points = [Waypoint(points[0].time + each, points[0].positions) for each in (0, _WINDOW)]
        given = _times(points)
        rows = [each[:, columns] for each in _derivatives(points, len(names))]
        self.times, self.positions = _sampled(given, rows)
        self._check_limits()
        self.along, self._speeds = self._profile()
        on_path = [(path_tolerance or {}).get(name, PATH_TOLERANCE) for name in self.names]
        self._tolerances = {
            "not_at_start": np.full(len(on_path), START_TOLERANCE),
            "off_path": np.minimum(on_path, PATH_TOLERANCE),
            "off_goal": [(goal_tolerance or {}).get(name, GOAL_TOLERANCE) for name in self.names],
        }

    def path(self, start: float = 0.0) -> native.Path:
        """It begins no earlier than `start`."""
        knots = np.column_stack([self.positions, self.along, self._speeds])
        tolerances = np.array(list(self._tolerances.values()))
        return native.Path(self._machine.native, knots, tolerances, start + self.times[0])

    def explain(self, progress: Mapping[str, Any]) -> str:
        """Why the arm did not arrive; empty if it did."""
        errors, causes = np.abs(progress["error"]), ", ".join(progress["causes"])
        joint = (errors / self._tolerances.get(progress["outcome"], 1.0)).argmax()
        worst = f"{self.names[joint]} is {errors[joint]:.3f} (rad or m)"
        return {
            "arrived": "",
            "cancelled": "it was cancelled",
            "taken_over": "a streamed command took over",
            "new_bounds": "the joints' limits of velocity or acceleration changed",
            "fault": f"the reflex has stopped the arm: {causes or 'emergency_stop'}",
            "not_at_start": f"it does not start where the arm is: {worst} from its first point",
            "moving": "the arm was already moving",
            "off_path": f"the arm did not follow: {worst} off the path",
            "off_goal": f"the arm did not arrive: {worst} from the last point",
            "held_up": f"it was held up for longer than timeouts.trajectory: {causes}",
        }[progress["outcome"]]

    def _columns(self, names: list[str]) -> list[int]:
        for name in names:
            if name not in self.names:
                raise JointsError(f"joint_names: no joint is {name!r}; {choices(name, self.names)}")
        for name in self.names:
            if names.count(name) != 1:
                raise JointsError(f"joint_names: must have {name!r} exactly once")
        return [names.index(name) for name in self.names]

    def _check_limits(self) -> None:
        """A joint that starts beyond a limit may come back."""
        lower, upper, first = self._machine.lower, self._machine.upper, self.positions[0]
        nearest = np.clip(self.positions, np.minimum(lower, first), np.maximum(upper, first))
        beyond = np.abs(self.positions - nearest)
        row, joint = np.unravel_index(beyond.argmax(), beyond.shape)
        if beyond[row, joint] > 1e-9:
            raise InputError(
                f"at {self.times[row]:.2f} s, {self.names[joint]} is at "
                f"{self.positions[row, joint]:.3f}, outside {lower[joint]:.3f} to "
                f"{upper[joint]:.3f}, which are its limits less arm.joint_margin"
            )

    def _profile(self) -> tuple[Array, Array]:
        """Each knot's length, and the speed from which the arm can take all that lies ahead."""
        acceleration = np.array(self._machine.settings.arm.max_acceleration)
        scaled, durations = self.positions / acceleration, np.diff(self.times)
        edges = np.diff(scaled, axis=0)
        lengths = np.maximum(np.abs(edges).max(axis=1), _CRAWL * durations)
        along, directions = np.r_[0, lengths.cumsum()], edges / lengths[:, None]

        timed = np.pad(lengths / durations, 1, mode="edge")
        load = (np.abs(directions) * acceleration / self._machine.max_velocity).max(axis=1)
        load = np.pad(load, 1, mode="edge")
        corner = np.pad(np.abs(np.diff(directions, axis=0)).max(axis=1), 1)
        slowness = [
            2 / (timed[:-1] + timed[1:]),
            np.maximum(load[:-1], load[1:]),
            corner / (_BEND * _WINDOW),
            np.sqrt(_curvature(self.times, along, scaled) / _BEND),
        ]
        squares = np.r_[np.max(slowness, axis=0)[:-1] ** -2.0, 0] + 2 * _SLOWING * along
        squares = np.minimum.accumulate(squares[::-1])[::-1] - 2 * _SLOWING * along
        return along, np.sqrt(np.maximum(squares, 0))


def _times(points: Sequence[Waypoint]) -> Array:
    if not 2 <= len(points) <= MOST_POINTS:
        raise InputError(f"points: there are {len(points)}; give 1 to {MOST_POINTS}")
    times = np.array([point.time for point in points])
    for index in np.flatnonzero(~(np.diff(times, prepend=-2e-6) > 1e-6))[:1]:
        raise InputError(f"points.{index}.time_from_start: must rise, from zero or more")
    if times[-1] > LONGEST:
        raise InputError(f"it lasts {times[-1]:g} s, and the most is {LONGEST:g}")
    return times


def _derivatives(points: Sequence[Waypoint], size: int) -> list[Array]:
    """The positions, and what else every point has."""
    found: list[Array] = []
    for order, key in enumerate(("positions", "velocities", "accelerations")):
        rows = [getattr(point, key) for point in points]
        if order and not any(map(len, rows)):
            break
        for index, row in enumerate(rows):
            if len(row) != size:
                raise InputError(f"points.{index}.{key}: has {len(row)} values for {size} joints")
        found.append(np.array(rows, dtype=float))
        for index in np.flatnonzero(~(np.abs(found[-1]) < 1e6).all(axis=1))[:1]:
            raise InputError(f"points.{index}.{key}: has a value that is no plausible number")
    return found


def _sampled(times: Array, rows: list[Array]) -> tuple[Array, Array]:
    """Close times, with the given ones among them, and the positions then."""
    from scipy.interpolate import BPoly

    durations, degree = np.diff(times), 2 * len(rows) - 1

    def controls(at: slice, h: Array) -> list[Array]:
        q, dq, ddq = [*(each[at] for each in rows), 0 * h, 0 * h][:3]
        step = dq * h / degree
        return [q, q + step, q + 2 * step + ddq * h**2 / 20][: len(rows)]

    ends = controls(slice(-1), durations[:, None]), controls(slice(1, None), -durations[:, None])
    curve = BPoly(np.array([*ends[0], *ends[1][::-1]]), times)
    counts = np.ceil(durations / max(_SPACING, durations.sum() / MOST_POINTS))
    marks = np.r_[0, counts.cumsum()]
    fine = np.interp(np.arange(marks[-1] + 1), marks, times)
    return fine, curve(fine)


def _curvature(times: Array, along: Array, scaled: Array) -> Array:
    """At each knot, the largest change of direction for each unit of length."""
    chords, spans = [], []
    for shifted in (times - _WINDOW, times + _WINDOW):
        there = np.column_stack([np.interp(shifted, times, column) for column in scaled.T])
        spans.append(np.abs(np.interp(shifted, times, along) - along))
        chords.append((there - scaled) / np.maximum(spans[-1], 1e-300)[:, None])
    turn = np.abs(chords[0] + chords[1]).max(axis=1)
    turn[[0, -1]] = 0
    curvature: Array = 2 * turn / (spans[0] + spans[1])
    return curvature
