"""Fewer poses, that say the same."""

import numpy as np

from clc_ros.core.episode import Track

_TOLERANCE = 0.002  # Of the track's extent.
_LONGEST_GAP = 0.9  # s; the learner takes a longer one for a dropout


def thinned(track: Track) -> Track:
    """At any time, the line between the kept poses is within the tolerance of the track."""
    times, positions = track.times, track.positions
    if len(times) < 3:
        return track
    tolerance = _TOLERANCE * float(np.linalg.norm(np.ptp(positions, axis=0)))
    kept, spans = [0, len(times) - 1], [(0, len(times) - 1)]
    while spans:
        first, last = spans.pop()
        if last - first < 2:
            continue
        shares = (times[first + 1 : last] - times[first]) / (times[last] - times[first])
        line = positions[first] + np.outer(shares, positions[last] - positions[first])
        errors = np.linalg.norm(positions[first + 1 : last] - line, axis=1)
        if errors.max() > tolerance:
            cut = first + 1 + int(errors.argmax())
        elif times[last] - times[first] > _LONGEST_GAP:
            cut = (first + last) // 2
        else:
            continue
        kept.append(cut)
        spans += (first, cut), (cut, last)
    return Track(times[np.sort(kept)], positions[np.sort(kept)])
