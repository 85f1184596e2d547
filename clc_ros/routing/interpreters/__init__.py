"""The slow way to a plan. Each interpreter has a deadline, and answers with checked data."""

import threading
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Protocol, Self

from clc_ros.core.card import Card
from clc_ros.core.plan import Move, Plan
from clc_ros.core.routing import Hint
from clc_ros.core.task import Task
from clc_ros.core.task_type import TaskType
from clc_ros.planning.robots import Rules
from clc_ros.routing.decision import Request

_MOST_SKILLS = 40  # More would crowd a model's context. Their task types still reach them.


@dataclass(frozen=True)
class Vocabulary:
    """All that the answer to a sentence may name, beside the robot's steps."""

    task_types: Mapping[str, TaskType]
    skills: Mapping[str, Card]
    actions: list[str]

    @classmethod
    def of(cls, types: Mapping[str, TaskType], cards: list[Card], bound: Collection[str]) -> Self:
        """An action that grips, lets go or serves a critical task is only for its task types."""
        reserved = {
            step.action.name
            for each in types.values()
            for step in each.steps
            if step.action
            and (each.risk == "critical" or step.action.attach or step.action.release)
        }
        usable = {name: each for name, each in types.items() if set(each.actions) <= set(bound)}
        skills = {card.name: card for card in cards[:_MOST_SKILLS]}
        return cls(usable, skills, sorted(set(bound) - reserved))


@dataclass(frozen=True)
class Problem:
    """Moves to find paths for; or a sentence, with its vocabulary."""

    task: Task  # With the present map.
    moves: list[Move]
    rules: Rules
    hint: Hint | None
    seed: int
    effort: int
    deadline: float  # On `time.monotonic`.
    text: str = ""
    vocabulary: Vocabulary | None = None
    dropped: threading.Event = field(default_factory=threading.Event)  # Nobody waits any more.

    @property
    def seconds_left(self) -> float:
        return 0.0 if self.dropped.is_set() else max(self.deadline - time.monotonic(), 0.0)


@dataclass(frozen=True)
class Calls:
    """What a sentence means. Each request is routed like one of the user's own."""

    requests: list[Request]


@dataclass(frozen=True)
class Question:
    text: str


Answer = Plan | Calls | Question


class Interpreter(Protocol):
    @property
    def name(self) -> str: ...

    def interpret(self, problem: Problem) -> Answer:
        """Runs on its own thread. Raises PlanningError with the reason, or TimeoutError."""
