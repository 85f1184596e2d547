"""Every version of every card. `skills.registry` holds the rules for changing them."""

import json
import sqlite3
import zlib

from clc_ros.core.card import Card
from clc_ros.core.standing import IN_FORCE, WAITING, AuditEntry, Usage
from clc_ros.store.database import transaction

MOST_VERSIONS = 8  # Of one name.
MOST_ENTRIES = 200  # In one name's audit.

_NEXT_CHANGE = "(SELECT coalesce(max(changed), 0) + 1 FROM skills)"
# The version in force comes first, and then the newest of those that may yet be.
_RANK = f"(state IN {IN_FORCE}) * 2 + (state IN {WAITING})"
_CURRENT = f"""version = (
    SELECT version FROM skills AS other WHERE other.name = skills.name
    ORDER BY {_RANK} DESC, version DESC LIMIT 1)"""


class Shelf:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def add(self, card: Card) -> Card:
        """As the next version of its name. Old versions make way: first those that never ran."""
        with transaction(self._database):
            query = "SELECT coalesce(max(version), 0) + 1 FROM skills WHERE name = ?"
            (version,) = self._database.execute(query, (card.name,)).fetchone()
            card = card.model_copy(update={"version": version})
            self.put(card)
            self._prune(card)
        return card

    def put(self, card: Card) -> None:
        origin = card.provenance
        episodes = [*origin.fitted_on, *origin.held_out]
        links = map(json.dumps, (origin.former_names, card.calls, episodes))
        data = zlib.compress(card.model_dump_json().encode())
        self._database.execute(
            f"REPLACE INTO skills VALUES (?, ?, {_NEXT_CHANGE}, ?, ?, ?, ?, ?)",
            (card.name, card.version, card.state, *links, data),
        )

    def rename(self, name: str, cards: list[Card]) -> None:
        """`cards` are all of its versions, under their new name."""
        with transaction(self._database):
            for card in cards:
                self.put(card)
            self._database.execute("DELETE FROM skills WHERE name = ?", (name,))
            for table in ("skill_usage", "skill_audit"):
                query = f"UPDATE {table} SET name = ? WHERE name = ?"
                self._database.execute(query, (cards[0].name, name))

    def current(self) -> list[Card]:
        """For each name, the version that is in force, or else the newest."""
        return self._cards(_CURRENT)

    def since(self, changes: int) -> dict[str, Card | None]:
        """`current`, for the names that changed after `changes()` gave this. None: it is gone."""
        which = f"name IN (SELECT name FROM skills WHERE changed >= ?) AND {_CURRENT}"
        cards = self._cards(which, changes)
        former = [name for card in cards for name in card.provenance.former_names]
        return {name: self.get(name) for name in former} | {card.name: card for card in cards}

    def get(self, name: str, version: int | None = None) -> Card | None:
        """By default the current version."""
        if version is None:
            return next(iter(self._cards(f"name = ? AND {_CURRENT}", name)), None)
        return next(iter(self._cards("name = ? AND version = ?", name, version)), None)

    def versions(self, name: str) -> list[Card]:
        return self._cards("name = ?", name)

    def waiting(self) -> list[Card]:
        """The versions that are not yet in force."""
        return self._cards(f"state IN {WAITING}")

    def withdrawn(self) -> list[Card]:
        """The versions that were taken out of force to be revised, and have no successor in it."""
        served = f"SELECT name FROM skills WHERE state IN {IN_FORCE}"
        return self._cards(f"state = 'revised' AND name NOT IN ({served})")

    def callers(self, label: str) -> list[Card]:
        return self._cards("? IN (SELECT value FROM json_each(calls))", label)

    def names(self) -> list[str]:
        query = "SELECT DISTINCT name FROM skills ORDER BY name"
        return [name for (name,) in self._database.execute(query)]

    def renamed(self, former: str) -> str:
        """What that name has become."""
        query = """
            SELECT name FROM skills WHERE name = ?1 UNION ALL
            SELECT name FROM skills WHERE ?1 IN (SELECT value FROM json_each(former)) LIMIT 1"""
        return str((self._database.execute(query, (former,)).fetchone() or (former,))[0])

    def changes(self) -> int:
        """Rises whenever a card is added or changed."""
        return int(self._database.execute(f"SELECT {_NEXT_CHANGE}").fetchone()[0])

    def usage(self, card: Card) -> Usage:
        query = "SELECT usage FROM skill_usage WHERE name = ? AND version = ?"
        row = self._database.execute(query, (card.name, card.version)).fetchone()
        return Usage.model_validate_json(row[0]) if row else Usage()

    def last_served(self, name: str) -> Card | None:
        """The version that came into force last, whether or not it still is."""
        since = "json_extract(usage, '$.in_force_since')"
        which = f"""name = ?1 AND version = (
            SELECT version FROM skill_usage WHERE name = ?1 AND {since} IS NOT NULL
            ORDER BY {since} DESC, version DESC LIMIT 1)"""
        return next(iter(self._cards(which, name)), None)

    def note_usage(self, card: Card, **changes: object) -> Usage:
        usage = self.usage(card).model_copy(update=changes)
        row = card.name, card.version, usage.model_dump_json()
        self._database.execute("REPLACE INTO skill_usage VALUES (?, ?, ?)", row)
        return usage

    def audit(self, name: str) -> list[AuditEntry]:
        """Oldest first. An entry keeps the name that the skill had then."""
        query = "SELECT entry FROM skill_audit WHERE name = ? ORDER BY id"
        rows = self._database.execute(query, (name,))
        return [AuditEntry.model_validate_json(row[0]) for row in rows]

    def note(self, entry: AuditEntry) -> None:
        query = "SELECT coalesce(max(id), 0) + 1 FROM skill_audit WHERE name = ?"
        (id_,) = self._database.execute(query, (entry.name,)).fetchone()
        row = entry.name, id_, entry.model_dump_json()
        self._database.execute("INSERT INTO skill_audit VALUES (?, ?, ?)", row)
        query = "DELETE FROM skill_audit WHERE name = ? AND id <= ?"
        self._database.execute(query, (entry.name, id_ - MOST_ENTRIES))

    def _cards(self, which: str, *values: object) -> list[Card]:
        query = f"SELECT card FROM skills WHERE {which} ORDER BY name, version"
        rows = self._database.execute(query, values).fetchall()
        return [Card.model_validate_json(zlib.decompress(row[0])) for row in rows]

    def _prune(self, newest: Card) -> None:
        query = f"""
            SELECT version FROM skills LEFT JOIN skill_usage USING (name, version) WHERE name = ?
            ORDER BY version = ? DESC, state IN {IN_FORCE} DESC,
                json_extract(usage, '$.in_force_since') IS NOT NULL DESC, version DESC
            LIMIT -1 OFFSET {MOST_VERSIONS}"""
        rows = self._database.execute(query, (newest.name, newest.version)).fetchall()
        for table in ("skills", "skill_usage"):
            self._database.executemany(
                f"DELETE FROM {table} WHERE name = ? AND version = ?",
                [(newest.name, version) for (version,) in rows],
            )
