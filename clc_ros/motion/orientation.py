"""Unit quaternions among a track's columns. Nothing here depends on which of them is w."""

from collections.abc import Sequence

import numpy as np

from clc_ros.core.episode import Track
from clc_ros.core.schema import Array


def is_unit(quaternions: Array) -> bool:
    return bool((np.abs(np.linalg.norm(quaternions, axis=-1) - 1) < 0.02).all())


def has_quaternions(tracks: Sequence[Track]) -> bool:
    """Whether the last four columns hold one, alone or after a position."""
    return all(
        each.positions.shape[1] in (4, 7) and is_unit(each.positions[:, -4:]) for each in tracks
    )


def unflipped(track: Track, like: Array) -> Track:
    """q and -q are one rotation: this begins on the side of `like`, and never changes sides."""
    positions = track.positions.copy()
    q = positions[:, -4:]
    turned = np.einsum("ij,ij->i", q, np.vstack([like, q[:-1]])) < 0
    q[np.cumsum(turned) % 2 == 1] *= -1
    return Track(track.times, positions)


def angles_from_first(quaternions: Array) -> Array:
    """(N,) rad, whichever way the world is turned."""
    return 2 * np.arccos(np.minimum(np.abs(quaternions @ quaternions[0]), 1.0))
