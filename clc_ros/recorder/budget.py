"""Keeps a store within a number of bytes. Room is made before anything is written.

What each clip may take is in the database, so that several recorders can share one store.
"""

import errno
import logging
import os
import shutil
import sqlite3
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from clc_ros.core.incident import SEVERITIES, Note, Severity
from clc_ros.recorder.degrading import COMMONEST, PROTECTED, Degrader
from clc_ros.recorder.settings import Shares
from clc_ros.store import Store
from clc_ros.store.clip import BLOCK

_CRITICAL = SEVERITIES.index("critical")
_KEPT_FREE = 0.05, 64_000_000  # Of the disk: this share, or at most these bytes.
_HEADROOM = 0.03  # Of the budget, which large messages leave to small ones.
_FEWEST_ROWS = 40_000  # Bytes of database that any budget allows.
_PATIENCE = 60.0  # s before a complaint is repeated


class Budget:
    def __init__(self, store: Store, limit: int, shares: Shares) -> None:
        self._store, self._limit, self._degrader = store, limit, Degrader(store, shares)
        # For the write-ahead log and its index, which grow before the database does.
        self._reserve = min(max(limit // 12, 90_000), 8_000_000)
        self.portion = self._reserve // 16  # Bytes of rows to write or delete at once.
        self.chunk_bytes = min(max(limit // 50, 8_000), 1 << 20)
        # A file that is given up when the disk is full, so that the database can still say so.
        self._ballast, self._ballast_bytes = store.root / "reserve", min(limit // 40, 1 << 20)
        self._shared = limit - self._reserve - self._ballast_bytes  # By clips and rows.
        self._raw = int(shares.raw * (self._shared - _FEWEST_ROWS))
        self._least_rows = _FEWEST_ROWS + max(0, int(shares.events * (self._shared - _FEWEST_ROWS)))
        self.log: deque[Callable[[float], Note]] = deque()  # Each makes a note for a time.
        self._complained_at: dict[str, float] = {}
        self._complaint = 0.0, ""
        store.database.execute(f"PRAGMA wal_autocheckpoint = {self._reserve // 8 // 1024}")
        store.database.execute(f"PRAGMA journal_size_limit = {self._reserve // 6}")

    @property
    def trouble(self) -> str:
        """The last complaint, while it is recent."""
        return self._complaint[1] if time.monotonic() - self._complaint[0] < 2 * _PATIENCE else ""

    def enforce(self) -> None:
        """As after the budget was lowered."""
        if self._ballast.exists() and self._ballast.stat().st_size != self._ballast_bytes:
            self._ballast.unlink(missing_ok=True)
        with self._store.transaction():
            self._evict(self._clips() - self._raw, _CRITICAL - 1, in_part=True)
        if not self.has_room(0):
            self.complain("budget_full", "pinned and critical data alone fill the budget")

    def set_aside(self, id_: int, rank: int, size: int, large: bool = False) -> bool:
        """For a clip. Only a critical one takes from other shares, and none evicts its betters."""
        wanted = size + (int(_HEADROOM * self._limit) if large else 0)
        with self._store.transaction():
            if rank == _CRITICAL:
                self._evict(self._clips() + wanted - self._raw, rank, in_part=True)
            whole = self._shared - max(self._degrader.size(), self._least_rows)
            over = self._clips() + wanted - (whole if rank == _CRITICAL else min(whole, self._raw))
            short = size - self._free()
            if short > max(over, 0):
                self.complain("disk_full", f"the disk of {self._store.root} is nearly full")
            if not self._evict(max(over, short), rank, in_part=False):
                if over > 0:
                    self._refuse(rank)
                return False
            self._store.database.execute(
                "UPDATE incidents SET bytes = bytes + ? WHERE id = ?", (size, id_)
            )
        return True

    def make_way(self, size: int) -> None:
        """For so much more of a critical clip, rows go where other clips cannot."""
        kept = self._clips(f"AND (open OR {PROTECTED})") + size + int(_HEADROOM * self._limit)
        self._fit_rows(max(self._shared - kept, self._least_rows), 0)

    def has_room(self, size: int, rank: int = 0) -> bool:
        """For rows of about this size. Old rows make way, and for a severe incident, old clips."""
        size = int(1.3 * size)
        allowed = max(self._shared - max(self._clips(), self._raw), self._least_rows)
        if size > allowed / 2:
            return False
        self._fit_rows(allowed, size)
        # The rows pass through the log, and so are on the disk twice for a while.
        rows = max(self._degrader.size(), self._degrader.used() + size) + self._log() + size
        over = self._clips() + rows + self._ballast_bytes + 2 * self.portion - self._limit
        if over > 0 and self._degrader.used() + size > _FEWEST_ROWS:
            with self._store.transaction():
                return self._evict(over, rank, in_part=False)
        self._restore_ballast()
        return True

    def disk_failed(self, error: Exception) -> None:
        full = getattr(error, "errno", 0) in (errno.ENOSPC, errno.EDQUOT)
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if full or code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            with suppress(OSError):
                self._ballast.unlink()
        kind = "disk_full" if full or code == sqlite3.SQLITE_FULL else "disk_failed"
        self.complain(kind, f"{self._store.root} cannot be written: {error}")

    def complain(self, kind: str, text: str) -> None:
        if time.monotonic() - self._complained_at.get(kind, -_PATIENCE) >= _PATIENCE:
            self._complained_at[kind] = time.monotonic()
            self._complaint = time.monotonic(), text
            logging.getLogger(__name__).error(text)
            self._note(kind, "high", {"why": text})

    def _note(self, kind: str, severity: Severity, data: dict[str, Any]) -> None:
        self.log.append(lambda t: Note(t, "event", kind, data, severity))

    def _refuse(self, rank: int) -> None:
        protected = self._clips(f"AND NOT open AND {PROTECTED}")
        if protected > self._raw / 2 or rank == _CRITICAL:
            self.complain(
                "budget_full",
                f"pinned and critical clips fill the budget of {self._limit} bytes, so new "
                "clips are cut; export and drop some, or raise budget_bytes",
            )

    def _evict(self, size: int, rank: int, in_part: bool) -> bool:
        """Whether so many bytes of clips have gone. Unless `in_part`, none go in vain."""
        if size <= 0:
            return True
        log, victims, freed = self._store.incident_log, [], 0
        query = f"""
            SELECT id, bytes FROM incidents WHERE bytes IS NOT NULL AND NOT open AND NOT pinned
            AND rank <= ? ORDER BY rank, {COMMONEST.format("cause, rank")}, id"""
        for id_, taken in log.database.execute(query, (min(rank, _CRITICAL - 1),)).fetchall():
            if freed < size:
                victims.append((id_, taken))
                freed += taken
        for id_, taken in victims if in_part or freed >= size else ():
            log.drop_clip(id_)
            self._note("evicted", "low", {"what": "clip", "incident": id_, "bytes": taken})
        return freed >= size

    def _fit_rows(self, allowed: int, size: int) -> None:
        while self._degrader.used() + size > allowed and (
            evicted := self._degrader.trim(self.portion)
        ):
            self._note("evicted", "low", evicted)
        self._degrader.shrink(allowed, self.portion)

    def _clips(self, which: str = "") -> int:
        query = f"SELECT total(bytes) FROM incidents WHERE bytes IS NOT NULL {which}"
        return int(self._store.database.execute(query).fetchone()[0]) + 2 * BLOCK

    def _log(self) -> int:
        files = (self._store.root / f"store.sqlite-{name}" for name in ("wal", "shm"))
        return sum(path.stat().st_size for path in files if path.exists())

    def _free(self) -> int:
        """What the disk has beyond its reserve."""
        disk = shutil.disk_usage(self._store.root)
        return disk.free - min(int(_KEPT_FREE[0] * disk.total), _KEPT_FREE[1])

    def _restore_ballast(self) -> None:
        if not self._ballast.exists() and self._free() > self._ballast_bytes > 0:
            with self._ballast.open("wb") as file:
                os.posix_fallocate(file.fileno(), 0, self._ballast_bytes)
