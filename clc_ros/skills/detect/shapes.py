"""The shape of a motion: what is left of it without place, heading, size and speed."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from clc_ros.core.episode import Track
from clc_ros.core.schema import Array
from clc_ros.motion import paths

SAMPLES = 256
CLOSED_GAP = 0.12  # Ends nearer than this share of the extent make a lap.


@dataclass(frozen=True)
class Shape:
    points: Array  # (SAMPLES, D), evenly spaced, centred, at a root mean square radius of 1
    closed: bool  # Then it has no beginning: any point may be its first.

    @classmethod
    def of(cls, track: Track) -> Self | None:
        """None if the track does not move."""
        if len(track.times) < 2 or (extent := paths.extent(track.positions)) == 0:
            return None
        gap = float(np.linalg.norm(track.positions[-1] - track.positions[0]))
        points = paths.evenly_spaced(track, SAMPLES + 1).positions[:-1]
        return cls.normalised(points, gap < CLOSED_GAP * extent)

    @classmethod
    def normalised(cls, points: Array, closed: bool) -> Self:
        centred = points - points.mean(axis=0)
        return cls(centred / np.sqrt((centred**2).sum(axis=1).mean()), closed)


def distances(shapes: list[Shape]) -> Array:
    """(N, N) root mean square distances, each pair at its best heading and beginning."""
    spectra = _Spectra(shapes)
    result = np.zeros((len(shapes), len(shapes)))
    for index in range(len(shapes) - 1):
        best = spectra.match(index, slice(index + 1, None))[0].max(axis=1)
        result[index, index + 1 :] = np.sqrt(np.maximum(0.0, 2 - 2 * best))
    return result + result.T


def distance(a: Shape, b: Shape) -> float:
    return float(distances([a, b])[0, 1])


def mean_shape(shapes: list[Shape]) -> tuple[Shape, list[int]]:
    """The mean, turned and begun like the most typical; and how far each was rolled back for it."""
    typical = int(distances(shapes).sum(axis=1).argmin())
    points, shifts = aligned(shapes, typical)
    return Shape.normalised(np.mean(points, axis=0), shapes[typical].closed), shifts


def aligned(shapes: list[Shape], like: int) -> tuple[list[Array], list[int]]:
    """Each one's points, turned and begun like one of them; and how far each was rolled back."""
    scores, turns = _Spectra(shapes).match(like, slice(None))
    shifts = scores.argmax(axis=1).tolist()
    found = []
    for shape, shift, turn in zip(shapes, shifts, turns, strict=True):
        points = np.roll(shape.points, -shift, axis=0)
        if _turns(points):
            flat = (points[:, 0] + 1j * points[:, 1]) * np.exp(-1j * np.angle(turn[shift]))
            points[:, 0], points[:, 1] = flat.real, flat.imag
        found.append(points)
    return found, shifts


def _turns(points: Array) -> bool:
    """Positions in a plane or in space have a heading. Other data, such as joints, has none."""
    return points.shape[-1] in (2, 3)


class _Spectra:
    """Compares at every beginning at once, by circular correlation."""

    def __init__(self, shapes: list[Shape]) -> None:
        points = np.array([shape.points for shape in shapes])
        turns = _turns(points)
        flat = points[..., 0] + 1j * points[..., 1] if turns else np.zeros(points.shape[:2])
        self._flat = np.fft.fft(flat, axis=1)
        self._rest = np.fft.rfft(points[..., 2 if turns else 0 :], axis=1)
        self._closed = np.array([shape.closed for shape in shapes])

    def match(self, index: int, others: slice) -> tuple[Array, NDArray[np.complex128]]:
        """For each other shape and beginning: the mean dot product, and the turn that gives it."""
        turns = np.fft.ifft(self._flat[others] * self._flat[index].conj(), axis=1)
        rest = (self._rest[others] * self._rest[index].conj()).sum(axis=2)
        scores = (np.abs(turns) + np.fft.irfft(rest, SAMPLES, axis=1)) / SAMPLES
        scores[~(self._closed[others] & self._closed[index]), 1:] = -np.inf
        return scores, turns
