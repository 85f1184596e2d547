"""Moves a version between states. Each move passes its guard, and leaves an audit entry."""

import itertools
import re
from collections.abc import Callable
from typing import Any

from clc_ros.core.card import Card
from clc_ros.core.errors import InputError
from clc_ros.core.policy import Policy
from clc_ros.core.standing import WAITING, AuditEntry, State
from clc_ros.skills import guards, lineage
from clc_ros.store.shelf import Shelf
from clc_ros.store.trace import Trace

_LONGEST_TEXT = 500
_PASSED = {
    "proposed": "its card is whole",
    "probed": "it has been run in the sandbox",
    "tested": f"it is {guards.NEEDED}",
    "probationary": "its risk tier allows it",
}


class Life:
    """Its callers hold a transaction."""

    def __init__(
        self, shelf: Shelf, trace: Trace, policy: Policy, clock: Callable[[], float]
    ) -> None:
        self._shelf, self._trace, self._policy, self._clock = shelf, trace, policy, clock

    def stored(self, label: str) -> Card | None:
        name, _, version = label.partition("@")
        return self._shelf.get(name, int(version)) if re.fullmatch(r"[0-9]{1,9}", version) else None

    def objections(self, card: Card, state: State) -> list[str]:
        called = [self.stored(label) for label in card.calls]
        return guards.objections(card, state, self._policy, self._shelf.usage(card), called)

    def begin(self, card: Card, by: str, reason: str) -> Card:
        card = self._shelf.add(card.model_copy(update={"state": "candidate"}))
        self._audit(None, card, by, reason)
        lineage.stored(self._trace, card, reason)
        return card

    def change(self, card: Card, by: str, reason: str, **fields: Any) -> Card:
        changed = card.model_copy(update=fields)
        self._shelf.put(changed)
        self._audit(card.state, changed, by, reason)
        return changed

    def move(self, card: Card, state: State, by: str, reason: str) -> Card:
        """Raises InputError if its guard objects."""
        if objections := self.objections(card, state):
            raise InputError(f"{card.label}: {'; '.join(objections)}")
        moved = self.change(card, by, reason, state=state)
        if moved.in_force:
            self._shelf.note_usage(moved, clean=0)
        if state in ("active", "retired"):
            self._shelf.note_usage(moved, demoted="")
        if moved.in_force and not card.in_force:
            lineage.in_force(self._trace, self._shelf, moved, by)
            self._shelf.note_usage(moved, in_force_since=self._clock(), recent=[])
            self._displace(moved, by)
        if moved.in_force != card.in_force:
            self._tell_callers(moved, by)
        return moved

    def advance(self, card: Card, by: str) -> Card:
        """As far as the guards allow."""
        for state, following in itertools.pairwise(guards.LADDER):
            if card.state == state and not self.objections(card, following):
                card = self.move(card, following, by, _PASSED[following])
        return card

    def restart(self, card: Card, by: str, reason: str) -> Card:
        """Through every guard again."""
        if card.state != "candidate":
            card = self.move(card, "candidate", by, reason)
        return self.advance(card, by)

    def _displace(self, card: Card, by: str) -> None:
        for other in self._shelf.versions(card.name):
            passed_over = other.state in WAITING and other.version < card.version
            if passed_over or (other.in_force and other.version != card.version):
                self.move(other, "revised", by, f"{card.label} takes its place")
        for merged in map(self.stored, card.provenance.supersedes):
            if merged and merged.state != "retired":
                self.move(merged, "retired", by, f"superseded by {card.label}")

    def _tell_callers(self, card: Card, by: str) -> None:
        for label in [each.label for each in self._shelf.callers(card.label)]:
            caller = self.stored(label)  # One caller's move may have moved the next.
            if caller is None or caller.state in ("revised", "retired"):
                continue
            if card.in_force:
                self.advance(caller, by)
            elif caller.state != "candidate":
                self.move(caller, "candidate", by, f"it calls {card.label}, now {card.state}")

    def _audit(self, before: State | None, card: Card, by: str, reason: str) -> None:
        entry = AuditEntry(
            at=self._clock(),
            name=card.name,
            version=card.version,
            before=before,
            after=card.state,
            by=by[:_LONGEST_TEXT],
            reason=reason[:_LONGEST_TEXT],
        )
        self._shelf.note(entry)
