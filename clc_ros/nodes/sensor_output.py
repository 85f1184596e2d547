"""Publishes a simulated scan as the kind of message that its source names."""

import array
import math
from typing import Any

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image, LaserScan
from std_msgs.msg import Header

from clc_ros.core.rotations import MOUNT_FROM_OPTICAL
from clc_ros.core.schema import Array
from clc_ros.nodes import messages, readings
from clc_ros.reflex.sensors import Source
from clc_ros.sim.simulator import SENSOR_FRAME

_PIXELS = 200  # Across the wider side of an image.
_WIDEST_IMAGE = 2.6  # rad
_BEAMS = 1440


class SensorOutput:
    def __init__(self, node: Node, source: Source) -> None:
        self.source = source
        self.scans = node.create_publisher(messages.SCANS[source.type], source.topic, 5)
        if source.type == "depth":
            self._calibrations = node.create_publisher(CameraInfo, source.calibration_topic, 5)

    def publish(self, points: Array, stamp: Any) -> None:
        """(N, 3) in the sensor's frame, x forward. A ray that has no point met nothing."""
        source, header = self.source, Header(stamp=stamp, frame_id=SENSOR_FRAME)
        if source.type == "depth":
            calibration, image = _depth_image(points, source, header)
            self._calibrations.publish(calibration)
            self.scans.publish(image)
        elif source.type == "scan":
            self.scans.publish(_laser_scan(points, source, header))
        else:
            points = points @ MOUNT_FROM_OPTICAL if source.optical else points
            self.scans.publish(readings.points(points, header))


def _depth_image(points: Array, source: Source, header: Any) -> tuple[Any, Any]:
    sides = 2 * np.tan(np.minimum(source.fov, _WIDEST_IMAGE) / 2)
    focus = _PIXELS / sides.max()
    width, height = size = np.ceil(focus * sides).astype(int)
    cx, cy = middle = (size - 1) / 2
    ahead = points[points[:, 0] > 1e-3]
    pixels = np.rint(middle - focus * ahead[:, 1:] / ahead[:, :1]).astype(int)
    inside = ((pixels >= 0) & (pixels < size)).all(axis=1)
    depths = np.full((height, width), np.inf, "<f4")
    np.minimum.at(depths, (pixels[inside, 1], pixels[inside, 0]), ahead[inside, 0])
    shared = {"header": header, "width": int(width), "height": int(height)}
    image = Image(encoding="32FC1", step=4 * int(width), **shared)
    image.data = array.array("B", depths.tobytes())
    return CameraInfo(k=np.array([focus, 0, cx, 0, focus, cy, 0, 0, 1]), **shared), image


def _laser_scan(points: Array, source: Source, header: Any) -> Any:
    half = min(source.fov[0] / 2, math.pi)
    step = 2 * half / (_BEAMS - 1)
    beams = np.rint((np.arctan2(points[:, 1], points[:, 0]) + half) / step).astype(int)
    inside = (beams >= 0) & (beams < _BEAMS)
    ranges = np.full(_BEAMS, np.inf)
    np.minimum.at(ranges, beams[inside], np.hypot(*points[inside, :2].T))
    return LaserScan(
        header=header,
        angle_min=-half,
        angle_max=half,
        angle_increment=step,
        range_max=2.0 * (source.range or 500.0),
        ranges=ranges.tolist(),
    )
