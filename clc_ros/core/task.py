"""A task: a type with checked arguments, at a starting position in a world."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
from pydantic import TypeAdapter, ValidationError

from clc_ros.core.errors import InputError, choices
from clc_ros.core.schema import Array, Model, Number, Point, Position
from clc_ros.core.task_type import START, Argument, TaskType
from clc_ros.core.world import Place, Shape, World

Value = float | str | tuple[float, float, float]

_NUMBER = TypeAdapter(Number)
_POINT = TypeAdapter(Point)
_POSITION = TypeAdapter(Position)


class Task(Model):
    name: str
    definition: TaskType
    arguments: dict[str, Value]
    start: Position
    world: World
    holding: dict[str, Shape] = {}  # What an arm has in its tool at the start.

    @classmethod
    def bind(
        cls,
        name: str,
        definition: TaskType,
        given: Mapping[str, Any],
        start: Array,
        world: World,
        holding: Mapping[str, Shape] | None = None,
    ) -> Self:
        """Raises InputError for an argument that is unknown, missing or out of its bounds."""
        check_keys(name, definition, given)
        arguments = {
            key: _checked(key, argument, given.get(key, argument.default), world)
            for key, argument in definition.arguments.items()
        }
        return cls.model_construct(  # Its definition and its world were checked when made.
            name=name,
            definition=definition,
            arguments=arguments,
            start=_POSITION.validate_python(tuple(map(float, start))),
            world=world,
            holding=dict(holding or {}),
        )

    def number(self, value: float | str) -> float:
        return (
            _NUMBER.validate_python(self.arguments[value[1:]]) if isinstance(value, str) else value
        )

    def positive(self, value: float | str, key: str) -> float:
        number = self.number(value)
        if not 1e-3 <= number <= 1e5:
            raise InputError(f"{key} must lie between 0.001 and 100000, but is {number:g}")
        return number

    def place(self, location: Point | str) -> Place:
        found: Any = location
        if isinstance(location, str) and location.startswith("$"):
            found = self.start if location[1:] == START else self.arguments[location[1:]]
        return _place(found, self.world) if isinstance(found, str) else Place(position=found)

    def position(self, location: Point | str) -> Array:
        return np.array(self.place(location).position)


def check_keys(name: str, definition: TaskType, keys: Iterable[str]) -> None:
    """Raises InputError for an argument that the task type does not have."""
    for key in keys:
        if key not in definition.arguments:
            raise InputError(
                f"{name} has no argument {key!r}; {choices(key, definition.arguments)}"
            )


def _place(name: str, world: World) -> Place:
    if name not in world.places:
        raise InputError(f"the world has no place {name!r}; {choices(name, world.places)}")
    return world.places[name]


def _checked(key: str, argument: Argument, value: Any, world: World) -> Value:
    if value is None:
        raise InputError(f"the argument {key!r} is missing")
    if argument.type == "place":
        _place(str(value), world)
        return str(value)
    try:
        if argument.type == "point":
            return _POINT.validate_python(value)
        number = _NUMBER.validate_python(value)
    except ValidationError:
        wanted = "a point such as [1, 2, 3]" if argument.type == "point" else "a finite number"
        raise InputError(f"{key} must be {wanted}, not {str(value)[:60]!r}") from None
    if argument.min is not None and number < argument.min:
        raise InputError(f"{key} is {number:g}, below its minimum of {argument.min:g}")
    if argument.max is not None and number > argument.max:
        raise InputError(f"{key} is {number:g}, above its maximum of {argument.max:g}")
    return number
