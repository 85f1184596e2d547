import hashlib
import json
import zlib
from pathlib import Path
from typing import Self

import numpy as np

from clc_ros.core.card import Card
from clc_ros.core.episode import Episode, TaskRecord, Track
from clc_ros.core.incident import SEVERITIES, Event, Incident
from clc_ros.store.database import connect


class Store:
    """Several processes may have one store open. Each method is one transaction."""

    def __init__(self, root: str | Path) -> None:
        self.root = Path(root).expanduser().absolute()
        self._database = connect(self.root)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    def add_episode(
        self, track: Track, record: TaskRecord | None = None, source: str | None = None
    ) -> bool:
        """False if the store already has it."""
        rows = np.column_stack([track.times, track.positions]).astype("<f8")
        data = rows.tobytes()
        key = record.id if record else hashlib.sha256(data).hexdigest()
        text = record.model_dump_json() if record else None
        cursor = self._database.execute(
            "INSERT OR IGNORE INTO episodes (key, source, record, columns, track)"
            " VALUES (?, ?, ?, ?, ?)",
            (key, source, text, rows.shape[1], zlib.compress(data, 1)),
        )
        return cursor.rowcount == 1

    def episodes(self) -> list[Episode]:
        query = "SELECT id, source, record, columns, track FROM episodes ORDER BY id"
        episodes = []
        for id_, source, text, columns, data in self._database.execute(query).fetchall():
            rows = np.frombuffer(zlib.decompress(data), "<f8").reshape(-1, columns)
            record = TaskRecord.model_validate_json(text) if text else None
            episodes.append(Episode(id_, Track(rows[:, 0], rows[:, 1:]), record, source))
        return episodes

    def episode_count(self) -> int:
        return int(self._database.execute("SELECT count(*) FROM episodes").fetchone()[0])

    def register(self, card: Card) -> Card:
        """Store the card as the next version of its name, and retire the earlier ones."""
        with self._database:
            self._database.execute("BEGIN IMMEDIATE")
            query = "SELECT coalesce(max(version), 0) + 1 FROM skills WHERE name = ?"
            (version,) = self._database.execute(query, (card.name,)).fetchone()
            card = card.model_copy(update={"version": version})
            self._database.execute(
                "UPDATE skills SET card = json_set(card, '$.state', 'retired') WHERE name = ?",
                (card.name,),
            )
            self._database.execute(
                "INSERT INTO skills VALUES (?, ?, ?)", (card.name, version, card.model_dump_json())
            )
        return card

    def cards(self) -> list[Card]:
        """The latest version of each skill."""
        query = "SELECT card, max(version) FROM skills GROUP BY name ORDER BY name"
        return [
            Card.model_validate_json(text) for text, _ in self._database.execute(query).fetchall()
        ]

    def card_count(self) -> int:
        """Rises whenever `cards` would give something new."""
        return int(self._database.execute("SELECT count(*) FROM skills").fetchone()[0])

    def open_incident(self, event: Event) -> Incident:
        with self._database:
            self._database.execute("BEGIN IMMEDIATE")
            (id_,) = self._database.execute(
                "INSERT INTO incidents (t, causes, severity) VALUES (?, ?, ?) RETURNING id",
                (event.t, json.dumps([event.cause]), event.severity),
            ).fetchall()[0]
            clip = f"clips/{id_:06d}"
            self._database.execute("UPDATE incidents SET clip = ? WHERE id = ?", (clip, id_))
        return Incident(id_, event.t, [event.cause], event.severity, self.root / clip)

    def extend_incident(self, incident: Incident, event: Event) -> Incident:
        causes = list(dict.fromkeys([*incident.causes, event.cause]))
        severity = max(incident.severity, event.severity, key=SEVERITIES.index)
        if (causes, severity) != (incident.causes, incident.severity):
            self._database.execute(
                "UPDATE incidents SET causes = ?, severity = ? WHERE id = ?",
                (json.dumps(causes), severity, incident.id),
            )
        return Incident(incident.id, incident.t, causes, severity, incident.clip)

    def forget_clip(self, incident: Incident) -> None:
        self._database.execute("UPDATE incidents SET clip = NULL WHERE id = ?", (incident.id,))

    def incidents(self) -> list[Incident]:
        query = "SELECT id, t, causes, severity, clip FROM incidents ORDER BY id"
        return [
            Incident(id_, t, json.loads(causes), severity, self.root / clip if clip else None)
            for id_, t, causes, severity, clip in self._database.execute(query).fetchall()
        ]
