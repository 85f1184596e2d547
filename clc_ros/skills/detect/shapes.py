"""The shape of a motion: what is left of it without place, heading, size and speed.

Shapes are compared by the root mean square distance between their points and between their
directions, in units of their radius: 0 is the same, and 1.4 has nothing in common.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from clc_ros.core.episode import Track
from clc_ros.core.schema import Array
from clc_ros.motion import orientation, paths

SAMPLES = 256
CLOSED_GAP = 0.12  # Ends nearer than this share of the extent make a lap.
_DIRECTIONS = 0.3  # Their weight, beside that of the points.
_CHORD = 16  # Samples over which a direction is taken.
_PER_RADIAN = 0.3  # The weight of how far a pose has turned.
_HARMONICS = np.arange(-20, 21)
_BEGINNINGS = 128
_WAVES = np.exp(2j * np.pi * np.outer(_HARMONICS, np.arange(_BEGINNINGS)) / _BEGINNINGS)
_WAVES = _WAVES.astype(np.complex64)

Spectrum = NDArray[np.complex64]
Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Shape:
    points: Array  # (SAMPLES, D), evenly spaced, centred, at a root mean square radius of 1
    closed: bool  # Then it has no beginning: any point may be its first.
    headed: bool  # Its first two columns are horizontal. Other data, such as joints, has none.

    @classmethod
    def of(cls, track: Track, headed: bool | None = None) -> Self | None:
        """None if the track does not move. By default, 2 or 3 columns have a heading."""
        return cls._of(track, track.positions.shape[1] in (2, 3) if headed is None else headed)

    @classmethod
    def of_poses(cls, track: Track) -> Self | None:
        """Of positions and quaternions. One that only turns has the shape of its angle."""
        angles = orientation.angles_from_first(track.positions[:, 3:])
        points = track.positions[:, :3]
        radius = paths.extent(points) / 3 or 1.0
        return cls._of(Track(track.times, np.c_[points, _PER_RADIAN * radius * angles]), True)

    @classmethod
    def _of(cls, track: Track, headed: bool) -> Self | None:
        if len(track.times) < 2:
            return None
        track = paths.despiked(Track(track.times - track.times[0], track.positions))
        if (extent := paths.extent(track.positions)) == 0:
            return None
        if len((track := paths.denoised(track, extent / 100)).times) < 2:
            return None
        gap = float(np.linalg.norm(track.positions[-1] - track.positions[0]))
        points = paths.evenly_spaced(track, SAMPLES + 1).positions[:-1]
        if not (points != points[0]).any():
            return None
        return cls.normalised(points, gap < CLOSED_GAP * extent, headed)

    @classmethod
    def normalised(cls, points: Array, closed: bool, headed: bool) -> Self:
        centred = points - points.mean(axis=0)
        return cls(centred / np.sqrt((centred**2).sum() / len(points)), closed, headed)

    @property
    def bend(self) -> float:
        """How far it is from a straight line."""
        line = np.linspace(self.points[0], self.points[-1], SAMPLES)
        return float(np.sqrt((self.points - line).var(axis=0).sum()))


@dataclass(frozen=True)
class Spectra:
    """Many shapes as their harmonics, which compare at every heading and beginning at once."""

    flat: Spectrum  # (N, H, 2) of points and directions in the plane, as complex numbers
    rest: Spectrum  # (N, H, C) of the other columns
    closed: NDArray[np.bool_]

    @classmethod
    def of(cls, shapes: list[Shape]) -> Self:
        parts = [_harmonics(shapes[i : i + 500]) for i in range(0, len(shapes), 500)]
        flat, rest = map(np.concatenate, zip(*parts, strict=True))
        return cls._scaled(flat, rest, np.array([each.closed for each in shapes]))

    @classmethod
    def _scaled(cls, flat: Spectrum, rest: Spectrum, closed: NDArray[np.bool_]) -> Self:
        size = np.sqrt(sum((np.abs(x) ** 2).sum(axis=(1, 2), keepdims=True) for x in (flat, rest)))
        return cls((flat / size).astype(np.complex64), (rest / size).astype(np.complex64), closed)

    def __len__(self) -> int:
        return len(self.closed)

    def __getitem__(self, rows: Indices | list[int]) -> Self:
        return type(self)(self.flat[rows], self.rest[rows], self.closed[rows])

    @property
    def profiles(self) -> Array:
        """(N, 2 H) points that are never farther apart than their shapes."""
        return np.hstack([np.linalg.norm(each, axis=2) for each in (self.flat, self.rest)])

    def distances(self, others: Self, most: Indices | None = None) -> Array:
        """(N, M), each pair at its best heading and beginning.

        Of the laps among `others`, each tries other beginnings only for the `most` likeliest.
        """
        flat, rest = (
            own.reshape(len(own), -1).conj() @ other.reshape(len(other), -1).T
            for own, other in ((self.flat, others.flat), (self.rest, others.rest))
        )
        scores, laps = np.abs(flat) + rest.real, np.flatnonzero(others.closed)
        if len(laps) and self.closed.any():
            closed = others[laps]
            likeness = None if most is None else self.profiles @ closed.profiles.T
            for row in np.flatnonzero(self.closed).tolist():
                if most is None or likeness is None or most[row] >= len(laps):
                    scores[row, laps] = self.match(row, closed)[0]
                else:
                    some = np.argpartition(-likeness[row], most[row])[: most[row]]
                    scores[row, laps[some]] = self.match(row, closed[some])[0]
        return np.sqrt(np.maximum(0.0, 2 - 2 * scores))

    def match(self, row: int, others: Self) -> tuple[Array, Array, Spectrum]:
        """How alike each of `others` is to one of these, at which beginning, and at which turn."""
        flat = np.einsum("nhc,hc->nh", others.flat, self.flat[row].conj())
        rest = np.einsum("nhc,hc->nh", others.rest, self.rest[row].conj())
        shares = np.zeros(len(others))
        if self.closed[row] and others.closed.any():
            scores = np.abs(flat @ _WAVES) + (rest @ _WAVES).real
            best, rows = scores.argmax(axis=1), np.arange(len(others))
            before, top, after = (scores[rows, (best + i) % _BEGINNINGS] for i in (-1, 0, 1))
            peak = best + (after - before) / np.maximum(2 * (2 * top - before - after), 1e-6)
            shares = others.closed * peak / _BEGINNINGS
            waves = _rolling(shares)
            flat, rest = flat * waves, rest * waves
        turns = flat.sum(axis=1)
        return np.abs(turns) + rest.sum(axis=1).real, shares, np.exp(-1j * np.angle(turns))

    def means(self, groups: list[Indices]) -> Self:
        """Each turned and begun like its first member."""
        flats, rests = [], []
        for members in groups:
            own = self[members]
            _, shares, turns = own.match(0, own)
            waves = _rolling(shares)[:, :, None]
            flats.append((own.flat * waves * turns[:, None, None]).mean(axis=0))
            rests.append((own.rest * waves).mean(axis=0))
        return self._scaled(np.array(flats), np.array(rests), self.closed[[g[0] for g in groups]])


def distances(shapes: list[Shape]) -> Array:
    """(N, N)"""
    spectra = Spectra.of(shapes)
    return spectra.distances(spectra)


def distance(a: Shape, b: Shape) -> float:
    return float(distances([a, b])[0, 1])


def mean_shape(shapes: list[Shape]) -> tuple[Shape, list[int]]:
    """The mean, turned and begun like the most typical; and how far each was rolled back for it."""
    if len(shapes) == 1:
        return shapes[0], [0]
    typical = int(distances(shapes[:50]).sum(axis=1).argmin())
    (points, shifts), like = aligned(shapes, typical), shapes[typical]
    return Shape.normalised(np.mean(points, axis=0), like.closed, like.headed), shifts


def aligned(shapes: list[Shape], like: int) -> tuple[list[Array], list[int]]:
    """Each one's points, turned and begun like one of them; and how far each was rolled back."""
    spectra = Spectra.of(shapes)
    _, shares, turns = spectra.match(like, spectra)
    shifts, found = np.round(shares * SAMPLES).astype(int).tolist(), []
    for shape, shift, turn in zip(shapes, shifts, turns, strict=True):
        points = np.roll(shape.points, -shift, axis=0)
        if shape.headed:
            flat = (points[:, 0] + 1j * points[:, 1]) * turn
            points[:, 0], points[:, 1] = flat.real, flat.imag
        found.append(points)
    return found, shifts


