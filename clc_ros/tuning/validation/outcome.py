"""What came of one scenario on one seed."""

from typing import Literal

from clc_ros.core.schema import Model

Verdict = Literal["passed", "failed", "inconclusive", "error", "skipped"]


class Check(Model):
    kind: Literal["always", "expects", "proves", "when"]
    condition: str
    holds: bool
    left: float | str
    right: float | str
    t: float  # For `always`, when it came nearest to failing, or failed worst.

    @property
    def sides(self) -> str:
        left, right = (f"{x:.4g}" if isinstance(x, float) else x for x in (self.left, self.right))
        return f"{left} against {right}"

    @property
    def slack(self) -> float:
        """By how much it holds. Below zero it does not."""
        if isinstance(self.left, str) or isinstance(self.right, str):
            return 1.0 if self.holds else -1.0
        gap = abs(self.left - self.right)
        return gap if self.holds else -1.0 - gap

    def __str__(self) -> str:
        return f"{self.condition}: {self.sides} at {self.t:.2f} s"


class Outcome(Model):
    scenario: str
    seed: int
    verdict: Verdict
    reason: str = ""
    over_dds: bool = False
    drawn: dict[str, float] = {}  # Where in its range each draw fell, from 0 to 1.
    checks: list[Check] = []
    events: list[tuple[float, str]] = []
    causes: list[str] = []  # What the reflex said. No verdict rests on it.
    trace: dict[str, list[float]] = {}  # `t`, and each measure over time.
    seconds: float = 0.0  # Of wall time.

    @property
    def ok(self) -> bool:
        return self.verdict in ("passed", "skipped")
