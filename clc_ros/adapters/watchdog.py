"""Stops a receiver that would keep its last velocity for ever."""

import math

_REPEATS = 10  # A receiver may be best-effort.


class Watchdog:
    """Hears what the receiver hears. It is silent unless a motion may be the last word."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._heard_at = -math.inf
        self._stops_left: float = 0

    @property
    def watching(self) -> bool:
        """Whether the robot may be moving, or a stop may have been lost."""
        return self._stops_left > 0

    def doubt(self, t: float) -> None:
        """Until a motion is heard, every silence is answered: we may be deaf to the sender."""
        self._heard_at, self._stops_left = t, math.inf

    def hear(self, t: float, moving: bool) -> None:
        self._heard_at = t
        self._stops_left = _REPEATS if moving else self._stops_left

    def wait(self, t: float) -> float:
        """The seconds until a stop is due."""
        return max(0.0, self._heard_at + self._timeout - t) if self.watching else math.inf

    def stop(self, t: float) -> bool:
        """Whether to send a stop now."""
        if due := self.wait(t) == 0:
            self._heard_at, self._stops_left = t, self._stops_left - 1
        return due
