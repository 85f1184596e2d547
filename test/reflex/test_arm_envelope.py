"""Loading an arm: its files, its kinematics and its cover."""

import pickle
import re
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path

import _clc_arm
import numpy as np
import pytest
import yaml
from support.arm_cell import NOTHING, envelope, settings
from support.arm_truth import ROBOTS, directions, sphere, truth

from clc_ros.core.errors import InputError, UnavailableError
from clc_ros.core.tool import ToolState
from clc_ros.reflex import ArmReflex
from clc_ros.reflex.arm import ArmEnvelope, balls, hulls
from clc_ros.reflex.arm.parts import transform

each_arm = pytest.mark.parametrize("name", ["ur5", "panda", "gantry"])
LEAST = """\
/**/reflex:
  ros__parameters:
    robot: arm
    arm:
      urdf: my_arm.urdf
      joints: [turn, slide, bend, lift]
      max_acceleration: [8.0, 2.0, 12.0, 8]
      command_delay: 0.008
    obstacles: {margin: 0.05, timeout: 0.5}
"""


@pytest.fixture
def least(tmp_path):
    shutil.copy(truth("gantry").urdf, tmp_path / "my_arm.urdf")
    (tmp_path / "arm.yaml").write_text(LEAST)
    return tmp_path / "arm.yaml"


def replace(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_the_least_file_works_with_joints_in_any_order(least):
    reflex, rest = ArmReflex.from_yaml(least), np.zeros(4)
    reflex.set_obstacles(NOTHING, 0.0)
    at_end_of_slide = [0, 0.5, 0, 0]
    assert reflex.step(0.0, at_end_of_slide, rest, [0, 1, 0, 0]).cause == "joint_limit"
    decision = reflex.step(0.01, at_end_of_slide, rest, [0, -1, 0, 0])
    assert decision.command == pytest.approx([0, -0.02, 0, 0])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("my_arm", "other", "arm.yaml:5: arm.urdf: there is no file other.urdf"),
        ("my_arm.urdf", "package://nowhere/a.urdf", "arm.package_paths"),
        ("my_arm.urdf", "arm.yaml", "is not readable XML"),
        ("bend", "bent", "arm.yaml:6: arm.joints: .* no movable joint 'bent'; did you mean 'bend'"),
        ("bend", "turn", "names a joint twice"),
        (", 8]", "]", "max_acceleration has 3 values for 4 joints"),
        (", 8]", ", 0]", "arm.yaml:7: arm.max_acceleration"),
        (", lift]\n      max_acceleration: [8.0,", "]\n      max_acceleration: [", "'lift' moves"),
        ("0.008", "8", "arm.yaml:8: arm.command_delay"),
        ("0.008", "0.008\n      allowed_pairs: {hand: [rale]}", ":9: .* did you mean 'rail'"),
        ("0.008", "0.008\n      min_position: [0, 0.6, 0, 0]", "'slide' runs from 0.6 to 0.5"),
        ("0.5}", "0.5}\n    tool: {frame: top}", "arm.yaml:10: tool.frame"),
        (", timeout: 0.5", "", "`camera: false`"),
        ("margin: 0.05", "margin: 0.05, body_padding: 0.1", "would hide obstacles"),
        ("margin: 0.05", "margin: 0.05, sources: {a: {topic: a, thickness: 0.1}}", "needs the"),
    ],
)
def test_a_bad_envelope_is_refused_with_its_place_and_cause(least, old, new, message):
    replace(least, old, new)
    with pytest.raises(InputError, match=message):
        ArmReflex.from_yaml(least)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('<sphere radius="0.04"/>', '<mesh filename="lost.stl"/>', "lost.stl"),
        ('<sphere radius="0.04"/>', '<sphere radius="40"/>', "check its scale"),
        ('<sphere radius="0.04"/>', '<cone radius="1"/>', "my_arm.urdf"),
        ('<limit velocity="2.5" effort="1"/>', "", "gives 'turn' no velocity limit"),
        ('"continuous"', '"floating"', "must be revolute, continuous or prismatic"),
        ("collision>", "visual>", "no moving link has a <collision>"),
    ],
)
def test_a_urdf_that_cannot_be_guarded_is_refused(least, old, new, message):
    replace(least.with_name("my_arm.urdf"), old, new)
    with pytest.raises(InputError, match=message):
        ArmReflex.from_yaml(least)


def test_a_missing_extra_names_the_install_command(least, monkeypatch):
    monkeypatch.setitem(sys.modules, "pinocchio", None)
    with pytest.raises(UnavailableError, match=re.escape("pip install pin")):
        ArmReflex.from_yaml(least)


