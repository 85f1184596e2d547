"""The motions that an episode holds: one for each shape, however often it repeats there."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from clc_ros.core.episode import Episode, Track
from clc_ros.core.schema import Array
from clc_ros.motion import paths
from clc_ros.motion.spline import PHASE
from clc_ros.skills.candidate import split
from clc_ros.skills.detect.loops import group
from clc_ros.skills.detect.shapes import SAMPLES, Shape, mean_shape

_SHARES = np.linspace(0.0, 1.0, SAMPLES + 1)
_LONGEST_PAUSE = 4  # Times the usual time between two points. More is no part of the motion.


@dataclass(frozen=True)
class Motion:
    episode: int
    source: str | None
    repeats: int
    track: Track  # Of the first.
    shape: Shape  # Their mean.
    pace: Array  # (SAMPLES,) the share of the time spent after each point
    size: float  # Across.
    speed: float  # At its quickest.


@dataclass(frozen=True)
class MotionLoop:
    motions: list[Motion]
    names: tuple[str, ...]  # Of the tracks' columns.
    mark: str | None = None
    unlike: int = 0  # Marked episodes that hold no motion like the others'.

    @property
    def episodes(self) -> list[int]:
        return sorted({each.episode for each in self.motions})

    @property
    def repeats(self) -> int:
        return sum(each.repeats for each in self.motions)

    def split(self) -> tuple[list[Motion], list[Motion]]:
        """To fit, and to hold out: whole files where there are several, or else whole episodes."""
        files = list(dict.fromkeys(each.source for each in self.motions))
        by_file = len(files) > 2
        keys = [files.index(each.source) if by_file else each.episode for each in self.motions]
        held_out = split(sorted(set(keys)))[1] if len(set(keys)) > 1 else []
        fitted = [m for m, key in zip(self.motions, keys, strict=True) if key not in held_out]
        return fitted, [m for m, key in zip(self.motions, keys, strict=True) if key in held_out]


def motions_of(episode: Episode, pieces: Sequence[tuple[Track, Shape]]) -> list[Motion]:
    singles = [_single(episode, *each) for each in pieces]
    if len(singles) < 2:
        return singles
    means = [mean_of([singles[i] for i in each]) for each in group([m.shape for m in singles])]
    # Beside real repeats, a stray lap is a way in or out of them.
    laps = any(each.repeats > 1 and each.shape.closed for each in means)
    return [each for each in means if each.repeats > 1 or not laps]


def mean_of(motions: list[Motion]) -> Motion:
    shape, shifts = mean_shape([each.shape for each in motions])
    pace = np.mean([np.roll(m.pace, -by) for m, by in zip(motions, shifts, strict=True)], axis=0)
    size, speed = np.median([(each.size, each.speed) for each in motions], axis=0).tolist()
    repeats = sum(each.repeats for each in motions)
    return replace(motions[0], repeats=repeats, shape=shape, pace=pace, size=size, speed=speed)


def pace_of(track: Track, closed: bool) -> Array:
    """(SAMPLES,) seconds from each evenly spaced point to the next."""
    steps = np.diff(np.interp(_SHARES, paths.progress(track.positions), track.times))
    steps = np.minimum(steps, _LONGEST_PAUSE * np.sort(steps)[SAMPLES // 2])
    return np.asarray(gaussian_filter1d(steps, 4, mode="wrap" if closed else "nearest"))


def timed_path(points: Array, pace: Array, from_rest: bool) -> Array:
    """(201, D) at even times, from (SAMPLES + 1, D) points."""
    times = np.concatenate([[0.0], np.cumsum(pace)]) / pace.sum()
    return Track(times, points).at(paths.ramp(PHASE) if from_rest else PHASE)


def _single(episode: Episode, track: Track, shape: Shape) -> Motion:
    steps = pace_of(track, shape.closed)
    speed = track.length / SAMPLES / float(np.sort(steps)[SAMPLES // 10])
    size = paths.extent(track.positions)
    return Motion(episode.id, episode.source, 1, track, shape, steps / steps.sum(), size, speed)
