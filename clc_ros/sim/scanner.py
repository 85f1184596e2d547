"""A range sensor in the sandbox: rays cast across its field of view."""

import math
from typing import Any

import mujoco
import numpy as np

from clc_ros.core.rotations import from_rpy
from clc_ros.core.schema import Array
from clc_ros.reflex.sensors import Sensor

_RAYS_PER_COLUMN = 12.5
_PATTERNS = 8  # Scans take them in turn, so that nothing hides between the rays for long.


class Scanner:
    def __init__(self, sensor: Sensor, columns: int) -> None:
        self._sensor = sensor
        self._body_from_sensor = from_rpy(*sensor.mount.rpy)
        count = round(_RAYS_PER_COLUMN * columns)
        self._patterns = [_rays(count, *sensor.fov, 0.37 * index) for index in range(_PATTERNS)]
        self._count = 0

    def scan(
        self, model: Any, data: Any, world_from_body: Array, rng: np.random.Generator, noise: float
    ) -> Array:
        """(N, 3) hits in the sensor's frame."""
        sensor, rays = self._sensor, self._patterns[self._count % _PATTERNS]
        self._count += 1
        origin = data.qpos[:3] + world_from_body @ sensor.mount.xyz
        in_world = rays @ (world_from_body @ self._body_from_sensor).T
        ranges = cast(model, data, origin, in_world, model.body("drone").id)
        hit = (ranges >= sensor.min_range) & (ranges <= sensor.range)
        hits: Array = rays[hit] * (ranges[hit] + noise * rng.standard_normal(hit.sum()))[:, None]
        return hits


def cast(model: Any, data: Any, origin: Array, rays: Array, through_body: int = -1) -> Array:
    """(N,) metres along (N, 3) unit rays in the world; negative for one that meets nothing."""
    geoms, ranges = np.empty(len(rays), np.int32), np.empty(len(rays))
    mujoco.mj_multiRay(
        *(model, data, origin, rays.ravel(), None, True, through_body),
        *(geoms, ranges, None, len(rays), mujoco.mjMAXVAL),
    )
    return ranges


def _rays(count: int, horizontal: float, vertical: float, shift: float) -> Array:
    """Unit vectors on a Fibonacci lattice, over a camera's pyramid or a lidar's sector."""
    up = 1 - (2 * np.arange(count) + 1) / count
    across = 2 * ((np.arange(count) * (3 - 5**0.5) / 2 + shift) % 1) - 1
    if max(horizontal, vertical) < 3:
        rays = np.column_stack(
            [np.ones(count), across * math.tan(horizontal / 2), up * math.tan(vertical / 2)]
        )
    else:
        z = up * math.sin(vertical / 2)
        flat = np.sqrt(1 - z * z) * np.exp(0.5j * horizontal * across)
        rays = np.column_stack([flat.real, flat.imag, z])
    return rays / np.linalg.norm(rays, axis=1, keepdims=True)
