"""One pass over a store: find the loops, and close those that pay and verify."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from clc_ros.core.card import Card
from clc_ros.core.episode import Episode
from clc_ros.core.errors import InputError
from clc_ros.core.incident import Note
from clc_ros.core.plan import PlanningError
from clc_ros.core.policy import Policy
from clc_ros.core.profile import Profile
from clc_ros.core.progress import Progress, silent
from clc_ros.core.trace import Trigger
from clc_ros.core.workers import Workers
from clc_ros.core.world import World
from clc_ros.reflex.robots import AnyEnvelope
from clc_ros.sim.trial import Testbed
from clc_ros.skills import cases
from clc_ros.skills.candidate import Candidate, Found
from clc_ros.skills.detect import corrections, motion_loops, sequence_loops, task_loops
from clc_ros.skills.economics import Worth, worth_of
from clc_ros.skills.guards import passed
from clc_ros.skills.registry import Registry
from clc_ros.skills.verify import verdict, verify
from clc_ros.store import Store


@dataclass(frozen=True)
class Loop:
    name: str
    episodes: list[int]
    sources: list[str]  # The imported files that it came from.
    worth: Worth
    skill: str | None = None
    reason: str = ""
    remark: str = ""  # What else its detector has to say.
    due: bool = False  # Learning would now try to close it.
    tried: bool = False  # It just has.


class Learner:
    def __init__(
        self,
        store: Store,
        envelope: AnyEnvelope,
        progress: Progress = silent,
        profile: Profile | None = None,
        policy: Policy | None = None,
        workers: Workers | None = None,
    ) -> None:
        """The `profile` says what each named action does in the sandbox."""
        self._store, self.progress, self.workers = store, progress, workers or Workers()
        self._policy = policy or Policy()
        self.testbed = Testbed(envelope, profile or Profile())

    def survey(self) -> list[Loop]:
        """The loops as they stand. Nothing is fitted, run or stored."""
        return [loop for loop, _, _ in self._loops()]

    def learn(self, trigger: Trigger = "request") -> list[Loop]:
        """Learning twice from the same episodes changes nothing."""
        return [
            self._try(loop, found, known, trigger) if loop.due else loop
            for loop, found, known in self._loops()
        ]

    def verified(self, card: Card, world: World, earlier: Card | None = None) -> Card:
        """A stored, edited or revised card with new evidence, for the registry to enter."""
        candidate = cases.recalled(card, world, self._store.episodes(), self.testbed)
        return verify(candidate, self.testbed, self.progress, self.workers, earlier)

    def _loops(self) -> Iterator[tuple[Loop, Found, Card | None]]:
        episodes, cards = self._store.episodes(), self._store.cards()
        by_id, by_name = {each.id: each for each in episodes}, {each.name: each for each in cards}
        for found in self._found(episodes, cards):
            worth = worth_of(found, by_id, self._policy.learning)
            loop = Loop(found.name, found.episodes, found.sources, worth, remark=found.remark)
            known = by_name.get(self._store.shelf.renamed(found.name))
            yield self._judged(loop, found, known), found, known

    def _found(self, episodes: list[Episode], cards: list[Card]) -> Iterator[Found]:
        incidents, envelope = self._store.incidents(), self.testbed.envelope
        yield from task_loops.find(episodes, cards, self.testbed.rules)
        yield from motion_loops.find(episodes, cards, envelope, self.progress, incidents)
        # A sequence may call skills that have only just been learned.
        yield from sequence_loops.find(episodes, self._store.cards(), self.testbed.rules)
        yield from corrections.find(episodes, incidents)

    def _judged(self, loop: Loop, found: Found, known: Card | None) -> Loop:
        if known and passed(known):
            loop = replace(loop, skill=known.name)
        served = known and self._store.shelf.last_served(known.name)
        if served and (why := self._store.shelf.usage(served).demoted):
            return replace(loop, reason=f"{served.label} is demoted, so it is not refitted: {why}")
        if known and self._is_current(latest := self._store.shelf.versions(known.name)[-1], found):
            failed = latest.verification and not passed(latest)
            return replace(
                loop, reason=verdict(latest) if failed else f"already learned as {latest.label}"
            )
        if found.draft is None:
            return replace(loop, reason=found.remark)
        if len(found.episodes) < found.needed:
            lacks = f"has {len(found.episodes)} of the {found.needed} clean runs that it needs"
            return replace(loop, reason=f"{found.name} {lacks}")
        if not loop.worth.pays:
            return replace(loop, reason=f"{found.name} would not pay: {loop.worth}")
        return replace(loop, reason=f"{found.name} is worth closing: {loop.worth}", due=True)

    def _is_current(self, card: Card, found: Found) -> bool:
        """What a user has written or retired is not overwritten, and no failure is tried twice."""
        origin = card.provenance
        if origin.made_by != "agent":
            return True
        news = set(found.episodes) - {*origin.fitted_on, *origin.held_out}
        unchanged = card.verified_under(self.testbed.envelope.digest()) or card.state == "retired"
        return unchanged and len(news) < max(found.needed // 2, 1)

    def _try(self, loop: Loop, found: Found, known: Card | None, trigger: Trigger) -> Loop:
        trace = self._store.trace
        with trace.acting(
            f"learn {loop.name}", trigger, trace.find("episode", loop.episodes)
        ) as act:
            loop = self._close(loop, found, known)
            trace.outcome(act, loop.reason)
        return replace(loop, tried=True)

    def _close(self, loop: Loop, found: Found, known: Card | None) -> Loop:
        assert found.draft is not None
        try:
            candidate = found.draft()
        except (InputError, PlanningError) as error:
            return replace(
                loop, reason=f"{found.name} does not suit this robot: {error}", due=False
            )
        earlier = known if known and known.task_type == candidate.card.task_type else None
        candidate = succeeding(candidate, found.name, earlier)
        card = verify(candidate, self.testbed, self.progress, self.workers, earlier)
        card = Registry(self._store, self._policy).enter(card)
        self._note(card)
        skill = card.name if passed(card) else loop.skill
        return replace(loop, skill=skill, reason=verdict(card), due=False)

    def _note(self, card: Card) -> None:
        """After the last that was recorded, since the sandbox has a clock of its own."""
        epoch, t = self._store.timeline.latest()
        data = {"skill": card.label, "ok": passed(card), "grade": card.grade, "why": verdict(card)}
        note = Note(t, "outcome", "verification", data, "low" if passed(card) else "medium")
        self._store.timeline.add(epoch, [note])


def succeeding(candidate: Candidate, name: str, earlier: Card | None) -> Candidate:
    """A refit keeps what earlier revisions found out about the robot."""
    card = candidate.card.model_copy(update={"name": name})
    if earlier:
        origin = card.provenance.model_copy(
            update={"revises": earlier.version, "reason": "refitted"}
        )
        kept = {"expects": earlier.expects, "pace": earlier.pace, "provenance": origin}
        card = card.model_copy(update=kept)
    return replace(candidate, card=card)
