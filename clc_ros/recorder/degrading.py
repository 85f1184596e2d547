"""Which rows of the database go when it is full: the least severe, commonest and oldest."""

from typing import Any

from clc_ros.core.incident import SEVERITIES
from clc_ros.recorder.settings import Shares
from clc_ros.recorder.thinning import thinned
from clc_ros.store import Store

# Sorts first the rows that have the most newer ones of their kind.
COMMONEST = "row_number() OVER (PARTITION BY {} ORDER BY id DESC) DESC"
# The incidents that never go, nor do their clips.
PROTECTED = f"(pinned OR rank = {SEVERITIES.index('critical')})"

_PAGE = 1024
_NOTE = "length(data) + coalesce(length(picture), 0) + 40"
# For each sort of row: its table, its size, which of them these are, and the order of their going.
_SORTS = {
    "features": ("timeline", _NOTE, "level = 'feature'", "rank"),
    "episodes": (
        "episodes",
        "length(track) + length(record)",
        "record IS NOT NULL",
        "id IN (SELECT value FROM skills, json_each(skills.episodes)), "
        + COMMONEST.format("json_extract(record, '$.task.name', '$.mode', '$.ok')"),
    ),
    "events": (
        "timeline",
        _NOTE,
        "level IN ('event', 'trace')",
        f"rank, {COMMONEST.format('kind, rank')}",
    ),
    "decisions": ("trace", "length(summary) + length(uses) + 50", "NOT kept", "time"),
    "incidents": (
        "incidents",
        "length(triggers) + length(details) + 60",
        f"bytes IS NULL AND NOT {PROTECTED}",
        f"rank, {COMMONEST.format('cause, rank')}",
    ),
    "residuals": (
        "timeline",
        _NOTE,
        "level = 'outcome'",
        f"rank, {COMMONEST.format('kind, rank')}",
    ),
}


class Degrader:
    """Imported tracks and skills are the user's: they neither count nor go."""

    def __init__(self, store: Store, shares: Shares) -> None:
        self._store = store
        self._shares = {
            **dict.fromkeys(("features", "episodes"), shares.features / 2),
            **dict.fromkeys(("events", "decisions", "incidents"), shares.events / 2),
            "residuals": shares.residuals,
        }
        self._exempt = -1, 0  # The database's version, and the bytes that do not count.

    def size(self) -> int:
        """Of the database's file."""
        if (version := self._one("PRAGMA data_version")) != self._exempt[0]:
            imported = "SELECT total(length(track)) FROM episodes WHERE source IS NOT NULL"
            self._exempt = (
                version,
                self._one(imported) + self._one("SELECT total(length(card)) FROM skills"),
            )
        return self._one("PRAGMA page_count") * _PAGE - self._exempt[1]

    def used(self) -> int:
        return self.size() - self._one("PRAGMA freelist_count") * _PAGE

    def shrink(self, allowed: int, portion: int) -> None:
        """Free pages are used again, so the file gives them back only when it must."""
        while self.size() > max(allowed, self.used()) + _PAGE:
            self._store.database.executescript(f"PRAGMA incremental_vacuum({portion // _PAGE + 1})")

    def trim(self, size: int) -> dict[str, Any] | None:
        """Frees about this much of the sort that is most over its share, and says what went."""
        held = {
            name: self._one(f"SELECT total({each}) FROM {table} WHERE {which}")
            for name, (table, each, which, _) in _SORTS.items()
        }
        name = max(held, key=lambda each: held[each] / self._shares[each])
        if not held[name]:
            return None
        size = min(size, held[name] // 4)
        if name == "episodes" and (done := self._thin(size)):
            return done
        if name == "decisions":
            self._store.trace.protect()
        table, each, which, order = _SORTS[name]
        query = f"SELECT id, {each} FROM {table} WHERE {which} ORDER BY {order}, id LIMIT ?"
        rows = self._store.database.execute(query, (size // 40 + 1,)).fetchall()
        gone, freed = [], 0
        for id_, taken in rows:
            if freed <= size:
                gone.append((id_,))
                freed += taken
        with self._store.transaction():
            self._store.database.executemany(f"DELETE FROM {table} WHERE id = ?", gone)
        return {"what": name, "count": len(gone), "bytes": freed}

    def _thin(self, size: int) -> dict[str, Any] | None:
        query = """
            SELECT id, length(track) FROM episodes
            WHERE record IS NOT NULL AND NOT thinned ORDER BY id"""
        count = freed = 0
        for id_, before in self._store.database.execute(query).fetchall():
            if freed <= size:
                freed += before - self._store.thin_episode(id_, thinned)
                count += 1
        return {"what": "detail of episodes", "count": count, "bytes": freed} if count else None

    def _one(self, query: str) -> int:
        return int(self._store.database.execute(query).fetchone()[0])
