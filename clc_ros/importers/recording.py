"""A bag of ROS 2 or ROS 1 as one stream of messages, however it is stored."""

import hashlib
import os
import re
import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import zstandard
from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore

from clc_ros.core import yaml_file
from clc_ros.core.errors import InputError
from clc_ros.core.progress import Progress, silent
from clc_ros.importers import containers
from clc_ros.importers.containers import LARGEST_RECORD, CutError, Entry, Topic
from clc_ros.importers.kinds import BAGS, ZSTD, check_size, kind_of

MAX_BYTES = 100_000_000_000  # Of each file, and of all that is unpacked.
_LONGEST_DEFINITION = 200_000
_READERS = {"mcap": containers.read_mcap, "db3": containers.read_db3, "ros1": containers.read_ros1}
_PART = re.compile(r"(.*?)(?:_(\d+))?\.(?:mcap|db3)(?:\.zstd)?", re.DOTALL)


class Recording:
    """Open it with `with`, which reads it through once. One that gives nothing raises InputError.

    `faults` then says what it lacks. `digest` is of the messages, not of how they are stored.
    """

    def __init__(self, path: Path, progress: Progress = silent) -> None:
        self.path, self._progress = path, progress
        self.counts: Counter[Topic] = Counter()
        self.faults: list[str] = []
        self.digest = ""
        self.duration = 0.0  # By the log times.
        self._parts: list[tuple[str, str, Path]] = []  # The name, the kind, and where it is now.
        self._decoders: dict[Topic, Callable[[bytes], Any] | None] = {}
        self._room = MAX_BYTES

    def __enter__(self) -> Self:
        if (kind := kind_of(self.path)) not in BAGS:
            raise InputError(f"{self.path}: is not a bag; name a bag's directory or its file")
        self._scratch = TemporaryDirectory(prefix="clc-bag-")
        try:
            for file in self._files() if kind == "directory" else [self.path]:
                self._add(file)
            self._survey()
        except BaseException:
            self._scratch.cleanup()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._scratch.cleanup()

    @property
    def types(self) -> dict[str, str]:
        """Of each topic that has a message, by its name."""
        return {topic.name: topic.type for topic in self.counts}

    def count(self, name: str) -> int:
        return sum(n for topic, n in self.counts.items() if topic.name == name)

    def entries(self, name: str | None = None) -> Iterator[Entry]:
        """Of one topic, or of all."""
        for part, kind, path in self._parts:

            def report(fault: str, part: str = part) -> None:
                self._fault(f"{part} {fault}")

            try:
                for topic, log_time, data in _READERS[kind](path, report):
                    if name is None or topic.name == name:
                        if topic.encoding == "cdr" and data.startswith(ZSTD):
                            data = containers.unpacked(data, "zstd", LARGEST_RECORD)
                        yield topic, log_time, data
            except CutError:
                report("is cut off")
            except Exception as error:  # Each storage and decompressor has its own types.
                report(f"is cut off or damaged: {str(error)[:200] or type(error).__name__}")

    def decoder(self, topic: Topic) -> Callable[[bytes], Any] | None:
        """None if the type is not known. It raises any kind of error for a damaged message."""
        if topic not in self._decoders:
            self._decoders[topic] = _decoder(topic)
        return self._decoders[topic]

    def _fault(self, text: str) -> None:
        if text not in self.faults and len(self.faults) < 20:
            self.faults.append(text)

    def _files(self) -> list[Path]:
        """The files that are there count. `metadata.yaml` only tells which are missing."""
        found = {
            file.name: match
            for file in self.path.iterdir()
            if (match := _PART.fullmatch(file.name)) and not file.name.startswith(".")
        }
        listed = []
        with suppress(InputError, LookupError, TypeError):
            about = yaml_file.load(self.path / "metadata.yaml").data["rosbag2_bagfile_information"]
            listed = [Path(each).name for each in about["relative_file_paths"]]
        present = {name.removesuffix(".zstd") for name in found}
        for name in listed:
            if name.removesuffix(".zstd") not in present:
                self._fault(f"{name} is missing")
        if not found:
            raise InputError(f"{self.path}: holds no .mcap or .db3 file; name each file to import")
        if len({match[1] for match in found.values()}) > 1 and not set(found) <= set(listed):
            raise InputError(f"{self.path}: holds several bags; name each file to import")
        order = sorted(found, key=lambda name: (found[name][1], int(found[name][2] or 0)))
        # Playing a compressed bag leaves an unpacked copy beside each file.
        return [self.path / name for name in order if f"{name}.zstd" not in found]

    def _add(self, file: Path) -> None:
        name = "the file" if file == self.path else file.name
        kind, copy = kind_of(file), Path(self._scratch.name, str(len(self._parts)))
        check_size(file, MAX_BYTES)
        if kind == "zstd":
            kind, file = self._unpack(file, copy, name), copy
        elif kind == "db3" and (log := Path(f"{file}-wal")).is_file():
            shutil.copyfile(log, f"{copy}-wal")  # A killed recorder's last messages are in it.
            file = Path(shutil.copyfile(file, copy))
        if kind == "db3" and (extra := file.stat().st_size % _page_size(file)):
            # SQLite would fill a cut page with zeros, and give them as a message.
            file = file if file == copy else Path(shutil.copyfile(file, copy))
            os.truncate(file, file.stat().st_size - extra)
        if kind in _READERS:
            self._parts.append((name, kind, file))
        else:
            self._fault(f"{name} holds no bag")

    def _unpack(self, file: Path, copy: Path, name: str) -> str:
        with file.open("rb") as packed, copy.open("wb") as plain:
            reader = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
            try:
                while block := reader.read(1 << 20):
                    self._room -= plain.write(block)
                    plain.flush()
                    if self._room < 0:
                        raise InputError(f"{file}: unpacks to over {MAX_BYTES / 1e9:g} GB")
                    if kind_of(copy) not in _READERS:
                        break
            except zstandard.ZstdError as error:
                self._fault(f"{name} is damaged: {error}")
        return kind_of(copy)

    def _survey(self) -> None:
        digest, size, read = hashlib.sha256(), sum(p.stat().st_size for *_, p in self._parts), 0
        first, last = 2**64, 0
        for topic, log_time, data in self.entries():
            self.counts[topic] += 1
            digest.update(f"{topic.name} {log_time} ".encode())
            digest.update(data)
            first, last = min(first, log_time), max(last, log_time)
            if read >> 24 != (read := read + len(data)) >> 24:
                self._progress(
                    f"Checking {self.path.name} (MB)", min(read, size) >> 20, (size >> 20) + 1
                )
        self.digest, self.duration = digest.hexdigest(), max(last - first, 0) / 1e9
        if self.faults and not self.counts:
            raise InputError(f"{self.path}: has no readable message: {self.faults[0]}")


