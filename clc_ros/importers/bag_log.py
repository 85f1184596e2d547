"""The motion and the events in any bag. Times are on the clock of the motion's stamps."""

import itertools
import math
import re
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path
from typing import Any

from clc_ros.core.episode import XYZ
from clc_ros.core.errors import InputError, choices
from clc_ros.core.robot import ReflexReport
from clc_ros.core.schema import Array
from clc_ros.events.monitor import Monitor
from clc_ros.events.reflex import ReflexEvents
from clc_ros.events.streams import Streams
from clc_ros.importers.containers import Topic
from clc_ros.importers.log import QUATERNION, Log, Options
from clc_ros.importers.messages import SET_BACK, matching, stamp_of, xyz
from clc_ros.importers.mounts import Frames
from clc_ros.importers.recording import Recording
from clc_ros.importers.trail import FARTHEST, Trail

_JOINTS = "sensor_msgs/msg/JointState"
_REFLEX = "clc/msg/ReflexStatus"
_RANKS = {
    "nav_msgs/msg/Odometry": 0,
    "geometry_msgs/msg/PoseStamped": 1,
    "geometry_msgs/msg/PoseWithCovarianceStamped": 1,
    "geometry_msgs/msg/TransformStamped": 1,
    _JOINTS: 2,
}
_RANGE_SENSORS = ("sensor_msgs/msg/PointCloud2", "sensor_msgs/msg/LaserScan")
_WISHES = re.compile("goal|setpoint|target|initialpose|command|desired")
_PREVIEW = 500  # Messages from which the joints and the clock are told.
_MOST_JOINTS = 500
_SAME_CLOCK = 10.0  # s


def read_bag(path: Path, options: Options) -> Log:
    with Recording(path, options.progress) as recording:
        log = Log(duration=recording.duration)
        for fault in recording.faults:
            log.lacks(f"{fault}; the rest was read")
        name = _motion_topic(recording, options.topic, log)
        log.key = f"{recording.digest} {name}"
        decoder = _Decoder(recording)
        motion = _Motion(recording, name, decoder) if name else None
        mounts = _mounts(recording, name, decoder, log) if name else {}

        reflexes: dict[str, ReflexEvents] = defaultdict(ReflexEvents)

        def watch() -> Streams:
            monitor = Monitor(options.rules)
            monitor.events, monitor.recoveries = log.events, log.recoveries
            return Streams(monitor, name, mounts)

        streams, total = watch(), recording.counts.total()
        for done, (topic, nanoseconds, data) in enumerate(recording.entries(), 1):
            t, decode = nanoseconds / 1e9, partial(decoder.decode, topic, data)
            if motion and topic.name == name:
                message, rewinds = decode(), motion.rewinds
                decode = partial(_same, message)
                if message is not None:
                    motion.add(t, message)
                if motion.rewinds != rewinds:  # Nothing follows from the run before.
                    streams = watch()
            t += motion.offset if motion else 0.0
            try:
                streams.feed(topic.name, topic.type, t, decode)
                if topic.type == _REFLEX and (status := decode()) is not None:
                    log.events += reflexes[topic.name].update(ReflexReport.of(status, t))
            except (AttributeError, TypeError, ValueError):  # A standard name, but other fields.
                decoder.damaged[topic.name] += 1
            if done % 5000 == 0 or done == total > 5000:
                options.progress(f"Reading {path.name}", done, max(done, total))
    if motion:
        motion.finish(log)
    for topic_name, count in decoder.damaged.items():
        log.lacks(f"{count} messages on {topic_name} are damaged and were left out")
    log.warnings += [f"{each} was not read: the bag does not define it" for each in decoder.unknown]
    return log


def _same(message: Any) -> Any:
    return message


def _motion_topic(recording: Recording, named: str | None, log: Log) -> str | None:
    types = recording.types
    usable = sorted(name for name, kind in types.items() if kind in _RANKS)
    if named:
        found = matching(named, usable)
        if not found:
            raise InputError(
                f"{recording.path}: has no poses or joint states on {named}; "
                f"{choices(named, usable)}"
            )
    else:
        sensed = [name for name in usable if not _WISHES.search(name)]
        best = min((_RANKS[types[name]] for name in sensed), default=None)
        found = [name for name in sensed if _RANKS[types[name]] == best]
        found = matching("odom", found) or matching("joint_states", found) or found
    if len(found) > 1:
        raise InputError(f"{recording.path}: has {' and '.join(found)}; choose one with --topic")
    if not named and (others := [name for name in usable if name not in found]):
        read = f"the motion is that on {found[0]}" if found else "holds no motion but commands"
        log.warnings.append(f"{read}; --topic can choose {', '.join(others)}")
    elif not found:
        held = ", ".join(sorted(set(types.values()))[:10]) or "no message"
        log.warnings.append(f"holds no motion: no odometry, poses or joint states, but {held}")
    return found[0] if found else None


