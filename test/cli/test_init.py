import re
from pathlib import Path

import pytest
from support.command import clc, clc_json

from clc_ros.core import paths
from clc_ros.core.errors import InputError
from clc_ros.core.profile import Profile
from clc_ros.core.task_type import load_task_types
from clc_ros.core.world import World
from clc_ros.reflex.robots import load_envelope
from clc_ros.tuning.starter import create

URDF = paths.SHARE / "sim/models/arm.urdf"


def urdf(folder, *joints):
    """Each joint is (name, type, parent, child)."""
    tag = '<joint name="{}" type="{}"><parent link="{}"/><child link="{}"/></joint>'
    text = "".join(tag.format(*each.split()) for each in joints)
    (path := folder / "my: #1.urdf").write_text(f"<robot>{text}</robot>")
    return path


def test_a_new_drone_takes_off_in_the_sandbox_and_nothing_is_overwritten(tmp_path):
    envelope, world, tasks = clc_json("init", tmp_path / "my drone")["files"]
    files = "--config", envelope, "--world", world, "--tasks", tasks, "--store", tmp_path
    assert clc_json("task", "--sandbox", "takeoff", "height=1.5", *files)["ok"]
    Path(envelope).write_text("mine")
    assert "exists already" in clc("init", tmp_path / "my drone").stderr
    assert Path(envelope).read_text() == "mine"


@pytest.mark.parametrize(
    ("model", "profile"), [(None, "px4"), (None, "ros_gz"), (URDF, "ros2_control_velocity")]
)
def test_every_file_is_valid_and_locking_keeps_the_digest(tmp_path, model, profile):
    config, world, tasks, own = create(tmp_path, model, profile)
    envelope = load_envelope(config)
    assert envelope.locked
    assert envelope.digest() == load_envelope(config, overrides={"locked": False}).digest()
    assert envelope.robot == Profile.from_yaml(own).robot == ("arm" if model else "drone")
    assert "home" in World.from_yaml(world).places
    assert "goto" in load_task_types(tasks)


def test_an_arms_commented_camera_is_valid(tmp_path):
    config = create(tmp_path, URDF, "")[0]
    text = re.sub(r"camera: false.*", "", config.read_text())
    config.write_text(re.sub(r"# (timeout|memory|sources|  above|\s+mount)", r"\1", text))
    assert load_envelope(config).obstacles.sensors["above"].thickness > 0


def test_an_arms_joints_run_from_its_base_to_its_hand(tmp_path):
    joints = ["b revolute 1 2", "a prismatic 0 1", "camera fixed 1 eye", "mount fixed 2 hand"]
    fingers = ["left prismatic hand 3", "right prismatic hand 4"]
    text = create(tmp_path, urdf(tmp_path, *joints, *fingers), "")[0].read_text()
    assert 'joints: ["a", "b"]' in text
    assert 'frame: "hand"' in text


@pytest.mark.parametrize(
    ("joints", "profile", "message"),
    [
        (["a revolute 0 1", "b revolute 1 2", "c revolute 2 1"], "", "is not one tree"),
        (["a fixed 0 1"], "", "no chain of movable joints"),
        (["a revolute 0 1"], "px4", "not for this arm"),
        (["a revolute 0 1"], "ros2_control_pos", "did you mean 'ros2_control_position'"),
    ],
)
def test_what_cannot_work_is_refused_and_nothing_is_written(tmp_path, joints, profile, message):
    with pytest.raises(InputError, match=message):
        create(tmp_path / "new", urdf(tmp_path, *joints), profile)
    assert not (tmp_path / "new").exists()
