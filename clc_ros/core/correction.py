"""What went wrong in a task, and what was done about it."""

from typing import Literal

from clc_ros.core.schema import Model, Number

FaultCheck = Literal[
    "progress",  # The robot got no further.
    "postcondition",
    "action",
    "grip",
    "start",  # The robot was not where, or not as, its plan begins.
    "map",  # What is left of the plan is no longer clear.
    "plan",  # There is none.
    "condition",  # This and the next five are the monitor's.
    "assumption",
    "residual",
    "latency",
    "intervention",
    "permission",
    "stop",  # A latch, a pilot or a user.
]
Scope = Literal["step", "task", "mission"]
Rung = Literal["fix", "replan", "block"]


class Fault(Model):
    """A check that failed."""

    check: FaultCheck
    cause: str  # One word. Where the reflex held the robot, it is the reflex's.
    message: str
    step: str = ""
    position: tuple[Number, ...] = ()  # Of the robot.
    measured: Number | None = None
    limit: Number | None = None


class Correction(Model):
    """One try on the ladder."""

    t: float
    level: Scope
    rung: Rung
    fault: Fault
    remedy: str  # What was done, or why nothing could be.
