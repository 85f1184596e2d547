"""Writes the YAML that `sheet` reads."""

from collections.abc import Callable
from typing import Any

import yaml

from clc_ros.core.card import Card, Variable
from clc_ros.core.outline import Part
from clc_ros.core.task_type import START, TaskType
from clc_ros.core.world import World
from clc_ros.skills.sheet import AS_THEY_ARE, first_range

_HOP = {
    "description": "Take off, and land again.",
    "risk": "high",
    "arguments": {"height": {"type": "number", "unit": "m", "min": 1.2, "max": 2.0}},
    "steps": [{"takeoff": {"height": "$height"}}, "land"],
    "postconditions": ["landed"],
}


def written(card: Card, renamed: Callable[[str], str]) -> str:
    """`renamed` gives the present name of a skill that it calls."""
    task: dict[str, Any]
    task = card.definition.model_dump(mode="json", exclude_defaults=True) | {"risk": card.risk}
    steps = card.outline or [Part(**dict(step)) for step in card.definition.steps]
    task["steps"] = [each.written() for each in steps]
    for call in (step["call"] for step in task["steps"] if "call" in step):
        call["skill"] = renamed(call["skill"])
    inputs = (*card.definition.arguments, START)
    variables = [(n, v) for n, v in card.variables.items() if n in inputs or v.role != "invariant"]
    content = {
        "skill": card.name,
        **card.model_dump(include={"version", "state", "grade", "task_type"}),
        "task": task,
        "ranges": {name: _range(each) for name, each in variables if each.bounded},
        "assumptions": {name: each.evidence for name, each in variables if not each.bounded},
        "worst_error": card.monitoring.worst_error,
        **card.model_dump(mode="json", include=AS_THEY_ARE, exclude_defaults=True),
    }
    if any(card.routes) and not card.outline:
        content["routes"] = [
            [
                _rounded(each.model_dump(exclude={"sources"}, exclude_defaults=True))
                for each in routes
            ]
            for routes in card.routes
        ]
    return _dumped({key: value for key, value in content.items() if value not in (None, {})})


def starter(name: str, task_type: str, definition: TaskType | None, world: World | None) -> str:
    """A card to begin from: of one of the user's task types, or else with steps of its own."""
    own = definition is None
    definition = definition or TaskType.model_validate(_HOP)
    places = sorted(world.places) if world else []
    lines = [
        "# Edit it, and then: clc skills import FILE; clc skills verify NAME",
        _dumped({"skill": name, "purpose": definition.description}, False).rstrip(),
    ]
    if own:
        lines += ["# As a task type is written. A step may also be `call: {skill:, arguments:}`."]
        lines += [_dumped({"task": _HOP}).rstrip()]
    else:
        lines += [_dumped({"task_type": task_type}, False).rstrip()]
        lines += [_dumped({"world": world.name}, False).rstrip()] if world else []
    lines += ["# What it is to be verified for: [least, most], or a list of places."]
    wanted = {key: first_range(each, places) for key, each in definition.arguments.items()}
    return "\n".join([*lines, _dumped({"ranges": wanted})])


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_rounded, value))
    return round(value, 6) + 0.0 if isinstance(value, float) else value


def _range(variable: Variable) -> list[Any]:
    ends = [variable.low, variable.high]
    return [*variable.places] or (ends if len(variable.low) > 1 else [*ends[0], *ends[1]])


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _dumped(content: Any, compact: bool = True) -> str:
    style = None if compact else False
    return yaml.dump(
        content, Dumper=_Dumper, sort_keys=False, allow_unicode=True, default_flow_style=style
    )
