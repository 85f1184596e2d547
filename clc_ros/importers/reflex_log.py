"""What else a drone's reflex hears, from a bag: each sensor, the battery, the stop button."""

import heapq
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np

from clc_ros.core import point_cloud, ranges
from clc_ros.core.progress import silent
from clc_ros.importers.bag import Bag, Cloud
from clc_ros.importers.messages import matching, stamp_of
from clc_ros.reflex.sensors import Sensor


class ReflexLog(Bag):
    """A role may also be `TYPE TOPIC`. Such a topic is looked for in the odometry's namespace."""

    def topic(self, role: str) -> str | None:
        kind, _, name = role.rpartition(" ")
        if not kind:
            return super().topic(role)
        present = self._recording.types
        found = self._beside_odometry(name, matching(name.removeprefix("~/"), sorted(present)))
        if len(found) > 1:
            raise self.error(f"has {' and '.join(found)}; choose the robot with --odom")
        if found and present[found[0]] != kind:
            raise self.error(f"{found[0]}: is {present[found[0]]}, not {kind}")
        return found[0] if found else None

    def scans(self, sensor: Sensor, only: bool) -> Iterator[Cloud]:
        """One at a time. For the `only` sensor, `--points` may name another topic of clouds."""
        if (
            only
            and sensor.type == "cloud"
            and (sensor.topic == "points" or self._named.get("points"))
        ):
            yield from self.clouds()
            return
        if self._named.get("points"):
            raise self.error(
                "--points is for an envelope with one cloud; this one names its topics"
            )
        topics = [f"{sensor.message_type} {sensor.topic}"]
        topics += [f"sensor_msgs/msg/CameraInfo {sensor.info_topic}"] * (sensor.type == "depth")
        info = None
        streams = [self._messages(each, silent) for each in reversed(topics)]
        for recorded, message in heapq.merge(*streams, key=lambda each: each[0]):
            frame = ""  # The sensor's.
            if hasattr(message, "distortion_model"):
                matrix = message.k if hasattr(message, "k") else message.K  # As ROS 1 spells it.
                info = SimpleNamespace(width=message.width, height=message.height, k=matrix)
                continue
            if sensor.type == "cloud":
                frame, points = message.header.frame_id, point_cloud.unpack(message)
            elif sensor.type == "depth":
                points = ranges.from_depth(message, info, sensor.min_range)
            else:
                points = ranges.from_laser(message, sensor.min_range)
            yield Cloud(float(self.odometry.clock(recorded)), stamp_of(message), frame, points)

    def health(self) -> list[tuple[float, str, Any]]:
        """In order of time: `battery` as a share, `position_std` in metres, `emergency_stop`."""
        rows: list[tuple[float, str, Any]] = []
        in_percent = False
        for recorded, message in self._messages("sensor_msgs/msg/BatteryState battery"):
            in_percent |= message.percentage > 1.5  # Its last percent must not read as full.
            rows.append((recorded, "battery", message.percentage / (100 if in_percent else 1)))
        for recorded, message in self._messages("std_msgs/msg/Bool emergency_stop"):
            rows.append((recorded, "emergency_stop", bool(message.data)))
        for recorded, message in self._messages("odom"):
            variance = np.fmax.reduce(message.pose.covariance[[0, 7, 14]])
            rows.append((recorded, "position_std", max(float(variance), 0.0) ** 0.5))
        rows.sort(key=lambda each: each[0])
        times = self.odometry.clock(np.array([each[0] for each in rows])).tolist()
        return [(t, name, value) for t, (_, name, value) in zip(times, rows, strict=True)]