def test_importing_the_reflex_loads_no_heavy_library():
    code = "import sys, clc_ros.reflex; print({'pinocchio', 'coal', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_package_names_and_an_srdf_are_followed(tmp_path):
    package = "package://example-robot-data/robots/panda_description"
    files = {"urdf": f"{package}/urdf/panda.urdf", "srdf": f"{package}/srdf/panda.srdf"}
    path = tmp_path / "panda.yaml"
    path.write_text(yaml.dump({"reflex": {"ros__parameters": settings("panda", arm=files)}}))

    def guarded(machine):
        return {(machine.parts[i].link, machine.parts[j].link) for i, j, _ in machine.pairs}

    srdf = (ROBOTS / "panda_description/srdf/panda.srdf").read_text()
    disabled = set(re.findall(r'link1="(\w+)" link2="(\w+)"', srdf))
    disabled |= {(b, a) for a, b in disabled}
    without = guarded(envelope("panda").machine)
    assert guarded(ArmEnvelope.from_yaml(path).machine) == without - disabled != without


def test_describe_names_the_sources_that_have_no_thickness(least):
    sources = "{a: {topic: a, mount: {xyz: [0, 0, 2]}, thickness: 0.2}, b: {topic: b}}"
    replace(least, "timeout: 0.5}", f"timeout: 0.5, sources: {sources}}}")
    assert "behind what b shows is taken as free" in "".join(
        ArmEnvelope.from_yaml(least).describe()
    )


def test_describe_tells_what_the_envelope_implies(least):
    replace(least, "timeout: 0.5}", "camera: false}\n    people: {margin: 0.2}")
    text = "\n".join(ArmEnvelope.from_yaml(least).describe())
    assert "at rest within 0.52 s" in text  # The slide: 1 m/s at 2 m/s², after 18 ms.
    assert "No camera" in text
    assert "person within 0.23 m" in text


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda r: r.permit_contact(["hnad"], (0, 0, 0), 0.1), "did you mean 'hand'"),
        (lambda r: r.permit_contact(["hand"], (0, 0, 0), 5), "radius"),
        (lambda r: r.permit_contact(["hand"], (0, np.nan, 0), 0.1), "centre"),
        (lambda r: r.permit_contact(["hand"], (0, 0, 0), 0.1, 1), "tool.contact_speed"),
        (lambda r: r.attach("cup", {"type": "sphere", "center": (0, 0, 0)}), "radius: is missing"),
        (
            lambda r: r.attach("cup", {"type": "sphere", "center": (0, 0, 0), "radius": 40}),
            "metres",
        ),
        (
            lambda r: r.attach("hand", {"type": "sphere", "center": (0, 0, 0), "radius": 1}),
            "already",
        ),
        (lambda r: r.release("cup"), "not attached"),
    ],
)
def test_bad_contact_or_attachment_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call(ArmReflex(envelope("gantry")))


@each_arm
def test_kinematics_agree_with_pinocchio(name):
    base = {"xyz": (0.3, -0.2, 0.7), "rpy": (0.4, -0.3, 2.0)}
    arm, values = truth(name), envelope(name, arm={"base": base}).machine.native
    world_from_root = transform(**base)
    for q, dq in np.random.default_rng(0).uniform(-4, 4, (200, 2, arm.size)):
        point, velocity = _clc_arm.locate(values, q, dq, values["tool_body"], values["tool_point"])
        assert point == pytest.approx((world_from_root @ [*arm.tool_position(q), 1])[:3], abs=1e-9)
        assert velocity == pytest.approx(world_from_root[:3, :3] @ arm.jacobian(q) @ dq, abs=1e-9)


@each_arm
def test_the_spheres_hold_the_true_surface_and_stand_out_little(name):
    arm, machine = truth(name), envelope(name).machine
    q = arm.home + 0.3
    rows = [(machine.parts[part].body, ball) for part, ball in machine.cover([])["balls"]]
    centres = np.array([_clc_arm.locate(machine.native, q, q, b, each[:3])[0] for b, each in rows])
    radii = np.array([each[3] for _, each in rows])

    def outside(points):
        return (np.linalg.norm(points[:, None] - centres, axis=2) - radii).min(axis=1)

    assert outside(arm.surface(q)).max() <= 1e-6
    skin = (centres[:, None] + radii[:, None, None] * directions(20)).reshape(-1, 3)
    skin = skin[outside(skin) > -1e-9]
    assert max(arm.distance(q, [sphere(point)], 0.1) for point in skin) < 0.05


def test_a_hollow_mesh_is_cut_into_pieces_that_leave_its_opening_free():
    solid = hulls.convex(hulls.box(np.ones(3)).vertices)
    cube = solid.points[solid.simplices]
    bars = [((0.2, 0.02, 0.02), (0, 0, 0))]
    bars += [((0.02, 0.15, 0.02), (x, 0.15, 0)) for x in (-0.18, 0.18)]
    mesh = np.vstack([cube * half + centre for half, centre in bars])
    spheres = np.vstack([balls.cover(each, 0.025) for each in hulls.decompose(mesh, 0.015)])
    weights = np.random.default_rng(0).dirichlet(np.ones(3), 200)
    points = np.vstack([(weights @ mesh).reshape(-1, 3), [0, 0.2, 0]])
    outside = (np.linalg.norm(points[:, None] - spheres[:, :3], axis=2) - spheres[:, 3]).min(axis=1)
    assert outside[:-1].max() <= 0
    assert outside[-1] > 0.11


