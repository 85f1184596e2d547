"""The points of a PCD or PLY file, a block at a time."""

import itertools
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import lzf
import numpy as np

from clc_ros.core.errors import InputError
from clc_ros.core.progress import Progress
from clc_ros.core.schema import Array
from clc_ros.importers.kinds import check_size
from clc_ros.importers.log import Log

MAX_BYTES = 10_000_000_000
_LARGEST_COMPRESSED = 1_000_000_000  # Unpacked. LZF is read as a whole.
_LONGEST_LINE = 20_000
_LONGEST_HEADER = 1000  # lines
_LARGEST_POINT = 10_000  # bytes
_BLOCK = 2_000_000  # bytes
_PLY_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4"}
_PLY_TYPES |= {"uint": "u4", "float": "f4", "double": "f8"}
_PLY_FORMATS = {"ascii": "<", "binary_little_endian": "<", "binary_big_endian": ">"}


@dataclass(frozen=True)
class _Header:
    fields: list[tuple[str, np.dtype, int]]  # Each with its number of values.
    points: int
    encoding: str  # ascii, binary_compressed, or a kind of binary

    @property
    def size(self) -> int:
        return sum(number.itemsize * count for _, number, count in self.fields)

    def axes(self) -> Iterator[tuple[np.dtype, int, int]]:
        """Of x, y and z: the type, and how many bytes and values of a point come before."""
        for axis in "xyz":
            index = [name for name, *_ in self.fields].index(axis)
            before = _Header(self.fields[:index], 0, "")
            yield self.fields[index][1], before.size, sum(count for *_, count in before.fields)


def point_blocks(path: Path, kind: str, log: Log, progress: Progress) -> Iterator[Array]:
    """(N, 3), NaN included. Tells `log` if the file is cut."""
    check_size(path, MAX_BYTES)
    with path.open("rb") as file:
        header, done = _header(path, file, kind), 0
        read = {"ascii": _ascii, "binary_compressed": _compressed}.get(header.encoding, _binary)
        try:
            for block in read(file, header):
                done += len(block)
                yield block
                if header.points * header.size > _BLOCK:
                    progress(f"Reading {path.name}", done, header.points)
        except (ValueError, struct.error) as error:
            raise InputError(f"{path}: cannot be read after point {done}: {error}") from None
    if done < header.points:
        log.lacks(f"the file is cut off: the map lacks {header.points - done} of its points")


def _header(path: Path, file: IO[bytes], kind: str) -> _Header:
    lines = []
    for _ in range(_LONGEST_HEADER):
        if words := file.readline(_LONGEST_LINE).decode(errors="replace").split():
            lines.append(words)
            if words[0] in ("DATA", "end_header"):
                break
    else:
        raise InputError(f"{path}: has a header that does not end within {_LONGEST_HEADER} lines")
    try:
        header = _pcd_header(lines) if kind == "pcd" else _ply_header(lines)
        if missing := sorted(set("xyz") - {name for name, *_ in header.fields}):
            raise ValueError(f"it has no field {' or '.join(missing)}")
        if header.size > _LARGEST_POINT or min(count for *_, count in header.fields) < 1:
            raise ValueError(f"a point must have up to {_LARGEST_POINT} bytes, and no empty field")
    except (ValueError, LookupError, TypeError) as error:
        cause = error if isinstance(error, ValueError) else f"{error} is missing or unknown"
        raise InputError(f"{path}: has a header that cannot be used: {cause}") from None
    return header


def _pcd_header(lines: list[list[str]]) -> _Header:
    given = {words[0]: words[1:] for words in lines}
    names, encoding = given["FIELDS"], given["DATA"][0]
    if encoding not in ("ascii", "binary", "binary_compressed"):
        raise KeyError(encoding)
    types = zip(given["TYPE"], given["SIZE"], strict=True)
    numbers = [
        np.dtype(f"<{ {'F': 'f', 'I': 'i', 'U': 'u'}[kind] }{int(size)}") for kind, size in types
    ]
    counts = map(int, given.get("COUNT", "1" * len(names)))
    return _Header(
        list(zip(names, numbers, counts, strict=True)), int(given["POINTS"][0]), encoding
    )


def _ply_header(lines: list[list[str]]) -> _Header:
    encoding = {words[0]: words[1:] for words in lines}["format"][0]
    elements = {words[1]: int(words[2]) for words in lines if words[0] == "element"}
    if elements.get("face") or elements.get("tristrips"):
        raise ValueError("it is a mesh, whose corners alone would leave holes; sample it to points")
    if next((name for name, count in elements.items() if count), "vertex") != "vertex":
        raise ValueError("the vertices do not come first")
    fields, element = [], ""
    for words in lines:
        element = words[1] if words[0] == "element" else element
        if words[0] == "property" and element == "vertex":
            number = np.dtype(_PLY_TYPES.get(words[1], words[1]))
            if number.kind not in "iuf":
                raise KeyError(words[1])
            fields.append((words[2], number.newbyteorder(_PLY_FORMATS[encoding]), 1))  # type: ignore[arg-type]
    return _Header(fields, elements["vertex"], encoding)


def _ascii(file: IO[bytes], header: _Header) -> Iterator[Array]:
    columns = [values for *_, values in header.axes()]
    lines = (line for line in iter(lambda: file.readline(_LONGEST_LINE), b"") if line.strip())
    left = header.points
    while block := list(itertools.islice(lines, max(0, min(left, _BLOCK // 100)))):
        left -= len(block)
        if not block[-1].endswith(b"\n") and (left or len(block[-1].split()) <= max(columns)):
            block.pop()
        if block:
            yield np.loadtxt(block, usecols=columns, ndmin=2, comments=None)


def _binary(file: IO[bytes], header: _Header) -> Iterator[Array]:
    left, size = max(header.points, 0), header.size
    while count := len(data := file.read(min(left, _BLOCK // size) * size)) // size:
        left -= count
        yield np.column_stack(
            [np.ndarray(count, number, data, at, (size,)) for number, at, _ in header.axes()]
        ).astype(float)


def _compressed(file: IO[bytes], header: _Header) -> Iterator[Array]:
    """All values of one field come together, so a part of the file has no whole point."""
    packed, size = struct.unpack("<II", file.read(8))
    if max(packed, size) > _LARGEST_COMPRESSED:
        raise ValueError(f"it unpacks to over {_LARGEST_COMPRESSED / 1e9:g} GB; save it as binary")
    data = file.read(packed)
    if len(data) < packed or len(data := lzf.decompress(data, size) or b"") != size:
        raise ValueError("its compressed data is cut off or damaged")
    count = header.points
    axes = [np.frombuffer(data, number, count, at * count) for number, at, _ in header.axes()]
    for start in range(0, count, step := _BLOCK // 12):
        yield np.column_stack([axis[start : start + step] for axis in axes]).astype(float)
