"""The finished results of campaigns that have not ended, as JSON files named by their jobs."""

import os
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from clc_ros.core.workers.fingerprint import fingerprint, software_digest

MOST_BYTES = 200_000_000
_LONGEST = 7 * 86400.0  # s
_BLOCK = 4096  # Bytes that even the smallest file takes.


class Journal:
    """Whatever it cannot keep or read back is only done again, so none of it raises."""

    def __init__(self, folder: Path, most_bytes: int = MOST_BYTES) -> None:
        self._folder, self._most = folder, most_bytes
        self._used: set[Path] = set()
        self._size: int | None = None  # Of the folder, once something is to be kept.

    def place(self, job: Any) -> Path | None:
        """None for a job that could not be known again."""
        try:
            return self._folder / f"{fingerprint((software_digest(), job))}.json"
        except (TypeError, OSError, RuntimeError):
            return None

    def read(self, place: Path | None, kind: Any) -> Any:
        """Raises LookupError."""
        if place:
            with suppress(OSError, ValueError):
                result = _adapter(kind).validate_json(place.read_bytes())
                self._used.add(place)
                return result
        raise LookupError(place)

    def write(self, place: Path | None, kind: Any, result: Any) -> None:
        """Only what reads back equal, so that a resumed campaign ends as an unbroken one."""
        with suppress(OSError, ValueError):
            data = _adapter(kind).dump_json(result, warnings=False)
            if place and _adapter(kind).validate_json(data) == result and self._fits(len(data)):
                self._used.add(place)
                draft = place.with_suffix(f".{os.getpid()}")
                draft.write_bytes(data)
                draft.replace(place)

    def forget(self) -> None:
        """The campaign has ended."""
        while self._used:
            with suppress(OSError):
                self._used.pop().unlink()

    def _fits(self, size: int) -> bool:
        if self._size is None:
            self._folder.mkdir(parents=True, exist_ok=True)
            self._size = self._prune()
        if self._size + size + _BLOCK > self._most:
            return False
        self._size += size + _BLOCK
        return True

    def _prune(self) -> int:
        """Other campaigns keep their newest results, in up to half of the room."""
        found, kept = [], 0
        for path in self._folder.iterdir():
            with suppress(OSError):
                found.append((path.stat().st_mtime, path.stat().st_size + _BLOCK, path))
        for written, size, path in sorted(found, reverse=True):
            recent = time.time() - written < _LONGEST
            if path in self._used or (recent and kept + size <= self._most // 2):
                kept += size
            else:
                path.unlink(missing_ok=True)
        return kept


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
