"""Runs one named action. Nothing is ever sent to undo one, so a gripper holds through a stop."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from clc_ros.core.actions import Action


@dataclass(frozen=True)
class Outcome:
    failure: str = ""
    result: dict[str, Any] = field(default_factory=dict)


class Performer(Protocol):
    """The robot's side of named actions, or a simulator's. It runs one at a time."""

    actions: Mapping[str, Action]

    @property
    def awaited(self) -> str:
        """What `poll` is still waiting for, in words."""

    def start(self, name: str) -> None: ...

    def poll(self) -> Outcome | None:
        """None until the action has answered and its sensed postcondition holds."""

    def end(self) -> None:
        """Stops listening, and cancels an action that still runs if its `on_stop` says so."""


class ActionRun:
    def __init__(self, performer: Performer, name: str, t: float) -> None:
        self._performer, self._name, self._began = performer, name, t
        self._action = performer.actions[name]
        performer.start(name)

    def step(self, t: float, stopped: bool) -> Outcome | None:
        """`stopped`: a fault keeps the reflex from following commands."""
        if outcome := self._performer.poll():
            return Outcome(
                outcome.failure and f"{self._name} failed: {outcome.failure}", outcome.result
            )
        if stopped and self._action.on_stop == "cancel":
            return Outcome(f"{self._name} was cancelled, as the reflex stopped the robot")
        if t - self._began > self._action.timeout:
            waited = f"{self._action.timeout:g} s for {self._performer.awaited}"
            return Outcome(f"{self._name} waited {waited}")
        return None
