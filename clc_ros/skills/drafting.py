"""Completes a card that was written, and not learned: the planner shows it its routes."""

import itertools
from contextlib import suppress

from clc_ros.core.card import Card
from clc_ros.core.episode import FlownMove, Track
from clc_ros.core.errors import InputError, choices
from clc_ros.core.plan import Plan, PlanningError, Segment
from clc_ros.core.robot import State
from clc_ros.core.task import Task
from clc_ros.core.task_type import START
from clc_ros.core.world import World
from clc_ros.execution.postconditions import unmet
from clc_ros.planning import planner
from clc_ros.planning.robots import space_of
from clc_ros.sim.trial import Testbed
from clc_ros.skills import cases, ranges
from clc_ros.skills.routes import fit_routes, shows_a_route

_PLANS = 10
_ENDS = 30
_RELATIVE = ("takeoff", "follow", "land", "wait", "action")  # Steps that begin anywhere.


def example_of(card: Card, world: World, testbed: Testbed) -> Task:
    """A task of the card's. Raises InputError if it is not for this robot and this world."""
    if card.world not in (None, world.name):
        raise InputError(f"it is for the world {card.world}, and this is {world.name}")
    for action in set(card.definition.actions).difference(known := testbed.profile.actions):
        raise InputError(f"the profile binds no action {action!r}; {choices(action, known)}")
    example = cases.recalled(card, world, [], testbed).example
    assert example is not None
    for place in {each for variable in card.variables.values() for each in variable.places}:
        example.place(place)
    size = len(testbed.rules.tracking.start_slack)
    sizes = {len(route.spline.control[0]) for routes in card.routes for route in routes}
    if START in card.variables:
        sizes.add(len(card.variables[START].low))
    for other in sizes - {size}:
        raise InputError(f"its positions have {other} values, and this robot's have {size}")
    with suppress(PlanningError):  # That speaks only of this corner of its range.
        space_of(testbed.rules).expand(next(cases.drawn(card, example, testbed)))
    return example


def check_ends(card: Card, example: Task, testbed: Testbed) -> None:
    """Raises InputError if somewhere in its range its steps lead away from where it must end.

    The sandbox would miss that wherever the skill declines the tasks around it.
    """
    near = [each for each in card.definition.postconditions if each.near]
    definition = card.definition.model_copy(update={"postconditions": near})
    for task in itertools.islice(cases.drawn(card, example, testbed), _ENDS if near else 0):
        with suppress(PlanningError):
            end = space_of(testbed.rules).expand(task)[-1].goal
            asked, rest = task.model_copy(update={"definition": definition}), State(0, end, 0 * end)
            if why := unmet(asked, testbed.rules, end[None], rest):
                values = " ".join(f"{name}={value}" for name, value in task.arguments.items())
                raise InputError(f"had it taken its steps with {values or 'no arguments'}, {why}")


def completed(card: Card, example: Task, testbed: Testbed) -> Card:
    """With a start if it needs one, and with routes for each move that has none."""
    tracking = testbed.rules.tracking
    anchored = any(step.kind not in _RELATIVE for step in card.definition.steps)
    if START not in card.variables and (anchored or card.world):
        start = ranges.of_start([example.start], tracking.start_slack, tracking.unit)
        card = card.model_copy(update={"variables": card.variables | {START: start}})
    steps = card.definition.steps
    if all(card.routes) or all(s.kind in ("takeoff", "land", "wait", "action") for s in steps):
        return card
    routes = list(card.routes)
    for index, segments in enumerate(zip(*_plans(card, example, testbed), strict=True)):
        if not routes[index] and segments[0].move.kind != "vertical":
            once = (_as_flown(each) for each in segments if each.move.laps == 1)
            demos = [each for each in once if shows_a_route(each[0])]
            speed = max(each.move.speed for each in segments)
            routes[index] = fit_routes(demos, speed, testbed.rules)
    return card.model_copy(update={"routes": routes})


def _plans(card: Card, example: Task, testbed: Testbed) -> list[Plan]:
    """A task that has no plan is left for the verification to judge."""
    plans, rules, space = [], testbed.rules, space_of(testbed.rules)
    for seed, task in enumerate(itertools.islice(cases.drawn(card, example, testbed, 2), _PLANS)):
        try:
            moves = space.expand(task)
            plans.append(planner.plan(moves, task.world, rules, seed, seconds_left=_no_hurry))
        except (PlanningError, InputError):
            continue
    return plans


def _no_hurry() -> float:
    """A search ends by its count of checks, so a busy machine gets the same routes."""
    return 600.0


def _as_flown(segment: Segment) -> tuple[FlownMove, Track]:
    move, trajectory = segment.move, segment.trajectory
    flown = FlownMove(
        kind=move.kind,
        start=tuple(move.start),
        goal=tuple(move.goal),
        axis=move.axis,
        began=0.0,
        ended=trajectory.duration,
    )
    return flown, Track(trajectory.times, trajectory.positions)
