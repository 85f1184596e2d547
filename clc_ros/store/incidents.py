"""The table of incidents, and where their clips are."""

import json
import shutil
import sqlite3
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from clc_ros.core.errors import InputError
from clc_ros.core.incident import SEVERITIES, Event, Incident
from clc_ros.store.database import to_json, transaction

_SELECT = """
    SELECT incidents.id, epoch, triggers, bytes, pinned, source, details
    FROM incidents LEFT JOIN epochs ON epochs.id = epoch"""


class IncidentLog:
    def __init__(self, database: sqlite3.Connection, root: Path) -> None:
        self.database, self.clips = database, root / "clips"

    def folder(self, id_: int) -> Path:
        return self.clips / f"{id_:06d}"

    def add(
        self, epoch: int, triggers: list[Event], with_clip: bool = False, id_: int | None = None
    ) -> int:
        """A clip counts as open, and has no bytes set aside yet."""
        query = """
            INSERT INTO incidents (t, cause, rank, triggers, id, epoch, open, bytes)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING id"""
        values = (*_columns(triggers), id_, epoch, with_clip, 0 if with_clip else None)
        return int(self.database.execute(query, values).fetchall()[0][0])

    def set_triggers(self, id_: int, triggers: list[Event]) -> None:
        query = "UPDATE incidents SET t = ?, cause = ?, rank = ?, triggers = ? WHERE id = ?"
        self.database.execute(query, (*_columns(triggers), id_))

    def describe(self, id_: int, details: dict[str, Any]) -> None:
        """Adds to what is known, and replaces what has the same key."""
        with transaction(self.database):
            query = "SELECT details FROM incidents WHERE id = ?"
            for (known,) in self.database.execute(query, (id_,)).fetchall():
                text = to_json(json.loads(known) | details)
                self.database.execute("UPDATE incidents SET details = ? WHERE id = ?", (text, id_))

    def close(self, id_: int, size: int | None) -> None:
        """Its clip is whole and takes this much of the disk, or is gone."""
        self.database.execute("UPDATE incidents SET open = 0, bytes = ? WHERE id = ?", (size, id_))

    def drop_clip(self, id_: int) -> None:
        """The files go first: a kill in between leaves a row that the next opening mends."""
        with transaction(self.database):
            if self.get(id_).pinned:
                raise InputError(f"incident {id_} is pinned; undo that first")
            query = "SELECT open FROM incidents WHERE id = ?"
            if self.database.execute(query, (id_,)).fetchone()[0]:
                raise InputError(f"incident {id_} is still being recorded")
            with suppress(FileNotFoundError):
                shutil.rmtree(self.folder(id_))
            self.close(id_, None)

    def pin(self, id_: int, pinned: bool) -> Incident:
        self.get(id_)
        self.database.execute("UPDATE incidents SET pinned = ? WHERE id = ?", (pinned, id_))
        return self.get(id_)

    def get(self, id_: int) -> Incident:
        query = f"{_SELECT} WHERE incidents.id = ?"
        if not 0 < id_ < 2**63 or not (row := self.database.execute(query, (id_,)).fetchone()):
            raise InputError(f"there is no incident {id_}; see `clc incidents list`")
        return self._incident(*row)

    def all(self) -> list[Incident]:
        rows = self.database.execute(f"{_SELECT} ORDER BY incidents.id").fetchall()
        return [self._incident(*row) for row in rows]

    def _incident(
        self,
        id_: int,
        epoch: int,
        triggers: str,
        size: int | None,
        pinned: int,
        source: str | None,
        details: str,
    ) -> Incident:
        events = [Event(**each) for each in json.loads(triggers)]
        clip = None if size is None else self.folder(id_)
        return Incident(id_, epoch, events, clip, bool(pinned), source, json.loads(details))


def _columns(triggers: list[Event]) -> tuple[float, str, int, str]:
    rank = max(SEVERITIES.index(each.severity) for each in triggers)
    return triggers[0].t, triggers[0].cause, rank, to_json(list(map(asdict, triggers)))
