"""Turns the steps of a drone's task into moves."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from clc_ros.core import task_type as steps
from clc_ros.core.errors import InputError
from clc_ros.core.plan import Move, Phase
from clc_ros.core.rules import FlightRules
from clc_ros.core.schema import Array
from clc_ros.core.task import Task

_PARTS = {
    "takeoff",
    "goto",
    "orbit",
    "follow",
    "land",
    "wait",
    "action",
    "near",
    "circled",
    "landed",
}
_MOST_LAPS, _MOST_WAYPOINTS = 100, 10_000
_TURN = np.exp(1j * np.linspace(0.0, 2 * np.pi, 49))


def expand(task: Task, rules: FlightRules) -> list[Move]:
    """The same task type always gives the same kinds of move, in the same order."""
    task.definition.require("a drone", _PARTS)
    moves: list[Move] = []
    for step in task.definition.steps:
        here = moves[-1].goal if moves else np.array(task.start)
        moves += _moves(task, rules, step.body, here)
    return [_slowed_if_unseen(move, rules) for move in moves]


def _slowed_if_unseen(move: Move, rules: FlightRules) -> Move:
    if move.speed <= rules.unseen_speed:
        return move
    steps = np.diff([move.start, move.goal] if move.via is None else move.via, axis=0)
    climb = np.arctan2(np.abs(steps[:, 2]), np.hypot(steps[:, 0], steps[:, 1])).max()
    forward = isinstance(move.heading, str) and move.heading == "travel"
    seen = climb <= rules.steepest_seen and (rules.sees_sideways or (rules.sees_ahead and forward))
    return move if seen else replace(move, speed=rules.unseen_speed)


def _moves(task: Task, rules: FlightRules, step: Any, here: Array) -> Iterator[Move]:
    match step:
        case steps.Takeoff():
            low = here[2] < rules.fence.min[2] + rules.body + rules.slack
            phase: Phase = "takeoff" if low else "flight"
            goal = _at_height(here, task.number(step.height))
            yield Move("vertical", "takeoff", here, goal, rules.column_speed, phase)
        case steps.Land():
            goal = _at_height(here, task.world.ground)
            yield Move("vertical", "land", here, goal, rules.column_speed, "landing")
        case steps.Wait():
            seconds = task.positive(step.seconds, "seconds")
            yield Move("wait", "wait", here, here, rules.speed, seconds=seconds)
        case steps.Act():
            if step.attach or step.release:
                raise InputError(f"action {step.name}: only an arm can attach or release an object")
            yield Move("action", step.name, here, here, rules.speed, action=step)
        case steps.Goto():
            goal = task.position(step.to)
            goal = goal if step.height is None else _at_height(goal, task.number(step.height))
            transit = _transit("goto", here, goal, _speed(task, rules, step.speed))
            yield replace(transit, heading=_heading(task, step.heading))
        case steps.Orbit():
            yield from _orbit(task, step, here, _speed(task, rules, step.speed))
        case steps.Follow():
            yield _follow(task, step, here, _speed(task, rules, step.speed))


def _follow(task: Task, step: steps.Follow, here: Array, speed: float) -> Move:
    scale, laps = task.positive(step.scale, "scale"), round(task.number(step.laps))
    most = min(_MOST_LAPS, _MOST_WAYPOINTS // len(step.path))
    if not 1 <= laps <= most:
        raise InputError(f"laps must lie between 1 and {most}, but is {laps}")
    lap = scale * np.array(step.path)
    via = np.vstack([here, *(here + done * lap[-1] + lap for done in range(laps))])
    move = Move("path", "follow", here, via[-1], speed, axis=(scale, 0.0), via=via, laps=laps)
    return replace(move, heading=_heading(task, step.heading))


def _orbit(task: Task, step: steps.Orbit, here: Array, speed: float) -> Iterator[Move]:
    place = task.place(step.around)
    radius = place.radius + task.positive(step.standoff, "standoff")
    height = here[2] if step.height is None else task.number(step.height)
    centre = _at_height(np.array(place.position), height)
    spoke = radius * np.exp(1j * np.arctan2(here[1] - centre[1], here[0] - centre[0]))
    ring = spoke * (_TURN if step.direction == "anticlockwise" else _TURN.conj())
    via = centre + np.column_stack([ring.real, ring.imag, np.zeros(len(ring))])
    via[-1] = via[0]
    heading = centre if step.heading is None else _heading(task, step.heading)
    yield _transit("approach", here, via[0], speed)
    axis = (-spoke.real, -spoke.imag)
    yield Move("circle", "orbit", via[0], via[0], speed, axis=axis, via=via, heading=heading)


def _transit(label: str, start: Array, goal: Array, speed: float) -> Move:
    axis = (float(goal[0] - start[0]), float(goal[1] - start[1]))
    return Move("transit", label, start, goal, speed, axis=axis, heading="travel")


def _at_height(point: Array, height: float) -> Array:
    return np.array([point[0], point[1], height])


def _speed(task: Task, rules: FlightRules, speed: float | str | None) -> float:
    return rules.speed if speed is None else min(rules.speed, task.positive(speed, "speed"))


def _heading(task: Task, heading: steps.Heading) -> str | float | Array:
    if isinstance(heading, steps.Facing):
        return task.position(heading.face)
    return heading if heading in ("travel", "keep") else task.number(heading)
