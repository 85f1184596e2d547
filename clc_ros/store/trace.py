"""The trace of decisions. `core.trace` says what it proves."""

import fcntl
import json
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from clc_ros.core.episode import TaskRecord
from clc_ros.core.trace import Author, Event, Governance, Kind, Trigger, levels
from clc_ros.store.database import to_json, transaction

MOST_EVENTS = 5000
_SLACK = 500  # Events between two trims.
_MOST_USES = 32
_LONGEST_SUMMARY = 300
_COLUMNS = "id, time, run, kind, summary, uses, trigger, about, made_by, governance"


class Trace:
    """An event may be the latest word on a `subject`, by which later ones find it.

    Subjects are `episode:ID`, `skill:NAME@VERSION` and `drift:NAME@VERSION`.
    """

    def __init__(self, database: sqlite3.Connection, root: Path) -> None:
        self._database, self._root = database, root
        self._presence: int | None = None
        self._act: tuple[int, ...] = ()

    def join_run(self) -> None:
        """For each process of a stack. A run begins with the first, and lasts while any lives.

        Other programs write as part of the latest run, so they never pass for a new start.
        """
        if self._presence is not None:
            return
        with transaction(self._database):  # One process at a time.
            self._presence = os.open(self._root, os.O_RDONLY)
            try:
                fcntl.flock(self._presence, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                pass
            else:
                self._database.execute("REPLACE INTO run VALUES (0, ?)", (self.run + 1,))
            fcntl.flock(self._presence, fcntl.LOCK_SH)

    def leave_run(self) -> None:
        if self._presence is not None:
            os.close(self._presence)
            self._presence = None

    @property
    def run(self) -> int:
        """Zero before the first start."""
        return int(self._database.execute("SELECT total(number) FROM run").fetchone()[0])

    def note(self, kind: Kind, summary: str, uses: Iterable[int] = (), subject: str = "") -> int:
        """An observation, a memory or a recall. Returns its id, as the others do."""
        return self._add(kind, summary, uses, subject=subject)

    @contextmanager
    def acting(self, summary: str, trigger: Trigger, uses: Iterable[int] = ()) -> Iterator[int]:
        """An act. Whatever this process adds while it lasts uses it."""
        outer, act = self._act, self._add("act", summary, uses, trigger=trigger)
        self._act = (act,)
        try:
            yield act
        finally:
            self._act = outer

    def outcome(self, about: int, summary: str) -> int:
        return self._add("outcome", summary, [about], about=about)

    def revise(
        self, label: str, summary: str, uses: Iterable[int], by: Author, governance: Governance
    ) -> int:
        subject = f"skill:{label}"
        return self._add(
            "revise", summary, uses, made_by=by, governance=governance, subject=subject
        )

    def episode(self, id_: int, record: TaskRecord | None, source: str | None) -> None:
        """A task's events come from its audit record, so that no decision waits for the disk."""
        uses, what = ([self._task(record)], record.task.name) if record else ([], source or "a log")
        self.note("remember", f"episode {id_}, of {what}", uses, f"episode:{id_}")

    def find(self, sort: str, keys: Iterable[object]) -> list[int]:
        """The latest event on each of these subjects, where the trace still has one."""
        query = """
            SELECT max(id) FROM trace WHERE subject IN (SELECT value FROM json_each(?))
            GROUP BY subject ORDER BY 1"""
        subjects = json.dumps([f"{sort}:{key}" for key in keys])
        return [row[0] for row in self._database.execute(query, (subjects,))]

    def events(self) -> list[Event]:
        rows = self._database.execute(f"SELECT {_COLUMNS} FROM trace ORDER BY id").fetchall()
        return [
            Event(id_, t, run, kind, summary, tuple(json.loads(uses)), *rest)
            for id_, t, run, kind, summary, uses, *rest in rows
        ]

    def protect(self) -> None:
        """Marks what outlasts any trim: each level's evidence, and where each skill came from."""
        evidence = [each.id for chain in levels(self.events()).evidence for each in chain]
        wanted = """(
            id IN (SELECT value FROM json_each(:evidence)) OR id IN (
                SELECT max(id) FROM trace GROUP BY subject
                HAVING subject IN (SELECT 'skill:' || name || '@' || version FROM skills)))"""
        query = f"UPDATE trace SET kept = NOT kept WHERE kept != {wanted}"
        self._database.execute(query, {"evidence": json.dumps(evidence)})

    def _task(self, record: TaskRecord) -> int:
        name, result = record.task.name, "succeeded" if record.ok else f"failed: {record.failure}"
        name += " in a rehearsal" * record.rehearsal
        if record.mode == "external":
            return self.note("observe", f"a motion that the stack did not command {result}")
        recalled, summary = [], f"{name}, by {record.mode}: {record.reason}"
        if record.skill:
            recalled = [self.note("recall", record.skill, self.find("skill", [record.skill]))]
        act = self._add("act", summary, recalled, trigger="request")
        return self.outcome(act, f"{name} {result}")

    def _add(self, kind: Kind, summary: str, uses: Iterable[int], **fields: Any) -> int:
        row = {name: value for name, value in fields.items() if value} | {
            "time": time.time(),
            "kind": kind,
            "summary": summary[:_LONGEST_SUMMARY].encode(errors="replace").decode(),
            "uses": to_json(sorted({*uses, *self._act})[-_MOST_USES:]),
        }
        query = f"INSERT INTO trace (run, {', '.join(row)}) VALUES (?{', ?' * len(row)})"
        with transaction(self._database):
            id_ = self._database.execute(query, (self.run, *row.values())).lastrowid or 0
            if id_ >= MOST_EVENTS and id_ % _SLACK == 0:
                self.protect()
                oldest = id_ - MOST_EVENTS + _SLACK
                self._database.execute("DELETE FROM trace WHERE NOT kept AND id <= ?", (oldest,))
        return id_
