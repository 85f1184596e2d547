"""The ratchet's rows: JSON documents by robot, kind and key. Each kind keeps only its newest."""

import sqlite3
import zlib

from clc_ros.store.database import transaction


class Ledger:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def put(self, robot: str, kind: str, key: str, text: str, keep: int = 1) -> None:
        """As the newest of its kind. All but the newest `keep` go."""
        surplus = """
            DELETE FROM ledger WHERE id IN (
                SELECT id FROM ledger WHERE robot = ? AND kind = ?
                ORDER BY id DESC LIMIT -1 OFFSET ?)"""
        with transaction(self._database):
            self._database.execute(
                "REPLACE INTO ledger (robot, kind, key, data) VALUES (?, ?, ?, ?)",
                (robot, kind, key, zlib.compress(text.encode())),
            )
            self._database.execute(surplus, (robot, kind, keep))

    def get(self, robot: str, kind: str, key: str = "") -> str | None:
        query = "SELECT data FROM ledger WHERE robot = ? AND kind = ? AND key = ?"
        row = self._database.execute(query, (robot, kind, key)).fetchone()
        return zlib.decompress(row[0]).decode() if row else None

    def all(self, robot: str, kind: str) -> list[str]:
        """Oldest first."""
        query = "SELECT data FROM ledger WHERE robot = ? AND kind = ? ORDER BY id"
        rows = self._database.execute(query, (robot, kind)).fetchall()
        return [zlib.decompress(data).decode() for (data,) in rows]

    def robots(self) -> list[str]:
        """Those that have had a cycle, the latest first."""
        query = "SELECT robot FROM ledger WHERE kind = 'state' ORDER BY id DESC"
        return [robot for (robot,) in self._database.execute(query).fetchall()]

    def effort(self, robot: str) -> int:
        """How many times its usual search the built-in planner may make."""
        return int(self.get(robot, "effort") or 1)

    def set_effort(self, robot: str, effort: int) -> None:
        self.put(robot, "effort", "", str(effort))
