from pathlib import Path

import numpy as np
import pytest
from rosbags.highlevel import AnyReader
from support.command import clc, clc_json
from support.story import check_revision

from clc_ros.core import paths
from clc_ros.store import Store


@pytest.fixture(scope="module")
def arm_story(tmp_path_factory):
    return clc_json(
        "demo", "--robot", "arm", "--seed", 1, "--store", tmp_path_factory.mktemp("arm")
    )


def test_the_arm_plans_learns_and_waits_for_a_person(arm_story):
    tasks = arm_story["tasks"]
    assert (arm_story["contacts"], [each["ok"] for each in tasks]) == (0, [True] * 19)
    assert {each["mode"] for each in tasks[:8]} == {"interpreter"}
    assert [each["mode"] for each in tasks[8:]].count("skill") >= 3
    assert "is outside its verified range" in tasks[11]["reason"]
    assert [each["interventions"] for each in tasks] == [[]] * 12 + [["person"]] + [[]] * 6


def test_under_a_heavier_gripper_the_skill_is_revised_and_used(arm_story):
    check_revision(arm_story, 2.0)


def test_the_clip_shows_the_person_come_and_the_arm_stop(arm_story):
    (incident,) = clc_json("incidents", "list", "--store", arm_story["store"])["incidents"]
    assert incident["causes"] == ["person"]
    with AnyReader([Path(incident["clip"])]) as bag:
        messages = [(c.topic, bag.deserialize(data, c.msgtype)) for c, _, data in bag.messages()]
    speeds = [np.abs(each.velocity).max() for topic, each in messages if topic == "/joint_states"]
    people = [each.centres[0].x for topic, each in messages if topic == "/people" and each.centres]
    assert speeds[-1] < 0.05 < 0.5 < max(speeds)
    assert people[-1] < 1.2 < 3 < people[0]


def test_the_poses_are_the_skills_parameters(arm_story):
    card = clc_json("skills", "show", "pick_place-cell", "--store", arm_story["store"])
    varying = {name for name, each in card["variables"].items() if each["role"] == "parameter"}
    assert varying == {"pick", "pick_yaw", "place", "place_yaw"}
    assert "pick_place-cell@1" in Path(arm_story["report"]).read_text()


def test_a_drones_learner_leaves_an_arms_episodes_alone(arm_story):
    (loop,) = clc_json("learn", "--store", arm_story["store"])["loops"]
    assert "is not for a drone" in loop["reason"]
    assert Store(arm_story["store"]).shelf.versions("pick_place-cell")[-1].version == 2
    (loop,) = clc_json("learn", "--config", paths.ARM_CONFIG, "--store", arm_story["store"])[
        "loops"
    ]
    assert loop["skill"] == "pick_place-cell"


def test_an_action_that_the_profile_lacks_is_refused_before_anything_moves(tmp_path):
    (tmp_path / "bare.yaml").write_text("robot: arm\n")
    result = clc(
        "task", "--sandbox", "release", "--profile", tmp_path / "bare.yaml", "--store", tmp_path
    )
    assert (result.returncode, "binds no action 'release'" in result.stderr) == (2, True)
