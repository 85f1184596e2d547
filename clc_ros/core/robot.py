"""What passes between the executor and a robot behind its reflex, in a node or a sandbox alike."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from clc_ros.core.plan import Phase
from clc_ros.core.schema import Array
from clc_ros.core.tool import ToolState

# m/s or rad/s by which the reflex must change a command before that counts as stepping in.
_NOTABLE_CHANGE = 0.5
# The causes that are no fault.
ROUTINE = {"command_stale", "speed_limit", "yaw_rate_limit", "acceleration_limit", "tool_speed"}
BARRIERS = {
    "obstacle",
    "keep_out",
    "geofence",
    "unseen",
    "joint_limit",
    "self_collision",
    "workspace",
}
# Each of these always stops the robot.
MISSING_INPUTS = {"state_stale", "sensor_stale", "sensor_blind", "people_stale"}
PERSON = "person"  # No fault either, but it always counts as stepping in.


@dataclass(frozen=True, slots=True)
class State:
    t: float
    position: Array  # A drone's centre in the world frame, or an arm's joints.
    velocity: Array
    yaw: float = 0.0


@dataclass(frozen=True, slots=True)
class Command:
    velocity: Array
    yaw_rate: float = 0.0
    phase: Phase = "flight"
    tool: ToolState | None = None

    @property
    def needed_phase(self) -> str:
        """What the reflex reports once it has taken on this command's phase or tool."""
        return self.tool.phase if self.tool else self.phase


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
    latency: float = math.nan  # s from the reflex's wake-up to its command
    of_joints: bool = False  # `requested` and `sent` are an arm's joint velocities.

    @classmethod
    def of(cls, status: Any, t: float) -> Self:
        """From a ReflexStatus, which may be rclpy's object or rosbags'."""
        if of_joints := len(status.joint_sent) > 0:
            requested, sent = status.joint_requested, status.joint_sent
        else:
            requested, sent = ((v.x, v.y, v.z) for v in (status.requested, status.sent))
        return cls(
            t=t,
            mode=status.mode,
            causes=tuple(filter(None, status.causes.split(","))),
            phase=status.phase,
            requested=np.array(requested),
            sent=np.array(sent),
            speed=status.speed,
            obstacle_clearance=status.obstacle_clearance,
            fence_clearance=status.fence_clearance,
            latched=tuple(filter(None, status.latched.split(","))),
            latency=status.latency,
            of_joints=of_joints,
        )

    @property
    def interventions(self) -> tuple[str, ...]:
        """The faults, and the barriers that are holding the robot back. Idling is neither."""
        if not self.causes:
            return ()
        notable = math.dist(self.requested, self.sent) > _NOTABLE_CHANGE
        routine = ROUTINE if notable else ROUTINE | BARRIERS
        routine = routine | {"obstacle"} if self.of_joints and self._only_slowed else routine
        return tuple(cause for cause in self.causes if cause not in routine)

    @property
    def _only_slowed(self) -> bool:
        """By less than half, and in the same direction. That is how an arm passes close things."""
        asked, sent = math.hypot(*self.requested), math.hypot(*self.sent)
        return sent > asked / 2 and float(self.requested @ self.sent) > 0.97 * asked * sent

    @property
    def missing_inputs(self) -> tuple[str, ...]:
        """What the reflex must hear before it lets the robot move."""
        return tuple(cause for cause in self.causes if cause in MISSING_INPUTS)

    @property
    def taken_over(self) -> bool:
        """Whether a fault keeps the reflex from following commands."""
        own_way = self.mode == "stop" or (self.mode == "land" and self.phase != "landing")
        return own_way and not (ROUTINE | BARRIERS | {PERSON}).issuperset(self.causes)
