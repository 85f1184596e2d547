"""Geometry of sampled paths, in any dimension."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter1d

from clc_ros.core.episode import Track
from clc_ros.core.errors import InputError
from clc_ros.core.schema import Array

RAMP_SHARE = 0.15
_DENSE = 30  # With fewer samples, noise cannot be told from shape.


def clean(times: ArrayLike, positions: ArrayLike) -> Track:
    """In order of time, without repeated stamps and samples that are not finite."""
    t, x = np.asarray(times, dtype=float), np.asarray(positions, dtype=float)
    x = x[:, None] if x.ndim == 1 else x
    if t.ndim != 1 or x.ndim != 2 or len(t) != len(x) or not x.shape[1]:
        raise InputError(f"times must be (N,) and positions (N, D), not {t.shape} and {x.shape}")
    finite = np.isfinite(t) & np.isfinite(x).all(axis=1)
    t, first = np.unique(t[finite], return_index=True)
    return Track(t, x[finite][first])


def tracks_of(demos: Sequence[tuple[ArrayLike, ArrayLike]]) -> list[Track]:
    """Each one cleaned. Raises InputError, which says which one is at fault."""
    tracks: list[Track] = []
    for index, demo in enumerate(demos):
        try:
            tracks.append(clean(*demo))
        except (TypeError, ValueError) as error:
            cause = error if isinstance(error, InputError) else "it is not (times, positions)"
            raise InputError(f"demonstration {index}: {cause}") from None
        if tracks[-1].positions.shape[1] != tracks[0].positions.shape[1]:
            raise InputError(f"demonstration {index} has another dimension than the first")
    return tracks


def lengths(vectors: Array) -> Array:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))


def noise(positions: Array) -> float:
    """The size of white noise on a densely sampled path, from its fourth differences."""
    if len(positions) < _DENSE:
        return 0.0
    return _quantile(lengths(np.diff(positions, 4, axis=0)), 0.5) / math.sqrt(70)


def despiked(track: Track) -> Track:
    """Without single samples that jump far away and come back."""
    x = track.positions
    if len(x) < _DENSE:
        return track
    steps = lengths(np.diff(x, axis=0))
    usual = np.maximum(lengths(x[2:] - x[:-2]), _quantile(steps, 0.95))
    spikes = np.flatnonzero(np.minimum(steps[1:], steps[:-1]) > 4 * usual) + 1
    if not len(spikes) or not usual[spikes - 1].all():
        return track
    return Track(np.delete(track.times, spikes), np.delete(x, spikes, axis=0))


def denoised(track: Track, finest: float) -> Track:
    """Samples at least `finest` apart, so that rests and noise add no length."""
    x = track.positions
    if len(x) < _DENSE:
        return track
    # Smooth over as many samples as it takes to travel a few times the noise.
    jitter, lag = noise(x), max(1, min(len(x) // 40, 50))
    travel = _quantile(lengths(x[lag:] - x[:-lag]), 0.75) / lag
    if (width := min(2 * jitter / travel, len(x) / 50, 50) if travel else 0.0) > 0.4:
        x = gaussian_filter1d(x, width, axis=0, mode="nearest")
    step, rows, kept = max(finest, 2 * jitter), x.tolist(), [0]
    for index, row in enumerate(rows):
        if math.dist(row, rows[kept[-1]]) >= step:
            kept.append(index)
    if len(kept) > 1:  # It keeps its end, and the time at which it got there.
        x = np.vstack([x[kept[:-1]], x[-1]])
    return Track(track.times[kept], x[: len(kept)])


def resampled(track: Track, times: Array) -> Array:
    """At evenly spaced times. Where the track is much denser, each is the mean of its interval."""
    if len(track.times) < 3 * len(times):
        return track.at(times)
    t, x = track.times - times[0], track.positions - track.positions[0]
    areas = np.cumsum(np.diff(t)[:, None] * (x[1:] + x[:-1]) / 2, axis=0)
    borders = (times[1:] - times[0]) - (times[1] - times[0]) / 2
    total = Track(t, np.vstack([x[:1], areas])).at(borders)
    values = track.at(times)
    inside = borders[1:] <= t[-1]
    means = track.positions[0] + np.diff(total, axis=0) / np.diff(borders)[:, None]
    values[1:-1][inside] = means[inside]
    return values


def _quantile(values: Array, share: float) -> float:
    """NumPy's takes ten times as long on a short track."""
    rank = int(share * (len(values) - 1))
    return float(np.partition(values, rank)[rank])


def arc_length(positions: Array) -> Array:
    """(N,) distance along the path."""
    return np.concatenate([[0.0], np.cumsum(lengths(np.diff(positions, axis=0)))])


def progress(positions: Array) -> Array:
    """(N,) from 0 to 1: by distance, or evenly if the path has no length."""
    along = arc_length(positions)
    return along / along[-1] if along[-1] > 0 else np.linspace(0.0, 1.0, len(positions))


def evenly_spaced(track: Track, count: int) -> Track:
    """`count` samples at equal distances along the path."""
    times = np.interp(np.linspace(0.0, 1.0, count), progress(track.positions), track.times)
    return Track(times, track.at(times))


def even_points(positions: Array, count: int) -> Array:
    """The same, of a path that has no times."""
    return evenly_spaced(Track(np.arange(len(positions), dtype=float), positions), count).positions


def extent(positions: Array) -> float:
    """About the greatest distance between two samples, whichever way the path is turned."""
    return peak(positions - positions[lengths(positions - positions.mean(axis=0)).argmax()])


def with_ends(positions: Array, shares: Array, start: Array, goal: Array) -> Array:
    """Move the ends to `start` and `goal`, spreading each shift along the path.

    Shifts are added, never scaled, so a detour keeps its size however near the ends are.
    """
    first = start - positions[0]
    moved = positions + first + shares[:, None] * (goal - positions[-1] - first)
    moved[0], moved[-1] = start, goal
    return moved


def peak(vectors: Array) -> float:
    return float(np.sqrt(np.einsum("ij,ij->i", vectors, vectors).max()))


def ramp(phase: Array) -> Array:
    """From 0 to 1 at a steady rate, after speeding up from rest and before slowing to it."""
    rising, falling = np.minimum(phase, RAMP_SHARE), np.maximum(phase - 1 + RAMP_SHARE, 0.0)
    area = phase - rising + (rising**2 - falling**2) / (2 * RAMP_SHARE)
    return area / (1 - RAMP_SHARE)
