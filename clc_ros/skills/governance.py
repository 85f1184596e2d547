"""The changes that a person, or the agent, asks for. Each is one transaction."""

import time
from collections.abc import Callable

from clc_ros.core.card import Card
from clc_ros.core.errors import InputError, choices
from clc_ros.core.evidence import Grade, reaches
from clc_ros.core.policy import Policy
from clc_ros.core.schema import checked_name
from clc_ros.core.standing import WAITING, Answer, Approval, Certificate
from clc_ros.skills import guards
from clc_ros.skills.built_in import BUILT_IN
from clc_ros.skills.life import Life
from clc_ros.skills.questions import open_questions, with_answers
from clc_ros.store import Store

AGENT = "agent"


def person(name: str) -> str:
    if not name.strip() or name.strip() == AGENT:
        raise InputError("this needs the name of the person who decides it")
    return name.strip()[:100]


def free_name(name: str) -> str:
    """One that a skill may have."""
    if checked_name(name) in BUILT_IN:
        raise InputError(f"the name {name} is taken by the reflex")
    return name


class Governance:
    """A `name` may be `name@version`. A refused change raises InputError, and changes nothing."""

    def __init__(
        self, store: Store, policy: Policy, clock: Callable[[], float] = time.time
    ) -> None:
        self._store, self._shelf, self.policy, self._clock = store, store.shelf, policy, clock
        self._life = Life(store.shelf, store.trace, policy, clock)

    def changes(self) -> int:
        """A number that rises whenever any card changes."""
        return self._shelf.changes()

    def find(self, name: str) -> Card:
        if name.partition("@")[0] in BUILT_IN:
            raise InputError(f"{name} is part of the reflex; only the envelope changes it")
        checked_name(name.partition("@")[0])
        card = self._life.stored(name) if "@" in name else self._shelf.get(name)
        if card is None:
            labels = [each.label for each in self._shelf.versions(name.partition("@")[0])]
            known = choices("" if labels else name, labels or self._shelf.names())
            raise InputError(f"there is no skill {name[:80]!r}; {known}")
        return card

    def look_up(self, name: str) -> Card:
        """Also the reflex's own cards, which can only be read."""
        return BUILT_IN.get(name) or self.find(name)

    def current(self, name: str) -> Card:
        """Whatever it has since been renamed to."""
        return self.find(self._shelf.renamed(name))

    def latest(self, name: str) -> Card | None:
        """The newest version, whatever its state, and whatever it has since been renamed to."""
        return next(reversed(self._shelf.versions(self._shelf.renamed(name))), None)

    def awaiting(self, name: str) -> Card:
        """The version that has passed its tests, and that a person may now vouch for."""
        card = self.find(name)
        if "@" not in name:
            tested = [each for each in self._shelf.versions(name) if each.state == "tested"]
            if len(tested) > 1:
                labels = " or ".join(each.label for each in tested)
                raise InputError(f"{name} has several versions that wait; name one: {labels}")
            card = tested[0] if tested else card
        if card.state != "tested" and not card.in_force:
            why = "; ".join(self.obstacles(card))
            raise InputError(f"{card.label} is {card.state}, and must pass its tests first: {why}")
        return card

    def obstacles(self, card: Card) -> list[str]:
        """What keeps a version from force on any robot."""
        calls = self._life.objections(card, "proposed") if card.state == "candidate" else []
        gone = guards.out_of_force(card) if card.state not in WAITING else []
        return list(dict.fromkeys([*gone, *calls, *guards.unfit(card, self.policy)]))

    def standing(self, card: Card) -> str:
        """In one line."""
        obstacles = self.obstacles(card) if card.state in WAITING else []
        return "; ".join([f"{card.label} is {card.state}, and {card.grade}", *obstacles])

    def approve(self, name: str, by: str, reason: str = "") -> Card:
        """Of that exact version. A bare name must leave no doubt which is meant."""
        by = person(by)
        with self._store.transaction():
            card = self.awaiting(name)
            approval = Approval(by=by, at=self._clock(), basis=card.basis)
            why = f"approved: {reason}" if reason else "approved"
            return self._raised(card, "human-approved", by, why, approval=approval)

    def answer(self, name: str, answers: dict[str, bool], by: str) -> Card:
        """For every version. One that rests on what does not hold leaves force."""
        with self._store.transaction():
            card = self.find(name)
            askable = {*open_questions(card), *card.answers}
            for key in answers.keys() - askable:
                raise InputError(f"{card.name} has no question on {key!r}; {choices(key, askable)}")
            for key, holds in answers.items():
                if not holds and key in card.definition.arguments:
                    raise InputError(f"if {key} may vary, give its values, such as {key}=1:3")
            given = {k: Answer(holds=v, by=by, at=self._clock()) for k, v in answers.items()}
            reason = ", ".join(
                f"{k} {'holds' if v else 'does not hold'}" for k, v in answers.items()
            )
            for each in self._shelf.versions(card.name):
                self._shelf.put(
                    with_answers(each.model_copy(update={"answers": each.answers | given}))
                )
            card = self._life.change(self.find(card.label), by, f"answered: {reason}")
            if (serving := self.find(card.name)).in_force and not all(answers.values()):
                self._life.restart(serving, by, reason)
            elif card.state == "tested" and all(answers.values()):
                self._life.advance(card, by)
            return self.find(card.label)

    def certify(self, card: Card, certificate: Certificate, by: str) -> Card:
        with self._store.transaction():
            card = self.awaiting(card.label)
            if certificate.basis != card.basis:
                raise InputError(f"{card.label} has changed since its campaign began")
            why = f"certified by the campaign {certificate.campaign}"
            return self._raised(card, "certified", by, why, certificate=certificate)

    def demote(self, name: str, reason: str, grade: Grade | None = None, by: str = AGENT) -> Card:
        """Back to probation, or out of force if it loses a grade that it needs."""
        with self._store.transaction():
            card = self.find(name)
            if grade is None and not card.in_force:
                return card
            if grade and reaches(grade, card.grade):
                raise InputError(f"{card.label} is {card.grade}, so {grade} would not lower it")
            card = self._lowered(card, grade, by, reason)
            self._shelf.note_usage(card, demoted=reason)
            if card.in_force and not guards.unfit(card, self.policy):
                return self._life.move(card, "probationary", by, reason)
            if card.state in ("revised", "retired"):
                return card
            return self._life.restart(card, by, reason)

    def put_on_probation(self, name: str, reason: str, by: str) -> Card:
        with self._store.transaction():
            if not (card := self.find(name)).in_force:
                raise InputError(f"{card.label} is {card.state}, and not in force")
            return self.demote(card.label, reason, by=by)

    def withdraw(self, name: str, reason: str, by: str = AGENT) -> Card:
        """Out of force until a revision takes its place, or it is verified again."""
        with self._store.transaction():
            card = self._life.move(self.find(name), "revised", by, reason)
            self._shelf.note_usage(card, demoted=reason)
            return card

    def rollback(self, name: str, by: str, reason: str = "") -> Card:
        """To that version, or else to the last that was in force. It returns on probation."""
        with self._store.transaction():
            present = self.find(name.partition("@")[0])
            earlier = self.find(name) if "@" in name else self._predecessor(present)
            if earlier is None or not self._shelf.usage(earlier).in_force_since:
                raise InputError(f"{name}: there is no such version that has been in force")
            if earlier.in_force:
                raise InputError(f"{earlier.label} is in force already")
            reason = f"rolled back to {earlier.label}" + (f": {reason}" if reason else "")
            if present.in_force:
                self._life.move(present, "retired", by, reason)
                for merged in filter(None, map(self._life.stored, present.provenance.supersedes)):
                    if merged.state == "retired" and not self.find(merged.name).in_force:
                        self._life.restart(merged, by, reason)
            for part in self._store.cards():  # One that was split off it.
                origin = part.provenance
                if part.in_force and earlier.label in origin.supersedes and not origin.revises:
                    self._life.move(part, "retired", by, reason)
            restored = self._life.restart(earlier, by, reason)
            if not restored.in_force:
                raise InputError(f"{restored.label}: {'; '.join(self.obstacles(restored))}")
            return restored

    def retire(self, name: str, reason: str, by: str = AGENT) -> Card:
        """A bare name retires every version, so that none comes forward in its place."""
        with self._store.transaction():
            card = self.find(name)
            for each in [card] if "@" in name else self._shelf.versions(name):
                if each.state != "retired":
                    self._life.move(self.find(each.label), "retired", by, reason)
            return self.find(card.label)

    def rename(self, name: str, new: str, by: str) -> Card:
        """Its grade and approval stay, since it moves as before."""
        with self._store.transaction():
            old, new = self.find(name).name, free_name(new)
            if self._shelf.renamed(new) != old and self.latest(new):
                raise InputError(f"the name {new} is taken")
            if new == old:
                raise InputError(f"{old} has that name already")
            cards = self._shelf.versions(old)
            self._shelf.rename(old, [each.renamed(new) for each in cards])
            labels = {each.label: f"{new}@{each.version}" for each in cards}
            for card in [c for other in self._shelf.names() for c in self._shelf.versions(other)]:
                if (changed := _relabelled(card, labels)) != card:
                    self._life.change(changed, by, f"{old} is now {new}")
            return self._life.change(self.find(new), by, f"renamed from {old}")

    def _raised(self, card: Card, grade: Grade, by: str, reason: str, **fields: object) -> Card:
        grade = card.grade if reaches(card.grade, grade) else grade
        return self._life.advance(self._life.change(card, by, reason, grade=grade, **fields), by)

    def _lowered(self, card: Card, grade: Grade | None, by: str, reason: str) -> Card:
        grade = grade or (guards.NEEDED if card.grade == "runtime-monitored" else card.grade)
        if grade == card.grade:
            return card
        approval = card.approval if reaches(grade, "human-approved") else None
        reason = f"lowered to {grade}: {reason}"
        return self._life.change(card, by, reason, grade=grade, approval=approval, certificate=None)

    def _predecessor(self, card: Card) -> Card | None:
        """The newest version before the one in force that has been in force itself."""
        versions = reversed(self._shelf.versions(card.name))
        earlier = (each for each in versions if each.version < card.version or not card.in_force)
        return next((each for each in earlier if self._shelf.usage(each).in_force_since), None)


def _relabelled(card: Card, labels: dict[str, str]) -> Card:
    """With new labels for the skills that it calls or supersedes."""
    calls, supersedes = (
        [labels.get(each, each) for each in own] for own in (card.calls, card.provenance.supersedes)
    )
    origin = card.provenance.model_copy(update={"supersedes": supersedes})
    return card.model_copy(update={"calls": calls, "provenance": origin})
