"""An interpreter that is not ours. It is asked in JSON, and nothing that it says is trusted."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from clc_ros.core import yaml_file
from clc_ros.core.errors import InputError
from clc_ros.core.plan import Move, PlanningError
from clc_ros.core.rules import FlightRules
from clc_ros.core.schema import Array, Model, Position
from clc_ros.routing.interpreters import Answer, Problem, Question, sentences
from clc_ros.routing.interpreters.built_in import planned

LONGEST_REPLY = 200_000  # bytes
_OF_THE_WORLD = {"name", "ground", "shapes", "places", "unmapped", "mapped"}

# Takes the request, and gives the reply as data or as text. It may raise PlanningError.
Ask = Callable[[dict[str, Any], Problem], Any]


class Reply(Model):
    paths: list[Annotated[list[Position], Field(max_length=500)] | None] | None = None
    calls: list[sentences.Call] | None = Field(default=None, max_length=sentences.MOST_CALLS)
    question: str | None = None
    refusal: str | None = None


@dataclass(frozen=True)
class Outside:
    name: str
    ask: Ask

    def interpret(self, problem: Problem) -> Answer:
        said = self.ask(_request_of(problem), problem)
        try:
            reply = _read(said)
            if reply.refusal:
                raise PlanningError(f"{self.name} refuses: {printable(reply.refusal)}")
            if reply.question:
                return Question(f"{self.name} asks: {printable(reply.question)}")
            if problem.text:
                if reply.paths or not reply.calls:
                    raise InputError("a sentence needs `calls`, and no `paths`")
                return sentences.understood(reply.calls, problem)
            waypoints = _waypoints(reply, problem.moves)
        except InputError as error:
            cause = printable(str(error).partition("\n")[0].removeprefix("reply: "))
            raise PlanningError(f"the reply of {self.name} is malformed: {cause}") from None
        return planned(problem, waypoints)


def printable(text: str, most: int = 300) -> str:
    """Another program's words, as one short line that cannot steer a terminal."""
    return " ".join("".join(c if c.isprintable() else " " for c in text[:most]).split())


def _request_of(problem: Problem) -> dict[str, Any]:
    """Plain JSON data, and a copy: changing it changes nothing."""
    task, rules = problem.task, problem.rules
    request: dict[str, Any] = {
        "robot": "drone" if isinstance(rules, FlightRules) else "arm",
        "position": problem.moves[0].start.tolist() if problem.moves else list(task.start),
        "holding": sorted(task.holding),
        "world": task.world.model_dump(mode="json", include=_OF_THE_WORLD),
        "hint": problem.hint.model_dump(mode="json") if problem.hint else None,
        "seconds": round(problem.seconds_left, 3),
    }
    if problem.text:
        return request | {"text": problem.text, "schema": sentences.schema(problem)}
    named = task.model_dump(mode="json", include={"name", "arguments"})
    return request | {"task": named, "moves": [_described(each) for each in problem.moves]}


def _described(move: Move) -> dict[str, Any]:
    return {
        "label": move.label,
        "free": move.free,
        "start": move.start.tolist(),
        "goal": move.goal.tolist(),
        "speed": move.speed if math.isfinite(move.speed) else None,
    }


def _read(said: Any) -> Reply:
    if not isinstance(said, str):
        try:
            said = json.dumps(said, default=lambda each: each.tolist())  # For NumPy's arrays.
        except (AttributeError, TypeError, ValueError, RecursionError):
            raise InputError("it is not plain data") from None
    if len(said) > LONGEST_REPLY:
        raise InputError(f"it is longer than the limit of {LONGEST_REPLY} bytes")
    try:
        document = yaml_file.Document("reply", json.loads(said))
    except (ValueError, RecursionError):
        document = yaml_file.parse(said, "reply")
    return document.validate(Reply)


def _waypoints(reply: Reply, moves: list[Move]) -> list[Array | None]:
    if reply.calls or reply.paths is None or len(reply.paths) != len(moves):
        raise InputError(f"`paths` must have an entry for each of the {len(moves)} moves")
    found: list[Array | None] = []
    for index, (move, path) in enumerate(zip(moves, reply.paths, strict=True)):
        if path and not move.free:
            raise InputError(f"paths.{index}: the task fixes the path of {move.label}")
        if any(len(each) != len(move.start) for each in path or ()):
            raise InputError(f"paths.{index}: each waypoint must have {len(move.start)} numbers")
        free = path is not None and move.free
        found.append(np.array([move.start, *(path or ()), move.goal]) if free else None)
    return found
