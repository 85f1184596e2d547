"""What an incident's clip shows: the reflex's decisions, the path, and what the sensors saw."""

import posixpath
from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from clc_ros.core import point_cloud
from clc_ros.core.episode import Track
from clc_ros.core.errors import InputError
from clc_ros.core.robot import ReflexReport
from clc_ros.core.schema import Array
from clc_ros.events.monitor import Monitor
from clc_ros.events.streams import Streams
from clc_ros.importers.containers import Topic
from clc_ros.importers.recording import Recording
from clc_ros.recorder.subject import Subject
from clc_ros.reflex.envelope import Envelope

_SEEN = -0.3, 0.02  # s from the trigger, between which each sensor's last scan is shown
_THROUGHOUT, _SCANS = ("ReflexStatus", "Odometry"), ("PointCloud2", "LaserScan")


@dataclass
class Footage:
    reports: list[ReflexReport] = field(default_factory=list)
    poses: list[tuple[float, float, float, float]] = field(default_factory=list)  # t, x, y, z
    clouds: dict[str, Array] = field(default_factory=dict)  # By topic, in the world frame.
    of_an_arm: bool = False
    fault: str = ""

    @property
    def path(self) -> Track | None:
        rows = np.array(self.poses).reshape(-1, 4)
        rows = rows[np.isfinite(rows).all(axis=1)]
        return Track(rows[:, 0], rows[:, 1:]) if len(rows) > 1 else None


def read_clip(folder: Path, trigger: float) -> Footage:
    """As much as can be read: it may be half written, damaged, or evicted this moment."""
    clip = Footage()
    try:
        with Recording(folder) as recording:
            _read(clip, recording, trigger)
            clip.fault = "; ".join(recording.faults)
    except (InputError, OSError) as error:
        clip.fault = str(error)
    return clip


def _read(clip: Footage, recording: Recording, trigger: float) -> None:
    first: dict[str, str] = {}  # By kind, the topic that counts.
    streams, world_frame = Streams(Monitor(), mounts=_mounts(recording)), None
    streams.on_cloud = lambda _, topic, points: clip.clouds.update({topic: points})
    for topic, type_name, t, message in _messages(recording, trigger):
        kind = type_name.rpartition("/")[2]
        if kind == "ReflexStatus" and first.setdefault(kind, topic) == topic:
            clip.reports.append(ReflexReport.of(message, t))
            clip.of_an_arm, world_frame = len(message.joint_sent) > 0, message.header.frame_id
        elif kind == "Odometry" and first.setdefault(kind, topic) == topic:
            position = message.pose.pose.position
            clip.poses.append((t, position.x, position.y, position.z))
        if clip.poses and _is_seen(t - trigger):
            streams.feed(topic, type_name, t, partial(copy, message))
        elif kind == "PointCloud2" and message.header.frame_id == world_frame:
            points = point_cloud.unpack(message)
            clip.clouds |= {} if points is None else {topic: points}


def _messages(recording: Recording, trigger: float) -> Iterator[tuple[str, str, float, Any]]:
    for topic, nanoseconds, data in recording.entries():
        kind, t = topic.type.rpartition("/")[2], nanoseconds / 1e9
        wanted = kind in _THROUGHOUT or (kind in _SCANS and _is_seen(t - trigger))
        if wanted and (message := _decoded(recording, topic, data)) is not None:
            yield topic.name, topic.type, t, message


def _is_seen(since: float) -> bool:
    return _SEEN[0] <= since <= _SEEN[1]


def _decoded(recording: Recording, topic: Topic, data: bytes) -> Any:
    try:
        return decode(data) if (decode := recording.decoder(topic)) else None
    except Exception:  # The generated code raises whatever the bytes lead it to.
        return None


def _mounts(recording: Recording) -> dict[str, Array]:
    """From the envelope that the reflex had published, if it is a drone's."""
    name = next((t.name for t in recording.counts if t.name.endswith("/reflex/envelope")), None)
    for topic, _, data in recording.entries(name) if name else ():
        with suppress(ValueError, AttributeError):
            envelope = Envelope.model_validate_json(_decoded(recording, topic, data).data)
            resolve = partial(posixpath.join, topic.name.removesuffix("reflex/envelope"))
            return Subject.of(envelope, None, resolve).mounts
    return {}
