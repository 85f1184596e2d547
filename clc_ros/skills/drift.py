"""Whether a skill now tracks its plans worse than it did, judged from its runs' residuals.

A run is a row of errors: the root mean square in each move, and then the worst of the whole run.
They are compared as logarithms, so above a floor no unit and no robot's scale enters.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from clc_ros.core.card import Card
from clc_ros.core.conditions import Conditions
from clc_ros.core.episode import TaskRecord
from clc_ros.core.schema import Array

BASELINE = 30  # A version's first runs. They stay, so that a slow creep adds up.
LONGEST_WINDOW = 10  # Of the latest runs.
_FEWEST = 2  # Runs in a baseline, and in a window.
_LEAST_RISE = math.log(1.35)
_LEAST_SPREAD = 0.08
_CHANCE = 0.005  # That noise alone passes for drift after one run, at most.
_TINY = 1e-5


@dataclass(frozen=True)
class Run:
    episode: int
    errors: Sequence[float]  # Of the moves that the skill finished. NaN if not its own doing.
    worst: float
    pace: float  # The share of the quickest timing.
    conditions: Conditions  # Those that were sensed or declared.


@dataclass(frozen=True)
class Drift:
    runs: list[Run]  # Those that show it, oldest first.
    baseline: Array  # The robot's errors before, as are these by column.
    now: Array
    spread: Array  # Of the logarithms.
    risen: list[int]  # The columns' indices, the clearest first.

    @property
    def rise(self) -> float:
        """The largest factor."""
        return float((self.now / self.baseline)[self.risen].max())

    def described(self, unit: str) -> str:
        column = self.risen[0]
        where = "worst error" if column == len(self.now) - 1 else f"error in move {column + 1}"
        sizes = f"from {self.baseline[column]:.2g} to {self.now[column]:.2g} {unit}"
        return f"its {where} rose {sizes} in its last {len(self.runs)} runs"


def row_of(move_errors: Sequence[float], worst: float, moves: int) -> Array:
    """NaN for each move that was not finished."""
    known = np.maximum([*move_errors[:moves], worst], _TINY)
    return np.insert(known, -1, [np.nan] * (moves + 1 - len(known)))


def find_drift(card: Card, runs: Sequence[Run], negligible: float) -> Drift | None:
    """`runs` are this version's, oldest first.

    Errors that are `negligible`, or that the sandbox saw under the card's usual conditions, are
    never drift. The sandbox's also tell how much errors vary, until the robot has shown that.
    """
    if len(runs) < 2 * _FEWEST:
        return None
    verified, sandbox_squares, sandbox_count = _moments(np.log(_verified_rows(card)))
    rows = np.log([row_of(each.errors, each.worst, len(card.routes)) for each in runs])
    rows += np.outer(np.log([card.pace / each.pace for each in runs]), _growth(card, verified))
    windows = range(_FEWEST, min(LONGEST_WINDOW, len(runs) - _FEWEST) + 1)
    chance = _CHANCE / rows.shape[1] / len(windows)
    best, found = 1.0, None
    for size in windows:
        before, squares, count = _moments(rows[:-size][:BASELINE])
        level = np.fmax(np.fmax(before, verified), math.log(negligible))
        freedom = np.maximum(np.maximum(count - 1, 0) + np.maximum(sandbox_count - 1, 0), 1)
        spread = np.maximum(np.sqrt((squares + sandbox_squares) / freedom), _LEAST_SPREAD)
        # One gust is no drift, so each column's worst is left out.
        window = rows[-size:]
        ranked = np.sort(np.nan_to_num(window, nan=-np.inf), axis=0)[:-1]
        raised, _, shown = _moments(np.where(np.isfinite(ranked), ranked, np.nan))
        error = spread * np.sqrt(1 / (shown + 1) + 1 / np.maximum(count, 1))
        excess = (raised - level) / np.maximum(stdtrit(freedom, 1 - chance) * error, _LEAST_RISE)
        high = window > level + _LEAST_RISE / 2
        excess = np.where((count >= _FEWEST) & high[-1] & np.isfinite(excess), excess, 0.0)
        # Some tasks are hard in one move, and two of those may come in a row.
        alone = sum(excess > 1) == 1 and excess[-1] <= 1
        if alone and not (size > _FEWEST and high[-_FEWEST - 1 :, excess.argmax()].all()):
            continue
        if excess.max() > best:
            best, clearest = excess.max(), np.argsort(-excess).tolist()
            showing = np.flatnonzero(high[:, clearest[0]]).tolist()
            own = [runs[each - size] for each in showing]
            now = _moments(window[showing])[0]
            found = Drift(own, np.exp(before), np.exp(now), spread, clearest[: sum(excess > 1)])
    return found


def _verified_rows(card: Card) -> Array:
    moves, probes = len(card.routes), card.verification.runs if card.verification else []
    usual = [p for p in probes if p.outcome == "passed" and p.conditions == card.expects]
    return np.reshape([row_of(p.errors, p.worst_error, moves) for p in usual], (-1, moves + 1))


def _growth(card: Card, verified: Array) -> Array:
    """The power of the pace by which each error grows, from 0 to 1, since probation is slower."""
    for probe in card.verification.probes if card.verification else ():
        pace = probe.conditions.get("pace", 1.0)
        if (
            probe.outcome == "passed"
            and pace < 1
            and probe.conditions == card.expects | {"pace": pace}
        ):
            slow = np.log(row_of(probe.errors, probe.worst_error, len(card.routes)))
            return np.nan_to_num(np.clip((slow - verified) / math.log(pace), 0, 1), nan=1.0)
    return np.ones_like(verified)


def _moments(rows: Array) -> tuple[Array, Array, Array]:
    """For each column: the mean, the sum of squares about it, and how many values it has."""
    count = np.isfinite(rows).sum(axis=0)
    mean = np.where(count, np.nansum(rows, axis=0) / np.maximum(count, 1), np.nan)
    return mean, np.nansum((rows - mean) ** 2, axis=0), count


class RunLog:
    """Each version's first and latest runs on the robot."""

    def __init__(self) -> None:
        self._runs: dict[str, list[Run]] = defaultdict(list)

    def add(self, episode: int, record: TaskRecord) -> None:
        """A run that a hazard or a stop disturbed says nothing of how the skill tracks."""
        undisturbed = record.smooth and not record.interventions
        telling = undisturbed or (record.skill_fault and not record.resumes)
        if not (record.skill and telling) or record.rehearsal:
            return
        # After a correction the plan is another, and what the reflex does is no error of the skill.
        until = record.corrections[0].t if record.corrections else math.inf
        errors = [] if record.interventions else [m.error for m in record.moves if m.ended < until]
        # Nor where it only slowed the robot. The residual leaves that out, and no mean exceeds it.
        errors = [each if each <= record.residual else math.nan for each in errors]
        kept = self._runs[record.skill]
        kept.append(Run(episode, errors, record.residual, record.routing.pace, record.conditions))
        del kept[BASELINE:-LONGEST_WINDOW]

    def runs(self, card: Card) -> list[Run]:
        names = (card.name, *card.provenance.former_names)
        runs = (each for name in names for each in self._runs.get(f"{name}@{card.version}", ()))
        return sorted(runs, key=lambda each: each.episode)
