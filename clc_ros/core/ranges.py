"""Depth images and laser scans as (N, 3) points, x forward, by the reflex node's rules.

NaN is no reading, and +inf a ray that met nothing. None is a malformed message.
"""

from typing import Any

import numpy as np

from clc_ros.core.schema import Array

_DEPTHS = {"16UC1": ("u2", 1e-3), "mono16": ("u2", 1e-3), "32FC1": ("f4", 1.0)}


def from_depth(image: Any, info: Any, min_range: float) -> Array | None:
    """`info` is the latest CameraInfo, or None."""
    if info is None or (info.width, info.height) != (image.width, image.height):
        return None
    fx, _, cx, _, fy, cy, *_ = info.k
    if image.encoding not in _DEPTHS or not (min(fx, fy) > 1e-3 and np.isfinite(fx + fy + cx + cy)):
        return None
    code, metres = _DEPTHS[image.encoding]
    number = np.dtype((">" if image.is_bigendian else "<") + code)
    row = image.width * number.itemsize
    step = row if image.height == 1 else image.step
    if (
        not (row and image.height)
        or step < row
        or step * (image.height - 1) + row > len(image.data)
    ):
        return None
    raw: Any = np.ndarray(
        (image.height, image.width), number, image.data, 0, (step, number.itemsize)
    )
    down, right = np.indices(raw.shape).reshape(2, -1)
    rays = np.column_stack([np.ones(raw.size), (cx - right) / fx, (cy - down) / fy])
    return _along(rays, metres * raw.ravel().astype(float), min_range, np.inf)


def from_laser(scan: Any, min_range: float) -> Array | None:
    described = np.isfinite(scan.angle_min + scan.angle_increment + scan.range_min)
    if len(scan.ranges) and not (described and scan.range_max > scan.range_min):
        return None
    angles = scan.angle_min + scan.angle_increment * np.arange(len(scan.ranges))
    rays = np.column_stack([np.cos(angles), np.sin(angles), np.zeros(len(angles))])
    ranges = np.array(scan.ranges, float)
    return _along(rays, ranges, max(min_range, scan.range_min), scan.range_max)


def _along(rays: Array, ranges: Array, nearest: float, furthest: float) -> Array:
    """As in REP 117, -inf is a ray that met something too near to measure."""
    trusted = np.where((ranges > 0) & (ranges >= nearest), ranges, np.nan)
    trusted[ranges == -np.inf] = nearest * (1 + 1e-9)
    clear = (trusted > furthest) | (trusted == np.inf)
    return np.where(clear[:, None], np.inf, rays * np.where(clear, 0.0, trusted)[:, None])
