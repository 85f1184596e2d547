"""Plays a story on a stack. A story scripts the tasks and the hazards, and never an outcome."""

import textwrap
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from clc_ros.core.episode import TaskRecord
from clc_ros.core.schema import Model
from clc_ros.routing.decision import Request
from clc_ros.store.trace import Trace

FIRST_DAY = 8  # tasks before any skill is to be expected
LOADED = 5  # tasks with a heavier payload
RESTART = "The stack is shut down, and starts again with only its store."


@dataclass(frozen=True)
class Scene:
    arguments: Mapping[str, Any]
    hazards: tuple[Model, ...] = ()
    caption: str = ""


@dataclass(frozen=True)
class Story:
    task_type: str
    script: Callable[[np.random.Generator], list[list[Scene]]]  # For each start of the stack.
    describe: Callable[[Mapping[str, Any]], str]  # A task's arguments, in one column.


class Stack(Protocol):
    @property
    def contacts(self) -> int:
        """Unintended ones, by the simulator's physics."""

    def arm(self, hazard: Model) -> None: ...

    def run(self, request: Request) -> TaskRecord: ...

    def rest(self) -> None:
        """Leaves the robot idle until the stack has done all that it wants to."""


@dataclass
class Played:
    records: list[TaskRecord] = field(default_factory=list)
    contacts: int = 0


def play(
    story: Story,
    start: Callable[[int], AbstractContextManager[Stack]],
    trace: Trace,
    seed: int,
    say: Callable[[str], None],
) -> Played:
    """`start` brings up a stack with a seed, always on the store that has the `trace`."""
    played, narrator = Played(), _Narrator(trace, say)
    for day, scenes in enumerate(story.script(np.random.default_rng(seed))):
        with start(seed + day) as stack:
            for scene in scenes:
                if scene.caption:
                    say(scene.caption)
                for hazard in scene.hazards:
                    stack.arm(hazard)
                record = stack.run(Request(story.task_type, scene.arguments))
                played.records.append(record)
                say(_summary(story, len(played.records), record))
                if not record.ok:
                    break  # What follows would begin from where no script expects the robot.
                stack.rest()
                narrator.catch_up()
            played.contacts += stack.contacts
        if not played.records[-1].ok:
            break
    return played


class _Narrator:
    """Tells what the stack has done unasked, from its trace."""

    def __init__(self, trace: Trace, say: Callable[[str], None]) -> None:
        self._trace, self._say = trace, say
        self._told = max((each.id for each in trace.events()), default=0)

    def catch_up(self) -> None:
        events = self._trace.events()
        acts = {each.id: each.summary for each in events if each.trigger == "self"}
        for event in events:
            if event.id > self._told and event.about in acts:
                text = f"Unasked, it decides to {acts[event.about]}: {event.summary}."
                self._say(
                    textwrap.fill(text, 100, initial_indent=" " * 6, subsequent_indent=" " * 6)
                )
                self._told = event.id


def _summary(story: Story, number: int, record: TaskRecord) -> str:
    text = (
        f"  {number:2d}  {story.describe(record.task.arguments)}"
        f"  {record.mode:<11} {record.decision_ms:6.1f} ms  {'ok' if record.ok else record.failure}"
    )
    if record.skill:
        text += f"  {record.skill}"
    if number > FIRST_DAY and record.mode != "skill":
        text += f"\n      because {record.reason}"
    if record.interventions:
        text += f"\n      the reflex stepped in: {', '.join(record.interventions)}"
    return text
