"""The latest messages of each topic, bounded in time and in bytes."""

import math
from collections import deque
from collections.abc import Iterator

from clc_ros.store.clip import Message

OVERHEAD = 150  # Bytes that Python needs to hold one message.
LARGE = 1 << 14  # Bytes beyond which a message gives way to smaller ones.
_LATCHED = 8, 24  # The first and the last different messages that are kept of a latched topic.


class Lane:
    __slots__ = ("bytes", "dropped_until", "gaps", "latched", "latest", "messages")

    def __init__(self, latched: bool) -> None:
        self.messages: deque[Message] = deque()
        self.bytes = 0
        self.latest = self.dropped_until = -math.inf
        self.gaps: deque[tuple[float, int]] = deque(maxlen=1000)  # After when, and how many.
        self.latched: list[Message] | None = [] if latched else None


class Ring:
    """Whichever topic holds the most gives way, so a burst of images leaves the others whole."""

    def __init__(self, seconds: float, max_bytes: int) -> None:
        self.lanes: dict[str, Lane] = {}
        self._seconds, self._max_bytes = seconds, max_bytes
        self._bytes = 0

    def append(self, lane: Lane, message: Message) -> None:
        t, size, messages = message[0], len(message[2]) + OVERHEAD, lane.messages
        messages.append(message)
        lane.latest = t
        while t - messages[0][0] > self._seconds:
            lane.dropped_until, _, data = messages.popleft()
            size -= len(data) + OVERHEAD
        lane.bytes += size
        self._bytes += size
        while self._bytes > self._max_bytes:
            fullest = max(self.lanes.values(), key=lambda each: each.bytes)
            fullest.dropped_until, _, data = fullest.messages.popleft()
            fullest.bytes -= len(data) + OVERHEAD
            self._bytes -= len(data) + OVERHEAD
        if lane.latched is not None:
            self._latch(lane.latched, message)

    def between(self, first: float, last: float) -> Iterator[Message]:
        for lane in self.lanes.values():
            yield from (each for each in lane.messages if first <= each[0] <= last)

    def latched_before(self, first: float) -> Iterator[Message]:
        """With those that the ring has dropped since, oldest first."""
        for lane in self.lanes.values():
            until = max(math.nextafter(first, -math.inf), lane.dropped_until)
            yield from (each for each in lane.latched or () if each[0] <= until)

    def clear(self) -> None:
        """For a clock that begins anew. What is latched still holds, and has held all along."""
        for lane in self.lanes.values():
            lane.messages.clear()
            lane.gaps.clear()
            lane.bytes, lane.latest, lane.dropped_until = 0, -math.inf, -math.inf
            lane.latched = lane.latched and [(-math.inf, *each[1:]) for each in lane.latched]
        self._bytes = 0

    def _latch(self, kept: list[Message], message: Message) -> None:
        """Publishers cannot be told apart. One that spoke once, early, outlasts a talkative one."""
        kept[:] = [*(each for each in kept if each[2] != message[2]), message]
        if len(kept) > sum(_LATCHED):
            del kept[_LATCHED[0]]
        while len(kept) > 1 and sum(len(each[2]) for each in kept) > self._max_bytes // 16:
            kept.remove(max(kept[:-1], key=lambda each: len(each[2])))
