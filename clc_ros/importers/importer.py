"""Reads a file of any kind, and adds all of it to the store or nothing."""

import os
from pathlib import Path
from typing import Any

from clc_ros.core.errors import InputError
from clc_ros.events.monitor import incidents_among
from clc_ros.importers.kinds import BAGS, kind_of
from clc_ros.importers.log import Log, Options
from clc_ros.store import Store

_POST = 2.0  # s within which triggers make one incident
_KNOWN = "it is already in the store"


def import_file(store: Store, path: Path, options: Options) -> dict[str, Any]:
    """One entry of `files` in `clc import --json`. Raises InputError."""
    kind = kind_of(path)
    added: dict[str, Any] = {"episodes": 0, "incidents": 0}
    try:
        if kind in ("pcd", "ply"):
            from clc_ros.importers.scan import read_scan

            log, text = read_scan(path, kind, options)
            added["world"] = printable(_save_world(store.root / "maps", log, text))
        else:
            log = read_log(path, options)
            added |= _save(store, log, printable(path))
    except InputError:
        raise
    except Exception as error:  # Whatever one file leads to, the others must still be tried.
        raise InputError(f"{path}: cannot be imported: {type(error).__name__}: {error}") from None
    return {
        "path": printable(path),
        "duration_s": round(log.duration, 4),
        "path_length_m": round(log.length, 4) if log.names[:2] == ("x", "y") else 0.0,
        "partial": log.partial,
        "warnings": log.warnings,
        **added,
    }


def read_log(path: Path, options: Options) -> Log:
    """Each kind loads only its own libraries."""
    kind = kind_of(path)
    if kind == "ulog":
        from clc_ros.importers.ulog import read_ulog

        return read_ulog(path, options)
    if kind in BAGS:
        from clc_ros.importers.bag_log import read_bag

        return read_bag(path, options)
    from clc_ros.importers.table import read_table

    return read_table(path, options)


def printable(path: Path) -> str:
    """A file's name may hold bytes that are not text."""
    return str(path).encode(errors="backslashreplace").decode()


def _save(store: Store, log: Log, source: str) -> dict[str, int]:
    if log.tracks and log.names[:2] != ("x", "y"):
        log.warnings.append(f"holds {len(log.names)} joints, which travel {log.length:.4g} rad")
    with store.transaction():
        if store.timeline.has_import(log.key):
            log.warnings.append(_KNOWN)
            return {}
        epoch = store.timeline.new_epoch(source, log.key)
        episodes = sum(
            store.add_episode(track, source=source, names=log.names, epoch=epoch)
            for track in log.tracks
        )
        store.timeline.add(epoch, [event.note for event in log.events] + log.recoveries)
        incidents = incidents_among(log.events, _POST)
        for triggers in incidents:
            store.incident_log.add(epoch, triggers)
    return {"episodes": episodes, "incidents": len(incidents)}


def _save_world(folder: Path, log: Log, text: str) -> Path:
    """Never over an earlier one, to which the user may have added places."""
    path = folder / f"{log.key}.yaml"
    if path.exists():
        log.warnings.append(_KNOWN)
        return path
    folder.mkdir(exist_ok=True)
    draft = folder / f".{os.getpid()}.draft"
    try:
        with draft.open("w") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    return path
