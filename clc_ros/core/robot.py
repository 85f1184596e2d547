"""What passes between the executor and a robot behind its reflex, in a node or a sandbox alike."""

import math
from dataclasses import dataclass

from clc_ros.core.plan import Phase
from clc_ros.core.schema import Array

# m/s by which the reflex must change a command before that counts as stepping in.
_NOTABLE_CHANGE = 0.5
# The causes that are no fault.
ROUTINE = {"command_stale", "speed_limit", "yaw_rate_limit"}
BARRIERS = {"obstacle", "keep_out", "geofence", "unseen"}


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
    obstacle_clearance: float = math.nan
    fence_clearance: float = math.nan
    yaw_rate: float = 0.0  # As sent.
    latched: tuple[str, ...] = ()

    @property
    def interventions(self) -> tuple[str, ...]:
        """The faults, and the barriers that are holding the robot back. Idling is neither."""
        if not self.causes:
            return ()
        notable = math.dist(self.requested, self.sent) > _NOTABLE_CHANGE
        routine = ROUTINE if notable else ROUTINE | BARRIERS
        return tuple(cause for cause in self.causes if cause not in routine)

    @property
    def taken_over(self) -> bool:
        """Whether a fault keeps the reflex from following commands."""
        own_way = self.mode == "stop" or (self.mode == "land" and self.phase != "landing")
        return own_way and not (ROUTINE | BARRIERS).issuperset(self.causes)
