"""An open clip: an MCAP file that grows by whole pieces, each of a size known beforehand.

It has no index while it grows. `clip_index.finish` adds that, whether its writer lived or died.
"""

import fcntl
import math
import os
import shutil
import zlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from struct import Struct
from typing import Any

import yaml
import zstandard
from mcap import records
from mcap.data_stream import RecordBuilder
from mcap.opcode import Opcode
from mcap.writer import MCAP0_MAGIC

BLOCK = 4096
EMPTY = 4 * BLOCK  # The most that a clip without messages takes of a disk.

Message = tuple[float, str, bytes]  # Seconds, topic and CDR.

_MESSAGE = Struct("<BQHIQQ")
_FOREVER = {"sec": 9223372036, "nsec": 854775807}


@dataclass(frozen=True)
class Topic:
    name: str
    type: str
    latched: bool
    definition: str
    type_hash: str

    @property
    def qos(self) -> str:
        """As rosbag2 replays it: reliable, and transient-local if latched."""
        profile = {
            "history": 1,
            "depth": 10,
            "reliability": 1,
            "durability": 1 if self.latched else 2,
        }
        limits = {
            name: dict(_FOREVER) for name in ("deadline", "lifespan", "liveliness_lease_duration")
        }
        return yaml.safe_dump(
            [profile | limits | {"liveliness": 1, "avoid_ros_namespace_conventions": False}]
        )


@dataclass(frozen=True)
class Piece:
    data: bytes
    cost: int  # No less than it will add to the finished clip.
    channels: dict[str, int] = field(default_factory=dict)  # Those that it introduces.


def data_file(folder: Path) -> Path:
    return folder / f"{folder.name}_0.mcap"


def size_on_disk(folder: Path) -> int:
    return BLOCK + sum(-(-path.stat().st_size // BLOCK) * BLOCK for path in folder.iterdir())


def sync_folder(folder: Path) -> None:
    handle = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)


def encoded(*parts: Any) -> bytes:
    builder = RecordBuilder()
    for part in parts:
        part.write(builder)
    return bytes(builder.end())  # type: ignore[no-untyped-call, unused-ignore]


def header() -> bytes:
    return MCAP0_MAGIC + encoded(records.Header("ros2", "clc"))


def note_piece(name: str, text: str) -> Piece:
    data = encoded(records.Metadata(name, {"json": text}))
    return Piece(data, len(data) + len(name) + 40)


class Clip:
    """It holds a lock on its file, by which others know that its writer lives."""

    def __init__(self, folder: Path) -> None:
        shutil.rmtree(folder, ignore_errors=True)  # Of an incident that was never committed.
        folder.mkdir(parents=True)
        self.folder = folder
        self._channels: dict[str, int] = {}
        self._compressor = zstandard.ZstdCompressor(level=1)
        self._file = data_file(folder).open("xb", buffering=0)
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX)
            self.append(Piece(header(), 0))
            sync_folder(folder)
            sync_folder(folder.parent)
        except OSError:
            self._file.close()
            raise

    def chunk(self, messages: list[Message], topics: Mapping[str, Topic]) -> Piece:
        """Of one or more messages, in order of time."""
        names = dict.fromkeys(name for _, name, _ in messages if name not in self._channels)
        new = {name: len(self._channels) + 1 + i for i, name in enumerate(names)}
        head = b"".join(_introduction(topics[name], number) for name, number in new.items())
        channels, offset = self._channels | new, 0
        parts: list[bytes] = []
        indexes: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for t, name, data in messages:
            at = nanoseconds(t)
            parts += _MESSAGE.pack(Opcode.MESSAGE, 22 + len(data), channels[name], 0, at, at), data
            indexes[channels[name]].append((at, offset))
            offset += _MESSAGE.size + len(data)
        plain = b"".join(parts)
        chunk = records.Chunk(
            compression="zstd",
            data=self._compressor.compress(plain),
            message_start_time=nanoseconds(messages[0][0]),
            message_end_time=nanoseconds(messages[-1][0]),
            uncompressed_crc=zlib.crc32(plain),
            uncompressed_size=len(plain),
        )
        data = head + encoded(chunk, *(records.MessageIndex(*each) for each in indexes.items()))
        # The summary repeats each introduction, and metadata.yaml the topics.
        summary = len(head) + sum(1000 + 2 * len(name + topics[name].type) for name in new)
        return Piece(data, len(data) + summary + 80 + 10 * len(indexes), new)

    def append(self, piece: Piece) -> None:
        """All of it, or none and OSError."""
        end, rest = self._file.tell(), memoryview(piece.data)
        try:
            while rest:
                rest = rest[self._file.write(rest) :]
        except OSError:
            self._file.truncate(self._file.seek(end))
            raise
        self._channels |= piece.channels

    def sync(self) -> None:
        os.fsync(self._file.fileno())

    def release(self) -> None:
        self._file.close()


def nanoseconds(seconds: float) -> int:
    whole = math.floor(seconds)  # Apart, since a float cannot hold a date's nanoseconds.
    return whole * 1_000_000_000 + round((seconds - whole) * 1e9)


def _introduction(topic: Topic, number: int) -> bytes:
    schema = records.Schema(
        id=number, name=topic.type, encoding="ros2msg", data=topic.definition.encode()
    )
    metadata = {"offered_qos_profiles": topic.qos, "topic_type_hash": topic.type_hash}
    channel = records.Channel(
        id=number, topic=topic.name, message_encoding="cdr", metadata=metadata, schema_id=number
    )
    return encoded(schema, channel)
