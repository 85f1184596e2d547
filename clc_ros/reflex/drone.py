from pathlib import Path
from typing import Self

import _clc_reflex as native

from clc_ros.reflex.envelope import Envelope


class DroneReflex(native.DroneReflex):
    """Filters velocity commands so that the drone can always stop. SI units, world frame.

    `set_obstacles(points, stamp)` takes the latest (N, 3) scan. `step(t, position, velocity,
    command)` never raises, and returns a decision with a finite `command`, a `mode` and a `cause`.
    Send every command that it returns: it predicts through the ones that are still in flight.
    """

    def __init__(self, envelope: Envelope) -> None:
        super().__init__(to_native(envelope))

    @classmethod
    def from_yaml(cls, path: str | Path) -> Self:
        """Raises ValueError, naming the file, the line and the cause."""
        return cls(Envelope.from_yaml(path))


def to_native(envelope: Envelope) -> native.DroneEnvelope:
    vehicle, obstacles, column = envelope.vehicle, envelope.obstacles, envelope.column
    values = vehicle.model_dump(exclude={"mass"}) | {
        "max_speed": envelope.top_speed,
        "max_acceleration": max(vehicle.max_acceleration, vehicle.braking),
        "min_response_time": min(vehicle.min_response_time, vehicle.response_time),
        "fence_min": envelope.geofence.min,
        "fence_max": envelope.geofence.max,
        "margin": obstacles.margin,
        "sensor_timeout": obstacles.timeout,
        "min_range": obstacles.min_range,
        "max_points": obstacles.max_points,
        "empty_is_clear": obstacles.empty_is_clear,
        "mount_xyz": obstacles.mount.xyz,
        "mount_rpy": obstacles.mount.rpy,
        "column_speed": column.speed,
        "column_radius": column.radius + vehicle.position_error,
        "ground_top": column.ground + column.roughness,
        "period": 1 / envelope.rate,
        "command_timeout": envelope.timeouts.command,
        "state_timeout": envelope.timeouts.state,
        "clock_timeout": envelope.timeouts.clock,
    }
    result = native.DroneEnvelope()
    for name, value in values.items():
        setattr(result, name, value)
    return result
