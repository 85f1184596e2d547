"""What passes between the executor and a robot behind its reflex, in a node or a sandbox alike."""

import math
from dataclasses import dataclass

from clc_ros.core.plan import Phase
from clc_ros.core.schema import Array

# m/s by which the reflex must change a command before that counts as stepping in.
_NOTABLE_CHANGE = 0.5


@dataclass(frozen=True, slots=True)
class State:
    t: float
    position: Array
    velocity: Array  # In the world frame.
    yaw: float


@dataclass(frozen=True, slots=True)
class Command:
    velocity: Array
    yaw_rate: float = 0.0
    phase: Phase = "flight"


@dataclass(frozen=True, slots=True)
class ReflexReport:
    """One decision of the reflex."""

    t: float
    mode: str
    causes: tuple[str, ...]
    phase: str
    requested: Array
    sent: Array
    speed: float
    clearance: float
    yaw_rate: float = 0.0  # As sent.

    @property
    def interventions(self) -> tuple[str, ...]:
        """The causes for which the reflex is holding the robot back. Idling is none."""
        if not self.causes:
            return ()
        notable = math.dist(self.requested, self.sent) > _NOTABLE_CHANGE
        routine = {"command_stale", "speed_limit", "yaw_rate_limit"}
        if not notable:
            routine |= {"obstacle", "geofence"}
        return tuple(cause for cause in self.causes if cause not in routine)
