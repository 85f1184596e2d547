"""The messages of one MCAP, db3 or ROS 1 file, in the order in which they were written.

None needs an index, and each holds one chunk at a time. The libraries' readers give nothing from
a file without its index, or from a cut chunk. These give every whole message, and then raise.
"""

import bz2
import sqlite3
import struct
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing
from io import BytesIO
from pathlib import Path
from typing import IO, NamedTuple

import lz4.frame
import zstandard
from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.records import Channel, Chunk, Schema

from clc_ros.importers.kinds import MCAP, ROS1

LARGEST_RECORD = 1_000_000_000  # Bytes of one chunk or message, unpacked.


class Topic(NamedTuple):
    name: str
    type: str  # Such as nav_msgs/msg/Odometry, also in ROS 1.
    encoding: str  # Only `cdr` and `ros1` can be decoded.
    definition: str = ""


Entry = tuple[Topic, int, bytes]  # With the log time in nanoseconds.
Report = Callable[[str], None]  # Of damage after which reading goes on.


class CutError(Exception):
    """The file ends too early."""


def unpacked(data: bytes, compression: str, size: int) -> bytes:
    """At most `size` bytes. From data that is cut, as many as it gives."""
    if size > LARGEST_RECORD:
        raise ValueError(f"a chunk is larger than the limit of {LARGEST_RECORD / 1e9:g} GB")
    if compression == "zstd":
        reader, whole = zstandard.ZstdDecompressor().stream_reader(data), bytearray()
        while len(whole) < size and (part := reader.read(min(size - len(whole), 1 << 20))):
            whole += part
        return bytes(whole)
    if compression == "lz4":
        return bytes(lz4.frame.LZ4FrameDecompressor().decompress(data, size))
    if compression == "bz2":
        return bz2.BZ2Decompressor().decompress(data, size)
    if compression not in ("", "none"):
        raise ValueError(f"the compression {compression[:20]!r} is not known")
    return data


def read_mcap(path: Path, report: Report) -> Iterator[Entry]:
    schemas: dict[int, Schema] = {}
    topics: dict[int, Topic] = {}
    with path.open("rb") as file:
        file.seek(len(MCAP))
        for opcode, body in _mcap_records(file, report):
            if opcode == Opcode.MESSAGE:
                channel_id, _, log_time = struct.unpack_from("<HIQ", body)
                if channel_id in topics:
                    yield topics[channel_id], log_time, body[22:]
                else:
                    report("has messages without a topic")
            elif opcode == Opcode.SCHEMA:
                schema = Schema.read(ReadDataStream(BytesIO(body)))
                schemas[schema.id] = schema
            elif opcode == Opcode.CHANNEL:
                channel = Channel.read(ReadDataStream(BytesIO(body)))
                own = schemas.get(channel.schema_id)
                kind, text = (own.name, own.data.decode(errors="replace")) if own else ("", "")
                topics[channel.id] = _topic(channel.topic, kind, channel.message_encoding, text)
            elif opcode == Opcode.FOOTER and file.read(len(MCAP)) == MCAP:
                return
    raise CutError


def _mcap_records(stream: IO[bytes], report: Report | None) -> Iterator[tuple[int, bytes]]:
    """With the records of each chunk in its place. Inside a chunk there is no `report`."""
    while len(head := stream.read(9)) == 9:
        opcode, length = struct.unpack("<BQ", head)
        if opcode == 0:
            return  # Space that a file system set aside, and that was never written.
        body = _read(stream, length)
        if opcode == Opcode.CHUNK and report and len(body) > 48:
            chunk = Chunk.read(ReadDataStream(BytesIO(body)))
            try:
                data = unpacked(chunk.data, chunk.compression, chunk.uncompressed_size)
                if len(body) == length and chunk.uncompressed_crc not in (0, zlib.crc32(data)):
                    raise ValueError("its checksum is wrong")
            except (ValueError, RuntimeError, zstandard.ZstdError) as error:
                report(f"has a damaged chunk: {error}")
            else:
                yield from _mcap_records(BytesIO(data), None)
        elif len(body) == length:
            yield opcode, body


def read_ros1(path: Path, report: Report) -> Iterator[Entry]:
    topics: dict[bytes, Topic] = {}
    chunks_unlisted = None
    with path.open("rb") as file:
        file.seek(len(ROS1))
        for header, body in _ros1_records(file, outermost=True):
            operation = header[b"op"][0]
            if operation == 2:
                seconds, nanoseconds = struct.unpack("<II", header[b"time"])
                yield topics[header[b"conn"]], seconds * 10**9 + nanoseconds, body
            elif operation == 7:
                about = {key: text.decode(errors="replace") for key, text in _fields(body).items()}
                topics[header[b"conn"]] = _topic(
                    header[b"topic"].decode(), about[b"type"], "ros1", about[b"message_definition"]
                )
            elif operation == 3 and header.get(b"encryptor"):
                raise ValueError("it is encrypted")
            elif operation == 3 and any(header[b"index_pos"]):  # Written when the bag is closed.
                chunks_unlisted = int.from_bytes(header[b"chunk_count"], "little")
            elif operation == 6 and chunks_unlisted:
                chunks_unlisted -= 1
    if chunks_unlisted != 0:
        raise CutError


def _ros1_records(stream: IO[bytes], outermost: bool) -> Iterator[tuple[dict[bytes, bytes], bytes]]:
    while size := int.from_bytes(stream.read(4), "little"):
        if len(head := _read(stream, size + 4)) < size + 4:
            return
        header, length = _fields(head[:-4]), int.from_bytes(head[-4:], "little")
        body = _read(stream, length)
        if header[b"op"] == b"\5" and outermost:
            size = int.from_bytes(header[b"size"], "little")
            data = unpacked(body, header[b"compression"].decode(), size)
            yield from _ros1_records(BytesIO(data), outermost=False)
        elif len(body) == length:
            yield header, body


def _fields(data: bytes) -> dict[bytes, bytes]:
    fields, at = {}, 0
    while at < len(data):
        end = at + 4 + int.from_bytes(data[at : at + 4], "little")
        name, _, fields[name] = data[at + 4 : end].partition(b"=")
        at = end
    return fields


def read_db3(path: Path, report: Report) -> Iterator[Entry]:
    """Writes nothing beside the file, unless a write-ahead log is there."""
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?{mode}", uri=True)) as database:
        database.execute("PRAGMA writable_schema = ON")  # Or a cut file is refused as a whole.
        definitions = {}
        if database.execute("PRAGMA table_info(message_definitions)").fetchall():
            query = "SELECT topic_type, encoded_message_definition FROM message_definitions"
            definitions = dict(database.execute(query))
        query = "SELECT id, name, type, serialization_format FROM topics"
        topics = {
            id_: _topic(name, kind, encoding, definitions.get(kind, ""))
            for id_, name, kind, encoding in database.execute(query)
        }
        query = "SELECT topic_id, timestamp, data FROM messages ORDER BY id"
        for id_, log_time, data in database.execute(query):
            if id_ in topics and isinstance(log_time, int) and isinstance(data, bytes):
                yield topics[id_], log_time, data
            else:
                report("is cut off or damaged: some rows cannot be read")


def _read(stream: IO[bytes], length: int) -> bytes:
    if length > LARGEST_RECORD:
        raise ValueError(f"a record is larger than the limit of {LARGEST_RECORD / 1e9:g} GB")
    return stream.read(length)


def _topic(name: str, kind: str, encoding: str, definition: str) -> Topic:
    kind = kind.replace("/", "/msg/") if kind.count("/") == 1 else kind
    return Topic(name, kind, encoding, definition)
