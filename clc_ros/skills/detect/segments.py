"""Cuts an episode into its laps or, where it has none, its stretches between rests."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from clc_ros.core.episode import Track
from clc_ros.core.schema import Array
from clc_ros.motion import paths
from clc_ros.skills.detect.shapes import CLOSED_GAP, Shape, distances

_STEPS_PER_EXTENT = 200
_SMALLEST_MOTION = 0.15  # m
_LOOK_AHEAD = 6000  # steps
_HEIGHT_WEIGHT = 0.4  # So that a gentle climb does not keep a lap from closing.
_REST = 2.5  # s
_LOWEST_FLIGHT = 0.25  # m
_SMALLEST_STRETCH = 0.03  # m or rad
_ALIKE = 0.1  # A distance between shapes.


def segment(flight: Track, whole: bool = False) -> list[Track]:
    """Of a drone. Laps come back exactly closed. One `whole` motion is cut only into laps."""
    if len(flight.times) < 10:
        return []
    path = _thinned(flight)
    laps = _laps(path)
    partly = whole and sum(lap.length for lap in laps) < 0.6 * path.length
    return _stretches(path, whole) if partly or _by_chance(laps, path) else laps


def between_rests(track: Track, whole: bool = False) -> list[Track]:
    """Of any columns. One `whole` motion only loses the rests at its ends."""
    if len(track.times) < 2:
        return []
    track = paths.despiked(track)
    path = paths.denoised(track, paths.extent(track.positions) / _STEPS_PER_EXTENT)
    cuts = _cut_at_rests(path, whole)
    # The first sample of a stretch is where it rested, at the time that it came to rest.
    cuts[1:] = [np.append(each[0] - 1, each) for each in cuts[1:]]
    stretches = [Track(path.times[each], path.positions[each]) for each in cuts if len(each) > 2]
    for each in stretches:
        each.times[0] = max(each.times[0], 3 * each.times[1] - 2 * each.times[2])
    largest = max((paths.extent(each.positions) for each in stretches), default=0.0)
    least = max(_SMALLEST_STRETCH, 0.1 * largest)
    return [each for each in stretches if paths.extent(each.positions) >= least]


def _by_chance(laps: list[Track], path: Track) -> bool:
    """Any path may cross itself. A lap that was meant is repeated, or is much of its flight."""
    if any(lap.length >= 0.3 * path.length for lap in laps):
        return False
    shapes = [shape for lap in laps if (shape := Shape.of(lap))]
    return len(shapes) < 2 or distances(shapes)[np.triu_indices(len(shapes), 1)].min() > _ALIKE


def _thinned(flight: Track) -> Track:
    """Samples a fixed distance apart, so that hovering and noise add no length."""
    flight = paths.despiked(flight)
    step = max(paths.extent(flight.positions) / _STEPS_PER_EXTENT, 1e-3)
    sparse = paths.denoised(flight, step)
    step = max(step, 2 * paths.noise(flight.positions))
    return paths.evenly_spaced(sparse, int(min(sparse.length / step, 200_000)) + 1)


def _laps(path: Track) -> list[Track]:
    weighted = path.positions * [1.0, 1.0, _HEIGHT_WEIGHT]
    laps, end = [], 0
    while found := _next_lap(weighted, end):
        start, end = found
        laps.append(_closed(Track(path.times[start : end + 1], path.positions[start : end + 1])))
    return laps


def _next_lap(points: Array, first: int) -> tuple[int, int] | None:
    starts = np.arange(first, len(points) - 30, 8)
    for some in np.split(starts, range(1, len(starts), 16)) if len(starts) else ():
        # Most are never returned to, which is quicker to see for many at once.
        ahead = np.arange(some[0], min(some[-1] + _LOOK_AHEAD, len(points)))
        away = cdist(points[some], points[ahead]) * (ahead >= some[:, None])
        returns = (away < CLOSED_GAP * np.maximum.accumulate(away, axis=1)).any(axis=1)
        for start in some[returns].tolist():
            if end := _lap_end(points, start):
                return start, end
    return None


def _lap_end(points: Array, start: int) -> int | None:
    """The first return to `start` at which the path also goes the same way for a while."""
    away = np.linalg.norm(points[start : start + _LOOK_AHEAD] - points[start], axis=1)
    reach = np.maximum.accumulate(away)
    returns = (away[1:-1] <= away[:-2]) & (away[1:-1] < away[2:])
    returns &= (away[1:-1] < CLOSED_GAP * reach[1:-1]) & (reach[1:-1] > _SMALLEST_MOTION)
    for length in (np.flatnonzero(returns) + 1).tolist():
        if length < 20:
            continue
        # An overlap of a quarter of the lap, before its start, after it, or partly both.
        window = length // 4
        first, last = max(0, start - window), min(len(points) - length, start + window)
        apart = np.linalg.norm(points[first + length : last + length] - points[first:last], axis=1)
        misses = np.flatnonzero(apart > 1.25 * CLOSED_GAP * reach[length]) + first
        before = misses[misses < start].max(initial=first - 1)
        after = misses[misses >= start].min(initial=last)
        if after - before > window:
            return start + length
    return None


def _stretches(path: Track, whole: bool) -> list[Track]:
    stretches = []
    for indices in _cut_at_rests(path, whole):
        points = path.positions[indices]
        if (extent := paths.extent(points[:, :2])) < _SMALLEST_MOTION:
            continue
        column = max(0.05 * extent, min(_SMALLEST_MOTION, 0.2 * extent))
        indices = indices[_climb(points, column) : len(indices) - _climb(points[::-1], column)]
        if len(indices) >= 10:
            stretch = Track(path.times[indices], path.positions[indices])
            gap = (stretch.positions[-1] - stretch.positions[0]) * [1.0, 1.0, _HEIGHT_WEIGHT]
            stretches.append(
                _closed(stretch) if math.hypot(*gap) < CLOSED_GAP * extent else stretch
            )
    return stretches


def _climb(points: Array, column: float) -> int:
    """How many samples at the beginning are a take-off, which goes nowhere."""
    inside = int((paths.lengths(points[:, :2] - points[0, :2]) > column).argmax())
    return inside if np.ptp(points[: inside + 1, 2]) > max(_LOWEST_FLIGHT, 1.5 * column) else 0


def _cut_at_rests(path: Track, whole: bool) -> list[NDArray[np.intp]]:
    """Of a thinned path, in which a rest is a long time between two samples."""
    steps = np.diff(path.times)
    rest = math.inf if whole or not len(steps) else max(_REST, 10 * float(np.median(steps)))
    return np.split(np.arange(len(path.times)), np.flatnonzero(steps > rest) + 1)


def _closed(lap: Track) -> Track:
    start = lap.positions[0]
    return Track(
        lap.times, paths.with_ends(lap.positions, paths.progress(lap.positions), start, start)
    )
