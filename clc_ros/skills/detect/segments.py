"""Cuts a whole flight into its laps or, where it has none, its stretches between rests."""

import math

import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter

from clc_ros.core.episode import Track
from clc_ros.core.schema import Array
from clc_ros.motion import paths
from clc_ros.skills.detect.shapes import CLOSED_GAP, Shape, distances

_STEPS_PER_EXTENT = 200
_SMALLEST_MOTION = 0.15  # m
_LOOK_AHEAD = 6000  # steps
_HEIGHT_WEIGHT = 0.4  # So that a gentle climb does not keep a lap from closing.
_REST = 5.0  # s
_ALIKE = 0.1  # A distance between shapes.


def segment(flight: Track) -> list[Track]:
    """Laps come back exactly closed."""
    if len(flight.times) < 10:
        return []
    path = _thinned(flight)
    laps = _laps(path)
    return _stretches(path) if _by_chance(laps, path) else laps


def _by_chance(laps: list[Track], path: Track) -> bool:
    """Any path may cross itself. A lap that was meant is repeated, or is much of its flight."""
    if any(lap.length >= 0.3 * path.length for lap in laps):
        return False
    shapes = [shape for lap in laps if (shape := Shape.of(lap))]
    return len(shapes) < 2 or distances(shapes)[np.triu_indices(len(shapes), 1)].min() > _ALIKE


def _thinned(flight: Track) -> Track:
    """Samples a fixed distance apart, so that hovering and noise add no length."""
    positions = median_filter(flight.positions, size=(3, 1), mode="nearest")
    noise = float(np.median(np.linalg.norm(np.diff(flight.positions, 4, axis=0), axis=1))) / 8.4
    extent = paths.extent(positions)
    # Smooth over as many samples as it takes to travel a few times the noise.
    lag = max(1, len(positions) // 200)
    travel = np.quantile(np.linalg.norm(positions[lag:] - positions[:-lag], axis=1), 0.75) / lag
    width = float(np.clip(2 * noise / max(travel, 1e-12), 0.5, 25))
    positions = gaussian_filter1d(positions, width, axis=0, mode="nearest")
    step = max(extent / _STEPS_PER_EXTENT, 2 * noise, 1e-3)

    rows = positions.tolist()
    kept = [0]
    for index, row in enumerate(rows):
        if math.dist(row, rows[kept[-1]]) >= step:
            kept.append(index)
    sparse = Track(flight.times[kept], positions[kept])
    return paths.evenly_spaced(sparse, int(min(sparse.length / step, 200_000)) + 1)


def _laps(path: Track) -> list[Track]:
    weighted = path.positions * [1.0, 1.0, _HEIGHT_WEIGHT]
    laps, start = [], 0
    while start < len(weighted) - 30:
        end = _lap_end(weighted, start)
        if end is None:
            start += 8
            continue
        lap = Track(path.times[start : end + 1], path.positions[start : end + 1])
        laps.append(_closed(lap))
        start = end
    return laps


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


def _stretches(path: Track) -> list[Track]:
    cuts = np.flatnonzero(np.diff(path.times) > _REST / 2) + 1  # A rest may straddle a sample.
    stretches = []
    for indices in np.split(np.arange(len(path.times)), cuts):
        flat = path.positions[indices, :2]
        extent = paths.extent(flat)
        if extent < _SMALLEST_MOTION:
            continue
        # Take-off and landing go nowhere.
        column = max(0.05 * extent, min(_SMALLEST_MOTION, 0.2 * extent))
        left = np.linalg.norm(flat - flat[0], axis=1) > column
        underway = np.linalg.norm(flat - flat[-1], axis=1) > column
        indices = indices[left.argmax() : len(indices) - underway[::-1].argmax()]
        if len(indices) >= 10:
            stretch = Track(path.times[indices], path.positions[indices])
            gap = math.dist(stretch.positions[0, :2], stretch.positions[-1, :2])
            level = abs(stretch.positions[0, 2] - stretch.positions[-1, 2]) * _HEIGHT_WEIGHT
            stretches.append(
                _closed(stretch) if math.hypot(gap, level) < CLOSED_GAP * extent else stretch
            )
    return stretches


def _closed(lap: Track) -> Track:
    start = lap.positions[0]
    return Track(
        lap.times, paths.with_ends(lap.positions, paths.progress(lap.positions), start, start)
    )
