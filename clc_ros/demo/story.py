"""Plays a story on a stack. A story scripts the tasks and the hazards, and never an outcome."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from clc_ros.core.episode import TaskRecord
from clc_ros.core.schema import Model
from clc_ros.routing.router import Request

FIRST_DAY = 8  # tasks before any skill is to be expected


@dataclass(frozen=True)
class Scene:
    arguments: Mapping[str, Any]
    hazards: tuple[Model, ...] = ()
    caption: str = ""


@dataclass(frozen=True)
class Story:
    task_type: str
    script: Callable[[np.random.Generator], Iterator[Scene]]
    describe: Callable[[Mapping[str, Any]], str]  # A task's arguments, in one column.


class Stack(Protocol):
    @property
    def contacts(self) -> int:
        """Unintended ones, by the simulator's physics."""

    def arm(self, hazard: Model) -> None: ...

    def run(self, request: Request) -> TaskRecord: ...

    def learn(self) -> list[str]:
        """Give the learner its turn. Returns what it says of each loop."""


def play(story: Story, stack: Stack, seed: int, say: Callable[[str], None]) -> list[TaskRecord]:
    records: list[TaskRecord] = []
    for scene in story.script(np.random.default_rng(seed)):
        if scene.caption:
            say(scene.caption)
        for hazard in scene.hazards:
            stack.arm(hazard)
        records.append(stack.run(Request(story.task_type, scene.arguments)))
        say(_summary(story, len(records), records[-1]))
        if not records[-1].ok:
            break  # What follows would begin from where no script expects the robot.
        verdicts = stack.learn()
        if len(records) == FIRST_DAY:
            say(f"The learner: {'; '.join(verdicts)}")
    return records


def _summary(story: Story, number: int, record: TaskRecord) -> str:
    text = (
        f"  {number:2d}  {story.describe(record.task.arguments)}"
        f"  {record.mode:<11} {record.decision_ms:6.1f} ms  {'ok' if record.ok else record.failure}"
    )
    if number > FIRST_DAY and record.mode != "skill":
        text += f"\n      because {record.reason}"
    if record.interventions:
        text += f"\n      the reflex stepped in: {', '.join(record.interventions)}"
    return text
