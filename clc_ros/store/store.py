import hashlib
import json
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Self

import numpy as np

from clc_ros.core.card import Card
from clc_ros.core.episode import XYZ, Episode, TaskRecord, Track
from clc_ros.core.incident import Incident
from clc_ros.store.database import connect, transaction
from clc_ros.store.incidents import IncidentLog
from clc_ros.store.ledger import Ledger
from clc_ros.store.recovery import recover
from clc_ros.store.shelf import Shelf
from clc_ros.store.timeline import Timeline
from clc_ros.store.trace import Trace


class Store:
    """Several processes may have one store open. Each method is one transaction.

    Opening it finishes the clips of any writer that has died.
    """

    def __init__(self, root: str | Path) -> None:
        self.root = Path(root).expanduser().absolute()
        self.database = connect(self.root)
        self.timeline = Timeline(self.database)
        self.trace = Trace(self.database, self.root)
        self.shelf = Shelf(self.database)
        self.ledger = Ledger(self.database)
        self.incident_log = IncidentLog(self.database, self.root)
        recover(self.incident_log)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.trace.leave_run()
        self.database.close()

    def transaction(self) -> AbstractContextManager[None]:
        return transaction(self.database)

    def add_episode(
        self,
        track: Track,
        record: TaskRecord | None = None,
        source: str | None = None,
        names: tuple[str, ...] = XYZ,
        epoch: int | None = None,
        robot: str = "",
        mark: str | None = None,
    ) -> bool:
        """False if the store already has it. `names` are those of an imported track's columns."""
        data, columns = _rows(track), 1 + track.positions.shape[1]
        key = record.id if record else hashlib.sha256(data).hexdigest()
        text = record.model_dump_json() if record else None
        named = None if names == XYZ else json.dumps(names)
        if self.database.execute("SELECT 1 FROM episodes WHERE key = ?", (key,)).fetchone():
            return False
        row = key, epoch, source, robot, mark, text, named, columns, zlib.compress(data, 1)
        with self.transaction():
            cursor = self.database.execute(
                "INSERT OR IGNORE INTO episodes"
                " (key, epoch, source, robot, mark, record, names, columns, track)"
                " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                row,
            )
            if added := cursor.rowcount == 1:
                self.trace.episode(cursor.lastrowid or 0, record, source)
        return added

    def episodes(self, after: int = 0) -> list[Episode]:
        return self._episodes("id > ?", after)

    def episode(self, id_: int) -> Episode | None:
        return next(iter(self._episodes("id = ?", id_)), None)

    def _episodes(self, which: str, value: int) -> list[Episode]:
        query = f"""
            SELECT id, epoch, source, robot, mark, record, names, columns, track FROM episodes
            WHERE {which} ORDER BY id"""
        rows, episodes = self.database.execute(query, (value,)).fetchall(), []
        for id_, epoch, source, robot, mark, text, named, columns, data in rows:
            record = TaskRecord.model_validate_json(text) if text else None
            names = tuple(json.loads(named)) if named else XYZ
            track = _track(columns, data)
            episodes.append(Episode(id_, track, record, source, names, epoch, robot, mark))
        return episodes

    def thin_episode(self, id_: int, thinned: Callable[[Track], Track]) -> int:
        """Returns the bytes that its track takes afterward."""
        with self.transaction():
            query = "SELECT columns, track FROM episodes WHERE id = ?"
            if (found := self.database.execute(query, (id_,)).fetchone()) is None:
                return 0
            data = zlib.compress(_rows(thinned(_track(*found))))
            self.database.execute(
                "UPDATE episodes SET track = ?, thinned = 1 WHERE id = ?", (data, id_)
            )
        return len(data)

    def episode_count(self) -> int:
        """Of all that were ever added, so it rises with each new one."""
        query = "SELECT seq FROM sqlite_sequence WHERE name = 'episodes'"
        return int((self.database.execute(query).fetchone() or (0,))[0])

    def mark(self, episodes: list[int], loop: str | None) -> None:
        """The user says that these show one piece of work."""
        query = "UPDATE episodes SET mark = ? WHERE id = ?"
        with self.transaction():
            self.database.executemany(query, [(loop, each) for each in episodes])

    def cards(self) -> list[Card]:
        return self.shelf.current()

    def incidents(self) -> list[Incident]:
        return self.incident_log.all()


def _rows(track: Track) -> bytes:
    return np.column_stack([track.times, track.positions]).astype("<f8").tobytes()


def _track(columns: int, data: bytes) -> Track:
    rows = np.frombuffer(zlib.decompress(data), "<f8").reshape(-1, columns)
    return Track(rows[:, 0], rows[:, 1:])
