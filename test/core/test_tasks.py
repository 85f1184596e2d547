import numpy as np
import pytest

from clc_ros.core import yaml_file
from clc_ros.core.errors import InputError
from clc_ros.core.moves import expand
from clc_ros.core.task import Task
from clc_ros.core.task_type import TaskType

GOOD = {"structure": "tank", "standoff": "2", "height": 3, "pad": "home"}


def test_steps_become_moves_that_join_up(task_types, site, rules):
    task = Task.bind("inspect", task_types["inspect"], GOOD, np.array([0.5, -7, 0.1]), site)
    moves = expand(task, rules)
    assert [(move.label, move.phase) for move in moves] == [
        ("takeoff", "takeoff"),
        ("approach", "flight"),
        ("orbit", "flight"),
        ("goto", "flight"),
        ("land", "landing"),
    ]
    goals = [(0.5, -7, 3), (0.5, 6, 3), (0.5, 6, 3), (0, -7, 3), (0, -7, 0)]
    assert np.array([move.goal for move in moves]) == pytest.approx(np.array(goals))
    assert np.array([move.start for move in moves[1:]]) == pytest.approx(np.array(goals[:-1]))
    assert np.linalg.norm(moves[2].via - (0.5, 9, 3), axis=1) == pytest.approx(3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"structure": "tnak"}, "no place 'tnak'; did you mean 'tank'"),
        ({"height": "nan"}, "height must be a finite number"),
        ({"height": True}, "height must be a finite number"),
        ({"height": 40}, "above its maximum of 9"),
        ({"standoff": 0}, "below its minimum of 1"),
        ({"pad": None}, "'pad' is missing"),
        ({"hieght": 2}, "no argument 'hieght'; did you mean 'height'"),
    ],
)
def test_a_bad_argument_is_named(task_types, site, change, message):
    with pytest.raises(InputError, match=message):
        Task.bind("inspect", task_types["inspect"], GOOD | change, np.zeros(3), site)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("takeoff: {height: $hight}", r"no argument \$hight; did you mean 'height'"),
        ("goto: {to: $height}", r"goto.to cannot take \$height, a number"),
        ("orbitt: {around: a, standoff: 1}", "t:3: steps.0.orbitt: .*did you mean 'orbit'"),
        ("lnad", "t:3: .*did you mean 'land'"),
        ("{land: {}, wait: {seconds: 1}}", "t:3: steps.0: must be exactly one of"),
        ("wait", "t:3: .*seconds: is missing"),
    ],
)
def test_a_bad_step_is_named(step, message):
    text = f"arguments: {{height: {{type: number}}}}\nsteps:\n  - {step}\n"
    with pytest.raises(InputError, match=message):
        yaml_file.parse(text, "t").validate(TaskType)
