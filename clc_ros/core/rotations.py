"""`a_from_b` is the rotation that takes vectors in frame b into frame a."""

import math

import numpy as np

from clc_ros.core.schema import Array

# A camera's optical frame has z forward, x right and y down. Its mount has x forward and z up.
MOUNT_FROM_OPTICAL = np.array([[0.0, 0.0, 1.0], [-1.0, 0.0, 0.0], [0.0, -1.0, 0.0]])


def rotation(quaternion: Array) -> Array:
    """(3, 3) from a unit quaternion w, x, y, z."""
    w, x, y, z = quaternion.tolist()
    return np.array(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)],
            [2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)],
            [2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)],
        ]
    )


def yaw_of(world_from_body: Array) -> float:
    return math.atan2(world_from_body[1, 0], world_from_body[0, 0])


def from_rpy(roll: float, pitch: float, yaw: float) -> Array:
    """(3, 3): about the fixed x, y and z axes, in that order."""
    halves = np.diag([roll, pitch, yaw]) / 2
    about_x, about_y, about_z = (
        rotation(np.append(np.cos(each.sum()), np.sin(each))) for each in halves
    )
    return about_z @ about_y @ about_x
