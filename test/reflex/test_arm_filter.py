"""The barriers, judged by Pinocchio's kinematics and coal's distances to the true meshes."""

import numpy as np
import pytest
from support.arm_adversary import adversarial_run
from support.arm_cell import ACCELERATION, MARGIN, PERIOD, Cell
from support.arm_truth import box, sphere, truth

each_arm = pytest.mark.parametrize("name", ["ur5", "panda", "gantry"])
each_mesh_arm = pytest.mark.parametrize("name", ["ur5", "panda"])
STOPPING = {"response": "stop"}


def only(name, joint, speed):
    return speed * np.eye(truth(name).size)[joint]


def beside_tool(name, offset):
    return truth(name).tool_position(truth(name).home) + offset


def floor(name, depth, spacing=0.02):
    """A cloud on a level square below the tool, and the box whose top it is."""
    centre = beside_tool(name, (0, 0, -depth))
    steps = np.arange(-0.2, 0.201, spacing)
    points = centre + np.array([[x, y, 0] for x in steps for y in steps])
    return points, {"center": centre - (0, 0, 0.05), "size": [0.4, 0.4, 0.1]}


@pytest.mark.parametrize("seed", range(6))
def test_an_adversary_breaches_no_margin(seed):
    rooms, cell = adversarial_run(seed, ("ur5", "panda") if seed < 4 else ("gantry",))
    assert min(rooms.values()) >= 0, rooms
    assert np.abs(cell.speeds).max() > 0.5


@pytest.mark.parametrize("seed", [3, 6])
def test_no_trajectory_breaches_a_margin(seed):
    rooms, cell = adversarial_run(seed, on_paths=True)
    assert min(rooms.values()) >= 0, rooms
    assert any("held up" in each for each in cell.endings)


@each_arm
def test_a_request_in_the_open_passes_bit_for_bit(name):
    cell = Cell(name, points=np.array([[3.0, 0, 0]]))
    request = np.linspace(0.3, -0.3, cell.truth.size)
    cell.run(0.8, request)
    assert {(each.mode, each.cause) for each in cell.decisions[10:]} == {("pass", "")}
    assert (cell.commands[10:] == request).all()


@each_mesh_arm
def test_the_last_joint_turns_freely_beside_its_close_neighbours(name):
    cell = Cell(name)
    assert cell.run(1.0, only(name, -1, -2.0)).mode == "pass"
    assert cell.causes == {"acceleration_limit"}


@each_arm
def test_speed_and_acceleration_limits_keep_the_direction(name):
    cell = Cell(name)
    request = only(name, 1 if name == "gantry" else 0, 1e300) + only(name, -1, -2e299)
    assert cell.run(0.5, request).cause == "speed_limit"
    shares = cell.commands / cell.truth.max_velocity
    assert np.abs(shares).max() == pytest.approx(1)
    assert np.abs(np.diff(cell.commands, axis=0)).max() == pytest.approx(ACCELERATION * PERIOD)
    assert cell.commands[:, -1] == pytest.approx(-0.2 * cell.commands.max(axis=1))


@pytest.mark.parametrize(("name", "joint"), [("panda", 0), ("gantry", 0)])
def test_a_long_push_into_a_joint_limit_settles_with_all_joints_slowing_together(name, joint):
    cell = Cell(name)
    request = only(name, joint, 5.0) + only(name, -1, -0.5)
    assert cell.run(10.0, request).cause == "joint_limit"
    assert 0 < cell.truth.upper[joint] - np.array(cell.path)[:, joint].max() < 0.02
    assert cell.commands[:, -1] == pytest.approx(-0.1 * cell.commands[:, joint])
    assert not cell.commands[-500:].any()
    assert cell.run(0.3, -0.1 * request).mode == "pass"


def test_a_joint_beyond_its_limit_may_only_come_back():
    cell = Cell("panda", q=truth("panda").home + only("panda", 0, 2.95))
    assert not cell.run(0.2, only("panda", 0, 1.0)).command.any()
    assert cell.run(0.2, only("panda", 0, -1.0)).mode == "pass"


def test_a_continuous_joint_has_no_position_limit():
    cell = Cell("gantry", q=[0, 0, -0.3, 0])
    assert cell.run(6.0, only("gantry", 1, 2.0)).mode == "pass"
    assert cell.q[1] > 11


