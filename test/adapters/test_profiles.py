import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from support.command import clc

from clc_ros.adapters.link import Fix, Motion
from clc_ros.adapters.site import SiteFrame
from clc_ros.adapters.watchdog import Watchdog
from clc_ros.core import paths
from clc_ros.core.errors import InputError
from clc_ros.core.profile import SHIPPED, Anchor, Profile, find_profile
from clc_ros.core.rotations import from_rpy
from clc_ros.nodes.options import find_setup
from clc_ros.nodes.stack import robot_stack

STILL = Motion(0.0, np.zeros(3), np.zeros(3), np.eye(3), np.zeros(3))


def stack(profile="", robot="", **options):
    return {each.node: each for each in robot_stack(find_setup(robot, profile=profile), **options)}


def test_every_shipped_profile_is_valid_and_names_no_host_but_loopback():
    profiles = [Profile.from_yaml(path) for path in SHIPPED.glob("*.yaml")]
    assert {each.link for each in profiles} >= {"mavlink", "mavros", "ardupilot_dds", "topics"}
    assert {each.address.split(":")[1] for each in profiles if each.address} == {"127.0.0.1"}


def test_the_bridge_file_carries_the_topics_of_its_profile():
    bridge = yaml.safe_load((paths.SHARE / "config/ros_gz_bridge.yaml").read_text())
    ways = {each["ros_topic_name"]: each["direction"] for each in bridge}
    topics = Profile.from_yaml(find_profile("ros_gz")).topics
    assert ways.pop(topics.pop("robot/cmd_vel")) == "ROS_TO_GZ"
    assert ways == dict.fromkeys([*topics.values(), "/clock"], "GZ_TO_ROS")


def test_a_profile_extends_a_shipped_one(tmp_path):
    (path := tmp_path / "my.yaml").write_text("extends: mavros_px4\ntopics: {points: /lidar}")
    profile = Profile.from_yaml(path)
    assert (profile.topics["points"], profile.topics["battery"]) == ("/lidar", "/mavros/battery")


@pytest.mark.parametrize("page", ["own_drone.md", "profiles.md"])
def test_the_manuals_profiles_are_valid(tmp_path, page):
    text = (Path(__file__).parents[2] / "docs" / page).read_text()
    (block,) = re.findall(r"```yaml\n(.*?)```", text, re.S)
    (path := tmp_path / "my.yaml").write_text(block)
    assert "points" in Profile.from_yaml(path).topics


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("extends: px5", ":1: extends: is unknown; did you mean 'px4'"),
        ("extends: px4\naddress: 14540", ":2: address: input should be a valid string"),
        ("extends: px4\naddress: udp:host:1", ":2: address: 'udp:host:1' is no autopilot's"),
        ("extends: px4\nanchor: {latitude: 47}", ":2: anchor: needs both"),
        ("extends: px4\nanchor: {latitude: 147, longitude: 8}", ":2: anchor.latitude"),
        ("extends: px4\nanchor: {xyz: [0, 0, 0], topic: a}", "needs one of"),
        ("extends: px4\ntopics: {odom: /x}", "the robot's is robot/odom"),
        ("robot: drone\ntopics: {point: /x}", "did you mean 'points'"),
        ("robot: drone\nanchor: {xyz: [0, 0, 0]}", "needs a `link`"),
        ("robot: drone\noutput: velocity", "choose from twist, twist_stamped"),
        ("robot: drone\nlink: topics", "needs robot/odom, robot/cmd_vel"),
        ("robot: drone\nlink: mavlink\nfirmware: px4", "`address` and `link: mavlink`"),
        ("[extends]", "should be a mapping"),
    ],
)
def test_a_bad_profile_is_explained(tmp_path, text, words):
    (path := tmp_path / "my.yaml").write_text(text)
    with pytest.raises(InputError, match=f"my.yaml.*{re.escape(words)}"):
        Profile.from_yaml(path)


def test_each_option_starts_its_nodes():
    rest = {"recorder", "skill_library", "router"}
    assert set(stack()) == {"reflex", "watchdog", *rest}
    assert set(stack(only="recorder")) == {"recorder"}
    assert set(stack("px4", only="reflex")) == {"reflex", "autopilot"}
    assert set(stack(sim="embedded")) == {"reflex", "simulator", *rest}
    assert set(stack("px4", side="simulator")) == {"mavlink_simulator"}
    assert stack("px4")["router"].parameters["needs_engage"]
    assert stack("ros_gz", use_sim_time=True)["autopilot"].parameters["use_sim_time"]


def test_a_simulated_sensor_keeps_to_the_stacks_namespace(tmp_path):
    source = "sources: {front: {type: depth, topic: /cam/depth, fov: [1.5, 1.0]}}"
    (config := tmp_path / "drone.yaml").write_text(
        paths.DRONE_CONFIG.read_text().replace("margin: 0.2", f"{source}\n      margin: 0.2")
    )
    moved = {("/cam/depth", "cam/depth"), ("/cam/camera_info", "cam/camera_info")}
    setup = find_setup(config=config)
    assert all(moved <= set(each.remappings) for each in robot_stack(setup, "embedded"))
    assert not any(each.remappings for each in robot_stack(setup))


def test_an_arms_output_is_its_profiles_or_else_its_envelopes(tmp_path):
    text = paths.ARM_CONFIG.read_text().replace("../sim", str(paths.SHARE / "sim"))
    (config := tmp_path / "arm.yaml").write_text(
        text.replace("robot: arm", "robot: arm\n    output: velocity")
    )
    for profile, output in (("", "velocity"), ("ros2_control_position", "position")):
        reflex, *others = robot_stack(find_setup(config=config, profile=profile), only="reflex")
        assert reflex.parameters["output"] == output
        assert [each.node for each in others] == (["watchdog"] if output == "velocity" else [])


