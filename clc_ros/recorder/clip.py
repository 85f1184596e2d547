"""Writes one rosbag2 directory: an MCAP file with its schemas, and `metadata.yaml`."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import yaml
from mcap.writer import Writer

from clc_ros.recorder.ring import Message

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


class Clip:
    def __init__(self, directory: Path, topics: dict[str, Topic]) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        self._path = directory / f"{directory.name}_0.mcap"
        self._topics = topics
        self._file = self._path.open("wb")
        self._writer = Writer(self._file)
        self._writer.start(profile="ros2", library="clc")
        self._channels: dict[str, int] = {}
        self._counts: Counter[str] = Counter()
        self._span: tuple[int, int] | None = None

    def bytes_for(self, message: Message) -> int:
        """No less than `write` will add to the directory."""
        size = len(message.data) + len(message.data) // 100 + 64
        if message.topic in self._channels:
            return size
        return size + 2 * len(self._topics[message.topic].definition.encode()) + 4096

    def write(self, message: Message) -> None:
        t = message.nanoseconds
        self._writer.add_message(self._channel(message.topic), t, message.data, t)
        self._counts[message.topic] += 1
        self._span = (min(t, self._span[0]), max(t, self._span[1])) if self._span else (t, t)

    def flush(self) -> None:
        self._writer.flush()
        self._file.flush()

    def close(self) -> None:
        with self._file:
            self._writer.finish()  # type: ignore[no-untyped-call, unused-ignore]
        text = yaml.safe_dump({"rosbag2_bagfile_information": self._metadata()}, sort_keys=False)
        self._path.with_name("metadata.yaml").write_text(text)

    def _channel(self, name: str) -> int:
        if name not in self._channels:
            topic = self._topics[name]
            schema = self._writer.register_schema(topic.type, "ros2msg", topic.definition.encode())
            metadata = {"offered_qos_profiles": topic.qos}
            self._channels[name] = self._writer.register_channel(name, "cdr", schema, metadata)
        return self._channels[name]

    def _metadata(self) -> dict[str, object]:
        first, last = self._span or (0, 0)

        def contents() -> dict[str, object]:
            return {
                "starting_time": {"nanoseconds_since_epoch": first},
                "duration": {"nanoseconds": last - first},
                "message_count": self._counts.total(),
            }

        topics = [
            {
                "topic_metadata": {
                    "name": name,
                    "type": self._topics[name].type,
                    "serialization_format": "cdr",
                    "offered_qos_profiles": self._topics[name].qos,
                    "type_description_hash": self._topics[name].type_hash,
                },
                "message_count": count,
            }
            for name, count in self._counts.items()
        ]
        return {
            "version": 8,
            "storage_identifier": "mcap",
            **contents(),
            "topics_with_message_count": topics,
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [self._path.name],
            "files": [{"path": self._path.name, **contents()}],
            "custom_data": {},
            "ros_distro": "jazzy",
        }
