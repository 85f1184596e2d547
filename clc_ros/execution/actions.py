"""Runs named actions. Nothing is ever sent to undo one, so a gripper holds through a stop."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from clc_ros.core.actions import Action
from clc_ros.core.correction import Fault
from clc_ros.core.episode import ActionResult
from clc_ros.core.plan import Move
from clc_ros.core.world import Shape
from clc_ros.planning.arm.moves import tool_after

_UNCONFIRMED = "action_unconfirmed"


@dataclass(frozen=True)
class Outcome:
    failure: str = ""
    result: dict[str, Any] = field(default_factory=dict)
    unanswered: bool = False  # It was sent, so it may have been done all the same.


class Performer(Protocol):
    """The robot's side of named actions, or a simulator's. It runs one at a time."""

    actions: Mapping[str, Action]

    @property
    def awaited(self) -> str:
        """What `poll` is still waiting for, in words."""

    @property
    def sent(self) -> bool:
        """Whether the request has gone out."""

    def start(self, name: str) -> None: ...

    def poll(self) -> Outcome | None:
        """None until the action has answered and its sensed postcondition holds."""

    def end(self) -> None:
        """Stops listening, and cancels an action that still runs if its `on_stop` says so."""

    def holds(self, name: str) -> bool | None:
        """Whether the action's sensed postcondition holds now. None if nothing tells."""


class ActionRun:
    def __init__(self, performer: Performer, name: str, t: float) -> None:
        self._performer, self._name, self._began = performer, name, t
        self._action = performer.actions[name]
        performer.start(name)

    @property
    def outlasts_a_stop(self) -> bool:
        return self._action.on_stop == "hold" and self._performer.sent

    def step(self, t: float, stopped: bool) -> Outcome | None:
        """`stopped`: a fault keeps the reflex from following commands."""
        if outcome := self._performer.poll():
            return Outcome(
                outcome.failure and f"{self._name} failed: {outcome.failure}", outcome.result
            )
        if stopped and self._action.on_stop == "cancel":
            return Outcome(f"{self._name} was cancelled, as the reflex stopped the robot")
        if abs(t - self._began) > self._action.timeout:
            waited = f"{self._action.timeout:g} s for {self._performer.awaited}"
            return Outcome(f"{self._name} waited {waited}", unanswered=self._performer.sent)
        return None


class Actions:
    """The named actions of one task, and what an arm holds because of them."""

    def __init__(self, performer: Performer | None, holding: Mapping[str, Shape]) -> None:
        self._performer, self.holding = performer, dict(holding)
        self.results: list[ActionResult] = []
        self.running: ActionRun | None = None
        self._unanswered = False  # The present move's action was sent, and may have been done.
        self._grips: dict[str, str] = {}  # For each object, the action that attached it.

    def step(self, move: Move, t: float, stopped: bool) -> Fault | bool:
        """True once the move's action has succeeded."""
        assert move.action is not None
        name, performer = move.action.name, self._performer
        if performer is None or name not in performer.actions:
            return _fault("unbound", f"no profile binds the action {name}")
        if self.running is None:
            if self._unanswered and performer.holds(name):
                return self._succeed(move, Outcome())
            if self._unanswered and not performer.actions[name].until:
                return _fault(_UNCONFIRMED, f"{name} may have been done, so it is not sent again")
            self.holding = move.tool.attached if move.tool else {}
            self.running = ActionRun(performer, name, t)
        if (outcome := self.running.step(t, stopped)) is None:
            return False
        self.abandon()
        self._unanswered = outcome.unanswered
        if not outcome.failure:
            return self._succeed(move, outcome)
        unknown = outcome.unanswered and not performer.actions[name].until
        return _fault(_UNCONFIRMED if unknown else "action", outcome.failure)

    def interrupt(self) -> None:
        """The task is stopped."""
        if self.running and not self.running.outlasts_a_stop:
            self.abandon()

    def abandon(self) -> None:
        """Frees the performer."""
        if self.running and self._performer:
            self._unanswered = self.running.outlasts_a_stop
            self._performer.end()
        self.running = None

    def dropped(self) -> Fault | None:
        """Unless an action is under way, which may be the one that lets go."""
        if self._performer and not (self.running or self._unanswered):
            for each, name in self._grips.items():
                if self._performer.holds(name) is False:
                    message = f"{each} is no longer sensed in the grip"
                    return Fault(check="grip", cause="dropped", message=message)
        return None

    def mismatch(self, move: Move, held: Mapping[str, Shape]) -> Fault | None:
        """Why the move cannot go on with what the arm holds now, after others have used it."""
        either = {*move.action.attach, *move.action.release} if move.action else set()
        if odd := sorted((held.keys() ^ self.holding.keys()) - either):
            change = "now" if odd[0] in held else "no longer"
            return Fault(check="start", cause="holding", message=f"the arm {change} holds {odd[0]}")
        self.holding = dict(held)
        return self.dropped()

    def _succeed(self, move: Move, outcome: Outcome) -> bool:
        assert move.action is not None
        self._unanswered = False
        self.holding = tool_after(move).attached if move.tool else {}
        grips = self._grips | dict.fromkeys(move.action.attach, move.action.name)
        self._grips = {each: name for each, name in grips.items() if each in self.holding}
        self.results.append(ActionResult(action=move.action.name, result=outcome.result))
        return True


def _fault(cause: str, message: str) -> Fault:
    return Fault(check="action", cause=cause, message=message)
