"""MAVLink's frames are north-east-down and forward-right-down. Each change is its own inverse."""

import numpy as np

from clc_ros.core.schema import Array

WORLD = np.array([[0.0, 1.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, -1.0]])
BODY = np.diag([1.0, -1.0, -1.0])


def attitude(world_from_body: Array) -> Array:
    return WORLD @ world_from_body @ BODY
