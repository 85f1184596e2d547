"""Opening the store's database, and its format."""

import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from clc_ros.core.errors import InputError

FORMAT = 1

_TABLES = [
    """epochs (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        began REAL NOT NULL,       -- Unix time
        source TEXT,               -- the path of an imported file
        robot TEXT NOT NULL DEFAULT '',
        budget INTEGER,            -- the bytes that its recorder allowed the store
        key TEXT UNIQUE            -- a digest of what was imported
    )""",
    """episodes (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        key TEXT NOT NULL UNIQUE,  -- the task's id, or a digest of an imported track
        epoch INTEGER,
        source TEXT,               -- the path of an imported file
        robot TEXT NOT NULL DEFAULT '',
        mark TEXT,                 -- the loop that a user put it in
        record TEXT,               -- a TaskRecord as JSON
        names TEXT,                -- of an imported track's columns, as JSON; NULL for x, y, z
        thinned INTEGER NOT NULL DEFAULT 0,
        columns INTEGER NOT NULL,
        track BLOB NOT NULL        -- zlib of little-endian float64 rows: t, then the position
    )""",
    """skills (
        name TEXT NOT NULL,
        version INTEGER NOT NULL,
        changed INTEGER NOT NULL UNIQUE,  -- rises with each change of any card
        state TEXT NOT NULL,
        former TEXT NOT NULL,      -- its earlier names, as JSON
        calls TEXT NOT NULL,       -- the labels of the skills that it is built on, as JSON
        episodes TEXT NOT NULL,    -- the ids of those that it came from, as JSON
        card BLOB NOT NULL,        -- zlib of a Card as JSON
        PRIMARY KEY (name, version)
    )""",
    """skill_usage (
        name TEXT NOT NULL,
        version INTEGER NOT NULL,
        usage TEXT NOT NULL,       -- a Usage as JSON
        PRIMARY KEY (name, version)
    ) WITHOUT ROWID""",
    """skill_audit (
        name TEXT NOT NULL,
        id INTEGER NOT NULL,       -- rises within a name
        entry TEXT NOT NULL,       -- an AuditEntry as JSON
        PRIMARY KEY (name, id)
    ) WITHOUT ROWID""",
    """ledger (
        id INTEGER PRIMARY KEY,
        robot TEXT NOT NULL,
        kind TEXT NOT NULL,        -- the ratchet's state, a cycle, a version, a run...
        key TEXT NOT NULL,
        data BLOB NOT NULL,        -- zlib of JSON
        UNIQUE (robot, kind, key)
    )""",
    """incidents (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        epoch INTEGER NOT NULL,
        t REAL NOT NULL,           -- these three sum up the triggers
        cause TEXT NOT NULL,
        rank INTEGER NOT NULL,     -- 0 for low, to 3 for critical
        triggers TEXT NOT NULL,    -- a JSON list of events
        details TEXT NOT NULL DEFAULT '{}',
        pinned INTEGER NOT NULL DEFAULT 0,
        open INTEGER NOT NULL,     -- whether a writer has yet to finish its clip
        bytes INTEGER              -- set aside for clips/ID; NULL if there is no clip
    )""",
    """timeline (
        id INTEGER PRIMARY KEY,
        epoch INTEGER NOT NULL,
        t REAL NOT NULL,
        level TEXT NOT NULL,       -- event, feature, trace or outcome
        kind TEXT NOT NULL,
        rank INTEGER NOT NULL,     -- a feature takes that of an incident beside it
        data TEXT NOT NULL,        -- JSON
        picture BLOB
    )""",
    """attempts (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        at REAL NOT NULL,          -- Unix time
        rehearsal INTEGER NOT NULL,
        attempt TEXT NOT NULL      -- an Attempt as JSON
    )""",
    """trace (
        id INTEGER PRIMARY KEY AUTOINCREMENT,  -- these are an Event's fields
        time REAL NOT NULL,
        run INTEGER NOT NULL,
        kind TEXT NOT NULL,
        summary TEXT NOT NULL,
        uses TEXT NOT NULL,        -- a JSON list of ids
        trigger TEXT,
        about INTEGER,
        made_by TEXT,
        governance TEXT,
        subject TEXT,              -- by which later events find it
        kept INTEGER NOT NULL DEFAULT 0
    )""",
    "run (id INTEGER PRIMARY KEY, number INTEGER NOT NULL)",  # One row: the stack's starts so far.
]
_LONGEST_LOG = 64_000  # Bytes of write-ahead log that stay on the disk after a checkpoint.


def connect(root: Path) -> sqlite3.Connection:
    path = root / "store.sqlite"
    try:
        root.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
        found = _format(database)
        if found == 0:
            _create(database)
        database.execute(f"PRAGMA journal_size_limit = {_LONGEST_LOG}")
        database.execute("PRAGMA secure_delete = OFF")  # Or all that is evicted fills the log.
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


def to_json(value: Any) -> str:
    """With null for a number that is not finite, which JSON cannot hold."""
    plain = json.loads(json.dumps(value), parse_constant=lambda _: None)
    return json.dumps(plain, separators=(",", ":"))


def _format(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


@contextmanager
def transaction(database: sqlite3.Connection) -> Iterator[None]:
    """All or nothing. Inside another, it is part of that one."""
    if database.in_transaction:
        yield
        return
    with database:
        database.execute("BEGIN IMMEDIATE")
        yield


def _create(database: sqlite3.Connection) -> None:
    # The nodes of a stack all open a new store at once, and this pragma does not wait for locks.
    for attempts_left in range(100, -1, -1):
        try:
            database.execute("PRAGMA page_size = 1024")  # So that a small budget has room for it.
            database.execute("PRAGMA auto_vacuum = INCREMENTAL")
            database.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or not attempts_left:
                raise
            time.sleep(0.05)
    with transaction(database):
        if _format(database) == 0:
            for table in _TABLES:
                database.execute(f"CREATE TABLE {table}")
            database.execute("CREATE INDEX clips ON incidents (bytes) WHERE bytes IS NOT NULL")
            database.execute(f"PRAGMA user_version = {FORMAT}")
