import numpy as np
import pytest

from clc_ros.core.moves import expand
from clc_ros.core.plan import Move, PlanningError, Trajectory
from clc_ros.core.task import Task
from clc_ros.core.world import World
from clc_ros.planning.check import objection
from clc_ros.planning.planner import plan


def box(center, size):
    return {"type": "box", "center": center, "size": size}


@pytest.fixture
def go(task_types, rules):
    def planned(world, start, goal, seed=0):
        task = Task.bind("goto", task_types["goto"], {"to": goal}, np.array(start), world)
        # The time never runs out, however busy the machine is.
        segments = plan(expand(task, rules), world, rules, seed, seconds_left=lambda: 60.0)
        return segments[0].trajectory

    return planned


@pytest.mark.parametrize("seed", range(10))
def test_a_timed_path_through_a_forest_keeps_its_distance(go, seed):
    trees = np.random.default_rng(seed).uniform([-7, -10], [7, 10], (18, 2))
    trunk = {"type": "cylinder", "radius": 0.4, "height": 12}
    world = World(shapes={f"t{i}": trunk | {"center": (x, y, 6)} for i, (x, y) in enumerate(trees)})
    path = go(world, (-10, 0, 2), (10, 0, 3), seed).positions
    assert np.linalg.norm(path[:, None, :2] - trees, axis=2).min() > 0.4 + 0.5 + 0.2
    assert path[[0, -1]] == pytest.approx(np.array([(-10, 0, 2), (10, 0, 3)]), abs=1e-6)


def test_the_same_seed_gives_the_same_plan(go, site):
    first, second = (go(site, (0, -7, 3), (0.5, 6, 3), 4).positions for _ in range(2))
    assert (first == second).all()


def test_a_narrow_door_is_passed_slowly(go):
    world = World(
        shapes={"a": box((0, 10.9, 6), (0.3, 20, 12)), "b": box((0, -10.9, 6), (0.3, 20, 12))}
    )
    motion = go(world, (-5, 0, 3), (5, 0, 3))
    at_door = np.abs(motion.positions[:, 0]).argmin()
    assert np.linalg.norm(motion.velocities[at_door]) < 1.5


@pytest.mark.parametrize(
    ("goal", "message"), [((0.5, 9, 3), "too near tank"), ((30, 0, 3), "too near the fence")]
)
def test_an_impossible_goal_is_refused_with_the_reason(go, site, goal, message):
    with pytest.raises(PlanningError, match=message):
        go(site, (0, -7, 3), goal)


def test_a_drone_on_the_ground_is_told_to_take_off(go):
    with pytest.raises(PlanningError, match="take off first"):
        go(World(), (0, 0, 0.1), (5, 0, 3))
    with pytest.raises(PlanningError, match="too near the ground"):
        go(World(ground=2), (0, 0, 5), (5, 0, 2.1))


def test_a_walled_off_goal_is_refused(go):
    with pytest.raises(PlanningError, match="no clear path"):
        go(World(shapes={"wall": box((0, 0, 6), (0.3, 50, 12))}), (-5, 0, 3), (5, 0, 3))


def test_a_drone_that_the_reflex_stopped_at_a_wall_may_leave(go):
    world = World(shapes={"wall": box((1, 0, 3), (0.7, 5, 6))})
    assert go(world, (0.02, 0, 3), (-5, 0, 3)).positions[:, 0].max() < 0.021


def test_the_check_sees_between_samples(rules):
    ends = np.array([[-3.0, 0, 3], [3, 0, 3]])
    leap = Trajectory(np.array([0.0, 6.0]), ends, np.array([[1.0, 0, 0]] * 2))
    world = World(shapes={"sheet": box((0, 0, 3), (0.01, 5, 6))})
    assert objection(Move("transit", "goto", *ends, 1.0), leap, world, rules)
