"""Verifies stored and revised cards on one robot. Nothing is stored until that has ended."""

import itertools
import math
from collections.abc import Sequence

from clc_ros.core.card import Card
from clc_ros.core.errors import InputError
from clc_ros.core.evidence import Probe
from clc_ros.core.footing import map_digest
from clc_ros.core.policy import Policy
from clc_ros.core.profile import Profile
from clc_ros.core.progress import Progress, silent
from clc_ros.core.standing import WAITING
from clc_ros.core.task_type import START
from clc_ros.core.workers import Workers
from clc_ros.core.world import World
from clc_ros.reflex.robots import AnyEnvelope
from clc_ros.skills import drafting, guards
from clc_ros.skills.composition import composed
from clc_ros.skills.governance import AGENT
from clc_ros.skills.learner import Learner
from clc_ros.skills.registry import Registry
from clc_ros.skills.verify import verdict
from clc_ros.store import Store


class Workshop:
    def __init__(
        self,
        store: Store,
        envelope: AnyEnvelope,
        profile: Profile | None = None,
        policy: Policy | None = None,
        progress: Progress = silent,
        workers: Workers | None = None,
    ) -> None:
        self._store, self._envelope = store, envelope.digest()
        self.registry = Registry(store, policy or Policy())
        self.learner = Learner(store, envelope, progress, profile, policy, workers)

    def verify(self, card: Card, world: World, by: str = AGENT) -> Card:
        """Of a stored card. On another robot or map, or other callees, it is a new version.

        Raises InputError if it is not for this robot.
        """
        trial, earlier = card, []
        if card.verification is None:
            earlier = [each for each in [self.registry.find(card.name)] if each.verification]
        elif why := self.outdated(card, world):
            origin = {"revises": card.version, "reason": f"verified again: {why}", "supersedes": []}
            provenance = card.provenance.model_copy(update=origin)
            trial, earlier = card.model_copy(update={"provenance": provenance}), [card]
        if self._callees_moved_on(card):
            trial = composed(trial, card.outline, self.registry.current)
            trial = trial.model_copy(update={"verification": None})
        result = self._tried(trial, world, earlier)
        with self._store.transaction():
            self._check_unchanged([card])
            return self.registry.enter(result, card, by)

    def revise(
        self, revisions: Sequence[Card], of: Sequence[Card], world: World, by: str
    ) -> list[Card]:
        """Each must pass the cases `of` the stored cards. If one of several fails, none is kept."""
        results = []
        for card in revisions:
            results.append(result := self._tried(card, world, of))
            if len(revisions) > 1 and not guards.passed(result):
                return [result]
        with self._store.transaction():
            self._check_unchanged(of)
            return [self.registry.enter(each, by=by) for each in results]

    def due(self, world: World) -> list[Card]:
        """Drafts, and what a changed robot, map or callee has blocked. No failure is due again."""
        shelf = self._store.shelf
        newest = {card.name: card for card in shelf.waiting()}
        drafts = (card for card in newest.values() if card.verification is None)
        found = [c for c in drafts if c.state == "proposed" or self._callees_moved_on(c)]
        for card in self._store.cards():
            served = card.in_force or card.state == "tested" or self._callees_moved_on(card)
            if card.verification and served and self.outdated(card, world):
                tried = (each for each in shelf.versions(card.name) if each.state in WAITING)
                if all(each.verification is None or self.outdated(each, world) for each in tried):
                    found.append(card)
        here = (card for card in found if card.world in (None, world.name))
        return sorted(here, key=lambda card: bool(card.calls))

    def catch_up(self, world: World, other_robots: bool = True) -> list[str]:
        """Verifies all that is due, and says what came of it.

        Without `other_robots`, it leaves what was verified under another envelope.
        """
        foreign = (c for c in self._store.cards() if not c.verified_under(self._envelope))
        news, done = [], {c.label for c in foreign if c.verification and not other_robots}
        while card := next((c for c in self.due(world) if c.label not in done), None):
            done.add(card.label)
            try:
                result = self.verify(card, world)
                done.add(result.label)
                news.append(verdict(result))
            except InputError as refusal:
                news.append(str(refusal))
        return news

    def outdated(self, card: Card, world: World) -> str:
        """Why its evidence does not hold here, if it does not."""
        if not card.verified_under(self._envelope):
            return "the robot or its envelope has changed"
        if card.verification and card.verification.world != map_digest(card, world):
            return "the map has changed"
        return "a skill that it calls has changed" if self._callees_moved_on(card) else ""

    def _callees_moved_on(self, card: Card) -> bool:
        if not card.outline or card.state in ("revised", "retired"):
            return False
        now = [self._store.shelf.get(label.partition("@")[0]) for label in card.calls]
        serving = [each.label for each in now if each and each.in_force]
        return len(serving) == len(card.calls) and serving != card.calls

    def _tried(self, card: Card, world: World, earlier: Sequence[Card]) -> Card:
        testbed = self.learner.testbed
        try:
            example = drafting.example_of(card, world, testbed)
            if card.provenance.made_by != "agent":
                drafting.check_ends(card, example, testbed)
        except InputError as cause:
            raise InputError(f"{card.name} cannot be verified here: {cause}") from None
        if card.verification is None:
            card = drafting.completed(card, example, testbed)
        result = self.learner.verified(card, world, _with_all_cases(earlier))
        comparable = all(not self.outdated(each, world) for each in earlier)
        return _judged_strictly(result, comparable)

    def _check_unchanged(self, cards: Sequence[Card]) -> None:
        for card in cards:
            now = self.registry.find(card.label)
            if now.state != card.state and now.state in ("revised", "retired"):
                raise InputError(f"{card.label} was {now.state} meanwhile, so nothing is stored")


def _with_all_cases(cards: Sequence[Card]) -> Card | None:
    """The first, with the cases of each by turns."""
    evidence = [card.verification for card in cards if card.verification]
    if not evidence:
        return None
    turns = itertools.zip_longest(*(each.runs for each in evidence))
    probes = [probe for turn in turns for probe in turn if probe]
    return cards[0].model_copy(
        update={"verification": evidence[0].model_copy(update={"probes": probes})}
    )


def _judged_strictly(card: Card, comparable: bool) -> Card:
    """For what an author can get wrong, and the learner cannot."""
    assert card.verification is not None
    probes = [
        each.model_copy(update={"outcome": "failed", "failure": why})
        if (why := _aborted(card, each) or (_dodged(card, each) if comparable else ""))
        else each
        for each in card.verification.probes
    ]
    if probes == card.verification.probes:
        return card
    evidence = card.verification.model_copy(update={"probes": probes})
    return card.model_copy(update={"grade": "unverified", "verification": evidence})


def _aborted(card: Card, probe: Probe) -> str:
    limit = card.monitoring.worst_error or math.inf
    if probe.outcome == "passed" and probe.stage != "boundary" and probe.worst_error > limit:
        return f"it strayed {probe.worst_error:.2g}, and its monitor would abort it at {limit:g}"
    return ""


def _dodged(card: Card, probe: Probe) -> str:
    """To decline an old case that lies in its own range is no way to pass it."""
    if (probe.stage, probe.outcome, probe.conditions) != ("inherited", "declined", card.expects):
        return ""
    values = {**probe.arguments, START: probe.start}.items()
    inside = all(card.variables[n].covers(v) for n, v in values if n in card.variables)
    return f"it declines what the old version did: {probe.failure}" if inside else ""
