"""What is left of a plan that was cut short, from wherever the robot is now."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from clc_ros.core.plan import Move, Plan, PlanningError, Segment, Trajectory
from clc_ros.core.rules import FlightRules
from clc_ros.core.schema import Array
from clc_ros.core.task import Task
from clc_ros.core.task_type import TaskType
from clc_ros.core.tool import ToolState
from clc_ros.core.world import World
from clc_ros.motion import paths
from clc_ros.planning.robots import Rules, space_of

_FADE = 5.0  # times an offset from the path, within which the robot is back on it
_MOST_WAYPOINTS = 60


@dataclass(frozen=True)
class Remainder:
    plan: Plan
    index: int  # Of the move that is not finished.
    share: float  # Of its duration that has passed.

    @property
    def count(self) -> int:
        return len(self.plan) - self.index

    @property
    def ahead(self) -> Plan:
        """As it was planned, for a check against the map."""
        move, whole = self.plan[self.index].move, self.plan[self.index].trajectory
        first = min(int(self.share * len(whole.times)), len(whole.times) - 2)
        times = whole.times[first:] - whole.times[first]
        rest = Trajectory(times, whole.positions[first:], whole.velocities[first:])
        return [Segment(replace(move, start=rest.positions[0]), rest), *self._later]

    def moves(self, here: Array, task: Task, rules: Rules) -> list[Move]:
        """The first starts `here`. None of them is an action that was finished."""
        return self._first_moves(here, task, rules) + [each.move for each in self._later]

    def rejoined(self, here: Array, task: Task, rules: Rules) -> Plan:
        """Back to the same path, with no search and no faster. Raises PlanningError."""
        old, plan = self.plan[self.index], []
        for move in self._first_moves(here, task, rules):
            same = move.free and move.kind == old.move.kind and move.goal is old.move.goal
            via = _from(here, _untravelled(old, self.share, here, rules)) if same else move.via
            fastest = paths.peak(old.trajectory.velocities) if move.goal is old.move.goal else 0.0
            plan.append(Segment(move, _timed(move, via, fastest or math.inf, task.world, rules)))
        for each in self._later:
            if objection := space_of(rules).objection(each.move, each.trajectory, task.world):
                raise PlanningError(objection)
        return plan + self._later

    @property
    def _later(self) -> Plan:
        return self.plan[self.index + 1 :]

    def _first_moves(self, here: Array, task: Task, rules: Rules) -> list[Move]:
        segment = self.plan[self.index]
        move = segment.move
        if move.kind == "wait":
            move = replace(move, seconds=(1 - self.share) * move.seconds)
        if isinstance(rules, FlightRules):
            return self._for_drone(move, here, task, rules)
        near = rules.tracking.leash[1]
        if move.free:
            return [replace(move, start=here, via=None)]
        path = _untravelled(segment, self.share, here, rules)
        if math.dist(here, path[0]) <= near:
            return [move if move.still else replace(move, start=here, via=_from(here, path))]
        return self._reentry(move, path, here, task, rules)

    def _reentry(
        self, move: Move, path: Array, here: Array, task: Task, rules: Rules
    ) -> list[Move]:
        """An arm that was moved away comes back to a pose at which it need touch nothing."""
        before = self.plan[self.index - 1].move if self.index else move
        ways = [[move if move.still else replace(move, start=path[0], via=path)], [move]]
        if move.still and before.kind == "linear":
            ways.append([before, move])
        elif not move.still:
            ways.append([replace(move, start=move.goal, via=None)])
        tool = ToolState(attached=task.holding)
        leads = [
            Move("joints", "return", here, way[0].start, move.speed, tool=tool) for way in ways
        ]
        for lead, way in zip(leads, ways, strict=True):
            if not space_of(rules).objection(lead, Trajectory.still(lead.goal, 0.0), task.world):
                return [lead, *way]
        return [leads[0], *ways[0]]  # Its check names what is near.

    def _for_drone(self, move: Move, here: Array, task: Task, rules: FlightRules) -> list[Move]:
        low = here[2] < rules.fence.min[2]
        if move.free and not low:
            axis = (float(move.goal[0] - here[0]), float(move.goal[1] - here[1]))
            return [replace(move, start=here, axis=axis, via=None)]
        if move.free:
            (climb,) = _flown([{"takeoff": {"height": move.goal[2]}}], here, task, rules)
            return [climb, replace(move, start=climb.goal, via=None)]
        if move.kind == "vertical":
            return _way(here, move.goal, move.start[2], task, rules) or [_standing(here, move)]
        if move.still:
            return [*_way(here, move.goal, here[2], task, rules), move]
        path = _untravelled(self.plan[self.index], self.share, here, rules)
        if math.dist(here, path[0]) <= rules.tracking.leash[1] and not low:
            return [replace(move, start=here, via=_from(here, path))]
        return [*_way(here, path[0], here[2], task, rules), replace(move, start=path[0], via=path)]


def _standing(here: Array, move: Move) -> Move:
    return Move("wait", move.label, here, here, move.speed)


def _way(here: Array, goal: Array, height: float, task: Task, rules: FlightRules) -> list[Move]:
    """A drone's moves to a point. To one on the ground it flies at `height`, or more."""
    floor, close = rules.fence.min[2], 1.5 * rules.tracking.arrived
    grounded, to_ground = here[2] < floor, goal[2] < floor
    steps: list[Any] = []
    if math.dist(here[:2], goal[:2]) > close:
        height = max(height, here[2], floor + 2 * rules.body) if to_ground else goal[2]
        steps += [{"takeoff": {"height": height}}] * int(grounded)
        steps += [{"goto": {"to": (*goal[:2], height)}}] + ["land"] * int(to_ground)
    elif to_ground:
        steps += ["land"] * int(here[2] > goal[2] + close)
    elif abs(here[2] - goal[2]) > close:
        steps += [{"takeoff": {"height": goal[2]}}]
    return _flown(steps, here, task, rules) if steps else []


