"""What a sentence may be turned into: steps, task types and skills, and nothing else."""

import itertools
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, Self

import numpy as np
from pydantic import model_validator

from clc_ros.core.errors import InputError, choices
from clc_ros.core.plan import PlanningError
from clc_ros.core.rules import FlightRules
from clc_ros.core.schema import Model
from clc_ros.core.task_type import Argument, TaskType
from clc_ros.core.yaml_file import Document
from clc_ros.planning.robots import space_of
from clc_ros.routing.binding import Binder
from clc_ros.routing.decision import Request
from clc_ros.routing.interpreters import Calls, Problem, Question, Vocabulary

MOST_CALLS = 30

Schema = dict[str, Any]
_NUMBER: Schema = {"type": "number"}


class Call(Model):
    step: str | None = None
    task: str | None = None
    skill: str | None = None
    arguments: dict[str, Any] = {}

    @model_validator(mode="after")
    def _one_name(self) -> Self:
        if sum(map(bool, (self.step, self.task, self.skill))) != 1:
            raise ValueError("must have exactly one of step, task and skill")
        return self

    @property
    def given(self) -> dict[str, Any]:
        return {name: value for name, value in self.arguments.items() if value is not None}


def schema(problem: Problem) -> Schema:
    """In the strict subset of JSON Schema: every key is required, and may be null instead."""
    words, places = _vocabulary(problem), list(problem.task.world.places)
    typed = [("task", name, each) for name, each in words.task_types.items()]
    typed += [("skill", name, card.definition) for name, card in words.skills.items()]
    calls = [
        _call(kind, name, {key: _argument(each, places) for key, each in its.arguments.items()})
        | ({"description": its.description} if its.description else {})
        for kind, name, its in typed
    ]
    calls += [_call("step", name, fields) for name, fields in _steps(problem).items()]
    return _object(
        {
            "calls": {"type": "array", "items": {"anyOf": calls}, "maxItems": MOST_CALLS},
            "question": _optional({"type": "string"}),
            "refusal": _optional({"type": "string"}),
        }
    )


def understood(calls: list[Call], problem: Problem) -> Calls | Question:
    """All calls are checked before any runs. Raises InputError: a server may ignore the schema."""
    words, task = _vocabulary(problem), problem.task
    requests = list(_requests(calls, problem))
    bound = {name for each in words.task_types.values() for name in each.actions}
    bound |= {name for card in words.skills.values() for name in card.definition.actions}
    binder = Binder(words.task_types, words.skills.__getitem__, bound | set(words.actions))
    for request in requests:
        part, question = binder.bind(request, np.array(task.start), task.world, task.holding)
        if question:
            return Question(question)
        if part.definition.risk == "critical":
            return Question(f"{part.name} is critical: if you mean it, send it as a task yourself")
        with suppress(PlanningError):  # It will start from elsewhere, and be planned then.
            space_of(problem.rules).expand(part)
    return Calls(requests)


def _requests(calls: list[Call], problem: Problem) -> Iterator[Request]:
    """Steps in a row make one task, which is named after them so that repeats make a loop."""
    skills = _vocabulary(problem).skills
    for are_steps, group in itertools.groupby(calls, lambda each: bool(each.step)):
        if are_steps:
            steps = [_step(each, problem) for each in group]
            definition = Document("reply", {"steps": steps}).validate(TaskType)
            yield Request(f"steps-{definition.digest()[:8]}", definition=definition)
            continue
        for call in group:
            if call.skill and call.skill not in skills:
                raise InputError(f"it may call no skill {call.skill!r}")
            yield Request(call.task or "", call.given, call.skill or "")


def _step(call: Call, problem: Problem) -> dict[str, Any]:
    steps, name = _steps(problem), call.step or ""
    if name not in steps:
        raise InputError(f"there is no step {name!r}; {choices(name, steps)}")
    for key in call.given.keys() - steps[name].keys():
        raise InputError(f"{name} may not have {key!r}; {choices(key, steps[name])}")
    if name == "action" and call.given.get("name") not in _vocabulary(problem).actions:
        raise InputError(f"it may use no action {call.given.get('name')!r}")
    return {name: call.given}


def _steps(problem: Problem) -> dict[str, dict[str, Schema]]:
    """Without `touch`, `attach` and `release`, which change what the reflex guards."""
    places, actions = list(problem.task.world.places), _vocabulary(problem).actions
    location = {"anyOf": [_one_of(places), _numbers(3)]} if places else _numbers(3)
    height, speed = _optional(_NUMBER), _optional(_NUMBER)
    steps: dict[str, dict[str, Schema]]
    if isinstance(problem.rules, FlightRules):
        steps = {
            "takeoff": {"height": _NUMBER},
            "goto": {"to": location, "height": height, "speed": speed},
            "orbit": {"around": location, "standoff": _NUMBER, "height": height, "speed": speed},
            "land": {},
        }
    else:
        steps = {
            "move_joints": {"to": _numbers(len(problem.task.start)), "speed": speed},
            "move_tool": {"to": location, "speed": speed},
            "move_linear": {"to": location, "speed": speed},
        }
    steps["wait"] = {"seconds": _NUMBER}
    return steps | ({"action": {"name": _one_of(actions)}} if actions else {})


def _vocabulary(problem: Problem) -> Vocabulary:
    assert problem.vocabulary
    return problem.vocabulary


def _argument(argument: Argument, places: list[str]) -> Schema:
    """Null stands for a value that the sentence does not give."""
    if argument.type == "place":
        return _optional(_one_of(places)) if places else {"type": "null"}
    limits = {
        "minimum": argument.min,
        "maximum": argument.max,
        "description": argument.unit or None,
    }
    stated = {key: value for key, value in limits.items() if value is not None}
    return _optional(_numbers(3) if argument.type == "point" else _NUMBER | stated)


def _call(kind: str, name: str, arguments: Mapping[str, Schema]) -> Schema:
    return _object({kind: _one_of([name]), "arguments": _object(arguments)})


def _object(properties: Mapping[str, Schema]) -> Schema:
    keys = {"properties": dict(properties), "required": list(properties)}
    return {"type": "object", **keys, "additionalProperties": False}


def _one_of(names: list[str]) -> Schema:
    return {"type": "string", "enum": names}


def _numbers(count: int) -> Schema:
    return {"type": "array", "items": _NUMBER, "minItems": count, "maxItems": count}


def _optional(inner: Schema) -> Schema:
    return {"anyOf": [inner, {"type": "null"}]}
