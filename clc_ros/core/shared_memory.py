"""Clears what killed processes leave in shared memory, where it would stay until a reboot."""

import fcntl
import os
import re
import time
from contextlib import suppress
from pathlib import Path

# Fast DDS holds a lock on this file for as long as the segment or port is in use.
_DDS_LOCK = re.compile(r"(fast(?:rtps|dds)_(?:[0-9a-f]{16}|port\d+))_[es]l")
_DDS_PORT = re.compile(r"fast(?:rtps|dds)_port\d+")
_OPENMP_NOTE = re.compile(r"__KMP_REGISTERED_LIB_(\d+)_\d+")
_YOUNG = 2.0  # s. Its maker may not have locked it yet.


def sweep(folder: Path = Path("/dev/shm")) -> None:
    """Only this user's files, and only those whose process has gone."""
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


def _remove(segment: Path) -> None:
    segment.unlink(missing_ok=True)
    segment.with_name(f"sem.{segment.name}_mutex").unlink(missing_ok=True)


def _in_use(port: Path) -> bool:
    """A port outlives its listener and its lock if one of its writers was killed."""
    if any(port.parent.glob(f"{port.name}_?l")):
        return True
    for maps in Path("/proc").glob("[0-9]*/maps"):
        with suppress(OSError):
            # In another container, that name is another file.
            theirs = maps.parent / "root" / port.relative_to("/")
            if bytes(port) + b"\n" in maps.read_bytes() and theirs.samefile(port):
                return True
    return False
