"""The router's latest attempts: the gate's log, and its memory across a restart."""

import sqlite3
from typing import NamedTuple

from clc_ros.core.routing import Attempt
from clc_ros.store.database import transaction

KEPT = 200


class Logged(NamedTuple):
    at: float  # Unix time
    rehearsal: bool
    attempt: Attempt


class AttemptLog:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def put(self, entry: Logged, id_: int | None = None) -> int:
        """With an id, it replaces that entry."""
        row = id_, entry.at, entry.rehearsal, entry.attempt.model_dump_json(exclude_defaults=True)
        with transaction(self._database):
            id_ = self._database.execute("REPLACE INTO attempts VALUES (?, ?, ?, ?)", row).lastrowid
            assert id_ is not None
            self._database.execute("DELETE FROM attempts WHERE id <= ?", (id_ - KEPT,))
        return id_

    def all(self) -> list[Logged]:
        """Oldest first."""
        rows = self._database.execute("SELECT at, rehearsal, attempt FROM attempts ORDER BY id")
        return [
            Logged(at, bool(flag), Attempt.model_validate_json(text)) for at, flag, text in rows
        ]
