"""Why a task got its mode. This is part of each task's audit record."""

from typing import Literal

from clc_ros.core.card import Latency
from clc_ros.core.schema import Model, Point, Position
from clc_ros.core.world import Shape

Sign = Literal["repeated_stops", "oscillation", "same_plan", "no_motion"]


class Check(Model):
    name: str
    passed: bool
    detail: str = ""


class Weighed(Model):
    """One candidate. Its motion is generated only once every other check has passed."""

    skill: str  # name@version
    checks: list[Check]

    @property
    def failed(self) -> list[Check]:
        return [each for each in self.checks if not each.passed]


class Hint(Model):
    """Advice for an interpreter, which may ignore it."""

    sign: Sign
    text: str
    avoid: list[Shape] = []  # In the world's frame.


class Routing(Model):
    latency: Latency = "L0"
    text: str = ""  # The sentence, if the request was one.
    envelope: str = ""  # Its digest.
    approved_by: str = ""  # This run.
    skill_approved_by: str = ""
    candidates: list[Weighed] = []
    unlisted: int = 0  # Further skills for this task type.
    permissions: list[str] = []  # What the plan needs.
    fallback: Literal["interpreter", "hold"] = "hold"
    pace: float = 1.0  # The share of its quickest timing at which the skill runs.
    interpreter: str = ""  # The one that was called.
    hint: Hint | None = None


class Attempt(Model):
    """A decision that called an interpreter or ran a skill, and what followed."""

    task: str
    world: str
    skill: str | None = None
    interpreter: str = ""
    hint: Hint | None = None
    outcome: Literal["planned", "no_plan", "done", "failed", "interrupted"] = "planned"
    failure: str = ""
    moved: bool = False
    stopped: bool = False  # A barrier of the reflex was holding the robot back when it failed.
    # Of a failure in a move whose path was free to choose: where the drone's centre or the tool
    # was, which way it was to go, and a few positions along that move.
    place: Point | None = None
    ahead: Point | None = None
    way: list[Position] = []
