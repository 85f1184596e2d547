"""Where a version of a skill stands in its life, and on whose word."""

from typing import Literal

from clc_ros.core.schema import Model

State = Literal[
    "candidate",
    "proposed",
    "probed",
    "tested",
    "probationary",
    "active",
    "monitored",
    "revised",
    "retired",
]
IN_FORCE: tuple[State, ...] = ("probationary", "active", "monitored")
WAITING: tuple[State, ...] = ("candidate", "proposed", "probed", "tested")


class Approval(Model):
    by: str
    at: float  # Unix time
    basis: tuple[str, ...]  # The card's, when it was given.


class Answer(Model):
    """A person's word on something that no run has shown."""

    holds: bool
    by: str
    at: float


class Certificate(Model):
    """The user's campaign passed in Gazebo. It claims nothing more."""

    campaign: str
    scenarios: list[str]
    runs: int  # Of the skill itself.
    at: float
    basis: tuple[str, ...]


class Usage(Model):
    """One version's record on the robot. Times are Unix times."""

    runs: int = 0
    successes: int = 0
    clean: int = 0  # In a row, since it last failed or changed its state.
    recent: list[bool] = []  # The last runs' success, oldest first.
    verified: float | None = None
    in_force_since: float | None = None
    last_run: float | None = None
    last_record: str = ""
    demoted: str = ""  # Why, until it is active again or retired.
    drifted: int = 0  # The last episode that showed drift.
    diagnosed: float = 0.0  # The rise in its errors that was last looked into.


class AuditEntry(Model):
    at: float
    name: str
    version: int
    before: State | None  # None: the version is new.
    after: State
    by: str
    reason: str