def test_a_simulated_stack_cannot_reach_the_profiles_robot():
    for process in stack("mavros_px4", sim="embedded").values():
        assert process.remappings == [("/clock", "clock")]
        assert process.environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
    nodes = stack("px4", sim="embedded")
    ours, theirs = (
        nodes[name].parameters["address"] for name in ("autopilot", "mavlink_simulator")
    )
    assert ours == theirs.replace("udpout", "udpin") != "udpin:127.0.0.1:14540"


def test_both_sides_take_the_same_address():
    options = {"autopilot": "udpin:0.0.0.0:14600", "peer": "other"}
    robot = stack("px4", side="robot", **options)["autopilot"]
    simulator = stack("px4", side="simulator", **options)["mavlink_simulator"]
    assert robot.parameters["address"] == "udpin:0.0.0.0:14600"
    assert simulator.parameters["address"] == "udpout:other:14600"
    assert robot.environment["ROS_STATIC_PEERS"] == "other"


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--profile mavlink", "there is no profile 'mavlink'"),
        ("--autopilot udpin:127.0.0.1:1", "needs a MAVLink profile"),
        ("--urdf my.urdf", "only an arm"),
        (f"--robot arm --config {paths.DRONE_CONFIG}", "not of a"),
    ],
)
def test_clc_up_starts_nothing_on_bad_options(flags, words):
    result = clc("up", *flags.split(" ", 3), timeout=60)
    assert result.returncode == 2
    assert words in result.stderr


def test_the_gui_is_rviz_in_the_frame_that_the_stack_works_in(tmp_path, monkeypatch):
    (tmp_path / "rviz2").symlink_to(shutil.which("true"))
    monkeypatch.setenv("PATH", str(tmp_path))
    (path := tmp_path / "my.yaml").write_text("extends: px4\nanchor: {xyz: [1, 2, 3]}")
    rviz = stack(str(path), gui=True, namespace="one")["rviz"]
    assert rviz.command()[3:8] == ["-f", "site", "--ros-args", "-r", "__ns:=/one"]
    for robot in ("drone", "arm"):
        displays = yaml.safe_load((paths.SHARE / f"config/{robot}.rviz").read_text())
        topics = [
            d["Topic"]["Value"]
            for d in displays["Visualization Manager"]["Displays"]
            if "Topic" in d
        ]
        assert {"reflex/markers", "points"} <= set(topics)


def test_an_anchor_on_earth_has_true_metres():
    """At 60° north on WGS 84 a degree is 111,412 m of latitude, and 55,800 m of longitude."""
    site = SiteFrame(Anchor(latitude=60, longitude=10, altitude=100, yaw=np.pi / 2))
    assert site.to_site(STILL) is None
    site.locate(0.0, Fix(0.0, 60.001, 10.001, 105, 1.0), STILL, disarmed=False)
    assert site.to_site(STILL).position == pytest.approx([111.41, -55.80, 5], abs=0.01)
    assert (site.problem(1.9), site.problem(2.1)[-11:]) == ("", "gone silent")
    site.locate(3.0, Fix(0.0, 10, 60, 105, 1.0), STILL, disarmed=False)
    assert "km from it" in site.problem(3.0)


def test_a_transform_is_blended_in_unless_it_jumps_and_must_be_level():
    site, rng = SiteFrame(Anchor(topic="site")), np.random.default_rng(0)
    assert site.problem(0).endswith("no transform on site")
    for t in range(50):
        origin, turn, velocity = rng.uniform(-50, 50, 3), from_rpy(0, 0, t), rng.normal(size=3)
        site.place(t, origin, turn, STILL.position)
        seen = site.to_site(Motion(t, origin + turn @ [1, 2, 3], velocity, turn, velocity))
        assert seen.position == pytest.approx([1, 2, 3])
        assert seen.world_from_body == pytest.approx(np.eye(3))
        assert site.to_local(seen.velocity) == pytest.approx(velocity)
    before = site.to_site(STILL).position
    site.place(49.1, origin + np.array([0.2, 0, 0]), turn, STILL.position)
    assert (site.jumps, np.linalg.norm(site.to_site(STILL).position - before)) == (
        49,
        pytest.approx(0.02),
    )
    site.place(60, origin, from_rpy(0.3, 0, 0), STILL.position)
    assert "level" in site.problem(60)


def test_a_watchdog_that_may_be_deaf_answers_every_silence_until_it_hears_a_motion():
    watchdog = Watchdog(0.25)
    watchdog.doubt(0.0)
    assert sum(watchdog.stop(t) for t in np.arange(0, 10.1, 0.125)) == 40
    watchdog.hear(10.125, moving=False)
    assert not watchdog.stop(10.25)
    watchdog.hear(11.0, moving=True)
    assert sum(watchdog.stop(t) for t in np.arange(11, 20, 0.125)) == 10


def test_the_watchdog_speaks_only_after_a_motion_and_not_for_ever():
    watchdog = Watchdog(0.25)
    watchdog.hear(0.0, moving=False)
    assert not watchdog.stop(10.0)
    watchdog.hear(11.0, moving=True)
    stops = [t for t in np.arange(11, 20, 0.125) if watchdog.stop(t)]
    assert stops == list(11.25 + np.arange(10) / 4)