@each_arm
@pytest.mark.parametrize("direction", [(0, 1, 0), (0, 0, -1), (0.6, -0.8, 0)])
def test_pushed_at_a_point_the_true_surface_comes_within_8_cm_of_the_margin(name, direction):
    point = beside_tool(name, 0.25 * np.array(direction))
    cell = Cell(name, points=point[None], obstacles=STOPPING)
    assert cell.run(4.0, cell.toward(point)).cause == "obstacle"
    assert MARGIN <= cell.least_distance([sphere(point)]) <= MARGIN + 0.08
    assert not cell.commands[-50:].any()


@each_mesh_arm
def test_a_long_push_at_a_surface_settles_without_creep_or_chatter(name):
    points, slab = floor(name, 0.2)
    cell = Cell(name, points=points)
    cell.run(8.0, cell.toward(slab["center"], 0.5))
    assert MARGIN <= cell.least_distance([box(*slab.values())]) <= MARGIN + 0.08
    heights = [cell.truth.tool_position(q)[2] for q in cell.path[-250:]]
    assert np.ptp(heights) < 2e-3
    assert "stop" not in {each.mode for each in cell.decisions[-250:]}


@pytest.mark.parametrize(("response", "least", "most"), [("slide", 0.25, 1), ("stop", 0, 0.15)])
def test_the_envelope_chooses_between_sliding_and_stopping(response, least, most):
    low = beside_tool("panda", (0, 0, -0.12))[2]
    workspace = {"min": [-2, -2, -1], "max": [2, 2, 2]}
    table = {"type": "box", "center": [0.8, 0, low - 0.1], "size": [1.0, 2, 0.2]}
    obstacles = {"response": response, "static": {"table": table}}
    cell = Cell("panda", obstacles=obstacles, workspace=workspace)
    cell.run(2.0, lambda q: cell.truth.along(q, [0, 0.2, -0.073]))
    assert least < cell.tool[1] < most
    assert cell.least_distance([box(table["center"], table["size"])]) >= MARGIN


@each_mesh_arm
def test_from_inside_the_margin_it_may_retreat_but_not_advance(name):
    arm = truth(name)
    surface = arm.surface(arm.home)
    near_tool = surface[np.linalg.norm(surface - beside_tool(name, 0), axis=1) < 0.1]
    point = near_tool[near_tool[:, 2].argmin()] - (0, 0, 0.025)
    start = arm.distance(arm.home, [sphere(point)])
    cell = Cell(name, points=point[None])
    cell.run(1.0, lambda q: arm.along(q, [0, 0, -0.3]))
    assert start - 1e-3 < cell.least_distance([sphere(point)]) < MARGIN
    cell.run(1.0, lambda q: arm.along(q, [0, 0, 0.2]))
    assert arm.distance(cell.q, [sphere(point)]) > 0.15


def test_when_no_stop_is_clear_it_brakes_and_names_the_cause():
    cell = Cell("ur5")
    request = only("ur5", 0, 3.0)
    cell.run(0.5, request)
    cell.points = cell.truth.tool_position(cell.q + only("ur5", 0, 0.45))[None]
    cell.reflex.set_obstacles(cell.points, cell.t)
    decision = cell.run(PERIOD, request)
    assert (decision.mode, decision.cause) == ("stop", "obstacle")
    assert decision.command == pytest.approx(only("ur5", 0, 3.0 - ACCELERATION * PERIOD))


@pytest.mark.parametrize(("name", "goal"), [("ur5", (0, 0, 0.1)), ("panda", (0, 0, 0.2))])
def test_the_arm_does_not_fold_into_itself(name, goal):
    cell = Cell(name)
    cell.run(3.0, cell.toward(goal))
    assert "self_collision" in cell.causes
    assert 0.005 <= min(cell.truth.self_distance(q, 0.1) for q in cell.path[::15]) < 0.08


def test_an_allowed_pair_may_meet():
    request, over_rail = only("gantry", 2, 1.0), [0.2, -0.25, 0, 0.3]
    guarded = Cell("gantry", q=over_rail)
    allowed = Cell("gantry", q=over_rail, arm={"allowed_pairs": {"hand": ["rail"]}})
    for cell in (guarded, allowed):
        cell.run(2.0, request)
    assert guarded.least(guarded.truth.self_distance, 0.1) >= 0.005
    assert allowed.least(allowed.truth.self_distance, 0.1) <= 0


