"""Makes a clip a whole rosbag2 directory, in place, from whatever reached its file."""

import io
import os
import struct
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import yaml
import zstandard
from mcap import records
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.reader import make_reader
from mcap.stream_reader import breakup_chunk
from mcap.writer import MCAP0_MAGIC

from clc_ros.store.clip import data_file, encoded, header, sync_folder

_KINDS: dict[int, Any] = {
    Opcode.HEADER: records.Header,
    Opcode.SCHEMA: records.Schema,
    Opcode.CHANNEL: records.Channel,
    Opcode.CHUNK: records.Chunk,
    Opcode.MESSAGE_INDEX: records.MessageIndex,
    Opcode.METADATA: records.Metadata,
}
_DAMAGE = (McapError, ValueError, struct.error, zstandard.ZstdError)


def is_whole(folder: Path) -> bool:
    files = data_file(folder), folder / "metadata.yaml"
    return all(each.is_file() for each in files) and has_index(folder)


def has_index(folder: Path) -> bool:
    with data_file(folder).open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - 37))  # A footer, and the magic.
        tail = file.read()
    return size > 45 and tail.startswith(b"\2\x14\0\0\0\0\0\0\0") and tail.endswith(MCAP0_MAGIC)


def finish(folder: Path, trusted: bool) -> None:
    """Unless its writer has just left it, and so it is `trusted`, each chunk is checked."""
    with data_file(folder).open("r+b") as file:
        if not has_index(folder):
            end, groups = _survey(file, trusted)
            file.truncate(file.seek(end))
            file.write(_summary(end, groups))
            file.flush()
            os.fsync(file.fileno())
        file.seek(0)
        text = yaml.safe_dump(
            _metadata(data_file(folder).name, make_reader(file).get_summary()), sort_keys=False
        )
    with (draft := folder / ".metadata").open("w") as written:
        written.write(text)
        written.flush()
        os.fsync(written.fileno())
    draft.replace(folder / "metadata.yaml")
    sync_folder(folder)


def notes(folder: Path) -> dict[str, str]:
    """The last of each name, from a finished clip."""
    with data_file(folder).open("rb") as file:
        return {
            each.name: each.metadata.get("json", "") for each in make_reader(file).iter_metadata()
        }


def _read(file: BinaryIO) -> Iterator[tuple[int, int, Any]]:
    """Each record of the data with its start and its end, up to the first that is not whole."""
    size, start = file.seek(0, os.SEEK_END), file.seek(len(MCAP0_MAGIC))
    while len(head := file.read(9)) == 9:
        opcode, length = struct.unpack("<BQ", head)
        if opcode not in _KINDS or start + 9 + length > size:
            return
        stream = ReadDataStream(io.BytesIO(file.read(length)))
        try:
            record = _KINDS[opcode].read(stream)
        except _DAMAGE:
            return
        yield start, start + 9 + length, record
        start += 9 + length


def _survey(file: BinaryIO, trusted: bool) -> tuple[int, dict[int, list[Any]]]:
    """Where the sound data ends, and the summary's records by opcode."""
    groups: dict[int, list[Any]] = defaultdict(list)
    counts: Counter[int] = Counter()
    sound, owed, index = 0, 0, None  # A chunk is sound once each of its messages is indexed.
    pending: Counter[int] = Counter()
    for start, end, record in _read(file):
        if isinstance(record, records.MessageIndex) and index:
            index.message_index_offsets[record.channel_id] = start
            index.message_index_length += end - start
            pending[record.channel_id] = len(record.records)
            if trusted or pending.total() == owed:
                counts, pending = counts + pending, Counter()
                if index not in groups[Opcode.CHUNK_INDEX][-1:]:
                    groups[Opcode.CHUNK_INDEX].append(index)
                sound = end
        elif start != sound and sound:
            break
        elif isinstance(record, records.Chunk):
            try:
                owed = 0 if trusted else len(breakup_chunk(record, validate_crc=True))
            except _DAMAGE:
                break
            index = _chunk_index(record, start, end)
        else:
            sound = end
            if isinstance(record, records.Metadata):
                groups[Opcode.METADATA_INDEX].append(
                    records.MetadataIndex(start, end - start, record.name)
                )
            elif isinstance(record, records.Schema):
                groups[Opcode.SCHEMA].append(record)
            elif isinstance(record, records.Channel):
                groups[Opcode.CHANNEL].append(record)
    if not sound:  # Not even its header reached the disk.
        file.seek(0)
        sound = file.write(header())
    groups[Opcode.STATISTICS] = [_statistics(groups, counts)]
    return sound, groups


def _chunk_index(chunk: records.Chunk, start: int, end: int) -> records.ChunkIndex:
    return records.ChunkIndex(
        chunk_start_offset=start,
        chunk_length=end - start,
        compression=chunk.compression,
        compressed_size=len(chunk.data),
        uncompressed_size=chunk.uncompressed_size,
        message_start_time=chunk.message_start_time,
        message_end_time=chunk.message_end_time,
        message_index_offsets={},
        message_index_length=0,
    )


def _statistics(groups: dict[int, list[Any]], counts: Counter[int]) -> records.Statistics:
    chunks = groups[Opcode.CHUNK_INDEX]
    return records.Statistics(
        attachment_count=0,
        schema_count=len(groups[Opcode.SCHEMA]),
        channel_count=len(groups[Opcode.CHANNEL]),
        metadata_count=len(groups[Opcode.METADATA_INDEX]),
        chunk_count=len(chunks),
        channel_message_counts=dict(counts),
        message_count=counts.total(),
        message_start_time=min((each.message_start_time for each in chunks), default=0),
        message_end_time=max((each.message_end_time for each in chunks), default=0),
    )


def _summary(at: int, groups: dict[int, list[Any]]) -> bytes:
    data, offsets = encoded(records.DataEnd(0)), []
    start = at + len(data)
    for opcode, members in sorted(groups.items()):
        if group := encoded(*members):
            offsets.append(records.SummaryOffset(opcode, at + len(data), len(group)))
            data += group
    return data + encoded(*offsets, records.Footer(start, at + len(data), 0)) + MCAP0_MAGIC


def _metadata(name: str, summary: Any) -> dict[str, object]:
    totals = summary.statistics

    def contents() -> dict[str, object]:
        return {
            "starting_time": {"nanoseconds_since_epoch": totals.message_start_time},
            "duration": {"nanoseconds": totals.message_end_time - totals.message_start_time},
            "message_count": totals.message_count,
        }

    topics = [
        {
            "topic_metadata": {
                "name": channel.topic,
                "type": summary.schemas[channel.schema_id].name,
                "serialization_format": "cdr",
                "offered_qos_profiles": channel.metadata.get("offered_qos_profiles", ""),
                "type_description_hash": channel.metadata.get("topic_type_hash", ""),
            },
            "message_count": totals.channel_message_counts.get(number, 0),
        }
        for number, channel in summary.channels.items()
    ]
    information = {
        "version": 8,
        "storage_identifier": "mcap",
        **contents(),
        "topics_with_message_count": topics,
        "compression_format": "",
        "compression_mode": "",
        "relative_file_paths": [name],
        "files": [{"path": name, **contents()}],
        "custom_data": {},
        "ros_distro": "jazzy",
    }
    return {"rosbag2_bagfile_information": information}
