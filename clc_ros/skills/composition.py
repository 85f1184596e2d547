"""A skill that calls others. Their steps and routes become its own, and it is verified whole."""

from collections.abc import Callable
from typing import Any

from pydantic import ValidationError

from clc_ros.core.card import Card, Route, Variable
from clc_ros.core.errors import InputError, choices
from clc_ros.core.outline import Call, Part
from clc_ros.core.task_type import START, TaskType
from clc_ros.skills.ranges import contains

Find = Callable[[str], Card]  # The current version. Raises InputError.


class CallError(InputError):
    def __init__(self, step: int, cause: object) -> None:
        super().__init__(str(cause))
        self.step = step


def composed(card: Card, outline: list[Part], find: Find) -> Card:
    """With the steps of the `outline`, and no routes yet for those that are no calls."""
    steps: list[Any] = []
    routes: list[list[Route]] = []
    called: list[Card] = []
    for index, part in enumerate(outline):
        if part.call is None:
            steps.append(part.written())
            routes += [[], []] if part.orbit else [[]]  # An orbit has an approach and a ring.
            continue
        try:
            called.append(other := find(part.call.skill))
            steps += _steps_of(other, part.call, card, first=index == 0)
        except InputError as cause:
            raise CallError(index, cause) from None
        routes += other.routes
    try:
        definition = TaskType.model_validate(dict(card.definition) | {"steps": steps})
    except ValidationError as error:
        raise InputError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None
    variables = dict(card.variables)
    for other in called:
        for name, each in other.variables.items():
            if name not in (*other.definition.arguments, START) and each.role != "invariant":
                variables[name] = _stricter(name, variables.get(name, each), each, definition)
    fields = {
        "definition": definition,
        "routes": routes,
        "outline": outline if called else [],
        "calls": list(dict.fromkeys(each.label for each in called)),
        "variables": variables,
        "pace": min(each.pace for each in (card, *called)),
    }
    return card.model_copy(update=fields)


def _stricter(name: str, own: Variable, theirs: Variable, definition: TaskType) -> Variable:
    """A callee's condition holds for its caller too."""
    if name in definition.arguments or not theirs.low:
        return own
    low, high = max(own.low or theirs.low, theirs.low), min(own.high or theirs.high, theirs.high)
    if low > high:
        raise InputError(f"no {name} suits both it ({own}) and a skill that it calls ({theirs})")
    return theirs.model_copy(update={"low": low, "high": high})


def _steps_of(other: Card, call: Call, caller: Card, first: bool) -> list[Any]:
    if other.name == caller.name:
        raise InputError("a skill cannot call itself")
    if not other.in_force:
        raise InputError(f"{other.label} is {other.state}, and only a skill in force can be called")
    if other.world not in (None, caller.world):
        raise InputError(f"{other.label} holds only in the world {other.world}")
    known = other.definition.arguments
    for name in call.arguments.keys() - known:
        raise InputError(f"{other.name} has no argument {name!r}; {choices(name, known)}")
    values: dict[str, Any] = {f"${START}": f"${START}"} if first else {}
    for name, argument in known.items():
        value = values[f"${name}"] = call.arguments.get(name, argument.default)
        if value is None:
            raise InputError(f"the argument {name!r} of {other.name} is missing")
        if not contains(verified := other.variables[name], _values(value, caller)):
            raise InputError(f"{name} is not within the range of {other.label} ({verified})")
    return [filled(each.model_dump(exclude_none=True), values) for each in other.definition.steps]


def _values(value: Any, caller: Card) -> Variable:
    if not isinstance(value, str):
        numbers = list(value) if isinstance(value, tuple) else [value]
        return Variable(low=numbers, high=numbers)
    if not value.startswith("$"):
        return Variable(places=[value])
    if (name := value[1:]) not in caller.definition.arguments:
        raise InputError(
            f"there is no argument {value}; {choices(name, caller.definition.arguments)}"
        )
    return caller.variables[name]


def filled(part: Any, values: dict[str, Any]) -> Any:
    if isinstance(part, dict):
        return {key: filled(each, values) for key, each in part.items()}
    if isinstance(part, list | tuple):
        return [filled(each, values) for each in part]
    if part == f"${START}" and part not in values:
        raise InputError("it returns to its own $start, so it can only be the first step")
    return values.get(part, part) if isinstance(part, str) else part
