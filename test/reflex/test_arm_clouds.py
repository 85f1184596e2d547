"""Dense clouds, hidden and moving points, and the barrier values."""

import _clc_arm
import numpy as np
import pytest
from support.arm_cell import MARGIN, NOTHING, PERIOD, Cell
from support.arm_truth import box, sphere, truth

ARM = truth("panda")
TOOL = ARM.tool_position(ARM.home)
REST = np.zeros(7)
FAR = np.array([[5.0, 5, 5]])
CAMERA = {"topic": "points", "mount": {"xyz": TOOL + np.array([0, 0, 1.5]), "rpy": [0, 1.57, 0]}}


def balls(machine, q):
    rows = [(machine.parts[part].body, ball) for part, ball in machine.cover([])["balls"]]
    centres = [_clc_arm.locate(machine.native, q, q, body, each[:3])[0] for body, each in rows]
    return np.array(centres), np.array([each[3] for _, each in rows])


@pytest.mark.parametrize("count", [1, 30, 20_000])
def test_merging_points_loses_none_and_costs_little_room(count):
    cell, rng = Cell("panda", points=None, obstacles={"memory": 0}), np.random.default_rng(count)
    centres, radii = balls(cell.envelope.machine, cell.q)
    kept = MARGIN + cell.envelope.arm.position_error + 0.002
    for _ in range(20):
        patch = rng.uniform(-1, 1, (count, 3)) @ rng.normal(0, 0.08, (3, 3))
        points = TOOL + rng.uniform(-0.25, 0.25, 3) + patch * rng.choice([1, 0.02], 3)
        gaps = np.min(
            [np.linalg.norm(points - c, axis=1) - r for c, r in zip(centres, radii, strict=True)], 0
        )
        points, gaps = points[gaps > 0.03], gaps[gaps > 0.03]
        cell.reflex.set_obstacles(points, cell.t)
        found, exact = cell.run(PERIOD, REST).obstacle_clearance, gaps.min(initial=np.inf) - kept
        assert min(found, 0.3) <= exact
        assert found >= exact - (0.003 if count == 1 else 0.015)


def test_a_dense_cloud_of_a_table_and_of_the_arm_itself_lets_it_come_close():
    rng, top = np.random.default_rng(0), TOOL[2] - 0.25
    table = rng.uniform([0.25, -0.4, top - 0.002], [0.9, 0.4, top], (60_000, 3))
    cell = Cell("panda", points=lambda c: np.vstack([table, ARM.surface(c.q, False)]))
    assert cell.run(1.5, cell.toward(TOOL - (0, 0, 0.4), 0.5)).cause == "obstacle"
    slab = box((0.575, 0, top - 0.05), (0.65, 0.8, 0.1))
    assert MARGIN <= cell.least_distance([slab]) <= MARGIN + 0.08


@pytest.mark.parametrize(("later", "remembered"), [(FAR, True), (NOTHING, False)])
def test_a_point_that_vanishes_counts_for_a_short_time_unless_all_is_clear(later, remembered):
    cell = Cell("panda", points=TOOL[None] - (0, 0, 0.1))
    cell.run(0.1, REST)
    cell.points = later
    assert np.isfinite(cell.run(0.2, REST).obstacle_clearance) == remembered
    assert cell.run(0.2, REST).obstacle_clearance == np.inf


def test_a_cloud_from_another_clock_is_not_remembered():
    cell = Cell("panda", points=FAR)
    cell.run(PERIOD, REST)
    cell.reflex.set_obstacles(TOOL[None] - (0, 0, 0.1), 1.7e9)
    assert cell.run(PERIOD, REST).cause == "clock"
    assert cell.run(0.05, REST).obstacle_clearance == np.inf


def test_an_object_that_reaches_beyond_what_was_kept_of_a_cloud_waits_for_the_next():
    cell = Cell("panda", points=FAR)
    cell.run(PERIOD, REST)
    cell.reflex.attach("rod", {"type": "sphere", "center": (0, 0, 0.5), "radius": 0.02})
    assert [cell.run(2 * PERIOD, REST).cause for _ in range(2)] == ["sensor_blind", ""]


@pytest.mark.parametrize(("offset", "hidden"), [((0, 0, -0.2), True), ((0.25, 0, -0.05), False)])
def test_a_mounted_camera_remembers_only_what_the_arm_hides(offset, hidden):
    point = TOOL + offset
    cell = Cell("panda", points=point[None], obstacles={"memory": 5, "sources": {"top": CAMERA}})
    cell.run(0.1, REST)
    cell.points = FAR
    cell.run(1.5, cell.toward(point))
    assert (cell.least_distance([sphere(point)]) >= MARGIN) == hidden


