"""Opening the store's database, and its format."""

import sqlite3
import time
from pathlib import Path

from clc_ros.core.errors import InputError

FORMAT = 1

_TABLES = [
    """episodes (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        key TEXT NOT NULL UNIQUE,  -- the task's id, or a digest of an imported track
        source TEXT,               -- the path of an imported file
        record TEXT,               -- a TaskRecord as JSON
        columns INTEGER NOT NULL,
        track BLOB NOT NULL        -- zlib of little-endian float64 rows: t, then the position
    )""",
    """skills (
        name TEXT NOT NULL,
        version INTEGER NOT NULL,
        card TEXT NOT NULL,        -- a Card as JSON
        PRIMARY KEY (name, version)
    )""",
    """incidents (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        t REAL NOT NULL,
        causes TEXT NOT NULL,      -- a JSON list
        severity TEXT NOT NULL,
        clip TEXT                  -- a directory, relative to the store; NULL once evicted
    )""",
]


def connect(root: Path) -> sqlite3.Connection:
    path = root / "store.sqlite"
    try:
        root.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
        found = _format(database)
        if found == 0:
            _create(database)
    except OSError as error:
        raise InputError(f"{root}: cannot be used as a store: {error.strerror}") from None
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path}: cannot be opened: {error}") from None
    if found > FORMAT:
        database.close()
        raise InputError(
            f"{root}: has format {found}, but this clc reads up to {FORMAT}; upgrade it"
        )
    return database


def _format(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def _create(database: sqlite3.Connection) -> None:
    # The nodes of a stack all open a new store at once, and this pragma does not wait for locks.
    for attempts_left in range(100, -1, -1):
        try:
            database.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or not attempts_left:
                raise
            time.sleep(0.05)
    with database:
        database.execute("BEGIN IMMEDIATE")
        if _format(database) == 0:
            for table in _TABLES:
                database.execute(f"CREATE TABLE {table}")
            database.execute(f"PRAGMA user_version = {FORMAT}")
