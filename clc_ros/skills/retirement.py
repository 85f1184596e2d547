"""When a skill has had its day."""

from clc_ros.core.card import Card
from clc_ros.core.policy import Retirement
from clc_ros.core.standing import Usage
from clc_ros.skills.ranges import contains

RECENT = 10  # The runs among which failures are counted.
DAY = 86_400.0
_CLOCK_SET = 1.6e9  # A computer that has lost its clock starts in 1970, which dates nothing.


def criteria(rules: Retirement) -> list[str]:
    return [
        f"failing: {rules.failures} failures in its last {RECENT} runs",
        f"unused: no run for {rules.unused_days:g} days",
        f"stale: not verified for {rules.stale_days:g} days",
        "superseded: a skill that has ended its probation covers all that it does",
    ]


def reason(usage: Usage, rules: Retirement, now: float) -> str | None:
    if (failures := usage.recent.count(False)) >= rules.failures:
        return f"failing: {failures} of its last {len(usage.recent)} runs failed"
    idle = days_since(now, usage.in_force_since, usage.last_run)
    if idle > rules.unused_days:
        return f"unused: it has not run for {idle:.0f} days"
    if (age := days_since(now, usage.verified)) > rules.stale_days:
        return f"stale: it was last verified {age:.0f} days ago"
    return None


def supersedes(card: Card, other: Card) -> bool:
    """Whether it covers every task that the other covers, and more."""
    alike = card.state == "active" and _work(card) == _work(other)
    return alike and _covers(card, other) and not _covers(other, card)


def _work(card: Card) -> tuple[object, ...]:
    envelope = card.verification.envelope if card.verification else None
    return card.task_type, card.world, envelope, card.definition, card.expects


def _covers(card: Card, other: Card) -> bool:
    bounded = {name: v for name, v in card.variables.items() if v.bounded}
    return all(contains(each, other.variables.get(name)) for name, each in bounded.items())


def days_since(now: float, *times: float | None) -> float:
    latest = max((each for each in times if each is not None), default=0.0)
    return (now - latest) / DAY if latest > _CLOCK_SET else 0.0
