"""Turns a request into a task with checked arguments, or into a question for the user."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from clc_ros.core.card import Card
from clc_ros.core.errors import InputError, choices
from clc_ros.core.schema import Array
from clc_ros.core.task import Task, check_keys
from clc_ros.core.task_type import Argument, Step, TaskType, Wait
from clc_ros.core.world import Shape, World
from clc_ros.routing.decision import Request

# What stands in a record for a sentence, which has no steps until it is understood.
_SENTENCE = TaskType(steps=[Step(wait=Wait(seconds=0.001))])


@dataclass(frozen=True)
class Binder:
    types: Mapping[str, TaskType]
    card: Callable[[str], Card]
    actions: Collection[str]  # Those that the profile binds.

    def bind(
        self, request: Request, position: Array, world: World, holding: Mapping[str, Shape] | None
    ) -> tuple[Task, str]:
        """With a question, the task lacks the arguments that it asks for. Raises InputError."""
        request.check()
        if request.rest:
            return request.rest.task.model_copy(update={"world": world}), ""
        name, definition = self._definition(request)
        for action in definition.actions:
            if action not in self.actions:
                raise InputError(
                    f"the profile binds no action {action!r}; {choices(action, self.actions)}"
                )
        given = {key: value for key, value in request.arguments.items() if value is not None}
        missing = {
            key: argument
            for key, argument in definition.arguments.items()
            if argument.default is None and key not in given
        }
        if not missing:
            return Task.bind(name, definition, given, position, world, holding), ""
        check_keys(name, definition, given)  # A misspelling is the news.
        known = {key: each for key, each in definition.arguments.items() if key not in missing}
        part = definition.model_copy(update={"arguments": known})
        task = Task.bind(name, part, given, position, world, holding)
        wanted = " and ".join(f"{key} ({_kind(each, world)})" for key, each in missing.items())
        return task.model_copy(update={"definition": definition}), f"{name} needs {wanted}"

    def _definition(self, request: Request) -> tuple[str, TaskType]:
        if request.text:
            return "sentence", _SENTENCE
        if request.skill:
            card = self.card(request.skill)
            return card.task_type, card.definition
        if request.definition:
            return request.type, request.definition
        if request.type not in self.types:
            raise InputError(
                f"there is no task type {request.type[:80]!r}; {choices(request.type, self.types)}"
            )
        return request.type, self.types[request.type]


def _kind(argument: Argument, world: World) -> str:
    if argument.type == "place":
        return f"a place: {', '.join(list(world.places)[:12]) or 'the world has none'}"
    words = [f"a {argument.type}"]
    words += [f"from {argument.min:g}"] if argument.min is not None else []
    words += [f"up to {argument.max:g}"] if argument.max is not None else []
    return " ".join(words) + (f", in {argument.unit}" if argument.unit else "")
