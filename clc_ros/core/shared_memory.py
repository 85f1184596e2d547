"""What killed processes leave in shared memory, where it would stay until a reboot."""

import fcntl
import os
import re
import time
from contextlib import suppress
from pathlib import Path

# Fast DDS holds a lock on this file for as long as the segment or port is in use.
_DDS_LOCK = re.compile(r"(fast(?:rtps|dds)_(?:[0-9a-f]{16}|port\d+))_[es]l")
_DDS_PORT = re.compile(r"fast(?:rtps|dds)_port(\d+)")
_OPENMP_NOTE = re.compile(r"__KMP_REGISTERED_LIB_(\d+)_\d+")
_CLEARED = " (deleted)"  # As Linux lists a mapping whose file has gone.
_YOUNG = 2.0  # s. Its maker may not have locked it yet.
_FOLDER = Path("/dev/shm")


def sweep(folder: Path = _FOLDER) -> None:
    """Clears only this user's files, and only those whose process has gone."""
    for path in folder.glob("*"):
        with suppress(OSError):  # It is in use, or someone else was quicker.
            found = path.lstat()
            if found.st_uid != os.geteuid() or time.time() - found.st_mtime < _YOUNG:
                continue
            if note := _OPENMP_NOTE.fullmatch(path.name):
                if not Path("/proc", note[1]).exists():
                    path.unlink()
            elif lock := _DDS_LOCK.fullmatch(path.name):
                with path.open("rb") as file:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    _remove(folder / lock[1])
                    path.unlink()
            elif _DDS_PORT.fullmatch(path.name) and not _in_use(path):
                _remove(path)


def stale_ports(folder: Path = _FOLDER) -> set[int]:
    """Those that are free to take, while a live process still writes to their cleared segment."""
    cleared = (name.removesuffix(_CLEARED) for name in _mapped(folder) if name.endswith(_CLEARED))
    ports = filter(None, map(_DDS_PORT.fullmatch, cleared))
    return {int(port[1]) for port in ports if not _has_lock(folder / port[0])}


def _remove(segment: Path) -> None:
    segment.unlink(missing_ok=True)
    segment.with_name(f"sem.{segment.name}_mutex").unlink(missing_ok=True)


def _in_use(port: Path) -> bool:
    """A port outlives its listener and its lock if one of its writers was killed."""
    return _has_lock(port) or port.name in _mapped(port.parent)


def _has_lock(port: Path) -> bool:
    return any(port.parent.glob(f"{port.name}_?l"))


def _mapped(folder: Path) -> set[str]:
    """The names of the folder's files that any process has in its memory."""
    pattern = re.compile(re.escape(bytes(folder)) + rb"/(.+)")
    names: set[bytes] = set()
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            # In another container, that path is another folder.
            if (process / "root" / folder.relative_to("/")).samefile(folder):
                names.update(pattern.findall((process / "maps").read_bytes()))
    return set(map(os.fsdecode, names))
