from collections import deque
from typing import NamedTuple


class Message(NamedTuple):
    topic: str
    nanoseconds: int
    data: bytes


class Ring:
    """The latest messages, bounded in time and in bytes."""

    _OVERHEAD = 150  # Bytes that Python needs to hold one message.

    def __init__(self, nanoseconds: int, max_bytes: int) -> None:
        self.span = nanoseconds
        self._max_bytes = max_bytes
        self._messages: deque[Message] = deque()
        self._bytes = 0

    def append(self, message: Message) -> None:
        messages = self._messages
        messages.append(message)
        self._bytes += len(message.data) + self._OVERHEAD
        oldest = message.nanoseconds - self.span
        while messages and (self._bytes > self._max_bytes or messages[0].nanoseconds < oldest):
            self._bytes -= len(messages.popleft().data) + self._OVERHEAD

    def between(self, first: int, last: int) -> list[Message]:
        return [each for each in self._messages if first <= each.nanoseconds <= last]

    def clear(self) -> None:
        self._messages.clear()
        self._bytes = 0
