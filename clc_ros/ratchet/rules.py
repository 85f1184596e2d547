"""When a suite graduates, whether a change is kept, and how a cycle's runs are shared."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from clc_ros.ratchet.records import Standing
from clc_ros.ratchet.settings import Shares, Threshold

_ROUNDING = 1e-6


def threshold(rule: Threshold, stalled: int, safety: bool = False) -> float:
    fall = 0.0 if safety else rule.rate * max(0, stalled - rule.patience)
    return round(max(rule.floor, rule.start - fall), 6)


def note_progress(frontier: Standing) -> None:
    """Once in each cycle. One that sets a new best does not count toward the threshold's fall."""
    frontier.stalled += frontier.score <= frontier.best + _ROUNDING
    frontier.best = max(frontier.best, frontier.score)


def vetoes(suite: Standing) -> list[str]:
    """Why it may not graduate."""
    found = [f"critical failures: {suite.critical_failures}"] if suite.critical_failures else []
    if suite.score < suite.threshold - _ROUNDING:
        found.append(f"its score, {suite.score:.2f}, is below {suite.threshold:.2f}")
    return found + [
        f"{name}, at {suite.subgroups[name]:.2f}, is below its floor of {floor:.2f}"
        for name, floor in suite.floors.items()
        if suite.subgroups.get(name, 1.0) < floor - _ROUNDING
    ]


@dataclass(frozen=True)
class Scores:
    """Of one version of the stack. Two that are compared have met the same cases."""

    frontier: float = 0.0  # Or the diagnostic target that the change is for.
    regression: Mapping[str, float] = field(default_factory=dict)
    critical: int = 0


def losses(locked: Mapping[str, float], found: Mapping[str, float], tolerance: float) -> list[str]:
    return [
        f"{name} falls from {score:.2f} to {found.get(name, 0.0):.2f}"
        for name, score in locked.items()
        if found.get(name, 0.0) < score - tolerance - _ROUNDING
    ]


def judge(before: Scores, after: Scores, tolerance: float, tightens: bool) -> tuple[bool, str]:
    """Whether a change of the ratchet's is kept, and why."""
    if after.critical > (before.critical if tightens else 0):
        return False, f"it has {after.critical} critical failures"
    if lost := losses(before.regression, after.regression, tolerance):
        return False, "; ".join(lost)
    moved = f"its target goes from {before.frontier:.2f} to {after.frontier:.2f}"
    if after.frontier > before.frontier + _ROUNDING:
        return True, moved
    return (True, f"it tightens safety, and {moved}") if tightens else (False, moved)


def share_out(runs: int, shares: Shares, room: Mapping[str, int]) -> dict[str, int]:
    """Each run goes to the track that is furthest behind its share, and has `room` for it."""
    wanted: dict[str, float] = dict(shares)
    given = dict.fromkeys(wanted, 0)
    for _ in range(runs):
        able = [name for name in wanted if wanted[name] and given[name] < room.get(name, runs)]
        if able:
            given[max(able, key=lambda name: wanted[name] / (2 * given[name] + 1))] += 1
    return given
