"""Trajectories, and the target of a position controller, as scripted timelines."""

import numpy as np
import pytest
from support.arm_cell import ACCELERATION, MARGIN, NOTHING, PERIOD, Cell
from support.arm_paths import Driven, farthest, polyline, spline
from support.arm_truth import sphere, truth

from clc_ros.core.errors import InputError
from clc_ros.reflex.arm.trajectory import Trajectory, Waypoint

ARM = truth("ur5")
HOME = ARM.home
BENT = HOME + np.array([[0, 0, 0, 0, 0, 0], [0.7, -0.3, 0, 0.4, 0, 1], [1.4, 0, -0.4, 0, 0.5, 0]])
each_output = pytest.mark.parametrize("output", ["position", "velocity"])


def assert_kept_to(cell, line):
    assert farthest(cell.path, line) < (0.001 if cell.output == "position" else 0.003)
    assert np.abs(np.diff(cell.commands, axis=0)).max() <= ACCELERATION * PERIOD + 1e-9
    assert (np.abs(cell.commands) <= ARM.max_velocity + 1e-6).all()


@each_output
@pytest.mark.parametrize("order", [1, 2, 3])
def test_a_gentle_trajectory_keeps_its_own_timing(output, order):
    cell, (points, line) = Driven(output), spline(BENT, 4.0, 200 if order == 1 else 20, order)
    cell.follow(points)
    assert cell.finish() == ""
    assert cell.duration == pytest.approx(4.0, abs=0.2)
    assert cell.q == pytest.approx(BENT[-1], abs=1e-3)
    assert_kept_to(cell, line)


@each_output
@pytest.mark.parametrize("seed", range(4))
def test_corners_and_excess_speed_slow_the_arm_and_do_not_take_it_off_the_path(output, seed):
    rng = np.random.default_rng(seed)
    corners = HOME + np.vstack([np.zeros(6), rng.uniform(-0.4, 0.4, (3, 6))])
    points, line = (spline, polyline)[seed % 2](corners, 0.3)
    cell = Driven(output, noise=rng if seed > 1 else None)
    cell.follow(points)
    assert cell.finish() == ""
    assert 1 < cell.duration < 4
    assert_kept_to(cell, line)


def test_a_pause_and_a_later_start_are_kept():
    cell, (points, _) = Driven("position"), polyline([HOME, HOME + 0.1, HOME + 0.1, HOME], 3.0)
    cell.follow(points, start=1.0)
    assert not cell.run(0.9, None).command.any()
    assert cell.finish() == ""
    assert cell.t == pytest.approx(4.2, abs=0.2)


@each_output
def test_it_stops_on_the_path_for_a_person_and_goes_on_afterwards(output):
    def person(t):
        return np.array([max(3.5 - 1.6 * t, 0.6, 1.6 * t - 5), 0.4, 0.5])

    cell, (points, line) = Driven(output, people={}), spline(BENT, 3.0)
    cell.people = lambda _: ([person(cell.t)], [0.3])
    cell.follow(points)
    assert (cell.run(3.0, None).mode, cell.decisions[-1].cause) == ("stop", "person")
    last = np.flatnonzero(np.abs(cell.speeds).max(axis=1) > 1e-6)[-1]
    assert ARM.distance(cell.path[last], [sphere(person((last + 1) * PERIOD), 0.3)]) >= 0.1
    assert 0.3 < cell.q[0] < 1.3
    assert cell.finish() == ""
    assert_kept_to(cell, line)


@each_output
@pytest.mark.parametrize("share", [0.5, 0.9])
def test_an_obstacle_on_the_path_holds_it_up_until_its_time_is_over(output, share):
    points, line = spline(BENT, 1.2)
    point = ARM.tool_position(line[int(share * len(line))])
    cell = Driven(output, points=point[None], timeouts={"trajectory": 0.5})
    cell.follow(points)
    assert cell.finish().endswith("timeouts.trajectory: obstacle")
    assert MARGIN <= cell.least_distance([sphere(point)]) <= MARGIN + 0.08
    assert_kept_to(cell, line)


def test_the_tool_keeps_to_its_speed_on_a_path():
    cell, (points, line) = Driven("position", tool={"max_speed": 0.3}), spline(BENT, 1.0)
    cell.follow(points)
    assert cell.finish() == ""
    speeds = [ARM.jacobian(q) @ dq for q, dq in zip(cell.path, cell.speeds, strict=True)]
    assert 0.28 < np.linalg.norm(speeds, axis=1).max() <= 0.3
    assert_kept_to(cell, line)


@each_output
def test_a_fault_that_clears_is_a_pause_on_the_path(output):
    cell, (points, line) = Driven(output), spline(BENT, 2.0)
    cell.follow(points)
    cell.run(0.4, None)
    cell.points = None
    assert not cell.run(1.5, None).command.any()
    cell.points = NOTHING
    assert cell.finish() == ""
    assert_kept_to(cell, line)


@each_output
@pytest.mark.parametrize("pressed_for", [0.0, 0.02, 1.0])
def test_after_a_latch_and_a_reset_it_stays_where_it_stopped(output, pressed_for):
    cell, (points, line) = Driven(output), spline(BENT, 2.0)
    cell.follow(points)
    cell.run(0.9, None)
    cell.reflex.emergency_stop()
    cell.run(pressed_for, None)
    cell.reflex.reset()
    assert "emergency_stop" in cell.finish()
    cell.run(1.0, None)
    assert not cell.commands[-120:].any()
    assert 0.3 < cell.q[0] < 1.2
    assert_kept_to(cell, line)


