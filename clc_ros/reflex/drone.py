import math
from pathlib import Path
from typing import Any, Self

import _clc_reflex as native

from clc_ros.core.geofence import corners
from clc_ros.reflex.envelope import Envelope
from clc_ros.reflex.sensors import Sensor


class DroneReflex(native.DroneReflex):
    """Filters velocity commands so that the drone can always stop. SI units, world frame.

    `set_obstacles(points, stamp)` takes the latest (N, 3) scan. `step(t, position, velocity,
    command)` never raises, and returns a decision with a finite `command`, a `mode` and a `cause`.
    It predicts through the commands that are still in flight, so send every one that it returns,
    or say with `sent` what went instead.
    """

    def __init__(self, envelope: Envelope) -> None:
        super().__init__(to_native(envelope))

    @classmethod
    def from_yaml(cls, path: str | Path) -> Self:
        """Raises ValueError, naming the file, the line and the cause."""
        return cls(Envelope.from_yaml(path))


def to_native(envelope: Envelope) -> dict[str, object]:
    """As cpp_reflex/python/envelope.hpp reads it."""
    vehicle, obstacles, column = envelope.vehicle, envelope.obstacles, envelope.column
    failsafes: Any = envelope.failsafes
    zones = envelope.geofence.keep_out.values()
    polygons = [(envelope.geofence.polygon, False), *((zone.polygon, True) for zone in zones)]
    return vehicle.model_dump() | {
        "max_speed": envelope.top_speed,
        "free_speed": envelope.free_speed,
        "max_acceleration": max(vehicle.max_acceleration, vehicle.braking),
        "min_response_time": min(vehicle.min_response_time, vehicle.response_time),
        "fence": envelope.geofence.model_dump(),
        "keep_out_boxes": [zone.model_dump() for zone in zones if not zone.polygon],
        "polygons": [
            {"corners": [(c.real, c.imag) for c in corners(polygon)], "keep_out": keep_out}
            for polygon, keep_out in polygons
            if polygon
        ],
        "margin": obstacles.margin,
        "obstacle_speed": obstacles.speed,
        "memory": obstacles.memory,
        "slide": obstacles.slide,
        "max_points": obstacles.max_points,
        "sources": {
            name: _source(each, envelope) for name, each in sorted(obstacles.sensors.items())
        },
        "column_speed": column.speed,
        "column_radius": column.radius + envelope.flight_rules().slack,
        "ground_top": column.ground + column.roughness,
        "hover_min_height": envelope.hover.min_height,
        "hover_max_height": envelope.hover.max_height,
        "period": 1 / envelope.rate,
        "command_timeout": envelope.timeouts.command,
        "state_timeout": envelope.timeouts.state,
        "clock_timeout": envelope.timeouts.clock,
        "battery_timeout": envelope.timeouts.battery or math.inf,
        "policies": failsafes.model_dump(),
        "max_jump": failsafes.position_jump.limit,
        "max_position_std": failsafes.localisation_uncertain.limit,
        "max_tilt": failsafes.tilt.limit,
        "low_battery": failsafes.battery_low.limit,
        "critical_battery": failsafes.battery_critical.limit,
        "unresponsive_error": failsafes.controller_unresponsive.limit,
        "unresponsive_time": failsafes.controller_unresponsive.time,
        "least_braking_share": failsafes.weak_braking.limit,
        "max_hover_time": failsafes.hover_timeout.limit,
        "deadline": failsafes.deadline_missed.limit,
    }


def _source(sensor: Sensor, envelope: Envelope) -> dict[str, object]:
    # What comes nearer than `min_range` vanishes, so it has to be remembered too.
    nothing_hides = sensor.min_range + math.hypot(*sensor.mount.xyz) <= envelope.vehicle.radius
    return sensor.native() | {"all_round": sensor.all_round and nothing_hides}
