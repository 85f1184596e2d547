"""A card as YAML that a person writes. It holds no evidence, so it brings no grade along."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, StringConstraints, TypeAdapter, ValidationError, model_validator

from clc_ros.core import yaml_file
from clc_ros.core.card import Card, Monitoring, Provenance, Route, Variable
from clc_ros.core.conditions import UNITS
from clc_ros.core.errors import InputError, choices
from clc_ros.core.outline import Part
from clc_ros.core.policy import Permission
from clc_ros.core.schema import Model, Name, Number, Positive
from clc_ros.core.task_type import RISKS, START, Argument, TaskType
from clc_ros.core.yaml_file import Document
from clc_ros.skills import ranges
from clc_ros.skills.composition import CallError, Find, composed

Text = Annotated[str, StringConstraints(max_length=2000)]

# Keys that a card has under the same name.
AS_THEY_ARE = {
    *("purpose", "family", "world", "expects", "pace", "latency", "permissions"),
    *("edge_cases", "failure_modes"),
}
_MOST_ROUTES = 100  # Of one move.
_MOST_CONTROL_POINTS = 500
_NUMBERS: TypeAdapter[list[float]] = TypeAdapter(list[Number])
_NAMES: TypeAdapter[list[str]] = TypeAdapter(list[Name])


class Outline(TaskType):
    steps: list[Part] = Field(min_length=1, max_length=200)  # type: ignore[assignment]


class Sheet(Model):
    skill: Name
    purpose: Text = ""
    family: Text = ""
    task_type: Name | None = None
    task: Outline | None = None
    world: Name | None = None
    ranges: dict[Name, Any] = Field(default={}, max_length=100)
    assumptions: dict[Name, Text] = Field(default={}, max_length=100)
    expects: dict[Name, Annotated[Number, Field(ge=0, le=1e3)]] = {}
    pace: Number = Field(default=1.0, ge=0.1, le=1.0)
    worst_error: Positive | None = None
    latency: Literal["L0", "L1", "L2", "L3"] = "L3"
    permissions: list[Permission] | None = None
    edge_cases: list[Text] = Field(default=[], max_length=100)
    failure_modes: list[Text] = Field(default=[], max_length=100)
    routes: list[Annotated[list[Route], Field(max_length=_MOST_ROUTES)]] | None = None
    # An export says how it stood where it came from. That counts for nothing here.
    version: int | None = None
    state: str | None = None
    grade: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _without_empty_keys(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        return {k: v for k, v in values.items() if v is not None or k not in cls.model_fields}


def read_card(path: Path, task_types: Mapping[str, TaskType], find: Find, name: str = "") -> Card:
    """Unverified. `find` gives the skills that it calls, and `name` replaces its own."""
    return card_of(yaml_file.load(path), task_types, find, name)


def card_of(
    document: Document, task_types: Mapping[str, TaskType], find: Find, name: str = ""
) -> Card:
    sheet = document.validate(Sheet)
    task_type = sheet.task_type or sheet.skill
    outline = _outline(sheet, task_type, task_types, document)
    for key in sheet.expects.keys() - UNITS:
        raise document.error(("expects", key), f"is no condition; {choices(key, UNITS)}")
    card = Card(
        name=name or sheet.skill,
        task_type=task_type,
        definition=outline,
        variables=_variables(sheet, outline, document),
        routes=[],
        monitoring=Monitoring(worst_error=sheet.worst_error),
        provenance=Provenance(
            made_by="import" if sheet.version else "user",
            reason=f"read from {Path(document.source).name}",
        ),
        **sheet.model_dump(include=AS_THEY_ARE),
    )
    try:
        card = composed(card, outline.steps, find)
    except InputError as cause:
        step = ("steps", cause.step) if isinstance(cause, CallError) else ()
        raise document.error(("task", *step), str(cause)) from None
    if card.permissions is not None and (more := set(card.needs) - set(card.permissions)):
        raise document.error(("permissions",), f"its steps also need {', '.join(sorted(more))}")
    if card.world is None and (places := _places(card)):
        raise document.error(("world",), f"is missing, though it uses the place {min(places)!r}")
    if sheet.routes is None:
        return card
    _check_routes(sheet.routes, card, document)
    return card.model_copy(update={"routes": sheet.routes})


def _outline(
    sheet: Sheet, name: str, task_types: Mapping[str, TaskType], document: Document
) -> Outline:
    known = task_types.get(name)
    if sheet.task is None:
        if known is None:
            cause = f"is missing, and there is no task type {name!r}; {choices(name, task_types)}"
            raise document.error(("task",), cause)
        return Outline.model_validate(known.model_dump(exclude_none=True))
    if known and RISKS.index(known.risk) > RISKS.index(sheet.task.risk):
        cause = f"is {sheet.task.risk}, but the task type {name} is {known.risk}"
        raise document.error(("task", "risk"), cause)
    return sheet.task


def _variables(sheet: Sheet, definition: TaskType, document: Document) -> dict[str, Variable]:
    found = {}
    given = {name: first_range(each, []) for name, each in definition.arguments.items()}
    for name, value in (given | sheet.ranges).items():
        with _at(document, "ranges", name):
            if value is None or value == []:
                raise InputError("is missing; each argument needs the values to verify it for")
            found[name] = ranges.checked(definition, name, _variable(definition, name, value))
    for name, doubt in sheet.assumptions.items():
        if name in found or name == START:
            raise document.error(("assumptions", name), "has a range, so it is no assumption")
        found[name] = Variable(role="unknown", evidence=doubt)
    return found


def _variable(definition: TaskType, name: str, value: Any) -> Variable:
    argument = definition.arguments.get(name)
    if argument and argument.type == "place":
        return Variable(places=_NAMES.validate_python(_listed(value)))
    if isinstance(value, dict) and set(value) == {"min", "max"}:
        value = [value["min"], value["max"]]
    position = name == START or (argument is not None and argument.type == "point")
    values = _listed(value)
    ends = [values] * 2 if position and not isinstance(values[0], list) else values
    if len(ends) > 2:
        raise InputError("must be [least, most], or one value")
    low, high = (_NUMBERS.validate_python(_listed(each)) for each in (ends[0], ends[-1]))
    return Variable(low=low, high=high)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def first_range(argument: Argument, places: list[str]) -> Any:
    if argument.type == "number" and argument.min is not None and argument.max is not None:
        return [argument.min, argument.max]
    if argument.default is not None:
        return list(argument.default) if isinstance(argument.default, tuple) else argument.default
    return list(places) if argument.type == "place" else None


def _places(card: Card) -> set[str]:
    parts = (*card.definition.steps, *card.definition.postconditions)
    named = {getattr(part.body, key, None) for part in parts for key in ("to", "around")}
    fixed = {each for each in named if isinstance(each, str) and not each.startswith("$")}
    return fixed | {place for each in card.variables.values() for place in each.places}


def _check_routes(routes: list[list[Route]], card: Card, document: Document) -> None:
    if len(routes) != (moves := len(card.routes)):
        cause = f"are for {len(routes)} moves, and its steps make {moves}"
        raise document.error(("routes",), f"{cause}; without `routes` they are planned anew")
    size = 3
    if card.definition.for_an_arm:
        points = (point for each in routes for route in each for point in route.spline.control)
        size = len(next(points, ())) or 1  # Verification compares it with the arm's joints.
    for move, each in enumerate(routes):
        for index, route in enumerate(each):
            if cause := _flaw(route, size):
                raise document.error(("routes", move, index), cause)


def _flaw(route: Route, size: int) -> str:
    spline = route.spline
    points = [point for each in (spline.control, *route.sources) for point in each]
    if {*map(len, points)} != {size} or len(spline.control) != len(spline.progress):
        return f"needs {size} values in each point, and a `progress` for each control point"
    if not all(route.sources):
        return "has an empty source"
    if not 4 <= len(spline.control) <= _MOST_CONTROL_POINTS:
        return f"needs 4 to {_MOST_CONTROL_POINTS} control points"
    if not (np.abs([*np.ravel(points), *spline.progress]) < 1e5).all():
        return "has a number that is not finite, or is beyond 100000"
    if not all(1e-6 < each < 1e5 for each in (spline.duration, route.span)):
        return "needs a `duration` and a `span` above zero"
    return ""


@contextmanager
def _at(document: Document, *key: str) -> Iterator[None]:
    try:
        yield
    except InputError as cause:
        raise document.error(key, str(cause)) from None
    except ValidationError as error:
        found = str(error.errors()[0]["input"])[:60]
        wanted = "must be [least, most], one value, or a list of places"
        raise document.error(key, f"{wanted} (found {found!r})") from None
