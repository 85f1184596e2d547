"""Reads a file of any kind, and adds all of it to the store or nothing."""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from clc_ros.core.errors import InputError
from clc_ros.core.progress import silent
from clc_ros.core.text import write_text
from clc_ros.core.workers import Workers
from clc_ros.core.workers.journal import Journal
from clc_ros.events.monitor import incidents_among
from clc_ros.importers.kinds import BAGS, kind_of
from clc_ros.importers.log import Log, Options
from clc_ros.store import Store

_POST = 2.0  # s within which triggers make one incident
_KNOWN = "it is already in the store"


Summary = dict[str, Any]  # One of `files` in `clc import --json`.
_Read = tuple[Log, str | None]  # With the text of a scan's world.
_RECEIPT = tuple[str, Summary]  # With the log's key.


def import_file(store: Store, path: Path, options: Options) -> Summary:
    """Raises InputError."""
    return _add(store, path, options, _read(options, path))


def import_files(
    store: Store, paths: Sequence[Path], options: Options, workers: Workers
) -> Iterator[Summary | InputError]:
    """The workers read, and this process stores, in the order given: so the store ends the same."""
    quiet, journal = replace(options, progress=silent), workers.journal
    root = store.root.as_posix()
    places = [journal.place((root, each, quiet)) if journal else None for each in paths]
    earlier = [_imported_before(store, journal, place) for place in places]
    left = [path for path, summary in zip(paths, earlier, strict=True) if not summary]
    logs = workers.map(
        partial(_read, options if workers.stays_here(len(left)) else quiet),
        [each.absolute() for each in left] if workers.remote else left,
        lost=lambda path, lost: InputError(f"{path}: cannot be imported: {lost.cause}"),
    )
    with closing(logs):
        for path, place, summary in zip(paths, places, earlier, strict=True):
            if summary:
                yield summary
                continue
            read = next(logs)
            try:
                summary = _add(store, path, options, read)
            except InputError as error:
                yield error
                continue
            if journal and not isinstance(read, InputError):
                journal.write(place, _RECEIPT, (read[0].key, summary))
            yield summary


def _imported_before(store: Store, journal: Journal | None, place: Path | None) -> Summary | None:
    """By this same command, before it was interrupted."""
    with suppress(LookupError):
        if journal and store.timeline.has_import((receipt := journal.read(place, _RECEIPT))[0]):
            return dict(receipt[1])
    return None


def _read(options: Options, path: Path) -> _Read | InputError:
    try:
        if (kind := kind_of(path)) in ("pcd", "ply"):
            from clc_ros.importers.scan import read_scan

            return read_scan(path, kind, options)
        return read_log(path, options), None
    except Exception as error:
        return _refusal(path, error)


def _add(store: Store, path: Path, options: Options, read: _Read | InputError) -> Summary:
    if isinstance(read, InputError):
        raise read
    (log, world), added = read, dict[str, Any](episodes=0, incidents=0)
    try:
        if world is None:
            added |= _save(store, log, printable(path), options.robot)
        else:
            added["world"] = printable(_save_world(store.root / "maps", log, world))
    except Exception as error:
        raise _refusal(path, error) from None
    return {
        "path": printable(path),
        "duration_s": round(log.duration, 4),
        "path_length_m": round(log.length, 4) if log.names[:2] == ("x", "y") else 0.0,
        "partial": log.partial,
        "warnings": log.warnings,
        **added,
    }


def _refusal(path: Path, error: Exception) -> InputError:
    """Whatever one file leads to, the others must still be tried."""
    cause = f"{path}: cannot be imported: {type(error).__name__}: {error}"
    return InputError(str(error) if isinstance(error, InputError) else cause)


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


def _save(store: Store, log: Log, source: str, robot: str) -> dict[str, int]:
    if log.tracks and log.names[:2] != ("x", "y"):
        log.warnings.append(f"holds {len(log.names)} joints, which travel {log.length:.4g} rad")
    with store.transaction():
        if store.timeline.has_import(log.key):
            log.warnings.append(_KNOWN)
            return {}
        epoch = store.timeline.new_epoch(source, log.key, robot)
        episodes = sum(
            store.add_episode(track, source=source, names=log.names, epoch=epoch, robot=robot)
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
    write_text(path, text)
    return path
