from dataclasses import dataclass

import numpy as np

from clc_ros.core.geofence import Geofence
from clc_ros.core.schema import Array


@dataclass(frozen=True)
class Tracking:
    """How closely a robot follows a plan, in the units of its position."""

    unit: str
    lead: float  # s by which a velocity is sent early, to make up for a typical lag
    gain: float  # 1/s on the error in position
    damping: float  # On the error in velocity.
    recovery: float  # 1/s at which the pace picks up after a stop
    leash: tuple[float, float]  # The errors at which the reference begins to slow, and waits.
    arrived: float
    negligible: float  # An error too small to be taken for drift.
    at_rest: float
    stray: float  # Paths farther apart than this are different ones.
    start_slack: tuple[float, ...]  # No robot stands exactly where it stood before.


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

    @property
    def tracking(self) -> Tracking:
        return Tracking(
            unit="m",
            lead=0.7 * self.lag,
            gain=0.75 / self.lag,
            damping=0.4,
            recovery=self.acceleration / self.speed,
            leash=(0.6, 1.0),
            arrived=0.2,
            negligible=0.005,
            at_rest=0.3,
            stray=self.body,
            start_slack=(0.5, 0.5, 0.3),
        )

    def room(self, speed: Array | float) -> Array:
        """Metres to keep beyond every margin when passing it at this speed."""
        braking_distance = speed * speed / (2 * self.braking) + 0.5 * self.lag * speed
        per_speed = 0.15 * self.lag + self.creep / self.braking
        return np.asarray(self.slack + self.drift * braking_distance + per_speed * speed)
