"""Geometry of sampled paths, in any dimension."""

import numpy as np
from numpy.typing import ArrayLike

from clc_ros.core.episode import Track
from clc_ros.core.errors import InputError
from clc_ros.core.schema import Array

RAMP_SHARE = 0.15


def clean(times: ArrayLike, positions: ArrayLike) -> Track:
    """In order of time, without repeated stamps and samples that are not finite."""
    t, x = np.asarray(times, dtype=float), np.asarray(positions, dtype=float)
    x = x[:, None] if x.ndim == 1 else x
    if t.ndim != 1 or x.ndim != 2 or len(t) != len(x):
        raise InputError(f"times must be (N,) and positions (N, D), not {t.shape} and {x.shape}")
    finite = np.isfinite(t) & np.isfinite(x).all(axis=1)
    t, first = np.unique(t[finite], return_index=True)
    return Track(t, x[finite][first])


def arc_length(positions: Array) -> Array:
    """(N,) distance along the path."""
    steps = np.linalg.norm(np.diff(positions, axis=0), axis=1)
    return np.concatenate([[0.0], np.cumsum(steps)])


def progress(positions: Array) -> Array:
    """(N,) from 0 to 1: by distance, or evenly if the path has no length."""
    along = arc_length(positions)
    return along / along[-1] if along[-1] > 0 else np.linspace(0.0, 1.0, len(positions))


def evenly_spaced(track: Track, count: int) -> Track:
    """`count` samples at equal distances along the path."""
    times = np.interp(np.linspace(0.0, 1.0, count), progress(track.positions), track.times)
    return Track(times, track.at(times))


def extent(positions: Array) -> float:
    """About the greatest distance between two samples, whichever way the path is turned."""
    far = positions[np.linalg.norm(positions - positions.mean(axis=0), axis=1).argmax()]
    return float(np.linalg.norm(positions - far, axis=1).max())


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