def _page_size(database: Path) -> int:
    with database.open("rb") as file:
        size = int.from_bytes(file.read(18)[16:], "big")
    return size if size > 1 else 65536


@cache
def _standard_types() -> Any:
    return get_typestore(Stores.ROS2_JAZZY)


def _decoder(topic: Topic) -> Callable[[bytes], Any] | None:
    """By the bag's own definition. Old bags have none, and get the standard ones."""
    if topic.encoding not in ("cdr", "ros1"):
        return None
    store = None
    if 0 < len(topic.definition) < _LONGEST_DEFINITION:
        with suppress(Exception):  # Of the parser, or a definition that lacks a part.
            store = _own_types(topic.type, topic.definition)
    if store is None:
        store = _standard_types()
        if topic.encoding == "ros1" or topic.type not in store.fielddefs:
            return None
    read = store.deserialize_cdr if topic.encoding == "cdr" else store.deserialize_ros1
    return lambda data: read(data, topic.type)


def _own_types(kind: str, definition: str) -> Any:
    store = get_typestore(Stores.EMPTY)
    _, *idl_parts = re.split(r"(?m)^=+\nIDL: .*\n", definition)
    for types in (
        map(get_types_from_idl, idl_parts) if idl_parts else [get_types_from_msg(definition, kind)]
    ):
        store.register(types)
    for name in ("builtin_interfaces/msg/Time", "builtin_interfaces/msg/Duration"):
        if name not in store.fielddefs:
            store.register({name: _standard_types().fielddefs[name]})
    store.get_msgdef(kind)
    return store
