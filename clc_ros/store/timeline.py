"""Events, features, the skill trace and outcomes, in order of time within each epoch."""

import json
import math
import sqlite3
import time
from collections.abc import Iterable

from clc_ros.core.incident import SEVERITIES, Level, Note
from clc_ros.store.database import to_json, transaction


class Timeline:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def new_epoch(
        self,
        source: str | None = None,
        key: str | None = None,
        robot: str = "",
        budget: int | None = None,
    ) -> int:
        """For a new run of a robot's clock, or for an imported file with this digest."""
        query = """
            INSERT INTO epochs (began, source, key, robot, budget) VALUES (?, ?, ?, ?, ?)
            RETURNING id"""
        row = time.time(), source, key, robot, budget
        return int(self._database.execute(query, row).fetchall()[0][0])

    def budget(self) -> int | None:
        """The bytes that the latest recorder allowed the store."""
        query = "SELECT budget FROM epochs WHERE budget IS NOT NULL ORDER BY id DESC LIMIT 1"
        return next((int(size) for (size,) in self._database.execute(query).fetchall()), None)

    def has_import(self, key: str) -> bool:
        query = "SELECT 1 FROM epochs WHERE key = ?"
        return self._database.execute(query, (key,)).fetchone() is not None

    def latest(self) -> tuple[int, float]:
        """The epoch and time of the note that was added last."""
        query = "SELECT epoch, t FROM timeline ORDER BY id DESC LIMIT 1"
        epoch, t = self._database.execute(query).fetchone() or (0, 0.0)
        return epoch, t

    def add(self, epoch: int, notes: Iterable[Note]) -> None:
        rows = (
            (epoch, n.t, n.level, n.kind, SEVERITIES.index(n.severity), to_json(n.data), n.picture)
            for n in notes
        )
        with transaction(self._database):
            self._database.executemany(
                "INSERT INTO timeline VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", rows
            )

    def favour_features(self, epoch: int, first: float, last: float, rank: int) -> None:
        """The recent ones of this time then last as long as an incident of this rank."""
        query = """
            UPDATE timeline SET rank = max(rank, ?)
            WHERE id > (SELECT max(id) FROM timeline) - 10000
            AND level = 'feature' AND epoch = ? AND t BETWEEN ? AND ?"""
        self._database.execute(query, (rank, epoch, first, last))

    def notes(
        self,
        level: Level | None = None,
        epoch: int | None = None,
        between: tuple[float, float] = (-math.inf, math.inf),
    ) -> list[Note]:
        query = """
            SELECT t, level, kind, data, rank, picture, epoch FROM timeline
            WHERE level = coalesce(?, level) AND epoch = coalesce(?, epoch) AND t BETWEEN ? AND ?
            ORDER BY epoch, t, id"""
        rows = self._database.execute(query, (level, epoch, *between)).fetchall()
        return [
            Note(t, own, kind, json.loads(data), SEVERITIES[rank], picture, in_epoch)
            for t, own, kind, data, rank, picture, in_epoch in rows
        ]
