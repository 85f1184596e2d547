"""Which changed condition explains a drift. The sandbox repeats a drifted run under each."""

from dataclasses import dataclass

import numpy as np

from clc_ros.core.card import Card
from clc_ros.core.conditions import UNITS, Conditions
from clc_ros.core.evidence import Probe
from clc_ros.core.progress import Progress
from clc_ros.core.schema import Array
from clc_ros.core.task import Task
from clc_ros.core.workers import Workers
from clc_ros.sim.conditions import USUAL, Span, spans_of
from clc_ros.sim.trial import Testbed
from clc_ros.skills.attempt import Attempt, attempt
from clc_ros.skills.candidate import Case
from clc_ros.skills.drift import Drift, row_of

# The likeliest first. A weak battery looks like a payload, and the robot reports its charge.
_SUSPECTS = ("payload", "wind", "noise", "delay")
_REACH = 1.5  # Times the span that verification probes.
_HALVINGS = 5
_MODEL_ERROR = 0.2  # By which the sandbox's logarithms of errors may miss the robot's.
_WORST_FIT = 2.5  # Standard deviations.
_ALIKE = 0.5  # Standard deviations between two fits that nothing tells apart.


@dataclass(frozen=True)
class Cause:
    condition: str
    value: float
    misfit: float  # Standard deviations between the errors that it predicts and the robot's.

    def __str__(self) -> str:
        return f"{self.condition} of about {self.value:g} {UNITS[self.condition]}".strip()


@dataclass(frozen=True)
class Repeat:
    """The latest drifted run, to be made again in the sandbox."""

    card: Card
    drift: Drift
    task: Task
    testbed: Testbed
    workers: Workers

    def under(self, changes: list[Conditions]) -> list[Probe]:
        told = {k: v for k, v in self.drift.runs[-1].conditions.items() if k in USUAL}
        cases = [Case(self.task, conditions={**told, **each}) for each in changes]
        jobs = [Attempt(self.card, self.testbed, case, "boundary", 0) for case in cases]
        return list(self.workers.map(attempt, jobs))


def diagnose(repeat: Repeat, progress: Progress) -> list[Cause]:
    """The likeliest cause, and those that would look the same. None at all if nothing fits."""
    card, drift = repeat.card, repeat.drift
    spans = spans_of(repeat.testbed.envelope, card.expects)
    told = drift.runs[-1].conditions
    brackets = {name: [0.0, _REACH] for name in _SUSPECTS if name in spans and name not in told}
    title, (usual,) = f"Diagnosing {card.name}", repeat.under([{}])
    if usual.outcome != "passed":
        return []
    best: dict[str, Cause] = {}
    for done in range(_HALVINGS):
        progress(title, done, _HALVINGS)
        values = {name: _middle(spans[name], ends) for name, ends in brackets.items()}
        probes = repeat.under([{name: value} for name, value in values.items()])
        for (name, value), probe in zip(values.items(), probes, strict=True):
            off = _deviations(drift, usual, probe)
            too_harsh = probe.outcome != "passed" or np.nansum(off[drift.risen]) > 0
            brackets[name][bool(too_harsh)] = sum(brackets[name]) / 2
            cause = Cause(name, value, _misfit(drift, off))
            best[name] = min(best.get(name, cause), cause, key=lambda each: each.misfit)
    progress(title, _HALVINGS, _HALVINGS)
    unexplained = _misfit(drift, _deviations(drift, usual, usual))
    least = min((each.misfit for each in best.values()), default=0.0)
    limit = min(_WORST_FIT, least + _ALIKE, 0.75 * unexplained)
    return [each for each in best.values() if each.misfit <= limit]


def _middle(span: Span, ends: list[float]) -> float:
    return float(f"{span.at(sum(ends) / 2):.3g}")


def _deviations(drift: Drift, usual: Probe, changed: Probe) -> Array:
    """Of the predicted errors from the robot's. A change adds to what the robot had, in squares."""
    moves = len(drift.now) - 1
    before, after = (row_of(each.errors, each.worst_error, moves) for each in (usual, changed))
    predicted = np.sqrt(drift.baseline**2 + np.maximum(after**2 - before**2, 0.0))
    off: Array = np.log(predicted / drift.now) / np.hypot(drift.spread, _MODEL_ERROR)
    return off


def _misfit(drift: Drift, off: Array) -> float:
    """A change that stops the sandbox where the robot went on is no explanation."""
    compared = np.isfinite(drift.now) & np.isfinite(drift.baseline)
    return float(np.sqrt(np.mean(np.nan_to_num(off[compared], nan=2 * _WORST_FIT) ** 2)))
