"""A person's revisions of a card. Each gives unverified cards, and stores nothing."""

from collections.abc import Mapping
from typing import Any

from clc_ros.core.card import Card, Variable
from clc_ros.core.errors import InputError, choices
from clc_ros.core.task_type import START
from clc_ros.skills import ranges
from clc_ros.skills.cases import inputs_of


def with_ranges(card: Card, texts: Mapping[str, str]) -> Card:
    """To widen what never varied adds a parameter. To narrow anything tightens the card."""
    given = {
        name: ranges.parsed(card.definition, name, text, card.variables.get(name))
        for name, text in texts.items()
    }
    reason = ", ".join(f"{name} is now {each}" for name, each in given.items())
    return _revised(card, reason, variables=card.variables | given)


def replaced(card: Card, written: Card) -> Card:
    origin = {"revises": card.version, "made_by": "user"}
    provenance = written.provenance.model_copy(update=origin)
    return written.model_copy(update={"name": card.name, "provenance": provenance})


def split(card: Card, name: str, at: str, other_name: str) -> tuple[Card, Card]:
    """It keeps the values up to `at`, or the places in it. The other skill has the rest."""
    if name not in (arguments := card.definition.arguments):
        raise InputError(f"{card.name} has no argument {name!r}; {choices(name, arguments)}")
    whole = card.variables[name]
    cut = ranges.parsed(card.definition, name, at, whole)
    if whole.places and set(cut.places) < set(whole.places):
        parts = cut, Variable(places=sorted(set(whole.places) - set(cut.places)))
    elif len(whole.low) == 1 and cut.low == cut.high and whole.low < cut.low < whole.high:
        parts = (
            whole.model_copy(update={"high": cut.low}),
            whole.model_copy(update={"low": cut.low}),
        )
    else:
        raise InputError(f"{name}={at}: needs a number or some places within {whole}")
    reason = f"split from {card.label} at {name}={at}"
    first, second = (_revised(card, reason, variables=card.variables | {name: p}) for p in parts)
    origin = {"revises": None, "supersedes": [card.label], "former_names": []}
    provenance = second.provenance.model_copy(update=origin)
    return first, second.model_copy(update={"name": other_name, "provenance": provenance})


def merged(card: Card, other: Card) -> Card:
    """With the routes of both, for all values from the least of either to the most."""
    if card.name == other.name:
        raise InputError(f"{card.name} cannot be merged with itself")
    for key, what in (("definition", "task type"), ("world", "world"), ("expects", "conditions")):
        if getattr(card, key) != getattr(other, key):
            raise InputError(f"{card.name} and {other.name} differ in their {what}")
    theirs = inputs_of(other)
    variables = other.variables | card.variables
    variables |= {n: _hull(v, theirs[n]) for n, v in inputs_of(card).items() if n in theirs}
    if START not in card.variables or START not in theirs:
        variables.pop(START, None)
    routes = [
        [*ours, *(route for route in more if route not in ours)]
        for ours, more in zip(card.routes, other.routes, strict=True)
    ]
    fields = {"variables": variables, "routes": routes, "pace": min(card.pace, other.pace)}
    denied = {name: each for name, each in other.answers.items() if not each.holds}
    fields["answers"] = other.answers | card.answers | denied
    result = _revised(card, f"merged with {other.label}", **fields)
    origin = result.provenance.model_copy(update={"supersedes": [other.label]})
    return result.model_copy(update={"provenance": origin})


def explained(card: Card, reason: str) -> Card:
    reason = ": ".join(filter(None, (card.provenance.reason, reason)))
    origin = card.provenance.model_copy(update={"reason": reason})
    return card.model_copy(update={"provenance": origin})


def _hull(one: Variable, other: Variable) -> Variable:
    return Variable(
        places=sorted({*one.places, *other.places}),
        low=list(map(min, one.low, other.low)),
        high=list(map(max, one.high, other.high)),
        unit=one.unit,
    )


def _revised(card: Card, reason: str, **fields: Any) -> Card:
    """It keeps its old evidence only so that its recorded cases can be found."""
    origin = {"made_by": "user", "revises": card.version, "reason": reason, "supersedes": []}
    provenance = card.provenance.model_copy(update=origin | {"needs_approval": False})
    return card.model_copy(update={"grade": "unverified", "provenance": provenance, **fields})
