import numpy as np
import pytest
from support import arm_cell, arm_truth
from support.arm_work import CELL, PICK_PLACE, TASKS, own_arm, planned

from clc_ros.core.errors import InputError
from clc_ros.core.moves import expand
from clc_ros.core.plan import Move, PlanningError, Trajectory
from clc_ros.core.task import Task
from clc_ros.core.tool import ToolState
from clc_ros.core.world import World
from clc_ros.planning.robots import rules_of


@pytest.mark.parametrize("name", ["ur5", "panda", "gantry"])
def test_inverse_kinematics_reaches_any_pose_that_pinocchio_gives(name):
    truth, kinematics = arm_truth.truth(name), rules_of(arm_cell.envelope(name)).kinematics
    low, high = np.maximum(truth.lower + 0.1, -3), np.minimum(truth.upper - 0.1, 3)
    for q in np.random.default_rng(0).uniform(low, high, (8, truth.size)):
        wanted = truth.tool_pose(q)
        found = next(kinematics.solutions(truth.home, wanted.translation, wanted.rotation))
        assert truth.tool_pose(found).homogeneous == pytest.approx(wanted.homogeneous, abs=1e-4)
        assert ((truth.lower < found) & (found < truth.upper)).all()


@pytest.mark.parametrize("name", ["ur5", "panda"])
def test_a_timed_path_round_a_post_keeps_the_true_meshes_clear(name):
    truth, rules = arm_truth.truth(name), rules_of(arm_cell.envelope(name))
    centre, size = truth.tool_position(truth.home) * [1, 1, 0.5], (0.1, 0.1, 0.5)
    world = World(shapes={"post": {"type": "box", "center": tuple(centre), "size": size}})
    start, goal = (truth.home + turn * np.eye(truth.size)[0] for turn in (-1, 1))
    post = [arm_truth.box(centre, size)]
    assert truth.distance(truth.home, post) < arm_cell.MARGIN  # The straight way is barred.
    _, (segment,) = planned(rules, [{"move_joints": {"to": tuple(goal)}}], start, world)
    path = segment.trajectory
    assert path.positions[[0, -1]] == pytest.approx(np.array([start, goal]), abs=1e-6)
    assert min(truth.distance(q, post, 0.2) for q in path.positions[::2]) > arm_cell.MARGIN
    assert (np.abs(path.velocities) <= 0.501 * truth.max_velocity).all()
    assert (
        np.abs(np.diff(path.velocities, axis=0)).max() / path.times[1] < arm_cell.ACCELERATION / 2
    )


def test_a_linear_move_is_straight_and_no_faster_than_asked():
    truth, rules = arm_truth.truth("ur5"), rules_of(arm_cell.envelope("ur5"))
    step = {"move_linear": {"to": "$start", "offset": (0, 0.3, -0.1), "speed": 0.2}}
    _, (segment,) = planned(rules, [step], truth.home, World())
    path = segment.trajectory
    points = np.array([truth.tool_position(q) for q in path.positions])
    assert np.abs(np.cross(points - points[0], (0, 0.3, -0.1))).max() < 1e-4
    assert points[-1] - points[0] == pytest.approx((0, 0.3, -0.1), abs=1e-4)
    assert 0.18 < np.linalg.norm(np.diff(points, axis=0), axis=1).max() / path.times[1] < 0.201


@pytest.mark.parametrize(
    ("step", "error", "message"),
    [
        ({"move_tool": {"to": (2, 0, 0.5)}}, PlanningError, "cannot reach"),
        ({"move_tool": {"to": (0.56, 0, 0.2)}}, PlanningError, "too near fixture"),
        ({"move_linear": {"to": (0.45, -0.4, 0.003)}}, PlanningError, "too near .*(table|zone)"),
        ({"move_linear": {"to": (-0.26, 0, 0.5)}}, PlanningError, "cannot go straight"),
        ({"move_joints": {"to": (3.3, 0, 1, 0, 0, 0)}}, PlanningError, "a limit of pan_joint"),
        ({"move_joints": {"to": (0, -0.5, 2.7, 0, 2, 0)}}, PlanningError, "its own links"),
        ({"move_joints": {"to": (0, 0)}}, InputError, "2 values for 6 joints"),
        ("land", InputError, "`land` is not for an arm"),
        (
            {
                "move_linear": {
                    "to": "$start",
                    "touch": {"links": ["griper"], "at": "$start", "radius": 0.1},
                }
            },
            InputError,
            "did you mean 'gripper'",
        ),
    ],
)
def test_what_cannot_be_done_is_refused_with_the_reason(step, error, message):
    with pytest.raises(error, match=message):
        planned(own_arm()[1], [step], CELL.start)


def test_a_drone_refuses_an_arms_steps(rules):
    task = Task.bind("t", TASKS["pick_place"], PICK_PLACE, np.zeros(3), World())
    with pytest.raises(InputError, match="`move_tool` is not for a drone"):
        expand(task, rules)


def test_a_part_is_guarded_from_before_the_grip_until_after_the_release():
    _, plan = planned(own_arm()[1], TASKS["pick_place"], CELL.start, arguments=PICK_PLACE)
    assert [bool(each.move.tool.attached) for each in plan] == [0, 0, 1, 1, 1, 1, 1, 0, 0]
    assert [bool(each.move.tool.contact) for each in plan] == [0, 1, 1, 1, 0, 1, 1, 1, 0]


def test_what_the_arm_holds_counts_in_the_plan():
    step = [{"move_tool": {"to": (0.56, 0, 0.4)}}]
    rod = {"rod": {"type": "box", "center": (0, 0, 0.08), "size": (0.02, 0.02, 0.16)}}
    planned(own_arm()[1], step, CELL.start)
    with pytest.raises(PlanningError, match="too near fixture"):
        planned(own_arm()[1], step, CELL.start, holding=rod)


def test_the_check_sees_between_samples():
    rules = own_arm()[1]
    down = rules.kinematics.tool(np.array(CELL.start))[1]
    ends = np.array(
        [
            next(rules.kinematics.solutions(np.array(CELL.start), (0.5, y, 0.2), down))
            for y in (-0.35, 0.35)
        ]
    )
    move = Move("joints", "move", *ends, 1.0, tool=ToolState())
    assert rules.objection(move, Trajectory.still(ends[1], 1.0), CELL) is None
    assert "fixture" in rules.objection(move, Trajectory(np.array([0, 9.0]), ends, 0 * ends), CELL)