def _mounts(recording: Recording, state: str, decoder: "_Decoder", log: Log) -> dict[str, Array]:
    types = recording.types
    sensors = [name for name, kind in types.items() if kind in _RANGE_SENSORS]
    if not sensors or types[state] == _JOINTS or not (poses := decoder.first(state, 1)):
        return {}
    world, body = poses[0][1].header.frame_id, getattr(poses[0][1], "child_frame_id", "")
    static = (decoder.first(name, _PREVIEW) for name in matching("tf_static", types))
    frames, mounts = Frames(message for each in static for _, message in each), {}
    for name in sensors:
        for _, message in decoder.first(name, 1):
            frame = message.header.frame_id
            if (mount := frames.body_from_sensor(body or "base_link", frame)) is not None:
                mounts[name] = mount
            elif frame != world:
                log.warnings.append(f"tf_static lacks {frame!r}; it was taken as the body's frame")
    return mounts


class _Decoder:
    def __init__(self, recording: Recording) -> None:
        self.damaged: Counter[str] = Counter()
        self.unknown: dict[str, None] = {}
        self._recording = recording

    def first(self, name: str, most: int) -> list[tuple[float, Any]]:
        """A topic's first messages, with their log times."""
        count = self._recording.count(name)
        entries = itertools.islice(self._recording.entries(name), min(most, count))
        decoded = ((t / 1e9, self.decode(topic, data, count=False)) for topic, t, data in entries)
        return [(t, message) for t, message in decoded if message is not None]

    def decode(self, topic: Topic, data: bytes, count: bool = True) -> Any:
        """None for a message that cannot be decoded."""
        if (read := self._recording.decoder(topic)) is None:
            self.unknown[topic.type] = None
            return None
        try:
            return read(data)
        except Exception:  # The generated code raises whatever the bytes lead it to.
            if count:
                self.damaged[topic.name] += 1
            return None


class _Motion:
    """One topic's samples. `offset` takes a log time to their clock, which never runs back."""

    def __init__(self, recording: Recording, name: str, decoder: _Decoder) -> None:
        self._name = name
        preview = decoder.first(name, _PREVIEW)
        joints = [
            joint
            for _, message in preview
            if hasattr(message, "name")
            for joint, position in zip(message.name, message.position, strict=False)
            if math.isfinite(position)
        ]
        self._joints = dict.fromkeys(joints, math.nan)
        if len(self._joints) > _MOST_JOINTS:
            raise InputError(f"{recording.path}: {name}: has over {_MOST_JOINTS} joints")
        self._trail = Trail(tuple(self._joints) or XYZ + QUATERNION)
        self._stamped = len({stamp_of(message) for _, message in preview}) > 1
        stamped = [stamp_of(message) - t for t, message in preview if stamp_of(message)]
        self.offset = stamped[0] if self._stamped else 0.0
        self._other_clock = abs(self.offset) > _SAME_CLOCK
        self._shift, self.rewinds, self._unusable = 0.0, 0, 0
        self._first, self._last = math.inf, -math.inf

    def add(self, log_time: float, message: Any) -> None:
        stamp = stamp_of(message) if self._stamped else log_time
        if self._stamped and not stamp and abs(log_time + self.offset) > SET_BACK:
            self._unusable += 1  # The publisher had no clock yet.
            return
        if stamp + self._shift < self._last - SET_BACK:
            self._shift, self.rewinds = self._last + 2 * SET_BACK - stamp, self.rewinds + 1
        t = stamp + self._shift
        self.offset = t - log_time
        values = self._values(message)
        if not sum(map(abs, values[: self._trail.moving])) < FARTHEST:
            self._unusable += self._first < math.inf or not self._joints
        elif t > self._last:
            self._first, self._last = min(self._first, t), t
            frame = "" if self._joints else message.header.frame_id
            self._trail.add((self.rewinds, frame), (t, *values))

    def finish(self, log: Log) -> None:
        self._trail.finish(log)
        if self._trail.pieces:
            log.duration = self._last - self._first - 2 * SET_BACK * self.rewinds
        else:
            log.warnings.append(f"holds no motion: {self._name} has no valid position")
        notes = {
            f"the stamps on {self._name} stand still, so log times were used": not self._stamped,
            "the stamps are on another clock than the log times, and were used": self._other_clock,
            f"the clock is set back {self.rewinds} times; each run is an episode": self.rewinds,
            f"{self._unusable} messages lack a stamp or a position": self._unusable,
        }
        log.warnings += [text for text, applies in notes.items() if applies and log.tracks]

    def _values(self, message: Any) -> tuple[float, ...]:
        if hasattr(message, "name"):
            for joint, position in zip(message.name, message.position.tolist(), strict=False):
                if joint in self._joints:
                    self._joints[joint] = position
            return tuple(self._joints.values()) or (math.nan,)
        if hasattr(message, "transform"):
            position, q = message.transform.translation, message.transform.rotation
        else:
            pose = getattr(message.pose, "pose", message.pose)
            position, q = pose.position, pose.orientation
        return *xyz(position), *xyz(q), q.w
