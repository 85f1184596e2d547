"""A log's scans as the reflex's node would take them."""

import numpy as np
from scipy.spatial.transform import Rotation

from clc_ros.core.rotations import from_rpy
from clc_ros.core.schema import Array
from clc_ros.importers.bag import Cloud, Odometry
from clc_ros.importers.reflex_log import ReflexLog
from clc_ros.reflex import DroneReflex
from clc_ros.reflex.envelope import Envelope

_BLIND = np.full((1, 3), np.nan)
_ROUNDING = 1e-6  # s


class Scans:
    """Hands a source's scans to a reflex as they arrive. One that the log lacks is all clear."""

    def __init__(self, log: ReflexLog, envelope: Envelope, source: str) -> None:
        sensors = envelope.obstacles.sensors
        self._odometry, self._envelope, self._source = log.odometry, envelope, source
        self._clouds = log.scans(sensors[source], only=len(sensors) == 1)
        self._next = next(self._clouds, None)
        self.logged = self._next is not None
        # A clip starts in mid-flight. A sensor that it has not yet caught is not missing.
        self.begin = float(log.odometry.times[0])
        if self._next:
            self.begin += min(max(self._next.arrival - self.begin, 0.0), sensors[source].timeout)

    def feed(self, reflex: DroneReflex, t: float) -> None:
        if not self.logged:
            reflex.set_obstacles(np.empty((0, 3)), t, self._source, self._transform(t))
        while self._next and self._next.arrival <= t + _ROUNDING:
            points = place(self._next, self._odometry, self._envelope, self._source)
            if points is not None:
                stamp = self._next.stamp
                reflex.set_obstacles(points, stamp, self._source, self._transform(stamp))
            self._next = next(self._clouds, None)

    def _transform(self, stamp: float) -> Array | None:
        pose = _pose(self._odometry, stamp, self._envelope.timeouts.state)
        return np.block([[pose[1].as_matrix(), pose[0][:, None]], [np.eye(4)[3]]]) if pose else None


def place(
    cloud: Cloud, odometry: Odometry, envelope: Envelope, source: str = "points"
) -> Array | None:
    """(N, 3) world points for `set_obstacles`. None if no pose is known for the cloud's stamp."""
    sensor, points = envelope.obstacles.sensors[source], cloud.points
    if points is None or len(points) > envelope.obstacles.max_points:
        return _BLIND
    if len(points) == 0:
        return points if sensor.empty_is_clear else _BLIND
    if cloud.frame and cloud.frame == odometry.frame:
        return points
    pose = _pose(odometry, cloud.stamp, envelope.timeouts.state)
    if pose is None:
        return None
    hits = points[np.isfinite(points).all(axis=1)]
    hits = hits[np.linalg.norm(hits, axis=1) >= sensor.min_range]
    if len(hits) == 0:  # An infinite point is a ray that met nothing.
        return hits if np.isinf(points).any() else _BLIND
    if not (cloud.frame and cloud.frame == odometry.body_frame):
        if sensor.optical and sensor.type == "cloud":
            hits = hits[:, [2, 0, 1]] * [1, -1, -1]
        hits = hits @ from_rpy(*sensor.mount.rpy).T + sensor.mount.xyz
    position, world_from_body = pose
    return np.asarray(world_from_body.apply(hits) + position)


def _pose(odometry: Odometry, stamp: float, tolerance: float) -> tuple[Array, Rotation] | None:
    """Between the samples on either side, or else carried on from the one before."""
    index = int(odometry.latest(stamp))
    elapsed = stamp - odometry.times[index]
    position, attitude = odometry.positions[index], odometry.world_from_body[index]
    if abs(elapsed) > tolerance or np.isnan(position).any():
        return None
    after = min(index + 1, len(odometry.times) - 1)
    gap = odometry.times[after] - odometry.times[index]
    if not (0 < elapsed < gap <= tolerance) or np.isnan(odometry.positions[after]).any():
        return position + elapsed * odometry.velocities[index], attitude
    turn = (attitude.inv() * odometry.world_from_body[after]).as_rotvec()
    share = elapsed / gap
    return (
        position + share * (odometry.positions[after] - position),
        attitude * Rotation.from_rotvec(share * turn),
    )
