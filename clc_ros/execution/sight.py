"""Places a sensor's points in the world, and leaves out those that are the robot itself."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import _clc_arm as native
import numpy as np
from numpy.typing import NDArray

from clc_ros.core.rotations import MOUNT_FROM_OPTICAL
from clc_ros.core.schema import Array
from clc_ros.core.world import Shape
from clc_ros.reflex.arm import ArmEnvelope
from clc_ros.reflex.arm.parts import transform
from clc_ros.reflex.robots import AnyEnvelope

# A "sensor" frame may be optical, and that of its "mount" never is.
Frame = Literal["world", "body", "mount", "sensor"]

_MOST_POINTS = 8000
_OWN_PADDING = 0.02  # m beyond the envelope's, as a cloud is older than the joints that place it


@dataclass(frozen=True)
class Scan:
    """In the world's frame."""

    points: Array  # (N, 3)
    pose: Array | None = None  # (4, 4) of the sensor, which looks along x. None: it is not known.
    fov: tuple[float, float] = (math.tau, math.pi)
    range: float = math.inf
    arm: Array = field(default_factory=lambda: np.empty((0, 4)))  # Spheres that cover an arm.

    def sees_free(self, centres: Array, radius: float, mapped: NDArray[np.bool_]) -> Array:
        """(N,) whether each sphere is in view, with nothing before it and nothing new in it.

        `mapped` says for each point whether the map explains it.
        """
        if self.pose is None:
            gaps = np.linalg.norm(self.points[~mapped, None] - centres, axis=2) - radius
            return np.asarray(gaps.min(axis=0, initial=np.inf) > 0)
        local, rays = (
            (each - self.pose[:3, 3]) @ self.pose[:3, :3] for each in (centres, self.points)
        )
        away, lengths = np.linalg.norm(local, axis=1), np.linalg.norm(rays, axis=1)
        azimuth = np.arctan2(local[:, 1], local[:, 0])
        elevation = np.arctan2(local[:, 2], np.hypot(local[:, 0], local[:, 1]))
        in_view = (abs(azimuth) <= self.fov[0] / 2) & (abs(elevation) <= self.fov[1] / 2)
        along = rays @ local.T / np.maximum(lengths, 1e-9)[:, None]  # To each ray's nearest point.
        meets = (along > 0) & (away**2 - along**2 < radius**2)
        hidden = (
            meets & (lengths[:, None] < away + np.where(mapped[:, None], -radius, radius))
        ).any(axis=0)
        return np.asarray(in_view & (away < self.range) & ~hidden)


class Sight:
    def __init__(self, envelope: AnyEnvelope) -> None:
        self._envelope = envelope

    def scan(
        self,
        source: str,
        points: Array,
        frame: Frame,
        position: Array,
        attitude: Array | None = None,
        holding: Mapping[str, Shape] | None = None,
    ) -> Scan:
        """A drone has an `attitude`, (3, 3) from its body to the world."""
        envelope = self._envelope
        sensor = envelope.obstacles.sensors[source]
        points = points[:: len(points) // _MOST_POINTS + 1]
        points = points[np.abs(points).sum(axis=1) < 1e7]
        body, pose, arm = np.eye(4), None, np.empty((0, 4))
        if isinstance(envelope, ArmEnvelope):
            arm = _spheres(envelope, position, holding or {})
            carried = envelope.machine.native["sources"][source]
            if carried["body"] is not None:
                body = _pose(envelope, position, carried["body"]) @ carried["body_from_link"]
                pose = body @ transform(sensor.mount.xyz, sensor.mount.rpy)
        else:
            body[:3, :3], body[:3, 3] = np.eye(3) if attitude is None else attitude, position
            pose = body @ transform(sensor.mount.xyz, sensor.mount.rpy)
        if frame in ("mount", "sensor") and pose is not None:
            points = points[np.linalg.norm(points, axis=1) >= max(sensor.min_range, 1e-6)]
            if frame == "sensor" and sensor.optical:
                points = points @ MOUNT_FROM_OPTICAL.T
            points = points @ pose[:3, :3].T + pose[:3, 3]
        elif frame == "body":
            points = points @ body[:3, :3].T + body[:3, 3]
        for *centre, radius in arm:
            points = points[np.linalg.norm(points - centre, axis=1) > radius]
        return Scan(points, pose, sensor.fov, sensor.range, arm)


def _pose(envelope: ArmEnvelope, q: Array, body: int) -> Array:
    """(4, 4) from one of an arm's bodies to the world."""
    chain, corners = envelope.machine.native, (np.zeros(3), *np.eye(3))
    origin, *ends = (native.locate(chain, q, 0 * q, body, each)[0] for each in corners)
    return np.block([[(np.array(ends) - origin).T, origin[:, None]], [np.eye(4)[3]]])


def _spheres(envelope: ArmEnvelope, q: Array, holding: Mapping[str, Shape]) -> Array:
    machine, padding = envelope.machine, envelope.obstacles.body_padding + _OWN_PADDING
    tolerance = envelope.arm.cover_tolerance
    held = [machine.tool.part(name, shape, tolerance) for name, shape in holding.items()]
    poses = {body: _pose(envelope, q, body) for body in range(len(q) + 1)}
    spheres = []
    for part in (*machine.parts, *held):
        pose, balls = poses[part.body], part.balls
        centres = balls[:, :3] @ pose[:3, :3].T + pose[:3, 3]
        spheres.append(np.column_stack([centres, balls[:, 3] + padding]))
    return np.vstack(spheres)
