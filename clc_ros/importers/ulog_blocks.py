"""Hands a ULog to pyulog a megabyte at a time.

By itself pyulog holds the whole log, and does not say whether the file was cut.
"""

import contextlib
import io
import struct
from collections.abc import Iterator
from pathlib import Path

from pyulog import ULog

from clc_ros.core.errors import InputError
from clc_ros.core.progress import Progress
from clc_ros.importers.kinds import check_size
from clc_ros.importers.log import Log

MAX_BYTES = 10_000_000_000
MAX_DEPTH = 10
_BLOCK = 1_000_000
_MOST_FIELDS = 500_000  # Of all formats together, with arrays and nested types spelt out.
_HEADER = 16
_DATA, _FORMAT, _ADD, _FLAGS = b"DFAB"
_WANTED = b"DLCO"  # Data, text, tagged text and dropouts.


def blocks(path: Path, log: Log, progress: Progress) -> Iterator[ULog]:
    """Tells `log` if the file is cut or damaged."""
    size = check_size(path, MAX_BYTES)
    with path.open("rb") as file:
        framer = _Framer(path, file.read(_HEADER))
        end = min(size, _end_of_data(path, file.read(43)) or size)
        file.seek(_HEADER)
        rest = b""
        while data := file.read(max(0, min(_BLOCK, end - file.tell()))):
            messages, rest = framer.split(rest + data)
            block = _parse(path, framer.prelude() + messages)
            framer.damaged |= block.file_corruption
            yield block
            if size > 5 * _BLOCK:
                progress(f"Reading {path.name} (kB)", file.tell() >> 10, size >> 10)
    if framer.damaged:
        log.lacks("the file is damaged in places; the rest was read")
    if rest:
        log.lacks("the file is cut off; the rest was read")


class _Framer:
    def __init__(self, path: Path, header: bytes) -> None:
        self.damaged = False
        self._path, self._header = path, header
        self._formats: dict[bytes, bytes] = {}
        self._subscriptions: dict[bytes, bytes] = {}
        self._lengths: dict[bytes, int] = {}  # Of each subscription's data.
        self._lost = False

    def prelude(self) -> bytes:
        """What pyulog needs before any data."""
        formats = self._header + b"".join(self._formats.values())
        fields = {n: each.fields for n, each in _parse(self._path, formats).message_formats.items()}
        counts: dict[str, int] = {}

        def count(name: str, depth: int) -> int:
            if depth > MAX_DEPTH:
                raise InputError(f"{self._path}: has a format nested more than {MAX_DEPTH} deep")
            if name in fields and name not in counts:
                counts[name] = sum(
                    max(n, 1) * count(kind, depth + 1) for kind, n, _ in fields[name]
                )
            return max(counts.get(name, 1), 1)

        used = (ULog.parse_string(each[6:]) for each in self._subscriptions.values())
        if sum(count(name, 0) for name in used) > _MOST_FIELDS:
            raise InputError(f"{self._path}: has formats of more than {_MOST_FIELDS} fields")
        return formats + b"".join(self._subscriptions.values())

    def split(self, data: bytes) -> tuple[bytes, bytes]:
        """The whole messages that matter, and the beginning of the next one."""
        wanted, at = bytearray(), 0
        while at + 5 <= len(data):
            length, kind = struct.unpack_from("<HB", data, at)
            id_, end = data[at + 3 : at + 5], at + 3 + length
            if kind == _DATA and not self._lost and id_ in self._subscriptions:
                self._lengths.setdefault(id_, length)
            # After damage, only data of a known length shows where messages begin again.
            if (
                self._lengths.get(id_) != length
                if kind == _DATA
                else self._lost or not 65 <= kind <= 90
            ):
                self._lost = self.damaged = True
                at += 1
                continue
            if end > len(data):
                break
            self._lost, message, at = False, data[at:end], end
            if kind in _WANTED:
                wanted += message
            elif kind == _FORMAT:
                self._formats[message[3:].partition(b":")[0]] = message
            elif kind == _ADD:
                self._subscriptions[message[4:6]] = message
        return bytes(wanted), data[at:]


def _end_of_data(path: Path, first_message: bytes) -> int:
    """Where a crash dump was appended, or 0."""
    if len(first_message) < 43 or first_message[2] != _FLAGS:
        return 0
    incompatible, appended_at = struct.unpack_from("<QQ", first_message, 11)
    if incompatible > 1:
        raise InputError(f"{path}: uses a newer ULog format than this clc reads")
    return int(appended_at * incompatible)


def _parse(path: Path, data: bytes) -> ULog:
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # It prints its complaints.
            return ULog(io.BytesIO(data))
    except Exception as error:  # It raises its own types, and whatever the bytes lead it to.
        raise InputError(f"{path}: is not a readable ULog: {str(error)[:200]}") from None
