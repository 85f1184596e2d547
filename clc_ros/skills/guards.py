"""The states of a skill, and what each move between them needs."""

from collections.abc import Iterator, Sequence

from clc_ros.core.card import Card
from clc_ros.core.evidence import Grade, reaches
from clc_ros.core.policy import Policy
from clc_ros.core.standing import IN_FORCE, WAITING, State, Usage
from clc_ros.core.task_type import RISKS

NEEDED: Grade = "adversarial-tested"  # Before any skill may move a robot.
LADDER: tuple[State, ...] = (*WAITING, "probationary")

_OUT: set[State] = {"candidate", "revised", "retired"}  # A candidate must pass every guard again.
MOVES: dict[State, set[State]] = {
    "candidate": {"proposed", "revised", "retired"},
    "proposed": {"probed", *_OUT},
    "probed": {"tested", *_OUT},
    "tested": {"probationary", *_OUT},
    "probationary": {"active", "probationary", *_OUT},
    "active": {"monitored", "probationary", *_OUT},
    "monitored": {"active", "probationary", *_OUT},
    "revised": {"candidate", "retired"},
    "retired": {"candidate"},
}


def passed(card: Card) -> bool:
    """It has the grade that it needs from the sandbox."""
    return reaches(card.grade, NEEDED)


def objections(
    card: Card, state: State, policy: Policy, usage: Usage, called: Sequence[Card | None]
) -> list[str]:
    """To one move. `called` has the stored card for each of `card.calls`."""
    if state not in MOVES[card.state]:
        return [f"a skill that is {card.state} cannot become {state}"]
    if state == "proposed":
        return [*_overreach(card), *_dependencies(card, called)]
    if state == "probed":
        return list(_unverified(card))
    if state == "tested":
        return list(_failed(card))
    if state == "active" and usage.clean < policy.probation.runs:
        return [f"it has {usage.clean} of the {policy.probation.runs} clean runs that it needs"]
    return list(_unauthorised(card, policy)) if state == "probationary" else []


def unfit(card: Card, policy: Policy) -> list[str]:
    """What keeps it from force that the card and the policy show by themselves."""
    evidence = list(_unverified(card)) or list(_failed(card))
    return [*_overreach(card), *evidence, *_unauthorised(card, policy)]


def out_of_force(card: Card) -> list[str]:
    return [] if card.state in IN_FORCE else [f"it is {card.state}, and not in force"]


def other_envelope(card: Card, envelope_digest: str) -> list[str]:
    foreign = card.verification and not card.verified_under(envelope_digest)
    return ["it was verified under another envelope"] if foreign else []


def unapproved_run(card: Card, approved_by: str = "") -> list[str]:
    unapproved = card.risk == "critical" and not approved_by.strip()
    return ["its risk is critical, so each run needs a person's approval"] if unapproved else []


def _overreach(card: Card) -> Iterator[str]:
    if card.permissions is not None and (more := set(card.needs) - set(card.permissions)):
        yield f"its steps need permissions that its card lacks: {', '.join(sorted(more))}"


def _dependencies(card: Card, called: Sequence[Card | None]) -> Iterator[str]:
    for label, other in zip(card.calls, called, strict=True):
        if other is None or not other.in_force:
            yield f"it calls {label}, which is not in force"
        elif other.name == card.name:
            yield "it calls itself"
        elif RISKS.index(other.risk) > RISKS.index(card.risk):
            yield f"it calls {label}, whose risk is higher than its own"


def _unverified(card: Card) -> Iterator[str]:
    if card.verification is None:
        yield "it has not been verified here"
    elif card.verification.content != card.content:
        yield "it has changed since it was verified"


def _failed(card: Card) -> Iterator[str]:
    if not passed(card):
        runs = card.verification.runs if card.verification else []
        why = next((f": {each.failure}" for each in runs if each.outcome == "failed"), "")
        yield f"its grade is {card.grade}, and it needs {NEEDED}{why}"


def _unauthorised(card: Card, policy: Policy) -> Iterator[str]:
    if withheld := set(card.needs) & set(policy.withheld):
        yield f"the policy withholds from skills: {', '.join(sorted(withheld))}"
    for name, answer in card.answers.items():
        if not answer.holds and name in card.variables:
            yield f"it assumes {name}, which {answer.by} says does not hold"
    if card.risk == "critical" and not card.certified:
        yield "its risk is critical, so it needs to be certified"
    if not (policy.allows_unasked(card.risk) or card.approved):
        yield f"its risk is {card.risk}, so it needs a person's approval of {card.label}"
    elif card.provenance.needs_approval and not card.approved:
        yield f"it goes beyond what may change unasked, so {card.label} needs a person's approval"
