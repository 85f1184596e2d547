"""A drone's odometry, commands and clouds from a ROS 2 bag, by the reflex node's frame rules.

Every time is in seconds on the clock of the odometry's stamps. The bag's own times may be on
another, as under simulated time, so they are converted by way of the odometry.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.spatial.transform import Rotation

from clc_ros.core import point_cloud
from clc_ros.core.errors import InputError, choices
from clc_ros.core.progress import Progress, silent
from clc_ros.core.schema import Array
from clc_ros.importers.messages import SET_BACK, matching, stamp_of, xyz
from clc_ros.importers.recording import Recording

_TWISTS = ("geometry_msgs/msg/TwistStamped", "geometry_msgs/msg/Twist")
_TYPES = {
    "odom": ("nav_msgs/msg/Odometry",),
    "cmd_vel": _TWISTS,
    "cmd_vel_in": _TWISTS,
    "points": ("sensor_msgs/msg/PointCloud2",),
    "reflex/status": ("clc/msg/ReflexStatus",),
}
_SAME_CLOCK = 0.5  # s between a stamp and its arrival, beyond which the stamp is not believed


@dataclass(frozen=True)
class Odometry:
    """N samples with rising stamps. An invalid one has NaN for its position and velocity."""

    frame: str
    body_frame: str
    times: Array  # (N,)
    recorded: Array  # (N,) on the bag's clock
    positions: Array  # (N, 3) m
    velocities: Array  # (N, 3) m/s in `frame`
    world_from_body: Rotation  # (N,)

    def latest(self, times: Array | float) -> Any:
        """The index of the sample in force at each time; the first for earlier times."""
        return np.maximum(np.searchsorted(self.times, times, "right") - 1, 0)

    def clock(self, recorded: Any) -> Any:
        """Times on the bag's clock, as times on the odometry's."""
        outside = recorded - np.clip(recorded, self.recorded[0], self.recorded[-1])
        return np.interp(recorded, self.recorded, self.times) + outside


@dataclass(frozen=True)
class Commands:
    times: Array  # (N,) never falling
    ages: Array  # (N,) s from stamp to arrival; zero without a stamp
    velocities: Array  # (N, 3) m/s in the odometry's frame; NaN if given in an unknown frame
    yaw_rates: Array  # (N,) rad/s


@dataclass(frozen=True)
class Cloud:
    arrival: float
    stamp: float
    frame: str
    points: Array | None  # (N, 3) m in `frame`; None if the message is malformed


class Bag:
    """Open it with `with`. Anything wrong with the file raises InputError.

    A role is `odom`, `cmd_vel`, `cmd_vel_in`, `points` or `reflex/status`. Its topic has that
    name in any namespace, unless `topics` gives another.
    """

    def __init__(
        self, path: Path, topics: Mapping[str, str | None] = {}, progress: Progress = silent
    ) -> None:
        self.path = path
        self._named, self._progress = topics, progress
        self._recording = Recording(path, progress)

    def __enter__(self) -> Self:
        self._recording.__enter__()
        if self._recording.faults:  # Bounds must not be drawn from a flight with holes in it.
            self.__exit__()
            raise self.error(f"is not a whole bag: {self._recording.faults[0]}")
        return self

    def __exit__(self, *_: object) -> None:
        self._recording.__exit__()

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.path}: {cause}")

    def topic(self, role: str) -> str | None:
        """The role's topic, or None if the bag has no message for it."""
        present = self._recording.types
        named = self._named.get(role)
        found = matching(named or role, sorted(present))
        if not named and role != "odom":
            found = self._beside_odometry(role, found)
        if named and not found:
            raise self.error(f"has no messages on {named}; {choices(named, present)}")
        if len(found) > 1:
            flag = "--odom" if role == "reflex/status" else f"--{role.replace('_', '-')}"
            raise self.error(f"has {' and '.join(found)}; choose one with {flag}")
        if found and present[found[0]] not in _TYPES[role]:
            raise self.error(f"{found[0]}: is {present[found[0]]}, not {_TYPES[role][0]}")
        return found[0] if found else None

    def require(self, *roles: str) -> str:
        """The first of the roles that the bag has."""
        for role in roles:
            if self.topic(role):
                return role
        fitting = [name for name, kind in self._recording.types.items() if kind in _TYPES[roles[0]]]
        raise self.error(
            f"has no messages on {' or '.join(roles)}; name a topic of {_TYPES[roles[0]][0]} with "
            f"--{roles[0].replace('_', '-')}: {choices(roles[0], fitting)}"
        )

    @cached_property
    def odometry(self) -> Odometry:
        rows = []
        for recorded, message in self._messages(self.require("odom")):
            pose, q = message.pose.pose, message.pose.pose.orientation
            motion = *xyz(pose.position), *xyz(message.twist.twist.linear), *xyz(q), q.w
            rows.append((stamp_of(message), recorded, *motion))
            frames = message.header.frame_id, message.child_frame_id
        table = self._in_order(np.array(rows))
        valid = np.isfinite(table).all(axis=1) & (
            abs(np.linalg.norm(table[:, 8:], axis=1) - 1) < 0.1
        )
        if valid.sum() < 2:
            raise self.error(f"{self.topic('odom')}: has no two valid poses with rising stamps")
        table[~valid, 2:] = [*[np.nan] * 6, 0, 0, 0, 1]
        world_from_body = Rotation.from_quat(table[:, 8:])
        velocities = world_from_body.apply(table[:, 5:8])
        return Odometry(
            *frames, table[:, 0], table[:, 1], table[:, 2:5], velocities, world_from_body
        )

    def commands(self, role: str) -> Commands:
        """A plain Twist has no frame. By the custom of `cmd_vel` it is taken as the body's."""
        odometry, rows, frames = self.odometry, [], []
        for recorded, message in self._messages(role):
            stamped = hasattr(message, "header")
            twist = message.twist if stamped else message
            stamp = stamp_of(message) if stamped else 0.0
            rows.append((recorded, stamp, *xyz(twist.linear), twist.angular.z))
            frames.append(message.header.frame_id if stamped else None)
        table = np.array(rows)
        arrivals, stamps, velocities = odometry.clock(table[:, 0]), table[:, 1], table[:, 2:5]
        ages = np.where(stamps == 0, 0.0, arrivals - stamps)
        times = np.where((stamps != 0) & (abs(ages) < _SAME_CLOCK), stamps, arrivals)

        in_world = np.array([frame == odometry.frame for frame in frames])
        in_body = np.array([frame in (None, odometry.body_frame or None) for frame in frames])
        if not (in_world | in_body).any():
            raise self.error(
                f"{self.topic(role)}: is in the frame {frames[0]!r}, but the odometry's frames are "
                f"{odometry.frame!r} and {odometry.body_frame!r}"
            )
        # Only the heading turns a command: "forward" must not dive when the drone pitches.
        nose = odometry.world_from_body[odometry.latest(times)].apply([1.0, 0.0, 0.0])
        headings = np.where(in_world, 0.0, np.arctan2(nose[:, 1], nose[:, 0]))
        velocities[~((in_world | in_body) & np.isfinite(velocities).all(axis=1))] = np.nan
        turned = Rotation.from_rotvec(np.outer(headings, [0, 0, 1])).apply(velocities)
        return Commands(np.maximum.accumulate(times), ages, turned, table[:, 5])

    def clouds(self) -> Iterator[Cloud]:
        """In order of arrival and one at a time, since they may not all fit in memory."""
        for recorded, message in self._messages("points", silent):
            arrival = float(self.odometry.clock(recorded))
            yield Cloud(
                arrival, stamp_of(message), message.header.frame_id, point_cloud.unpack(message)
            )

    def phases(self) -> list[tuple[float, str]]:
        """Each change of the reflex's phase, with its time. Empty without `reflex/status`."""
        changes: list[tuple[float, str]] = []
        for recorded, message in self._messages("reflex/status"):
            if not changes or message.phase != changes[-1][1]:
                changes.append((float(self.odometry.clock(recorded)), message.phase))
        return changes

    def _beside_odometry(self, role: str, found: list[str]) -> list[str]:
        """In a bag of several robots, another robot's topic must not stand in for a missing one."""
        robots = matching("odom", self._recording.types)
        odom = self.topic("odom") or ""
        beside = [each for each in found if each == f"{odom.rpartition('/')[0]}/{role}"]
        others = [each.removesuffix("odom") + role for each in robots if each != odom]
        return beside or [each for each in found if each not in others]

    def _messages(self, role: str, progress: Progress | None = None) -> Iterator[tuple[float, Any]]:
        topic, show = self.topic(role), progress or self._progress
        if topic is None:
            return
        total = self._recording.count(topic)
        for done, (own, nanoseconds, data) in enumerate(self._recording.entries(topic), 1):
            if (decode := self._recording.decoder(own)) is None:
                if role == "reflex/status":  # An old bag lacks its definition, and can do without.
                    return
                raise self.error(
                    f"{topic}: cannot be decoded: it is in {own.encoding[:20]!r}, and not ROS 2's"
                )
            try:
                message = decode(data)
            except Exception as error:  # The generated code raises whatever the bytes lead it to.
                raise self.error(f"{topic}: is damaged: {error or type(error).__name__}") from None
            yield nanoseconds / 1e9, message
            if done % 5000 == 0 or done == total > 5000:
                show(f"Reading {topic}", done, max(done, total))

    def _in_order(self, table: Array) -> Array:
        """The rows whose stamp, in the first column, is later than every one before."""
        newest = np.maximum.accumulate(table[:, 0])
        if (behind := newest - table[:, 0]).max() > SET_BACK:
            index = int(np.argmax(behind > SET_BACK))
            raise self.error(
                f"{self.topic('odom')}: message {index + 1}: the stamps run back by "
                f"{behind[index]:.1f} s; record each flight in a bag of its own"
            )
        return table[np.diff(newest, prepend=-np.inf) > 0]
