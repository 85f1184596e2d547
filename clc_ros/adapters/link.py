"""What every link to an autopilot reports and can ask for. All of it is east-north-up."""

import math
from dataclasses import dataclass, field
from typing import Protocol

from clc_ros.core.schema import Array


@dataclass(frozen=True, slots=True)
class Motion:
    stamp: float
    position: Array
    velocity: Array  # In the world frame.
    world_from_body: Array  # (3, 3); the body is forward-left-up.
    turning: Array  # rad/s, in the body frame
    variance: float = 0.0  # m², the largest along any axis; 0 if unknown
    resets: int = 0  # Changes when the estimator is reset.


@dataclass(frozen=True, slots=True)
class Fix:
    stamp: float
    latitude: float
    longitude: float
    altitude: float
    accuracy: float  # m, horizontal; infinite without a fix


@dataclass(frozen=True, slots=True)
class Status:
    mode: str
    armed: bool


@dataclass
class Telemetry:
    """A link appends to the lists, and their reader empties them."""

    motions: list[Motion] = field(default_factory=list)
    fixes: list[Fix] = field(default_factory=list)
    statuses: list[Status] = field(default_factory=list)
    charges: list[tuple[float, float]] = field(default_factory=list)  # Share, and volts.
    remarks: list[str] = field(default_factory=list)  # What the autopilot warns of or refuses.
    airborne: bool | None = None
    round_trip: float = math.nan  # s
    timeout: float = math.nan  # s, the value of the firmware's parameter


class Link(Protocol):
    """No request waits for its answer: only a later status confirms it."""

    telemetry: Telemetry

    def send_velocity(self, velocity: Array, yaw_rate: float) -> None: ...

    def request_mode(self, mode: str) -> None: ...

    def request_arming(self) -> None: ...

    def request_takeoff(self, height: float) -> None: ...
