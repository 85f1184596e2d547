"""The ranges of a card's variables: as a user gives them, and as episodes show them."""

import math

import numpy as np
from numpy.typing import ArrayLike

from clc_ros.core.card import Role, Variable
from clc_ros.core.conditions import UNITS
from clc_ros.core.errors import InputError, choices
from clc_ros.core.task import Value
from clc_ros.core.task_type import START, Argument, TaskType

_LARGEST = 1e7


def checked(definition: TaskType, name: str, variable: Variable) -> Variable:
    """With its role and its unit. Raises InputError with the cause alone."""
    argument = definition.arguments.get(name)
    known = [*definition.arguments, START, *UNITS]
    if name not in known:
        raise InputError(f"is unknown; {choices(name, known)}")
    if argument and argument.type == "place":
        if not variable.places:
            raise InputError("needs a list of places")
        return Variable(
            role=_role(len(set(variable.places)) > 1), places=sorted({*variable.places})
        )

    low, high = variable.low, variable.high
    count = len(low) if name == START else 3 if argument and argument.type == "point" else 1
    if not low or {len(low), len(high)} != {count}:
        ends = "a position" if name == START else "a point" if count == 3 else "a number"
        raise InputError(f"needs {ends} for each end")
    if any(a > b for a, b in zip(low, high, strict=True)):
        raise InputError("its lower end lies above its upper one")
    if max(map(abs, (*low, *high))) > _LARGEST:
        raise InputError(f"must lie within ±{_LARGEST:g}")
    if argument and argument.type == "number":
        if argument.min is not None and low[0] < argument.min:
            raise InputError(f"{low[0]:g} is below the task type's minimum of {argument.min:g}")
        if argument.max is not None and high[0] > argument.max:
            raise InputError(f"{high[0]:g} is above the task type's maximum of {argument.max:g}")
    unit = argument.unit if argument else UNITS.get(name, variable.unit)
    return Variable(role=_role(bool(argument) and low != high), low=low, high=high, unit=unit)


def parsed(definition: TaskType, name: str, text: str, present: Variable | None) -> Variable:
    """From `1:3`, `0,0,1:2,2,1`, one value, or a list of places. An end that is left out stays."""
    argument, present = definition.arguments.get(name), present or Variable()
    try:
        if argument and argument.type == "place":
            places = [each.strip() for each in text.split(",") if each.strip()]
            return checked(definition, name, Variable(places=places))
        low, colon, high = text.partition(":")
        ends = _numbers(low) or present.low, _numbers(high if colon else low) or present.high
        return checked(definition, name, Variable(low=ends[0], high=ends[1], unit=present.unit))
    except InputError as cause:
        raise InputError(f"{name}={text}: {cause}") from None


def contains(outer: Variable, inner: Variable | None) -> bool:
    if inner is None or not inner.bounded:
        return False
    return all(map(outer.covers, inner.places or (tuple(inner.low), tuple(inner.high))))


def seen(values: list[Value], unit: str) -> Variable:
    """Just the places, or from the least to the most."""
    role = _role(len(set(values)) > 1)
    if isinstance(values[0], str):
        return Variable(role=role, places=sorted(map(str, set(values))))
    rows = np.array(values, dtype=float).reshape(len(values), -1)
    low, high = rows.min(axis=0).tolist(), rows.max(axis=0).tolist()
    return Variable(role=role, low=low, high=high, unit=unit)


def of_start(positions: ArrayLike, slack: ArrayLike, unit: str) -> Variable:
    """The box round (N, D) positions, wider by `slack` to each side."""
    low = np.subtract(np.min(positions, axis=0), slack).round(2).tolist()
    high = np.add(np.max(positions, axis=0), slack).round(2).tolist()
    return Variable(role="precondition", low=low, high=high, unit=unit)


def around(values: list[float], most: float, unit: str) -> Variable:
    """Somewhat beyond the sizes or speeds that were shown, for the verification to try."""
    high = min(1.25 * max(values), most)
    low = 0.8 * min(*values, high)
    return Variable(low=[rounded(low)], high=[min(rounded(high), most)], unit=unit)


def arguments(typical: dict[str, float], variables: dict[str, Variable]) -> dict[str, Argument]:
    """For the task type of a motion that was shown, and so had none."""
    return {
        name: Argument(type="number", unit=variables[name].unit, default=value)
        for name, value in typical.items()
    }


def rounded(value: float) -> float:
    return float(f"{value:.3g}")


def _role(varies: bool) -> Role:
    return "parameter" if varies else "precondition"


def _numbers(text: str) -> list[float]:
    try:
        values = [float(each) for each in text.strip("[]() ").split(",")] if text.strip() else []
    except ValueError:
        values = [math.nan]
    if not all(map(math.isfinite, values)):
        raise InputError("is not a range such as 1:3, or 0,0,1:2,2,1 for a point")
    return values
