"""Every version of every card. `skills.registry` holds the rules for changing them."""

import sqlite3

from clc_ros.core.card import Card
from clc_ros.store.database import transaction

_NEXT_CHANGE = "(SELECT coalesce(max(changed), 0) + 1 FROM skills)"


class Shelf:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def add(self, card: Card) -> Card:
        """As the next version of its name."""
        with transaction(self._database):
            query = "SELECT coalesce(max(version), 0) + 1 FROM skills WHERE name = ?"
            (version,) = self._database.execute(query, (card.name,)).fetchone()
            card = card.model_copy(update={"version": version})
            self.put(card)
        return card

    def put(self, card: Card) -> None:
        self._database.execute(
            f"REPLACE INTO skills VALUES (?, ?, {_NEXT_CHANGE}, ?)",
            (card.name, card.version, card.model_dump_json()),
        )

    def current(self) -> list[Card]:
        """For each name, the version that is in force."""
        query = "SELECT card, max(version) FROM skills GROUP BY name ORDER BY name"
        return [Card.model_validate_json(row[0]) for row in self._database.execute(query)]

    def versions(self, name: str) -> list[Card]:
        query = "SELECT card FROM skills WHERE name = ? ORDER BY version"
        return [Card.model_validate_json(row[0]) for row in self._database.execute(query, (name,))]

    def changes(self) -> int:
        """Rises whenever a card is added or changed."""
        return int(self._database.execute(f"SELECT {_NEXT_CHANGE}").fetchone()[0])
