"""The part of a map that a skill's verification rests on."""

import hashlib
from collections.abc import Iterator

import numpy as np

from clc_ros.core.card import Card
from clc_ros.core.schema import Array
from clc_ros.core.task_type import START, Follow, MoveJoints, MoveTool, Orbit
from clc_ros.core.world import Box, Shape, World

_ASIDE = 5.0  # m, at least, that a route may lie beyond the points that a skill visits


def map_digest(card: Card, world: World) -> str | None:
    """Of the ground, the places that it uses and the surveyed shapes near them.

    None for a skill that holds in any world.
    """
    if card.world is None:
        return None
    named = sorted({each for each in _locations(card) if isinstance(each, str)})
    region = _region(card, world)
    shapes = [each for each in world.surveyed.values() if region is None or _meets(each, region)]
    parts = [
        f"{world.name} {world.ground} {world.unmapped} {world.mapped}",
        *(f"{name} {world.places.get(name)}" for name in named),
        *sorted(each.model_dump_json() for each in shapes),
    ]
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]


def _locations(card: Card) -> Iterator[str | tuple[float, ...]]:
    """Names of places, and points."""
    for name, variable in card.variables.items():
        yield from variable.places
        if len(variable.low) == 3 and (name == START or name in card.definition.arguments):
            yield from (tuple(variable.low), tuple(variable.high))
    for part in (*card.definition.steps, *card.definition.postconditions):
        for key in ("to", "around"):
            where = getattr(part.body, key, None)
            if where and not str(where).startswith("$") and not isinstance(part.body, MoveJoints):
                yield where


def _region(card: Card, world: World) -> Array | None:
    """Two opposite corners in plan view. None where its steps do not tell, as for an arm."""
    bodies = [step.body for step in card.definition.steps]
    if START not in card.variables or any(
        isinstance(each, Follow | MoveJoints | MoveTool) for each in bodies
    ):
        return None
    points, aside = [], _ASIDE
    for where in _locations(card):
        if not isinstance(where, str):
            points.append(where[:2])
        elif place := world.places.get(where):
            points.append(place.position[:2])
            aside = max(aside, _ASIDE + place.radius)
    for standoff in (each.standoff for each in bodies if isinstance(each, Orbit)):
        variable = card.variables.get(str(standoff)[1:])
        aside += max(variable.high if variable else [], default=0.0)
        aside += 0.0 if isinstance(standoff, str) else standoff
    return np.array([np.min(points, 0) - aside, np.max(points, 0) + aside]) if points else None


def _meets(shape: Shape, region: Array) -> bool:
    reach = np.hypot(*shape.size[:2]) / 2 if isinstance(shape, Box) else shape.radius
    centre = np.array(shape.center[:2])
    return bool(((region[0] - reach <= centre) & (centre <= region[1] + reach)).all())
