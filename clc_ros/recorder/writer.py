"""The one thread of a recorder that touches the disk."""

import logging
import sqlite3
import threading
from collections import deque
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from clc_ros.core.episode import TaskRecord, Track
from clc_ros.core.incident import Note
from clc_ros.recorder.budget import Budget
from clc_ros.recorder.clipping import Clipping
from clc_ros.recorder.settings import Shares
from clc_ros.recorder.thinning import thinned
from clc_ros.recorder.window import Epoch, Window
from clc_ros.store import Store
from clc_ros.store.clip import Topic
from clc_ros.store.database import to_json

_PERIOD = 0.25  # s between two turns, at most
_MOST_NOTES, _MOST_EPISODES = 50_000, 100  # That wait for the disk.


class Writer:
    """What fails for want of a disk stays in its queue, and is tried again at the next turn."""

    def __init__(
        self, root: Path, topics: Mapping[str, Topic], limit: int, shares: Shares, robot: str
    ) -> None:
        self._store, self._topics, self._robot, self._limit = Store(root), topics, robot, limit
        self.budget = Budget(self._store, limit, shares)
        self._arriving: deque[Window] = deque()
        self._clippings: list[Clipping] = []
        self._notes: deque[tuple[Epoch, Note]] = deque()
        self._episodes: deque[tuple[Epoch, Track, TaskRecord]] = deque()
        self._latest = Epoch(), 0.0  # The time that the writer's own notes get.
        self._refused = self._reported = 0  # Notes and episodes.
        self.taken = 0  # Bytes of messages that have left the windows' queues.
        self._wake, self._turned = threading.Event(), threading.Condition()
        self._asked = self._served = 0
        self._closing = False
        self._thread = threading.Thread(target=self._run, name="recorder", daemon=True)
        self._thread.start()

    def add_window(self, window: Window) -> None:
        self._arriving.append(window)

    def add_notes(self, epoch: Epoch, notes: list[Note]) -> None:
        for note in notes:
            # Features leave half of the queue to what matters more.
            if len(self._notes) < _MOST_NOTES // (2 if note.level == "feature" else 1):
                self._notes.append((epoch, note))
            else:
                self._refused += 1
            self._latest = epoch, note.t

    def add_episode(self, epoch: Epoch, track: Track, record: TaskRecord) -> None:
        if len(self._episodes) < _MOST_EPISODES:
            self._episodes.append((epoch, track, record))
        else:
            self._refused += 1
        self.wake()

    def wake(self) -> None:
        self._wake.set()

    def promise(self) -> Callable[[], bool]:
        with self._turned:
            ours = self._asked = self._asked + 1
        self.wake()
        return lambda: self._served >= ours or self._closing

    def sync(self) -> None:
        kept = self.promise()
        with self._turned:
            self._turned.wait_for(kept)

    def close(self) -> None:
        self.sync()
        self.sync()  # What the last turn had to say of itself.
        with self._turned:
            self._closing = True
            self._turned.notify_all()
        self.wake()
        self._thread.join()

    def _run(self) -> None:
        self._try(self.budget.enforce)
        self._try(self._store.trace.join_run)
        while not self._closing:
            self._wake.wait(_PERIOD)
            self._wake.clear()
            asked = self._asked
            self._turn()
            with self._turned:
                self._served = asked
                self._turned.notify_all()
        for clipping in self._clippings:
            clipping.abandon()
        self._store.close()

    def _turn(self) -> None:
        while self._arriving:
            self._clippings.append(Clipping(self._arriving.popleft(), self._store, self.budget))
        for clipping in sorted(
            self._clippings, key=lambda each: (not each.window.ended, -each.window.rank)
        ):
            self._try(partial(self._serve, clipping))
        self._clippings = [each for each in self._clippings if not each.done]
        self._try(self._store_episodes)
        if self._refused != self._reported:
            count, self._reported = self._refused - self._reported, self._refused
            self.budget.complain(
                "notes_lost", f"{count} notes or episodes waited too long for the disk"
            )
        epoch, t = self._latest
        while self.budget.log:
            self._notes.append((epoch, self.budget.log.popleft()(t)))
        self._try(self._store_notes)

    def _try(self, work: Callable[[], None]) -> None:
        try:
            work()
        except (OSError, sqlite3.Error) as error:
            self.budget.disk_failed(error)
        except Exception:  # Whatever went wrong, a trigger must return and intake go on.
            logging.getLogger(__name__).exception("the recorder could not store something")

    def _serve(self, clipping: Clipping) -> None:
        try:
            clipping.serve(self._number(clipping.window.epoch), self._topics)
        finally:
            self.taken += clipping.taken
            clipping.taken = 0

    def _number(self, epoch: Epoch) -> int:
        if epoch.id is None:
            epoch.id = self._store.timeline.new_epoch(robot=self._robot, budget=self._limit)
        return epoch.id

    def _store_episodes(self) -> None:
        while self._episodes:
            epoch, track, record = self._episodes[0]
            for form in (lambda same: same, thinned):
                kept = form(track)
                if self.budget.has_room(
                    kept.positions.nbytes + kept.times.nbytes + len(record.model_dump_json())
                ):
                    self._store.add_episode(
                        kept, record, epoch=self._number(epoch), robot=self._robot
                    )
                    break
            else:
                self.budget.complain("budget_full", "the budget has no room for an episode")
            self._episodes.popleft()

    def _store_notes(self) -> None:
        while self._notes:
            epoch, size = self._notes[0][0], 0
            batch: list[Note] = []
            while len(batch) < min(len(self._notes), 500) and size < self.budget.portion:
                own, note = self._notes[len(batch)]
                if own is not epoch:
                    break
                batch.append(note)
                size += 50 + len(to_json(note.data)) + len(note.picture or b"")
            if self.budget.has_room(size):
                self._store.timeline.add(self._number(epoch), batch)
            else:
                self.budget.complain("budget_full", "the budget has no room for the timeline")
            for _ in batch:
                self._notes.popleft()
