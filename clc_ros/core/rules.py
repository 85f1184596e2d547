from dataclasses import dataclass

import numpy as np

from clc_ros.core.geofence import Geofence
from clc_ros.core.schema import Array


@dataclass(frozen=True)
class FlightRules:
    """What a plan keeps to, so that the reflex has no reason to step in. From the envelope."""

    speed: float
    acceleration: float
    column_speed: float  # In take-off and landing.
    yaw_rate: float
    lag: float  # Response time and delay together.
    body: float  # Radius and margin together.
    slack: float  # Kept beyond a margin at rest.
    drift: float
    braking: float
    creep: float  # m/s by which wind and moving obstacles may close in.
    fence: Geofence
    unseen_speed: float  # For a move that the sensors do not look along.
    sees_ahead: bool
    sees_sideways: bool
    steepest_seen: float  # rad of climb

    def room(self, speed: Array | float) -> Array:
        """Metres to keep beyond every margin when passing it at this speed."""
        braking_distance = speed * speed / (2 * self.braking) + 0.5 * self.lag * speed
        per_speed = 0.15 * self.lag + self.creep / self.braking
        return np.asarray(self.slack + self.drift * braking_distance + per_speed * speed)
