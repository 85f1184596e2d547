"""What a skill has shown in the sandbox, and what grade that earns."""

import math
from typing import Literal, get_args

from clc_ros.core.schema import Model, Position
from clc_ros.core.task import Value

Grade = Literal[
    "unverified",
    "replay-passed",
    "held-out-passed",
    "synthetic-passed",
    "adversarial-tested",
    "runtime-monitored",
    "human-approved",
    "certified",
]
GRADES: tuple[Grade, ...] = get_args(Grade)
# `inherited` are an earlier version's cases. A `boundary` run seeks failure, so it may fail.
Stage = Literal["replay", "held_out", "inherited", "synthetic", "boundary", "adversarial"]


class Probe(Model):
    """One run in the sandbox, with all that it takes to repeat it."""

    stage: Stage
    arguments: dict[str, Value]
    start: Position
    conditions: dict[str, float] = {}  # Those that were not as usual.
    seed: int = 0
    # Declined: the skill's own checks refused it, so the interpreter would have had the task.
    outcome: Literal["passed", "failed", "declined"]
    failure: str = ""
    errors: list[float] = []  # For each move, the root mean square distance from the plan.
    worst_error: float = 0.0
    seconds: float = 0.0


class Verification(Model):
    """The three digests say what it holds for."""

    content: str
    envelope: str
    world: str | None
    probes: list[Probe]

    @property
    def runs(self) -> list[Probe]:
        """Those inside the verified range."""
        return [p for p in self.probes if p.stage != "boundary" and p.outcome != "declined"]

    @property
    def successes(self) -> int:
        return sum(each.outcome == "passed" for each in self.runs)

    @property
    def success_bound(self) -> float:
        return success_bound(self.successes, len(self.runs))


def success_bound(successes: int, runs: int) -> float:
    """The rate of success is at least this, with 95% confidence (Clopper-Pearson, one-sided)."""
    if successes in (0, runs):
        return math.pow(0.05, 1 / runs) if successes else 0.0
    from scipy.special import betaincinv

    return float(betaincinv(successes, runs - successes + 1, 0.05))


def reaches(grade: Grade, needed: Grade) -> bool:
    return GRADES.index(grade) >= GRADES.index(needed)