@each_arm
def test_the_workspace_holds_every_moving_link(name):
    wall = truth(name).surface(truth(name).home)[:, 1].max() + 0.15
    cell = Cell(name, workspace={"min": [-2, -2, -1], "max": [2, wall, 2]})
    cell.run(2.0, cell.toward(beside_tool(name, (0, 0.6, 0))))
    assert "workspace" in cell.causes
    assert wall - 0.08 < max(cell.truth.surface(q)[:, 1].max() for q in cell.path[::3]) < wall


@pytest.mark.parametrize(
    "zone",
    [
        {"type": "sphere", "radius": 0.1},
        {"type": "cylinder", "radius": 0.1, "height": 0.2},
        {"type": "box", "size": [0.2, 0.2, 0.2], "yaw": 0.5},
    ],
)
def test_a_keep_out_zone_is_not_entered(zone):
    centre = beside_tool("ur5", (0, 0.35, -0.05))
    cell = Cell("ur5", keep_out={"zone": zone | {"center": centre}})
    cell.run(2.0, cell.toward(centre, 2.0))
    assert "keep_out" in cell.causes
    assert 0 < cell.least_distance([sphere(centre, 0.1)]) < 0.1


@each_arm
def test_the_tool_keeps_to_its_speed(name):
    cell = Cell(name, tool={"max_speed": 0.25})
    assert cell.run(0.7, lambda q: cell.truth.along(q, [0, 0.6, 0.2])).cause == "tool_speed"
    speeds = [cell.truth.jacobian(q) @ dq for q, dq in zip(cell.path, cell.speeds, strict=True)]
    assert 0.24 < np.linalg.norm(speeds, axis=1).max() <= 0.25


@each_arm
def test_the_arm_is_not_stopped_by_late_clouds_of_its_own_body(name):
    cell = Cell(name, points=None)
    request = only(name, 1 if name == "gantry" else 0, 1.0)
    for _ in range(10):
        late = min(len(cell.path), 10)
        seen = cell.path[-late - 1] if len(cell.path) > late else cell.truth.home
        cell.reflex.set_obstacles(cell.truth.surface(seen, False), cell.t - late * PERIOD)
        cell.run(10 * PERIOD, request)
    assert cell.causes == {"acceleration_limit"}


@each_mesh_arm
@pytest.mark.parametrize("bearing", [0.0, 1.5, 3.0, 4.5])
def test_the_arm_is_at_rest_before_a_walking_person_reaches_it(name, bearing):
    def person(t):
        return (4.5 - 1.6 * t) * np.array([np.cos(bearing), np.sin(bearing), 0]) + (0, 0, 0.5)

    cell = Cell(name, q=truth(name).home + only(name, 0, -2.5), people={})
    cell.people = lambda _: ([person(cell.t)], [0.3])
    decision = cell.run(2.7, only(name, 0, 2.0))
    last = np.flatnonzero(np.abs(cell.speeds).max(axis=1))[-1]
    room = cell.truth.distance(cell.path[last], [sphere(person((last + 1) * PERIOD), 0.3)])
    assert 0.1 <= room < 0.45
    assert np.abs(cell.speeds).max() == pytest.approx(2.0)
    assert (decision.mode, decision.cause) == ("stop", "person")


def test_a_cell_without_a_camera_uses_its_static_shapes():
    _, slab = floor("ur5", 0.2)
    obstacles = {"camera": False, "timeout": None, "static": {"table": {"type": "box"} | slab}}
    cell = Cell("ur5", points=None, obstacles=obstacles)
    assert cell.run(2.0, cell.toward(slab["center"])).cause == "obstacle"
    assert MARGIN <= cell.least_distance([box(*slab.values())]) <= MARGIN + 0.08


def test_a_link_beside_the_mounting_surface_can_be_excused():
    steps = np.arange(-0.3, 0.3, 0.02)
    table = np.array([[x, y, 0] for x in steps for y in steps])
    links = ["shoulder_link", "upper_arm_link"]
    cell = Cell("ur5", points=table, arm={"mounted_links": links})
    assert cell.run(1.0, only("ur5", 0, 1.0)).mode == "pass"


