"""Another computer's clock, from the round trips of questions for its time."""

import math
from collections import deque

_SAMPLES = 10
_DRIFT = 0.01  # s by which two clocks may part within those samples


class RemoteClock:
    def __init__(self) -> None:
        self._samples: deque[tuple[float, float]] = deque(maxlen=_SAMPLES)  # Round trip, offset.

    def add(self, asked: float, remote: float, answered: float) -> None:
        trip, offset = answered - asked, (asked + answered) / 2 - remote
        if self._samples:
            best_trip, best_offset = min(self._samples)
            # No delay explains this: one of the clocks was set, or began anew.
            if abs(offset - best_offset) > (trip + best_trip) / 2 + _DRIFT:
                self._samples.clear()
        self._samples.append((trip, offset))

    def local(self, remote: float) -> float | None:
        """By the quickest trip, which leaves the least doubt."""
        return remote + min(self._samples)[1] if self._samples else None

    @property
    def round_trip(self) -> float:
        """The median."""
        trips = sorted(trip for trip, _ in self._samples)
        return trips[len(trips) // 2] if trips else math.nan
