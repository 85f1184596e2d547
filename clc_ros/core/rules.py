from dataclasses import dataclass

import numpy as np

from clc_ros.core.schema import Array, Point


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
    fence_min: Point
    fence_max: Point

    def room(self, speed: Array | float) -> Array:
        """Metres to keep beyond every margin when passing it at this speed."""
        braking_distance = speed * speed / (2 * self.braking) + 0.5 * self.lag * speed
        return np.asarray(self.slack + self.drift * braking_distance + 0.15 * self.lag * speed)