@pytest.mark.parametrize("how", ["tool", "attached"])
def test_a_tool_shape_or_an_attached_object_is_guarded(how):
    ball = {"type": "sphere", "center": [0, 0, 0.1], "radius": 0.06}
    points, slab = floor("panda", 0.35)
    cell = Cell("panda", points=points, tool={"shapes": {"ball": ball}} if how == "tool" else {})
    if how == "attached":
        cell.reflex.attach("ball", ball)
    cell.run(2.0, cell.toward(slab["center"]))
    lowest = min(cell.truth.tool_pose(q).act(np.array(ball["center"]))[2] for q in cell.path)
    assert MARGIN <= lowest - 0.06 - points[0, 2] <= MARGIN + 0.08
    if how == "attached":
        height = cell.tool[2]
        cell.reflex.release("ball")
        cell.run(1.0, cell.toward(slab["center"]))
        assert cell.tool[2] < height - 0.05


@pytest.mark.parametrize("source", ["cloud", "static"])
def test_permitted_contact_is_slow_and_only_in_its_region(source):
    points, slab = floor("panda", 0.25)
    spot, table = beside_tool("panda", (0, 0, -0.25)), [box(*slab.values())]
    hand = ["panda_hand", "panda_leftfinger", "panda_rightfinger"]

    def press(centre):
        static = {"obstacles": {"static": {"table": {"type": "box"} | slab}}}
        cell = Cell("panda", **({"points": points} if source == "cloud" else static))
        cell.reflex.permit_contact(hand, centre, 0.2)
        while cell.t < 6 and cell.truth.distance(cell.q, table, 0.1) > 1e-3:
            cell.run(2 * PERIOD, cell.toward(spot - (0, 0, 0.03)))
        return cell

    cell = press(spot)
    assert cell.t < 6
    assert np.linalg.norm(cell.truth.jacobian(cell.q) @ cell.dq) <= 0.05
    cell.reflex.forbid_contact()
    cell.run(0.5, lambda q: cell.truth.along(q, [0, 0, 0.3]))
    assert cell.truth.distance(cell.q, table) > MARGIN
    assert press(spot + np.array([0, 0.5, 0])).least_distance(table) >= MARGIN


def test_permission_to_touch_opens_no_keep_out_zone():
    _, slab = floor("panda", 0.15)
    cell = Cell("panda", keep_out={"zone": {"type": "box"} | slab})
    cell.reflex.permit_contact(["panda_leftfinger", "panda_rightfinger"], slab["center"], 0.3)
    assert cell.run(4.0, cell.toward(slab["center"])).cause in ("keep_out", "obstacle")
    assert 0 < cell.least_distance([box(*slab.values())]) < 0.08


@each_mesh_arm
def test_no_request_brings_the_true_surface_nearer_to_a_point_inside_the_margin(name):
    arm, rng = truth(name), np.random.default_rng(0)
    near = ([sphere(beside_tool(name, each))] for each in rng.uniform(-0.15, 0.15, (500, 3)))
    inside = [point for point in near if 0.03 < arm.distance(arm.home, point, 0.1) < MARGIN][:10]
    assert len(inside) == 10
    for point in inside:
        centre = point[0][1].getTranslation().copy()
        cell = Cell(name, points=centre[None])
        cell.run(0.4, cell.toward(centre))
        cell.run(0.4, rng.uniform(-2, 2, arm.size))
        assert cell.least_distance(point, 0.1) > arm.distance(arm.home, point) - 0.005


def test_a_corner_does_not_turn_through_a_wall_that_the_arm_starts_beside():
    arm, rng = truth("panda"), np.random.default_rng(0)
    wall = arm.surface(arm.home)[:, 0].max() + 0.006
    for request in rng.uniform(-2, 2, (10, 7)):
        cell = Cell("panda", workspace={"min": [-2, -2, -1], "max": [wall, 2, 2]})
        cell.run(0.8, request * [0.1, 0.1, 0.1, 0.1, 1, 1, 1])
        assert max(arm.surface(q)[:, 0].max() for q in cell.path[::2]) < wall


def test_after_a_slide_along_its_own_links_the_arm_can_back_out():
    pressed = 0
    for request in np.random.default_rng(1).uniform(-2, 2, (25, 6)):
        cell = Cell("ur5")
        if "self_collision" not in cell.run(2.5, request).causes:
            continue
        pressed += 1
        earlier = next(q for q in reversed(cell.path) if np.abs(q - cell.q).max() > 0.3)
        cell.run(1.5, lambda q, goal=earlier: 3 * (goal - q))
        assert np.abs(cell.q - earlier).max() < 0.1
    assert pressed >= 10
