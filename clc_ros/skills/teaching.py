"""Cuts demonstrations out of a robot's positions while someone else moves it."""

from collections import Counter

import numpy as np

from clc_ros.core.episode import Track
from clc_ros.core.schema import Array
from clc_ros.skills.detect.loops import find_loops

STILL = {"drone": 0.15, "arm": 0.01}  # m and rad by which a robot at rest may wander

_PERIOD = 0.019  # s, at least, between two samples
_LEAST = 3  # Times `still` that a demonstration must reach from its start.
_GAP = 1.0  # s without a sample, after which nothing is known of the way
_LONGEST = 3600.0  # s
_MARGIN = 0.5  # s kept at each end, in which it gathers speed or settles


class Cutter:
    """A demonstration ends once the robot has rested for `pause` seconds; with 0, at `finish`."""

    def __init__(self, still: float, pause: float) -> None:
        self._still, self._pause = still, pause or _LONGEST
        self.lost = 0  # Demonstrations that a gap in the data spoiled.
        self._rows: list[Array] = []
        self._anchor = np.empty(0)  # The row at which it came to where it now is.
        self._moving = self._spoiled = False

    def add(self, t: float, position: Array) -> Track | None:
        """The demonstration that has just ended, if any."""
        row = np.array([t, *position])
        step = t - self._rows[-1][0] if self._rows else _PERIOD
        if not np.isfinite(row).all() or -_GAP < step < _PERIOD:
            return None
        if not self._rows:
            self._anchor = row
        moved = np.linalg.norm(row[1:] - self._anchor[1:]) > self._still
        if abs(step) >= _GAP:
            self._spoiled = self._moving = self._moving or bool(moved)
            self._rows, self._anchor = [], row
        elif moved:
            self._anchor, self._moving = row, True
        self._rows.append(row)
        if not self._moving:
            while t - self._rows[0][0] > 4 * _MARGIN:
                del self._rows[0]
        elif t - self._anchor[0] >= self._pause or t - self._rows[0][0] >= _LONGEST:
            return self.finish()
        return None

    def finish(self) -> Track | None:
        rows, moving, spoiled = np.array(self._rows), self._moving, self._spoiled
        self._rows, self._moving, self._spoiled = [], False, False
        self.lost += spoiled
        if spoiled or not moving:
            return None
        times, positions = rows[:, 0], rows[:, 1:]
        from_start, from_end = (np.linalg.norm(positions - positions[i], axis=1) for i in (0, -1))
        if from_start.max() < _LEAST * self._still:
            return None
        began, ended = times[from_start > self._still][0], times[from_end > self._still][-1]
        kept = (began - _MARGIN <= times) & (times <= ended + _MARGIN)
        return Track(times[kept], positions[kept])


def strays(tracks: list[Track]) -> list[int]:
    """Those that are not the commonest motion, such as a take-off or the way back.

    None, unless some motion is repeated. Of two that are as common, the first counts.
    """
    labels = (
        find_loops([(each.times, each.positions) for each in tracks]).tolist() if tracks else []
    )
    counts = Counter(each for each in labels if each >= 0).most_common(1)
    return [index for index, each in enumerate(labels) if counts and each != counts[0][0]]
