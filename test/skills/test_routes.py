"""Routes round an obstacle, from their fit to the check of the final timed motion."""

import numpy as np
import pytest

from clc_ros.core.card import Card
from clc_ros.core.episode import FlownMove, Track
from clc_ros.core.plan import PlanningError
from clc_ros.core.task import Task
from clc_ros.core.task_type import TaskType
from clc_ros.core.world import World
from clc_ros.skills.attempt import planned
from clc_ros.skills.routes import fit_routes
from clc_ros.skills.skill import Skill

T = np.linspace(0, 10, 200)
U = (1 - np.cos(np.pi * T / 10)) / 2
START, GOAL = (0.0, 0.0, 3.0), (10.0, 0.0, 3.0)
ACROSS = TaskType.model_validate({"steps": [{"goto": {"to": GOAL}}]})


@pytest.fixture(scope="module")
def card(rules):
    move = FlownMove(kind="transit", start=START, goal=GOAL, axis=(10, 0), began=0, ended=10)
    paths = (np.c_[10 * U, side * np.sin(np.pi * U), 3 + 0 * U] for side in (2.5, -3, 2.6, -3.1))
    routes = fit_routes([(move, Track(T, each)) for each in paths], rules.speed, rules)
    fields = {"definition": ACROSS, "world": None, "variables": {}, "routes": [routes]}
    return Card(name="across", task_type="across", **fields)


def flown(card, rules, *boxes):
    shapes = {
        f"box{i}": {"type": "box", "center": (5, y, 5), "size": (1, width, 10)}
        for i, (y, width) in enumerate(boxes)
    }
    task = Task.bind("across", ACROSS, {}, np.array(START), World(shapes=shapes))
    return planned(Skill(card), task, rules)[0].trajectory.positions


def test_the_two_sides_of_an_obstacle_are_two_routes_and_the_clear_one_is_flown(card, rules):
    assert [each.demonstrations for each in card.routes[0]] == [2, 2]
    assert flown(card, rules, (0, 1), (4, 6))[:, 1].min() < -2.4
    assert flown(card, rules, (0, 1), (-4, 6))[:, 1].max() > 2.4


def test_a_fitted_route_whose_ends_are_clear_is_refused_if_its_middle_is_not(card, rules):
    with pytest.raises(PlanningError, match="none of its routes is clear"):
        flown(card, rules, (0, 12))


def test_laps_without_a_periodic_route_are_all_flown(rules):
    square = [(2, 0, 0), (2, 2, 0), (0, 2, 0), (0, 0, 0.2)]
    laps = TaskType.model_validate({"steps": [{"follow": {"path": square, "laps": 3}}]})
    card = Card(name="l", task_type="l", definition=laps, world=None, variables={}, routes=[[]])
    task = Task.bind("l", laps, {}, np.array(START), World())
    path = planned(Skill(card), task, rules)[0].trajectory.positions
    assert np.count_nonzero(np.diff((path[:, 1] > 1) * 1) == 1) == 3
    assert path[-1] == pytest.approx((0, 0, 3.6))
