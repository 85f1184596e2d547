import math
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Self

from clc_ros.core.episode import TaskRecord, Track
from clc_ros.core.errors import InputError, choices
from clc_ros.core.incident import SEVERITIES, Event, Note, Severity
from clc_ros.recorder.definitions import definition
from clc_ros.recorder.ring import LARGE, OVERHEAD, Lane, Ring
from clc_ros.recorder.settings import SMALLEST_BUDGET, Shares
from clc_ros.recorder.window import Epoch, Window
from clc_ros.recorder.writer import Writer
from clc_ros.store.clip import Message, Topic

_LATENESS = 1.0  # s by which a message or a trigger may arrive late
_ROUNDING = 1e-6  # s
_LAST_SECOND = 9e9  # MCAP counts nanoseconds in 64 bits.
_LONGEST_CLIP = 300.0  # s by which triggers may extend a clip
_MOST_TRIGGERS = 100  # Beyond these, an incident lists only new causes and severities.


class Recorder:
    """Holds the latest messages in memory, and keeps those around each trigger as a clip.

    `store` is a directory. A clip runs from `pre` seconds before its trigger to `post` after.
    Any thread may call it. Only `trigger` and `close` ever wait for the disk.
    """

    def __init__(
        self,
        store: str | Path,
        budget_bytes: int = 500_000_000,
        pre: float = 3.0,
        post: float = 2.0,
        *,
        memory_bytes: int = 256_000_000,
        shares: Shares | None = None,
        robot: str = "",
    ) -> None:
        """The ring holds up to `memory_bytes`, and as much again may wait for a slow disk."""
        for name, size in (("budget_bytes", budget_bytes), ("memory_bytes", memory_bytes)):
            if not SMALLEST_BUDGET <= size < math.inf:
                raise InputError(
                    f"{name} must be finite, and at least {SMALLEST_BUDGET}, not {size}"
                )
        self._pre, self._post = _checked(pre, "pre"), _checked(post, "post")
        self._ring = Ring(self._pre + _LATENESS, int(memory_bytes))
        self._topics: dict[str, Topic] = {}
        self._lock = threading.Lock()
        self._windows: list[Window] = []
        self._most_queued, self._queued = memory_bytes, 0
        self._began = math.inf  # When the epoch's first message came.
        self._closed = False
        self.epoch = Epoch()
        self._writer = Writer(
            Path(store), self._topics, int(budget_bytes), shares or Shares(), robot
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._end_windows()
            self._closed = True
        self._writer.close()

    def add_topic(self, name: str, type: str, latched: bool = False) -> None:
        """Every clip has the last few messages of a latched topic, however old they are."""
        for text in (name, type):
            if _storable(text) != text:
                raise InputError(f"{text[:80]!r} is not valid text")
        topic = Topic(name, type, latched, *definition(type))
        with self._lock:
            if name in self._topics and self._topics[name].type != type:
                raise InputError(f"{name} is already recorded as {self._topics[name].type}")
            lane = self._ring.lanes.setdefault(name, Lane(latched))
            if latched and lane.latched is None:
                lane.latched = []
            self._topics[name] = topic

    def write(self, topic: str, t: float, data: bytes) -> None:
        """`data` is CDR. `t` is in seconds, and is stored as the log time."""
        lane = self._ring.lanes.get(topic)
        if lane is None or self._closed or not 0 <= t < _LAST_SECOND:
            self._check_open()
            _checked(t, "t")
            raise InputError(
                f"the topic {topic!r} has not been added; {choices(topic, self._topics)}"
            )
        message = (t, topic, data if type(data) is bytes else bytes(memoryview(data)))
        with self._lock:
            if t < lane.latest - _LATENESS and lane.latched is None:
                self._new_epoch()
            if t < self._began and lane.latched is None:
                self._began = t
            self._ring.append(lane, message)
            for window in self._windows:
                if t > window.last + _LATENESS:
                    self._end(window)
                elif window.first <= t <= window.last:
                    self._hand_over(window, (message,))

    def trigger(self, t: float, cause: str, severity: Severity = "medium") -> int | None:
        """Returns once the incident and its earlier window are on the disk, with the incident's id.

        A trigger inside an open clip extends that clip. None means that the disk takes nothing.
        """
        if severity not in SEVERITIES:
            raise InputError(f"severity is {severity!r}; {choices(str(severity), SEVERITIES)}")
        window = self.begin(Event(_checked(t, "t"), _storable(str(cause)[:200]), severity))
        self.sync()
        return window.id

    # The rest serves the stack's own recorder, and is no part of the public interface.

    def begin(self, event: Event) -> Window:
        """A trigger that does not wait."""
        self._check_open()
        first, last = event.t - self._pre - _ROUNDING, event.t + self._post + _ROUNDING
        with self._lock:
            for window in self._windows:
                if (
                    window.first <= event.t <= window.last
                    and event.t < window.triggers[0].t + _LONGEST_CLIP
                ):
                    self._extend(window, event, first, last)
                    break
            else:
                window = self._open(event, first, last)
        self._writer.add_notes(self.epoch, [event.note])
        self._writer.wake()
        return window

    def sync(self) -> None:
        """Waits until the writer has dealt with all that it was given."""
        self._writer.sync()

    def promise(self) -> Callable[[], bool]:
        """What it returns says whether the writer has got that far."""
        return self._writer.promise()

    @property
    def trouble(self) -> str:
        return self._writer.budget.trouble

    def describe(self, window: Window, details: dict[str, Any]) -> None:
        with self._lock:
            window.details = window.details | details

    def note(self, notes: list[Note]) -> None:
        self._writer.add_notes(self.epoch, notes)

    def keep_episode(self, track: Track, record: TaskRecord) -> None:
        self._writer.add_episode(self.epoch, track, record)

    def missed(self, topic: str, count: int) -> None:
        """These were published, and never arrived."""
        with self._lock:
            lane = self._ring.lanes[topic]
            lane.gaps.append((lane.latest, count))
            for window in self._windows:
                if window.first <= lane.latest <= window.last:
                    window.missed[topic] += count

    def pass_time(self, t: float) -> None:
        """Ends the clips that are over, even though no message says so."""
        with self._lock:
            for window in self._windows:
                if t > window.last + _LATENESS:
                    self._end(window)

    def new_epoch(self) -> None:
        with self._lock:
            self._new_epoch()

    def _new_epoch(self) -> None:
        self._end_windows()
        self._ring.clear()
        self.epoch, self._began = Epoch(), math.inf

    def _check_open(self) -> None:
        if self._closed:
            raise InputError("the recorder has been closed")

    def _open(self, event: Event, first: float, last: float) -> Window:
        window = Window(self.epoch, first, last, [event])
        start = max(0.0, event.t - self._pre)
        latched = self._ring.latched_before(first)
        self._hand_over(window, ((max(t, start), name, data) for t, name, data in latched))
        self._fill(window, first, last)
        # The lists are replaced and never changed, as a loop over one may be under way.
        self._windows = [*self._windows, window]
        self._writer.add_window(window)
        return window

    def _extend(self, window: Window, event: Event, first: float, last: float) -> None:
        known = any((e.cause, e.severity) == (event.cause, event.severity) for e in window.triggers)
        if (
            len(window.triggers) < _MOST_TRIGGERS * (1 if known else 2)
            or SEVERITIES.index(event.severity) > window.rank
        ):
            window.triggers = [*window.triggers, event]
        if first < window.first:
            self._fill(window, first, math.nextafter(window.first, -math.inf))
        if last > window.last:
            self._fill(window, math.nextafter(window.last, math.inf), last)
        window.first, window.last = min(window.first, first), max(window.last, last)

    def _fill(self, window: Window, first: float, last: float) -> None:
        """From the ring, noting what that no longer has."""
        # The smallest go first, since the queue may not take all.
        held = sorted(self._ring.between(first, last), key=lambda each: len(each[2]) // LARGE)
        self._hand_over(window, held)
        lacking = {"before": min(self._began, last) - max(first, 0.0)}
        for name, lane in self._ring.lanes.items():
            lacking[name] = min(lane.dropped_until, last) - first if lane.latched is None else 0.0
            if missed := sum(count for t, count in lane.gaps if first <= t <= last):
                window.missed[name] += missed
        self._fall_short(window, lacking)

    def _fall_short(self, window: Window, lacking: dict[str, float]) -> None:
        found = {name: round(each, 6) for name, each in lacking.items() if each > 2 * _ROUNDING}
        if found:
            shortfall = window.details.get("shortfall", {}) | found
            window.details = window.details | {"shortfall": shortfall}

    def _hand_over(self, window: Window, messages: Iterable[Message]) -> None:
        for message in messages:
            size = len(message[2]) + OVERHEAD
            waiting = self._queued - self._writer.taken
            # Large messages leave some of the queue to small ones.
            if waiting + size > self._most_queued * (1.0 if size > LARGE else 1.25):
                window.missed[message[1]] += 1
                continue
            self._queued += size
            window.pending.append(message)
            if waiting > self._most_queued // 16:
                self._writer.wake()

    def _end(self, window: Window) -> None:
        self._windows = [each for each in self._windows if each is not window]
        window.ended = True

    def _end_windows(self) -> None:
        latest = max((lane.latest for lane in self._ring.lanes.values()), default=-math.inf)
        for window in self._windows:
            self._fall_short(window, {"after": min(window.last - latest, self._post)})
            self._end(window)


def _storable(text: str) -> str:
    """Without lone surrogates, as Python makes of a file's name that is not UTF-8."""
    return text.encode(errors="replace").decode()


def _checked(seconds: float, name: str) -> float:
    if not 0 <= seconds < _LAST_SECOND:
        raise InputError(f"{name} must be a time in seconds, zero or more, not {seconds}")
    return float(seconds)