def test_a_changed_copy_of_an_envelope_takes_effect(least):
    original = ArmEnvelope.from_yaml(least)
    blind = original.obstacles.model_copy(update={"camera": False})
    envelopes = original, original.model_copy(update={"obstacles": blind})
    causes = [ArmReflex(each).step(0, *np.zeros((3, 4))).cause for each in envelopes]
    assert causes == ["sensor_stale", ""]


def test_an_envelope_travels_as_json_to_any_folder(least, monkeypatch):
    monkeypatch.chdir(least.parent)
    original = ArmEnvelope.from_yaml(least.name)
    monkeypatch.chdir("/")
    for copy in (
        ArmEnvelope.model_validate_json(original.model_dump_json()),
        pickle.loads(pickle.dumps(original)),
    ):
        assert (copy, copy.digest()) == (original, original.digest())
        assert copy.machine.lower == pytest.approx(original.machine.lower)


def test_the_digest_follows_what_is_in_the_files_and_not_where_they_are(least, tmp_path_factory):
    def digest(path, mesh_size):
        corners = mesh_size * np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]])
        lines = [f"v {x} {y} {z}" for x, y, z in corners]
        faces = ["f 1 3 2", "f 1 2 4", "f 1 4 3", "f 2 3 4"]
        path.with_name("tip.obj").write_text("\n".join([*lines, *faces, ""]))
        return ArmEnvelope.from_yaml(path).digest()

    replace(least.with_name("my_arm.urdf"), '<sphere radius="0.04"/>', '<mesh filename="tip.obj"/>')
    moved = shutil.copytree(least.parent, tmp_path_factory.mktemp("moved") / "cell") / least.name
    first = digest(least, 0.05)
    assert digest(moved, 0.05) == first != digest(moved, 0.06)
    replace(moved.with_name("my_arm.urdf"), 'upper="1.1"', 'upper="1.0"')
    assert digest(moved, 0.05) != first


def test_a_tool_state_is_taken_whole_or_not_at_all():
    def state(name, links):
        cup = {"type": "sphere", "center": (0, 0, 0), "radius": 0.15}
        contact = {"links": links, "centre": (0, 0, 0), "radius": 0.1}
        return ToolState(attached={name: cup}, contact=contact)

    def cause():
        reflex.set_obstacles([arm.tool_position(arm.home) - (0, 0, 0.17)], t := next(times))
        return reflex.step(t, arm.home, np.zeros(4), arm.along(arm.home, [0, 0, -0.01])).cause

    arm, reflex, times = truth("gantry"), ArmReflex(envelope("gantry")), count(step=0.01)
    with pytest.raises(InputError, match="did you mean 'cup'"):
        reflex.set_tool(state("cup", ["cap"]))
    assert (reflex.phase, reflex.tool) == ("free", ToolState())
    assert [cause(), cause(), cause()][-1] == ""
    reflex.set_tool(held := state("cup", ["cup"]))
    assert (reflex.phase, cause()) == (held.phase, "obstacle")
    reflex.release("cup")
    assert (reflex.phase, cause()) == ("free", "")


@each_arm
def test_planners_get_the_reflexs_own_geometry(name):
    arm, rng = truth(name), np.random.default_rng(0)
    post = {"type": "sphere", "center": arm.tool_position(arm.home), "radius": 0.05}
    machine = envelope(name, keep_out={"post": post}).machine
    geometry = _clc_arm.Geometry(machine.native, machine.cover([]))
    poses, velocities = arm.home + rng.uniform(-0.4, 0.4, (2, 8, arm.size))
    rooms, zones = geometry.room(poses, [], (0, 0, 0), 0)
    speeds = geometry.fastest(poses, velocities, [])
    assert 0 in zones
    for q, dq, room, speed in zip(poses, velocities, rooms, speeds, strict=True):
        _, point, jacobian = geometry.tool(q)
        assert point == pytest.approx(arm.tool_position(q))
        assert jacobian[:3] == pytest.approx(arm.jacobian(q))
        assert speed == pytest.approx(np.linalg.norm(jacobian[:3] @ dq))
        true = arm.distance(q, [sphere(post["center"], 0.05)], 0.3)
        assert room[0] <= max(true, 0) and (true <= 0 or room[0] > true - 0.06)


def test_the_manuals_examples_are_valid_settings():
    page = Path(__file__).parents[2] / "docs" / "arm.md"
    least, *additions = map(
        yaml.safe_load, re.findall(r"```yaml\n(.*?)```", page.read_text(), re.S)
    )
    values = least["/**/reflex"]["ros__parameters"]
    assert len(additions) == 2
    for more in additions:
        ArmEnvelope.model_validate(values | {key: values.get(key, {}) | more[key] for key in more})