def test_a_streamed_command_takes_over_once_the_arm_is_at_rest_but_zeros_do_not():
    cell, (points, line) = Driven("position"), spline(BENT, 2.0)
    cell.follow(points)
    assert cell.run(0.9, np.zeros(6)).command[0] > 0.5
    cell.run(PERIOD, -np.ones(6))
    assert cell.finish() == "a streamed command took over"
    assert_kept_to(cell, line)


def test_it_refuses_to_start_away_from_the_arm_or_on_an_arm_that_moves():
    cell = Driven("position")
    cell.follow(spline(BENT + 0.02 * np.eye(6)[2], 2.0)[0])
    assert "where the arm is: elbow_joint is 0.020" in cell.finish()
    assert not cell.commands.any()
    cell.run(0.03, np.ones(6))
    cell.follow(spline(BENT, 2.0)[0])
    assert cell.finish() == "the arm was already moving"


def test_a_single_point_is_reached_only_if_the_arm_is_there():
    cell = Driven("position")
    cell.follow([Waypoint(0, HOME)])
    assert cell.finish() == ""
    cell.follow([Waypoint(2, HOME + 0.1)])
    assert "does not start where the arm is" in cell.finish()


@each_output
def test_a_small_offset_at_the_start_is_closed(output):
    cell = Driven(output)
    cell.follow(spline(BENT + 0.008, 2.0)[0])
    assert cell.finish() == ""
    assert cell.q == pytest.approx(BENT[-1] + 0.008, abs=1e-3)


def test_a_slow_trajectory_ends_when_the_arm_is_blocked():
    cell = Driven("position")
    cell.follow(polyline([HOME, HOME + 0.4], 8.0)[0])
    cell.blocked = True
    assert "did not follow" in cell.finish()
    assert np.abs(cell.targets[-1] - cell.q).max() < 0.03


@pytest.mark.parametrize("speed", [0.05, 1.0])
def test_the_position_target_does_not_run_away_from_a_blocked_arm(speed):
    cell = Driven("position")
    cell.blocked = True
    cell.run(3.0, speed * np.eye(6)[0])
    assert max(each._position[0] for each in cell.decisions) < HOME[0] + 0.04


def test_at_a_stop_the_target_holds_still_under_an_arm_that_sags():
    cell = Driven("position", noise=np.random.default_rng(0))
    cell.sag = 0.01
    cell.run(0.5, 0.5 * np.eye(6)[0])
    held = cell.run(0.5, None)._position
    assert (cell.run(3.0, None)._position == held).all()


def test_the_target_goes_to_an_arm_that_was_moved_but_not_to_one_false_reading():
    cell = Driven("position")
    cell.run(0.5, None)
    assert cell.reflex.step(cell.t, HOME + 0.07, cell.dq, None)._position == pytest.approx(HOME)
    cell.blocked, cell.q, cell.t = True, HOME + 0.5, cell.t + PERIOD
    assert cell.run(0.2, None)._position == pytest.approx(HOME + 0.5)


def point(time, value=0.0, **others):
    return Waypoint(time, HOME + value, **others)


@pytest.mark.parametrize(
    ("names", "points", "message"),
    [
        (ARM.joints[:5], [point(0), point(1)], "must have 'wrist_3_joint' exactly once"),
        ([*ARM.joints[:5], "wrist_3_jiont"], [point(0), point(1)], "did you mean 'wrist_3_joint'"),
        (ARM.joints, [], "there are 0"),
        (ARM.joints, [point(0), point(1), point(1)], "points.2.time_from_start"),
        (ARM.joints, [point(-1), point(1)], "points.0.time_from_start"),
        (ARM.joints, [point(0), point(1e9)], "the most is 3600"),
        (ARM.joints, [point(0), Waypoint(1, [0])], "points.1.positions: has 1 values for 6"),
        (ARM.joints, [point(0), point(1, np.nan)], "points.1.positions: .* no plausible number"),
        (ARM.joints, [point(0, velocities=HOME), point(1)], "points.1.velocities: has 0"),
        (ARM.joints, [point(0), point(1, 2.0)], "at 1.00 s, elbow_joint is at 3.400, outside"),
        (ARM.joints, [point(t, velocities=[30] * 6) for t in (0, 1)], "elbow_joint is at 4.2"),
    ],
)
def test_a_malformed_trajectory_is_refused_with_the_cause(names, points, message):
    with pytest.raises(InputError, match=message):
        Trajectory(Cell("ur5").envelope.machine, names, points)


def test_any_trajectory_that_is_accepted_makes_a_path():
    machine, rng = Cell("ur5").envelope.machine, np.random.default_rng(0)
    for _ in range(200):
        count, order = rng.integers(2, 8), rng.permutation(6)
        times = np.cumsum(10 ** rng.uniform(-5.5, 0.5, count))
        steps = rng.choice([0, 1e-12, 1e-3, 0.1], (count, 1)) * rng.uniform(-1, 1, (count, 6))
        rows = [HOME + steps.cumsum(axis=0), *rng.uniform(-0.1, 0.1, (rng.integers(3), count, 6))]
        points = [Waypoint(t, *(row[i, order] for row in rows)) for i, t in enumerate(times)]
        trajectory = Trajectory(machine, [ARM.joints[i] for i in order], points)
        assert trajectory.path()
        assert trajectory.positions[[0, -1]] == pytest.approx(rows[0][[0, -1]])
