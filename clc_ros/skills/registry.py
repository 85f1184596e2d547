"""The life of a skill. Every change of a card goes through here."""

from clc_ros.core.card import Card
from clc_ros.core.policy import Policy
from clc_ros.store import Store


class Registry:
    def __init__(self, store: Store, policy: Policy) -> None:
        self._store, self._policy = store, policy

    def enter(self, card: Card) -> Card:
        """Stores a card that `verify` returned as the next version, as far on as it may go."""
        state = (
            "active"
            if card.risk in ("low", "medium") and card.grade == "adversarial-tested"
            else "tested"
        )
        with self._store.transaction():
            for earlier in self._store.shelf.versions(card.name):
                self._store.shelf.put(earlier.model_copy(update={"state": "retired"}))
            return self._store.shelf.add(card.model_copy(update={"state": state}))
