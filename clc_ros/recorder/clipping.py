"""Takes one window to the disk, a little at each turn of the writer."""

import logging
import sqlite3
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

from clc_ros.core.incident import SEVERITIES, Event
from clc_ros.recorder.budget import Budget
from clc_ros.recorder.ring import LARGE, OVERHEAD
from clc_ros.recorder.window import Window
from clc_ros.store import Store, clip_index
from clc_ros.store.clip import EMPTY, Clip, Message, Piece, Topic, note_piece, size_on_disk
from clc_ros.store.database import to_json
from clc_ros.store.recovery import TRIGGERS


class Clipping:
    def __init__(self, window: Window, store: Store, budget: Budget) -> None:
        self.window, self._store, self._budget = window, store, budget
        self.done = False
        self.taken = 0  # Bytes that have left the window's queue.
        self._clip: Clip | None = None
        self._triggers: list[Event] = []  # As stored; and likewise:
        self._details: dict[str, Any] = {}

    def serve(self, epoch: int, topics: Mapping[str, Topic]) -> None:
        """May raise OSError or sqlite3.Error, and may then be called again."""
        window, log = self.window, self._store.incident_log
        ended, triggers = window.ended, window.triggers
        if window.id is None and not self._open(epoch, triggers):
            self._take()
            self.done = ended
            return
        assert window.id is not None
        if news := triggers is not self._triggers:
            text = to_json(list(map(asdict, triggers)))
            if self._budget.has_room(len(text), window.rank):
                log.set_triggers(window.id, triggers)
            self._append(note_piece(TRIGGERS, text))
            self._triggers = triggers
        messages = self._take()
        for batch in _batches(messages, self._budget.chunk_bytes):
            self._write(batch, topics)
        if self._clip and (messages or news):
            self._clip.sync()
        lost = window.missed.copy() + window.unwritten
        details = window.details | ({"lost": dict(lost)} if lost else {})
        if details != self._details and self._budget.has_room(len(to_json(details)), window.rank):
            log.describe(window.id, details)
            self._details = details
        if ended:
            self._finish(epoch, lost.total())

    def abandon(self) -> None:
        """Whoever next opens the store finishes the clip."""
        if self._clip:
            self._clip.release()

    def _open(self, epoch: int, triggers: list[Event]) -> bool:
        log = self._store.incident_log
        if not self._budget.has_room(500, self.window.rank):
            self._budget.complain(
                "budget_full", f"the budget has no room even to list {triggers[0].cause}"
            )
            return False
        clip = None
        self._make_way(EMPTY)
        try:
            with self._store.transaction():
                id_ = log.add(epoch, triggers, with_clip=True)
                if self._budget.set_aside(id_, self.window.rank, EMPTY):
                    clip = self._new_clip(id_)
                if clip is None:
                    log.close(id_, None)
        except BaseException:
            if clip:
                clip.release()
            raise
        self.window.id, self._clip = id_, clip
        return True

    def _new_clip(self, id_: int) -> Clip | None:
        try:
            return Clip(self._store.incident_log.folder(id_))
        except OSError as error:
            self._budget.disk_failed(error)
            return None

    def _take(self) -> list[Message]:
        pending = self.window.pending
        messages = [pending.popleft() for _ in range(len(pending))]
        self.taken += sum(len(each[2]) + OVERHEAD for each in messages)
        return sorted(messages, key=lambda each: each[0])

    def _write(self, batch: list[Message], topics: Mapping[str, Topic]) -> None:
        """Short of room, it keeps the small messages, which say the most for their size."""
        small = [each for each in batch if len(each[2]) <= LARGE]
        has_large = len(small) < len(batch)
        if self._clip and self._append(self._clip.chunk(batch, topics), has_large):
            return
        if self._clip and has_large and small and self._append(self._clip.chunk(small, topics)):
            batch = [each for each in batch if len(each[2]) > LARGE]
        self.window.unwritten.update(name for _, name, _ in batch)

    def _append(self, piece: Piece, large: bool = False) -> bool:
        if self._clip is None or self.window.id is None:
            return False
        try:
            self._make_way(piece.cost)
            if self._budget.set_aside(self.window.id, self.window.rank, piece.cost, large):
                self._clip.append(piece)
                return True
        except (OSError, sqlite3.Error) as error:
            self._budget.disk_failed(error)
        return False

    def _make_way(self, size: int) -> None:
        if SEVERITIES[self.window.rank] == "critical":
            self._budget.make_way(size)

    def _finish(self, epoch: int, lost: int) -> None:
        window = self.window
        assert window.id is not None
        if self._clip:
            clip_index.finish(self._clip.folder, trusted=True)
        with self._store.transaction():
            self._store.incident_log.close(
                window.id, size_on_disk(self._clip.folder) if self._clip else None
            )
            self._store.timeline.favour_features(
                epoch, window.first, window.last, max(1, window.rank)
            )
        self.abandon()
        self.done = True
        if lost:
            logging.getLogger(__name__).warning("incident %d lacks %d messages", window.id, lost)


def _batches(messages: list[Message], most: int) -> Iterator[list[Message]]:
    start = size = 0
    for index, message in enumerate(messages):
        if size and size + len(message[2]) > most:
            yield messages[start:index]
            start, size = index, 0
        size += len(message[2]) + 31
    if size:
        yield messages[start:]
