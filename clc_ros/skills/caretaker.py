"""What the stack does unasked. It has the store and the sandbox, and no way to the robot."""

import math
import time
from collections.abc import Callable, Iterator
from functools import partial

from clc_ros.core.card import Card
from clc_ros.core.errors import InputError
from clc_ros.core.plan import PlanningError
from clc_ros.core.trace import Trigger
from clc_ros.core.world import World
from clc_ros.skills import retirement
from clc_ros.skills.drift import Drift, RunLog, find_drift
from clc_ros.skills.revision import Reviser
from clc_ros.skills.verify import verdict
from clc_ros.skills.workshop import Workshop
from clc_ros.store import Store

_WORSE = 1.5  # The factor by which a drift must grow, to be diagnosed again.
_HOUR = 3600.0


class Caretaker:
    """Safety first: it demotes what drifts, and then revises, verifies again and learns."""

    def __init__(
        self,
        store: Store,
        workshop: Workshop,
        world: World,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._store, self._shelf, self._trace = store, store.shelf, store.trace
        self._workshop, self._world, self._clock = workshop, world, clock
        self._learner, self._registry = workshop.learner, workshop.registry
        self._policy, self._reviser = self._registry.policy, Reviser(store, workshop, world)
        self._log, self._heard = RunLog(), 0  # The last episode in the log.
        self._learned_to = -1
        self._tended: tuple[int, ...] = ()
        self._tried: dict[str, float] = {}  # When each version was verified in vain.
        self.loops: list[str] = []  # What the learner last said of each.

    @property
    def waiting(self) -> bool:
        """Nothing has happened since it last saw to everything."""
        return self._tended == self._situation()

    def watch(self) -> list[str]:
        """Demotes each skill whose latest run shows drift. It is quick, so it need not be idle."""
        self._trace.join_run()
        names, news = set(), []
        for episode in self._store.episodes(self._heard):
            self._heard = episode.id
            if episode.record and episode.record.skill:
                self._log.add(episode.id, episode.record)
                names.add(episode.record.skill.partition("@")[0])
        for card in (self._shelf.get(self._shelf.renamed(name)) for name in sorted(names)):
            if card and card.in_force and (drift := self._drift(card)):
                news += self._demote(card, drift)
        return news

    def tend(self, idle: Callable[[], bool] = lambda: True) -> list[str]:
        """Does what is due, and says what it did. No chore begins unless the robot is `idle`."""
        if self.waiting:
            return []
        situation, news = self._situation(), self.watch()
        chores = self._chores()
        while idle():
            if (chore := next(chores, None)) is None:
                self._tended = situation
                break
            news += chore()
        return news

    def learn(self, trigger: Trigger) -> list[str]:
        """Says what became of the loops that it tried to close."""
        self._learned_to = self._store.episode_count()
        loops = self._learner.learn(trigger)
        self.loops = [each.reason for each in loops]
        return [each.reason for each in loops if each.tried]

    def _situation(self) -> tuple[int, ...]:
        return self._store.episode_count(), self._shelf.changes(), int(self._clock() // _HOUR)

    def _chores(self) -> Iterator[Callable[[], list[str]]]:
        """Each is chosen once the one before it is done."""
        allowed = self._policy.idle
        for card in [*self._store.cards(), *self._shelf.withdrawn()] if allowed.revise else ():
            if self._works_here(card) and (drift := self._undiagnosed(card)):
                yield partial(self._revise, card, drift)
        while allowed.verify and (due := self._due_for_verifying()):
            yield partial(self._verify, due[0])
        yield self._review
        if allowed.learn and self._learned_to != self._store.episode_count():
            yield partial(self.learn, "self")

    def _works_here(self, card: Card) -> bool:
        return card.world in (None, self._world.name) and not card.provenance.practice

    def _drift(self, card: Card) -> Drift | None:
        tracking = self._learner.testbed.rules.tracking
        return find_drift(card, self._log.runs(card), tracking.negligible)

    def _demote(self, card: Card, drift: Drift) -> list[str]:
        why = f"it drifts: {drift.described(self._learner.testbed.rules.tracking.unit)}"
        with self._store.transaction():
            usage, latest = self._shelf.usage(card), drift.runs[-1].episode
            if usage.drifted >= latest:
                return []
            self._shelf.note_usage(card, drifted=latest)
            uses = self._trace.find("episode", [each.episode for each in drift.runs])
            seen = self._trace.note("observe", f"{card.label}: {why}", uses, f"drift:{card.label}")
            with self._trace.acting(f"demote {card.label}", "self", [seen]) as act:
                card = self._registry.demote(card.label, why)
                return self._ended(act, f"{card.label} is {card.state}, since {why}")

    def _undiagnosed(self, card: Card) -> Drift | None:
        usage, envelope = self._shelf.usage(card), self._learner.testbed.envelope
        serves = card.in_force or card.state == "revised"
        if not (
            serves and usage.drifted and usage.demoted and card.verified_under(envelope.digest())
        ):
            return None
        drift = self._drift(card)
        return drift if drift and drift.rise > _WORSE * usage.diagnosed else None

    def _revise(self, card: Card, drift: Drift) -> list[str]:
        uses = [*self._trace.find("drift", [card.label]), *self._trace.find("skill", [card.label])]
        with self._trace.acting(f"revise {card.label}", "self", uses) as act:
            try:
                outcome = self._reviser.revise(card, drift)
            except (InputError, PlanningError) as error:
                outcome = f"{card.label} cannot be revised: {error}"
            self._shelf.note_usage(card, diagnosed=drift.rise)
            return self._ended(act, outcome)

    def _due_for_verifying(self) -> list[Card]:
        due = [*self._workshop.due(self._world), *filter(self._ageing, self._store.cards())]
        long_ago = self._clock() - retirement.DAY
        fresh = (card for card in due if self._tried.get(card.label, -math.inf) < long_ago)
        return list(filter(self._works_here, fresh))

    def _ageing(self, card: Card) -> bool:
        """Halfway to being retired as stale. A later version's failure counts as a try."""

        def old(version: Card) -> bool:
            days = retirement.days_since(self._clock(), self._shelf.usage(version).verified)
            return days > self._policy.retirement.stale_days / 2

        if not (card.in_force and old(card)):
            return False
        later = (each for each in self._shelf.versions(card.name) if each.version > card.version)
        return all(old(each) for each in later if each.verification)

    def _verify(self, card: Card) -> list[str]:
        uses = self._trace.find("skill", [card.label])
        with self._trace.acting(f"verify {card.label}", "self", uses) as act:
            try:
                outcome = verdict(self._workshop.verify(card, self._world))
            except (InputError, PlanningError) as refusal:
                outcome = str(refusal)
            if card.label in [each.label for each in self._due_for_verifying()]:
                self._tried[card.label] = self._clock()
            return self._ended(act, outcome)

    def _review(self) -> list[str]:
        if news := self._registry.review():
            with self._trace.acting("review the library", "self") as act:
                self._ended(act, "; ".join(news))
        return news

    def _ended(self, act: int, outcome: str) -> list[str]:
        self._trace.outcome(act, outcome)
        return [outcome]
