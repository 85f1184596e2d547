import logging
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from clc_ros.core.errors import InputError, choices
from clc_ros.core.incident import SEVERITIES, Event, Incident, Severity
from clc_ros.recorder.budget import Budget
from clc_ros.recorder.clip import Clip, Topic
from clc_ros.recorder.definitions import definition
from clc_ros.recorder.ring import Message, Ring
from clc_ros.store import Store

_LATENESS = 1_000_000_000  # ns by which a message or a trigger may arrive late
_RING_BYTES = 256_000_000
_EMPTY_CLIP_BYTES = 2048


@dataclass
class _Window:
    incident: Incident
    clip: Clip | None  # None if the budget has no room at all.
    last: int
    dropped: int = 0


class Recorder:
    """Holds the latest messages in memory, and keeps those around each trigger as a clip.

    `store` is a directory. A clip runs from `pre` seconds before its trigger to `post` after.
    Use a recorder from one thread at a time.
    """

    def __init__(
        self,
        store: str | Path,
        budget_bytes: int = 500_000_000,
        pre: float = 3.0,
        post: float = 2.0,
    ) -> None:
        if not budget_bytes > 0:
            raise InputError(f"budget_bytes must be positive, not {budget_bytes}")
        self._pre, self._post = _nanoseconds(pre, "pre"), _nanoseconds(post, "post")
        self._store = Store(store)
        self._budget = Budget(self._store, budget_bytes)
        self._ring = Ring(self._pre + _LATENESS, min(budget_bytes, _RING_BYTES))
        self._topics: dict[str, Topic] = {}
        self._latched: dict[str, list[Message]] = {}
        self._window: _Window | None = None
        self._latest = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._close_window()
        self._store.close()

    def add_topic(self, name: str, type: str, latched: bool = False) -> None:
        """Every clip has the last few messages of a latched topic, however old they are."""
        if name in self._topics and self._topics[name].type != type:
            raise InputError(f"{name} is already recorded as {self._topics[name].type}")
        self._topics[name] = Topic(name, type, latched, *definition(type))

    def write(self, topic: str, t: float, data: bytes) -> None:
        """`data` is CDR. `t` is in seconds, and is stored as the log time."""
        if topic not in self._topics:
            raise InputError(
                f"the topic {topic!r} has not been added; {choices(topic, self._topics)}"
            )
        message = Message(topic, _nanoseconds(t, "t"), bytes(data))
        if self._topics[topic].latched:
            self._latched[topic] = [*self._latched.get(topic, [])[-9:], message]
        else:
            if message.nanoseconds < self._latest - self._ring.span:  # The clock was set back.
                self._close_window()
                self._ring.clear()
            self._latest = message.nanoseconds
        self._ring.append(message)
        if window := self._window:
            if message.nanoseconds <= window.last:
                self._keep(window, [message])
            elif message.nanoseconds > window.last + _LATENESS:
                self._close_window()

    def trigger(self, t: float, cause: str, severity: Severity = "medium") -> int:
        """Returns the incident's id. A trigger inside an open clip extends that clip."""
        if severity not in SEVERITIES:
            raise InputError(f"severity is {severity!r}; {choices(str(severity), SEVERITIES)}")
        event, at = Event(t, cause, severity), _nanoseconds(t, "t")
        window = self._window
        if window and at <= window.last:
            window.incident = self._store.extend_incident(window.incident, event)
            self._keep(window, self._ring.between(window.last + 1, at + self._post))
            window.last = max(window.last, at + self._post)
        else:
            self._close_window()
            window = self._window = self._open_window(event, at)
        if window.clip:
            window.clip.flush()
        return window.incident.id

    def _open_window(self, event: Event, at: int) -> _Window:
        incident = self._store.open_incident(event)
        window = _Window(incident, None, at + self._post)
        if incident.clip and self._budget.spend(_EMPTY_CLIP_BYTES, incident):
            window.clip = Clip(incident.clip, self._topics)
        else:
            self._store.forget_clip(incident)
        first = at - self._pre
        for messages in self._latched.values():
            earlier = [each for each in messages if each.nanoseconds < first]
            self._keep(window, [each._replace(nanoseconds=first) for each in earlier])
        self._keep(window, self._ring.between(first, window.last))
        return window

    def _keep(self, window: _Window, messages: list[Message]) -> None:
        for message in messages:
            if window.clip and self._budget.spend(window.clip.bytes_for(message), window.incident):
                window.clip.write(message)
            else:
                window.dropped += 1

    def _close_window(self) -> None:
        window, self._window = self._window, None
        if window and window.clip:
            window.clip.close()
            self._budget.measure()
        if window and window.dropped:
            text = "incident %d lacks %d messages: the budget has no room for them"
            logging.getLogger(__name__).warning(text, window.incident.id, window.dropped)


def _nanoseconds(seconds: float, name: str) -> int:
    if not 0 <= seconds < 9e9:
        raise InputError(f"{name} must be a time in seconds, zero or more, not {seconds}")
    whole = math.floor(seconds)  # Apart, since a float cannot hold a date's nanoseconds.
    return whole * 1_000_000_000 + round((seconds - whole) * 1e9)
