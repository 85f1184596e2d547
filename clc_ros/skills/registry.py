"""The life of a skill. Every change of a card goes through here, as one transaction."""

import time
from collections import defaultdict
from collections.abc import Callable

from clc_ros.core.card import Card, Monitoring
from clc_ros.core.episode import TaskRecord
from clc_ros.core.evidence import Grade, reaches
from clc_ros.core.footing import map_digest
from clc_ros.core.policy import Policy
from clc_ros.core.standing import IN_FORCE, WAITING
from clc_ros.core.task_type import RISKS
from clc_ros.core.world import World
from clc_ros.skills import guards, retirement
from clc_ros.skills.governance import AGENT, Governance, free_name
from clc_ros.skills.questions import with_answers
from clc_ros.store import Store

_CLOSER = 0.8  # Of the usual distance from the plan, at which a skill under watch is aborted.


class Registry(Governance):
    """It takes in new versions, says which may run, and follows how they fare."""

    def __init__(
        self, store: Store, policy: Policy, clock: Callable[[], float] = time.time
    ) -> None:
        super().__init__(store, policy, clock)
        self._judged: dict[str, tuple[Card, World, list[str]]] = {}

    def blockers(
        self, card: Card, envelope_digest: str, world: World, approved_by: str = ""
    ) -> list[str]:
        """Why it may not run on this robot now. `approved_by` approves this one run."""
        judged = self._judged.get(card.name)
        if judged is None or judged[0] is not card or judged[1] is not world:
            judged = self._judged[card.name] = card, world, self._lasting_blockers(card, world)
        foreign = guards.other_envelope(card, envelope_digest)
        return judged[2] + foreign + guards.unapproved_run(card, approved_by)

    def misplaced(self, card: Card, world: World) -> list[str]:
        if card.verification is None or card.verification.world == map_digest(card, world):
            return []
        if card.world != world.name:
            return [f"it was verified in the world {card.world}"]
        return ["the map has changed where it works, so it must be verified again"]

    def pace(self, card: Card) -> float:
        """The share of its full speed at which it may run."""
        return self.policy.probation.pace if card.state == "probationary" else 1.0

    def monitoring(self, card: Card) -> Monitoring:
        limit = card.monitoring.worst_error
        if limit is None or card.state not in ("probationary", "monitored"):
            return card.monitoring
        return card.monitoring.model_copy(update={"worst_error": _CLOSER * limit})

    def enter(self, card: Card, of: Card | None = None, by: str = AGENT) -> Card:
        """Stores a card, as far on as it may go. `of` is a stored card that was verified again.

        It is a new version, unless it only brings evidence for a version that is there.
        """
        free_name(card.name)
        fields = {"approval": None, "certificate": None, "grade": _sandbox_grade(card)}
        card = card.model_copy(update=fields)
        with self._store.transaction():
            if card.provenance.made_by == "agent":
                card = self._under_its_name(card)
            card = self._after_its_forerunners(card, by)
            if known := self._same_version(card, of):
                card = self._renew(known, card, by)
            else:
                reason = card.provenance.reason or f"made by the {card.provenance.made_by}"
                card = self._life.advance(self._life.begin(card, by, reason), by)
                self._withdraw_if_disproved(of, card, by)
            if card.verification:
                self._shelf.note_usage(card, verified=self._clock())
            return card

    def note_run(self, record: TaskRecord) -> None:
        """A run that was cancelled or held up, through no fault of the skill, proves nothing."""
        failed = bool(record.skill_fault)
        clean = record.ok and not (failed or record.interventions)
        with self._store.transaction():
            card = self._life.stored(record.skill or "")
            if card is None or not card.in_force or record.mode != "skill":
                return
            if (usage := self._shelf.usage(card)).last_record == record.id:
                return
            self._shelf.note_usage(
                card,
                runs=usage.runs + 1,
                successes=usage.successes + (record.ok and not failed),
                clean=0 if failed else usage.clean + clean,
                recent=(usage.recent + [not failed] * (failed or clean))[-retirement.RECENT :],
                last_run=self._clock(),
                last_record=record.id,
            )
            if failed:
                self._fall_back(card, record.skill_fault)
            elif not self._life.objections(card, "active"):
                self._promote(card)

    def review(self) -> list[str]:
        """Retires what is due, and lets in what the policy now allows. Says what it did."""
        news = [f"{self.retire(c.label, why).label} is retired: {why}" for c, why in self.due()]
        for card in reversed(self._shelf.waiting()):
            if card.state == "tested" and not guards.unfit(card, self.policy):
                with self._store.transaction():
                    card = self._life.advance(self.find(card.label), AGENT)
                news.append(f"{card.label} is {card.state}")
        return news

    def due(self) -> list[tuple[Card, str]]:
        """The skills that should be retired, and why."""
        found, kinds = [], defaultdict(list)
        for card in self._store.cards():
            if not card.provenance.practice:
                kinds[card.task_type, card.world].append(card)
        for card in (each for cards in kinds.values() for each in cards if each.in_force):
            why = retirement.reason(self._shelf.usage(card), self.policy.retirement, self._clock())
            for other in kinds[card.task_type, card.world]:
                if not why and other is not card and retirement.supersedes(other, card):
                    why = f"superseded by {other.label}"
            if why:
                found.append((card, why))
        return found

    def _lasting_blockers(self, card: Card, world: World) -> list[str]:
        found = guards.unfit(card, self.policy) if card.state != "retired" else []
        return (found or guards.out_of_force(card)) + self.misplaced(card, world)

    def _under_its_name(self, card: Card) -> Card:
        name = self._shelf.renamed(card.name)
        return card if name == card.name else card.renamed(name)

    def _after_its_forerunners(self, card: Card, by: str) -> Card:
        """It takes over their answers, and escapes neither their risk tier nor a person's no."""
        versions = self._shelf.versions(card.name)
        given = [each for other in (card, *versions) for each in other.answers.items()]
        answers = dict(sorted(given, key=lambda pair: pair[1].at))
        riskier = any(RISKS.index(each.risk) > RISKS.index(card.risk) for each in versions)
        accepted = any(each.approved and each.risk == card.risk for each in versions)
        lowered = riskier and not accepted and card.provenance.made_by != "agent"
        origin = card.provenance
        if lowered or (by == AGENT and origin.made_by == "agent" and self._dismissed(card.name)):
            origin = origin.model_copy(update={"needs_approval": True})
        return with_answers(card.model_copy(update={"answers": answers, "provenance": origin}))

    def _dismissed(self, name: str) -> bool:
        """Whether a person has retired it, and no version has been in force since."""
        for entry in reversed(self._shelf.audit(name)):
            if entry.after in IN_FORCE:
                return False
            if entry.after == "retired" and entry.before in IN_FORCE and entry.by != AGENT:
                return True
        return False

    def _same_version(self, card: Card, of: Card | None) -> Card | None:
        """A draft that it is the verification of, or else a version on the same basis."""
        known = self._life.stored(of.label) if of else self.latest(card.name)
        if known is None or known.name != card.name or card.verification is None:
            return None
        if of and known.verification is None and known.state in WAITING:
            return known
        return known if known.basis == card.basis and (of or known.state == "probed") else None

    def _renew(self, known: Card, card: Card, by: str) -> Card:
        passed = guards.passed(card)
        replaced = known.state not in WAITING and self.find(known.name).in_force
        if passed and (replaced or known.state == "tested"):
            return self._life.change(known, by, "verified again", verification=card.verification)
        fields = dict(card) | {"version": known.version, "state": known.state}
        reason = "verified" if passed else "it failed verification"
        card = self._life.change(known, by, reason, **fields)
        if known.verification is None:
            return self._life.advance(card, by)
        return self._life.restart(card, by, reason)

    def _withdraw_if_disproved(self, of: Card | None, result: Card, by: str) -> None:
        """On the same robot and map, the sandbox has now found a failure in its range."""
        known = self._life.stored(of.label) if of else None
        if known and known.in_force and known.basis[1:] == result.basis[1:]:
            evidence = result.verification.probes if result.verification else []
            if any(each.outcome == "failed" and each.stage != "boundary" for each in evidence):
                self._life.move(known, "revised", by, "it failed verification")

    def _promote(self, card: Card) -> None:
        reason = f"{self.policy.probation.runs} clean runs in a row"
        card = self._life.move(card, "active", AGENT, reason)
        if not reaches(card.grade, "runtime-monitored"):
            self._raised(card, "runtime-monitored", AGENT, "it is runtime-monitored")
        for earlier in self._shelf.versions(card.name):
            if earlier.state == "revised":
                self._life.move(earlier, "retired", AGENT, f"superseded by {card.label}")

    def _fall_back(self, card: Card, fault: str) -> None:
        """Each failure takes it one step down."""
        reason = f"a run failed: {fault}"
        earlier = self._predecessor(card) if card.state == "probationary" else None
        if earlier and self._can_stand_in(earlier, card):
            self.rollback(earlier.label, AGENT, reason)
        elif why := retirement.reason(self._shelf.usage(card), self.policy.retirement, 0.0):
            self._life.move(card, "retired", AGENT, why)
        elif card.state == "active":
            self._life.move(card, "monitored", AGENT, reason)
        elif card.state == "monitored":
            self.demote(card.label, reason)

    def _can_stand_in(self, earlier: Card, card: Card) -> bool:
        """It was doing well when it was replaced, on this robot and this map."""
        recent = self._shelf.usage(earlier).recent
        sound = earlier.grade != guards.NEEDED and recent[-1:] == [True]
        called = all(each and each.in_force for each in map(self._life.stored, earlier.calls))
        same = earlier.basis[1:] == card.basis[1:]
        fit = earlier.state == "revised" and not guards.unfit(earlier, self.policy)
        return sound and called and same and fit


def _sandbox_grade(card: Card) -> Grade:
    """The grades above are earned here, and never brought along."""
    if card.verification is None or card.verification.content != card.content:
        return "unverified"
    return guards.NEEDED if guards.passed(card) else card.grade
