"""What the router is asked, and what it answers."""

import math
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, get_args

from clc_ros.core.card import Card, Latency
from clc_ros.core.conditions import UNITS, Conditions
from clc_ros.core.episode import Mode, TaskRecord, TaskState
from clc_ros.core.errors import InputError, choices
from clc_ros.core.plan import Move, Plan
from clc_ros.core.routing import Routing
from clc_ros.core.task import Task
from clc_ros.core.task_type import TaskType
from clc_ros.execution.executor import Executor

STATE_PERIOD = 0.099  # s between two reports of a task's state
LONGEST_TEXT = 2000  # characters


@dataclass(frozen=True)
class Rest:
    """What is left of a task. The first move starts where the robot is now."""

    task: Task
    moves: list[Move]


@dataclass(frozen=True)
class Request:
    """A task type, a skill to call with no fallback, a sentence, or the rest of a task."""

    type: str = ""
    arguments: Mapping[str, Any] = field(default_factory=dict)
    skill: str = ""
    text: str = ""
    latency: str = "L0"
    approved_by: str = ""  # Who approves this one run of a critical skill.
    conditions: Conditions = field(default_factory=dict)  # Sensed or declared.
    rest: Rest | None = None
    without_skills: bool = False
    definition: TaskType | None = None  # Of steps that came from a sentence.

    @property
    def urgent(self) -> bool:
        return self.latency in ("L3", "L4")

    def check(self) -> None:
        """Raises InputError."""
        if self.latency not in get_args(Latency):
            raise InputError(f"latency must be L0 (unhurried) to L4, not {self.latency[:20]!r}")
        given = [each for each in (self.type, self.skill, self.text) if each]
        if not self.rest and (len(given) != 1 or given[0].isspace()):
            raise InputError("give exactly one of a task type, a skill and a sentence")
        if self.text and self.arguments:
            raise InputError("a sentence takes no arguments")
        if len(self.text) > LONGEST_TEXT:
            raise InputError(f"a sentence has up to {LONGEST_TEXT} characters")
        for name, value in self.conditions.items():
            if name not in UNITS:
                raise InputError(f"there is no condition {name!r}; {choices(name, UNITS)}")
            if not math.isfinite(value):
                raise InputError(f"the condition {name} must be a finite number, not {value}")


@dataclass(frozen=True)
class Decision:
    task: Task
    mode: Mode
    reason: str  # Or the question.
    plan: Plan  # Empty: the robot holds.
    skill: str | None
    milliseconds: float  # From the request to a checked plan.
    card: Card | None = None
    conditions: Conditions = field(default_factory=dict)
    routing: Routing = field(default_factory=Routing)
    requests: list[Request] = field(default_factory=list)  # What a sentence means, in order.

    def explained(self) -> dict[str, Any]:
        """As JSON."""
        return {
            "task": self.task.name,
            "arguments": self.task.arguments,
            "start": self.task.start,
            "conditions": dict(self.conditions),
            "mode": self.mode,
            "skill": self.skill,
            "reason": self.reason,
            "decision_ms": self.milliseconds,
            **self.routing.model_dump(mode="json"),
            "moves": [
                {"label": each.move.label, "seconds": round(each.trajectory.duration, 2)}
                for each in self.plan
            ],
            "calls": [_call(each) for each in self.requests],
        }

    def state(self, executor: Executor) -> TaskState:
        return TaskState(
            task=self.task.name,
            mode=self.mode,
            skill=self.skill,
            step=executor.label,
            progress=executor.progress,
            straying=executor.straying,
        )

    def record(self, executor: Executor | None, began: float, ended: float) -> TaskRecord:
        return TaskRecord(
            id=uuid.uuid4().hex,
            task=self.task,
            mode=self.mode,
            reason=self.reason,
            skill=self.skill,
            decision_ms=self.milliseconds,
            routing=self.routing,
            conditions=dict(self.conditions),
            ok=executor is not None and not executor.failure,
            failure=executor.failure if executor else self.reason,
            unmet=executor is not None and executor.unmet,
            worst_error=executor.worst_error if executor else 0.0,
            began=began,
            ended=ended,
            moves=executor.moves if executor else [],
            interventions=executor.interventions if executor else [],
            results=executor.results if executor else [],
            tool_path=executor.tool_path() if executor else [],
        )


def _call(request: Request) -> dict[str, Any]:
    if request.definition:
        return request.definition.model_dump(mode="json", include={"steps"}, exclude_defaults=True)
    named = {"skill": request.skill} if request.skill else {"task": request.type}
    return named | {"arguments": dict(request.arguments)}