@pytest.mark.parametrize("fov", [(1.5, 1.5), (0.01, 0.01)], ids=["behind the arm", "out of view"])
def test_what_holds_the_arm_back_unseen_is_remembered_until_the_arm_has_left(fov):
    point = TOOL - (0, 0, 0.12)
    mount = CAMERA["mount"] | {"rpy": [0, 1.57 if fov[0] > 1 else 1.0, 0]}
    sources = {"top": CAMERA | {"fov": fov, "mount": mount}}
    obstacles = {"memory": 0.3, "response": "stop", "sources": sources}
    cell = Cell("panda", points=point[None], obstacles=obstacles)
    cell.run(0.1, REST)
    cell.points = FAR
    cell.run(2.0, cell.toward(point))
    assert cell.least_distance([sphere(point)]) >= MARGIN
    cell.run(1.0, cell.toward(TOOL + np.array([0, 0, 0.15])))
    cell.run(1.5, cell.toward(point))
    assert cell.tool == pytest.approx(point, abs=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_a_thickness_keeps_the_margin_to_the_line_behind_each_point(seed):
    rng = np.random.default_rng(seed)
    thickness, eye = rng.uniform(0.05, 0.6), TOOL + rng.uniform(-0.8, 0.8, 3)
    source = {"topic": "points", "mount": {"xyz": eye}, "thickness": thickness}
    cell = Cell("panda", points=None, obstacles={"memory": 0, "sources": {"any": source}})
    centres, radii = balls(cell.envelope.machine, cell.q)
    kept, nearer_behind = MARGIN + cell.envelope.arm.position_error + 0.002, 0
    for _ in range(60):
        point = eye + rng.uniform(0.2, 1.0) * (TOOL + rng.normal(0, 0.25, 3) - eye)
        ray = (point - eye) / np.linalg.norm(point - eye)
        line = point + np.linspace(0, thickness, 400)[:, None] * ray
        gaps = (np.linalg.norm(line[:, None] - centres, axis=2) - radii).min(axis=1)
        if gaps[0] < 0.03 or gaps.min() < 0:
            continue
        cell.reflex.set_obstacles(point[None], cell.t)
        found = min(cell.run(PERIOD, REST).obstacle_clearance, 0.3)
        assert found == pytest.approx(min(gaps.min() - kept, 0.3), abs=0.004)
        nearer_behind += gaps.min() < min(gaps[0] - 0.02, 0.3)
    assert nearer_behind >= 10


@pytest.mark.parametrize("link", [None, "panda_link1"])
@pytest.mark.parametrize(("thickness", "safe"), [(0.0, False), (0.6, True)])
def test_with_a_thickness_the_arm_keeps_off_the_side_of_a_post_whose_top_it_sees(
    link, thickness, safe
):
    top = np.array([TOOL[0], 0.3, TOOL[2] + 0.55])
    post = box(top - (0, 0, 0.3), (0.06, 0.06, 0.6))
    lid = top + np.mgrid[-0.03:0.03:7j, -0.03:0.03:7j, :1].reshape(3, -1).T
    above = {"topic": "points", "link": link, "mount": {"xyz": top + np.array([0, 0, 6])}}
    sources = {"top": above | {"thickness": thickness}}
    cell = Cell("panda", points=lid, obstacles={"response": "stop", "sources": sources})
    cell.run(1.5, cell.toward(TOOL + np.array([0, 0.4, 0]), 0.5))
    assert cell.tool[1] > 0.02
    assert (cell.least_distance([post]) >= MARGIN) == safe


def test_the_arm_does_not_remember_its_own_body_from_a_cloud_that_no_step_saw():
    cell = Cell("panda", points=None)
    for _ in range(20):
        for _ in range(2):
            cell.reflex.set_obstacles(ARM.surface(cell.q), cell.t)
        cell.run(4 * PERIOD, np.eye(7)[0])
    assert cell.causes == {"acceleration_limit"}


@pytest.mark.parametrize(("speed", "safe"), [(0.0, False), (0.5, True)])
def test_with_an_obstacle_speed_the_arm_rests_before_a_point_comes_within_the_margin(speed, safe):
    def point(t):
        return TOOL + np.array([0, 0.9 - 0.5 * t, 0.05])

    obstacles = {"speed": speed, "response": "stop"}
    cell = Cell("panda", points=lambda c: point(c.t)[None], obstacles=obstacles)
    cell.run(1.3, lambda q: ARM.along(q, [0, 0.6, 0]))
    moving = np.flatnonzero(np.abs(cell.speeds).max(axis=1))
    rooms = [ARM.distance(cell.path[i], [sphere(point((i + 1) * PERIOD))], 0.2) for i in moving]
    assert cell.tool[1] > 0.1
    assert (min(rooms) >= MARGIN) == safe


def test_a_decision_has_the_barrier_values_even_in_a_stop():
    wall = ARM.surface(ARM.home)[:, 0].max() + 0.2
    point = TOOL - (0, 0, 0.2)
    cell = Cell("panda", points=point[None], workspace={"min": [-2, -2, -1], "max": [wall, 2, 2]})
    still = cell.run(0.1, None)
    room = ARM.distance(ARM.home, [sphere(point)]) - MARGIN
    assert still.mode == "stop"
    assert room - 0.05 < still.obstacle_clearance < room
    assert 0.15 < still.fence_clearance < 0.2
    assert still.joint_clearance == pytest.approx(
        np.minimum(ARM.upper - cell.q, cell.q - ARM.lower).min() - 0.005
    )
    pushed = cell.run(2.0, cell.toward(point))
    assert 0 < pushed.obstacle_clearance < 0.02
    assert np.abs(pushed.requested).max() > np.abs(pushed.command).max()
    assert np.isnan(cell.reflex.step(cell.t, None, REST, REST).obstacle_clearance)
