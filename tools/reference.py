"""Writes docs/envelope.md from the schemas: ./run python tools/reference.py"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from clc_ros.core.parameters import unit_and_range
from clc_ros.core.world import Shape
from clc_ros.reflex.arm import ArmEnvelope
from clc_ros.reflex.envelope import Envelope

PAGE = Path(__file__).resolve().parent.parent / "docs" / "envelope.md"
INTRODUCTION = """\
# Envelope keys

<!-- tools/reference.py writes this page from the schemas. -->

The keys below `ros__parameters` in a reflex's parameter file. A key without a default is required.
`clc check FILE` checks a file, and [tuning](tuning.md) says how to find the values.

Each failsafe has the keys `action`, `clear` (`auto` or `reset`) and `hysteresis` (seconds), beside
those in its last column. The first action is the default.
"""


def page() -> str:
    lines = [INTRODUCTION]
    for robot, model in (("Drone", Envelope), ("Arm", ArmEnvelope)):
        lines += [f"## {robot}\n", *_table("Key", "Default", "Unit", "Range", "Meaning")]
        lines += map(_row, _keys(model, ""))
        lines += [f"\n### {robot}'s failsafes\n"]
        lines += _table("Cause", "When", "Actions", "Clears", "Thresholds")
        causes: Any = model.model_fields["failsafes"].annotation
        lines += [_row(_failsafe(name, field)) for name, field in causes.model_fields.items()]
        lines.append("")
    return "\n".join(lines)


def _table(*headings: str) -> list[str]:
    return [_row(headings), _row(("---",) * len(headings))]


def _row(cells: tuple[str, ...]) -> str:
    return f"| {' | '.join(cells)} |"


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)


def _keys(model: type[BaseModel], prefix: str) -> Iterator[tuple[str, ...]]:
    for name, field in model.model_fields.items():
        if name == "failsafes":
            continue
        if Shape in get_args(field.annotation):
            yield (
                f"`{prefix}{name}.NAME`",
                "none",
                "",
                "",
                "A shape, as in a [world](tasks.md#world)",
            )
            continue
        if inner := _model_in(field.annotation):
            each = ".NAME" if get_origin(field.annotation) is dict else ""
            yield from _keys(inner, f"{prefix}{name}{each}.")
            continue
        unit, low, high = unit_and_range(field)
        span = "" if low is None or high is None else f"{low:g} to {high:g}"
        if get_origin(field.annotation) is Literal:
            span = ", ".join(get_args(field.annotation))
        default = "" if field.is_required() else _shown(field.default)
        yield f"`{prefix}{name}`", default, unit, span, field.description or ""


def _failsafe(name: str, field: FieldInfo) -> tuple[str, ...]:
    own = dict(type(field.default).model_fields)
    actions = ", ".join(get_args(own.pop("action").annotation))
    clear, hysteresis = own.pop("clear").default, own.pop("hysteresis").default
    clears = f"{hysteresis:g} s after it ends" if hysteresis else "when it ends"
    thresholds = (
        f"`{key}`: {f'{each.default:g} {unit_and_range(each)[0]}'.strip()}. {each.description}."
        for key, each in own.items()
    )
    clears = "by a reset" if clear == "reset" else clears
    return f"`{name}`", field.description or "", actions, clears, " ".join(thresholds)


def _shown(value: Any) -> str:
    if isinstance(value, tuple | list) and value:
        return f"[{', '.join(map(_shown, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.6g}" if isinstance(value, int | float) else str(value or "none")


if __name__ == "__main__":
    PAGE.write_text(page())
