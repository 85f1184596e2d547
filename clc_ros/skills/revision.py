"""A skill's next version, for a changed condition. Its steps, routes and arguments stay."""

import numpy as np

from clc_ros.core.card import Card
from clc_ros.core.conditions import UNITS
from clc_ros.core.errors import InputError
from clc_ros.core.policy import Revision
from clc_ros.core.task import Task
from clc_ros.core.world import World
from clc_ros.reflex.envelope import Envelope
from clc_ros.reflex.robots import AnyEnvelope
from clc_ros.sim.conditions import spans_of
from clc_ros.skills import guards
from clc_ros.skills.diagnosis import Cause, Repeat, diagnose
from clc_ros.skills.drift import Drift
from clc_ros.skills.verify import verdict
from clc_ros.skills.workshop import Workshop
from clc_ros.store import Store

_PACES = 4
_WORTH_SLOWING = 1.3  # The factor by which the slowest pace must lessen the error.


class Reviser:
    def __init__(self, store: Store, workshop: Workshop, world: World) -> None:
        self._store, self._world = store, world
        self._learner, self._registry = workshop.learner, workshop.registry

    def revise(self, card: Card, drift: Drift) -> str:
        """Says what came of it. The registry decides whether the new version comes into force."""
        learner, bounds = self._learner, self._registry.policy.revision
        repeat = Repeat(card, drift, self._task(drift), learner.testbed, learner.workers)
        causes = diagnose(repeat, learner.progress)
        if not causes:
            return f"no condition in the sandbox explains the drift of {card.label}"
        cause, *alike = causes
        finding = f"{cause} explains the drift" + "".join(f", as would {each}" for each in alike)
        self._store.trace.note("observe", finding)
        self._withdraw_if_uncovered(card, cause)
        beyond = _overreach(card, cause, bounds, learner.testbed.envelope)
        for pace in _paces(repeat, cause, bounds):
            result = learner.verified(_revised(card, cause, pace, bool(beyond)), self._world, card)
            if guards.passed(result):
                break
        return f"{finding}; {self._enter(result, card, beyond)}"

    def _task(self, drift: Drift) -> Task:
        wanted = drift.runs[-1].episode
        found = self._store.episode(wanted)
        if not (found and found.record):
            raise InputError(f"the store no longer has episode {wanted}")
        return found.record.task

    def _withdraw_if_uncovered(self, card: Card, cause: Cause) -> None:
        """The interpreter has its tasks until a revision is in force."""
        known = card.variables.get(cause.condition)
        covered = known and known.covers(cause.value)
        with self._store.transaction():
            if self._registry.find(card.label).in_force and not covered:
                self._registry.withdraw(card.label, f"it is not verified for {cause}")

    def _enter(self, result: Card, card: Card, beyond: str) -> str:
        """A person may have retired or replaced the skill while the sandbox was at work."""
        with self._store.transaction():
            now, serving = map(self._registry.find, (card.label, card.name))
            overtaken = serving.in_force and serving.version != card.version
            if overtaken or not (now.in_force or now.state == "revised"):
                return f"{card.label} is {now.state} by now, so its revision is dropped"
            result = self._registry.enter(result)
        outcome = f"at a pace of {result.pace:g}, {verdict(result)}"
        if result.state == "tested":
            outcome += f"; it waits, since {beyond or '; '.join(self._registry.obstacles(result))}"
        return outcome


def _paces(repeat: Repeat, cause: Cause, bounds: Revision) -> list[float]:
    """To try in turn: the quickest that leaves room or that slowing hardly betters; the slowest."""
    card, tracking = repeat.card, repeat.testbed.rules.tracking
    slowest = min(bounds.slowest, card.pace)
    tried = list(dict.fromkeys(np.linspace(card.pace, slowest, _PACES).round(2).tolist()))
    probes = repeat.under([{cause.condition: cause.value, "pace": p / card.pace} for p in tried])
    errors = {p: e.worst_error for p, e in zip(tried, probes, strict=True) if e.outcome == "passed"}
    roomy = min(tracking.leash[0], tracking.stray / 2)
    enough = max(roomy, _WORTH_SLOWING * min(errors.values(), default=0.0))
    quickest = next((pace for pace, error in errors.items() if error <= enough), slowest)
    return list(dict.fromkeys([quickest, slowest]))


def _overreach(card: Card, cause: Cause, bounds: Revision, envelope: AnyEnvelope) -> str:
    """Why a person must approve the revision, if so."""
    if card.provenance.made_by != "agent":
        return "a person must approve changes to a skill that the stack did not make"
    most = getattr(bounds.most, cause.condition)
    most = _usual_bound(cause.condition, envelope) if most is None else most
    if cause.value > most:
        bound = f"{most:g} {UNITS[cause.condition]}".strip()
        return f"a person must approve a {cause.condition} above {bound}"
    return ""


def _revised(card: Card, cause: Cause, pace: float, needs_approval: bool) -> Card:
    origin = {
        "revises": card.version,
        "reason": f"revised for {cause}",
        "needs_approval": needs_approval,
        "supersedes": [],
    }
    update = {
        "expects": card.expects | {cause.condition: cause.value},
        "pace": pace,
        "provenance": card.provenance.model_copy(update=origin),
    }
    return card.model_copy(update=update)


def _usual_bound(condition: str, envelope: AnyEnvelope) -> float:
    """More delay than this is more than the reflex allows for, which a person must hear of."""
    if condition == "delay":
        body = envelope.vehicle if isinstance(envelope, Envelope) else envelope.arm
        return body.command_delay / 2
    return spans_of(envelope)[condition].harshest