def _flown(steps: list[Any], here: Array, task: Task, rules: FlightRules) -> list[Move]:
    changes = {"definition": TaskType(steps=steps), "start": tuple(here.tolist())}
    return space_of(rules).expand(task.model_copy(update=changes))


def _untravelled(segment: Segment, share: float, here: Array, rules: Rules) -> Array:
    """(N, D) from the nearest point on. No part of a shape that the task fixes is skipped."""
    points = segment.trajectory.positions
    away = np.linalg.norm(points - here, axis=1)
    if segment.move.kind in ("circle", "path"):
        along = paths.arc_length(points)
        reached = along[round(share * (len(points) - 1))]
        away[np.abs(along - reached) > rules.tracking.leash[1]] = np.inf
    rest = points[min(int(away.argmin()), len(points) - 2) :]
    if len(rest) <= _MOST_WAYPOINTS:
        return rest
    count = max(_MOST_WAYPOINTS, len(rest) // 4)
    return rest[np.linspace(0, len(rest) - 1, count).round().astype(int)]


def _from(here: Array, path: Array) -> Array:
    """The path, with its beginning bent smoothly to start here."""
    offset, along = here - path[0], paths.arc_length(path)
    within = min(along[-1], _FADE * math.hypot(*offset))
    if along[-1] <= 2 * math.hypot(*offset):
        return np.array([here, path[-1]])
    weights = (1 + np.cos(np.pi * np.minimum(along / max(within, 1e-9), 1.0))) / 2
    bent: Array = path + np.outer(weights, offset)
    return bent


def _timed(move: Move, via: Array | None, fastest: float, world: World, rules: Rules) -> Trajectory:
    if move.still:
        return Trajectory.still(move.start, move.seconds)
    space = space_of(rules)
    quickest = space.retime(move, np.array([move.start, move.goal]) if via is None else via, world)
    quickest = quickest.slowed(max(1.0, paths.peak(quickest.velocities) / fastest))
    for slowdown in (1.0, 2.0, 4.0):
        objection = space.objection(move, trajectory := quickest.slowed(slowdown), world)
        if objection is None:
            return trajectory
    raise PlanningError(objection)
