"""Feeds ROS messages to a monitor by their type. They may be rclpy's objects or rosbags'."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from clc_ros.core import point_cloud, ranges
from clc_ros.core.fields import field
from clc_ros.core.incident import Event
from clc_ros.core.rotations import rotation, yaw_of
from clc_ros.core.schema import Array
from clc_ros.events.monitor import Monitor

_MOST_POINTS = 20_000
_SAME_CLOCK = 5.0  # s by which two times may differ
_PLACED = 0.06  # s between a scan and the pose that places it, at most
_PERIODS = {"Odometry": 0.039, "PoseStamped": 0.039, "PoseWithCovarianceStamped": 0.039}
_PERIODS |= {"PointCloud2": 0.09, "LaserScan": 0.09, "BatteryState": 0.2}
_PERIODS_BY_NAME = {"cmd_vel": 0.1, "actuators": 0.05, "override": 0.0}


class Streams:
    """`state` is the topic of the robot's pose; by default the first that has one.

    `mounts` are (4, 4), from a topic's sensor to the body. Without one, the two coincide.
    A rule's topic that has no leading slash stands for any that ends so.
    """

    def __init__(
        self, monitor: Monitor, state: str | None = None, mounts: Mapping[str, Array] | None = None
    ) -> None:
        self.monitor, self._state, self._mounts = monitor, state, mounts or {}
        self.on_cloud: Callable[[float, str, Array], None] = lambda *_: None
        self._frames = ("", "")  # The world's and the body's.
        self._poses: deque[tuple[float, Array, Array]] = deque(maxlen=30)  # By their stamps.
        self._read_at: dict[str, float] = defaultdict(lambda: -math.inf)
        self._plans: dict[str, tuple[bool, float, list[str]]] = {}

    def feed(self, topic: str, type_name: str, t: float, decode: Callable[[], Any]) -> None:
        """`decode` is called only if the message is needed, and may return None."""
        if (plan := self._plans.get(topic)) is None:
            plan = self._plans[topic] = self._plan(topic, type_name)
        is_sensor, period, rules = plan
        if is_sensor:
            self.monitor.heard(topic, t)
        due = period < math.inf and t - self._read_at[topic] >= period
        if not (due or rules) or (message := decode()) is None:
            return
        for name in tuple(rules):
            try:
                value = field(message, self.monitor.rules[name].field)
                if not isinstance(value, bool | int | float | str | None):
                    raise TypeError
                self.monitor.signal(name, t, value, topic)
            except (AttributeError, TypeError):
                rules.remove(name)
                why = f"{type_name} has no number or text at {self.monitor.rules[name].field}"
                self.monitor.events.append(
                    Event(t, "rule_unusable", "medium", False, {"rule": name, "why": why})
                )
        if due:
            self._read_at[topic] = t
            self._read(topic, type_name.rpartition("/")[2], t, message)

    def _plan(self, topic: str, type_name: str) -> tuple[bool, float, list[str]]:
        package, kind = type_name.split("/")[0], type_name.rpartition("/")[2]
        standard = package in ("nav_msgs", "geometry_msgs", "sensor_msgs", "std_msgs")
        period = _PERIODS.get(kind, _PERIODS_BY_NAME.get(topic.rpartition("/")[2], math.inf))
        rules = [
            name
            for name, rule in self.monitor.rules.items()
            if rule.topic and (topic == rule.topic or topic.endswith(f"/{rule.topic}"))
        ]
        return (
            package == "sensor_msgs" or kind == "Odometry",
            period if standard else math.inf,
            rules,
        )

    def _read(self, topic: str, kind: str, t: float, message: Any) -> None:
        monitor = self.monitor
        if kind in ("Odometry", "PoseStamped", "PoseWithCovarianceStamped"):
            self._state = self._state or topic
            if topic == self._state:
                self._read_pose(t, message)
        elif kind == "PointCloud2":
            self._read_points(t, topic, message, point_cloud.unpack(message))
        elif kind == "LaserScan":
            self._read_points(t, topic, message, ranges.from_laser(message, 0.0))
        elif kind == "BatteryState" and (share := message.percentage) >= 0:
            monitor.signal("battery_low", t, float(share / 100 if share > 1.5 else share))
        elif kind in ("Twist", "TwistStamped"):
            monitor.commanded_turn(t, getattr(message, "twist", message).angular.z)
        elif kind in ("Float32MultiArray", "Float64MultiArray") and topic.endswith("actuators"):
            monitor.actuators(t, message.data)
        elif kind == "Bool" and topic.endswith("override"):
            monitor.signal("human_override", t, float(message.data))

    def _read_pose(self, t: float, message: Any) -> None:
        pose = getattr(message.pose, "pose", message.pose)
        p, q = pose.position, pose.orientation
        quaternion = np.array([q.w, q.x, q.y, q.z])
        valid = abs(math.hypot(*quaternion) - 1) < 0.1
        attitude, position = rotation(quaternion) if valid else np.eye(3), np.array([p.x, p.y, p.z])
        self._frames = message.header.frame_id, getattr(message, "child_frame_id", "")
        self._poses.append((stamp := _stamp(message), position, attitude))
        t = stamp if abs(stamp - t) < _SAME_CLOCK else t  # Arrivals jitter, and stamps do not.
        velocity = deviation = None
        if valid and hasattr(message, "twist"):
            v = message.twist.twist.linear
            velocity = attitude @ (v.x, v.y, v.z)
        if hasattr(message.pose, "covariance"):
            # Planar estimators give a huge variance to the height that they do not estimate.
            deviation = math.sqrt(max(0.0, *message.pose.covariance[0:8:7]))
        self.monitor.motion(t, position, velocity, yaw_of(attitude) if valid else None, deviation)

    def _read_points(self, t: float, topic: str, message: Any, points: Array | None) -> None:
        if points is None:
            return
        points = points[:: len(points) // _MOST_POINTS + 1]
        sizes = np.abs(points).sum(axis=1)
        points = points[(sizes > 0) & (sizes < 1e7)]  # Many sensors give zeros for no return.
        frame, stamp = message.header.frame_id, _stamp(message)
        if self._poses and frame != self._frames[0]:
            then, position, attitude = min(self._poses, key=lambda pose: abs(pose[0] - stamp))
            if _PLACED < abs(then - stamp) < _SAME_CLOCK:
                return
            if frame != self._frames[1] and (mount := self._mounts.get(topic)) is not None:
                points = points @ mount[:3, :3].T + mount[:3, 3]
            points = points @ attitude.T + position
        self.monitor.cloud(t, points, topic)
        self.on_cloud(t, topic, points)


def _stamp(message: Any) -> float:
    return float(message.header.stamp.sec + 1e-9 * message.header.stamp.nanosec)
