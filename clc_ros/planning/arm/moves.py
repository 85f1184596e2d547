"""Turns the steps of an arm's task into moves in joint space."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from clc_ros.core import task_type as steps
from clc_ros.core.errors import InputError
from clc_ros.core.plan import Move, PlanningError
from clc_ros.core.rotations import from_rpy
from clc_ros.core.schema import Array, Point, as_point
from clc_ros.core.task import Task
from clc_ros.core.tool import MOST_ATTACHED, Contact, ToolState
from clc_ros.planning.arm.kinematics import Kinematics

_PARTS = {"move_joints", "move_tool", "move_linear", "wait", "action", "near"}


@dataclass
class Expansion:
    task: Task
    kinematics: Kinematics
    is_clear: Callable[[Array, ToolState], bool]

    def moves(self) -> list[Move]:
        """One for each step."""
        self.task.definition.require("an arm", _PARTS)
        here = self._joints(self.task.start, "the start")
        tool = ToolState(attached=self.task.holding)
        moves = []
        for step in self.task.definition.steps:
            moves.append(self._move(step.kind, step.body, here, tool))
            here, tool = moves[-1].goal, tool_after(moves[-1])
        return moves

    def point(self, location: Point | str) -> Array:
        if location == f"${steps.START}":
            return self.kinematics.tool(np.array(self.task.start))[0]
        return self.task.position(location)

    def _move(self, kind: str, step: Any, here: Array, tool: ToolState) -> Move:
        task = self.task
        if isinstance(step, steps.Wait):
            seconds = task.positive(step.seconds, "seconds")
            return Move("wait", kind, here, here, math.inf, seconds=seconds, tool=tool)
        if isinstance(step, steps.Act):
            # An object is guarded from before it is gripped until after it is let go.
            if len(attached := tool.attached | step.attach) > MOST_ATTACHED:
                raise InputError(f"action {step.name}: an arm holds up to {MOST_ATTACHED} objects")
            tool = ToolState(attached=attached, contact=tool.contact)
            return Move("action", step.name, here, here, math.inf, action=step, tool=tool)

        speed = math.inf if step.speed is None else task.positive(step.speed, "speed")
        tool = ToolState(attached=tool.attached, contact=self._contact(step))
        if isinstance(step, steps.MoveJoints):
            values = task.start if isinstance(step.to, str) else tuple(map(task.number, step.to))
            return Move("joints", kind, here, self._joints(values, kind), speed, tool=tool)

        point, orientation = self.point(step.to) + step.offset, self._orientation(step.rpy, here)
        where = "({:.2f}, {:.2f}, {:.2f})".format(*point)
        if isinstance(step, steps.MoveLinear):
            if (via := self.kinematics.line(here, point, orientation)) is None:
                raise PlanningError(f"{kind} cannot go straight to {where}")
            return Move("linear", kind, here, via[-1], speed, via=via, tool=tool)
        goal = None
        for solution in self.kinematics.solutions(here, point, orientation):
            if self.is_clear(solution, tool):
                return Move("joints", kind, here, solution, speed, tool=tool)
            goal = solution if goal is None else goal
        if goal is None:
            raise PlanningError(f"{kind} cannot reach {where}")
        return Move("joints", kind, here, goal, speed, tool=tool)  # Its check names what is near.

    def _contact(self, step: Any) -> Contact | None:
        if not (isinstance(step, steps.MoveLinear) and (touch := step.touch)):
            return None
        return Contact(
            links=touch.links, centre=as_point(self.point(touch.at)), radius=touch.radius
        )

    def _orientation(self, rpy: Any, here: Array) -> Array | None:
        if isinstance(rpy, str):
            return self.kinematics.tool(here)[1] if rpy == "keep" else None
        return from_rpy(*map(self.task.number, rpy))

    def _joints(self, values: tuple[float, ...], what: str) -> Array:
        if len(values) != (count := len(self.kinematics.lower)):
            raise InputError(f"{what} has {len(values)} values for {count} joints")
        return np.array(values)


def tool_after(move: Move) -> ToolState:
    """Without what the move's action lets go of."""
    assert move.tool is not None
    if not (move.action and (released := move.action.release)):
        return move.tool
    kept = {name: each for name, each in move.tool.attached.items() if name not in released}
    contact = move.tool.contact
    links = tuple(link for link in contact.links if link not in released) if contact else ()
    contact = contact.model_copy(update={"links": links}) if contact and links else None
    return ToolState(attached=kept, contact=contact)