def _rolling(shares: Array) -> Spectrum:
    """(N, H) factors that make laps begin this share of the way later."""
    angles = (2 * np.pi * np.outer(shares, _HARMONICS)).astype(np.float32)
    return np.asarray(np.cos(angles) + 1j * np.sin(angles), dtype=np.complex64)


def _harmonics(shapes: list[Shape]) -> tuple[Spectrum, Spectrum]:
    points, index = np.array([each.points for each in shapes]), np.arange(SAMPLES)
    ahead, behind = index + _CHORD // 2, index - _CHORD // 2
    last = SAMPLES - 1
    chords = points[:, ahead.clip(0, last)] - points[:, behind.clip(0, last)]
    chords *= (_CHORD / (ahead.clip(0, last) - behind.clip(0, last)))[:, None]
    laps = np.array([each.closed for each in shapes])
    chords[laps] = points[laps][:, ahead % SAMPLES] - points[laps][:, behind % SAMPLES]
    sizes = np.sqrt((chords**2).sum(axis=(1, 2), keepdims=True) / SAMPLES)
    both = np.stack([points, _DIRECTIONS * chords / np.maximum(sizes, 1e-9)], axis=3)
    waves = np.fft.fft(both, axis=1)[:, _HARMONICS].astype(np.complex64)
    level = 2 if shapes[0].headed else 0
    flat = waves[:, :, 0] + 1j * waves[:, :, 1] if level else np.zeros_like(waves[:, :, 0])
    return flat, waves[:, :, level:].reshape(len(shapes), len(_HARMONICS), -1)
