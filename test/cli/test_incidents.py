import json
import shutil

import pytest
from support.command import clc, clc_json
from support.recording import messages

from clc_ros.core import paths
from clc_ros.core.setup import Setup
from clc_ros.demo.embedded import EmbeddedStack
from clc_ros.recorder.review import review
from clc_ros.routing.decision import Request
from clc_ros.sim.hazards import Hazard
from clc_ros.store import Store


def answers(account):
    return {key: each["answer"] for key, each in account["review"].items()}


def test_show_answers_from_the_data_even_after_the_clip_has_gone(story, tmp_path):
    store = shutil.copytree(story["store"], tmp_path / "store")
    assert clc("incidents", "drop", 1, "--store", store).returncode == 0
    wall = clc_json("incidents", "show", 1, "--store", store)
    expected = {
        "warranted": "yes",
        "led_by_skill": "yes",
        "late": "no",
        "margin_too_thin": "no",
        "revise_skill": "no",
    }
    assert (wall["clip"], answers(wall)) == (None, expected)
    evidence = wall["details"]["evidence"]
    assert (evidence["task"]["skill"], evidence["envelope"]["margin"]) == ("inspect-site@1", 0.2)
    assert evidence["reflex"]["largest_change"] > 1
    assert {each["level"] for each in wall["timeline"]} >= {"event", "feature"}
    assert (
        "sensor_stale is no doing of inspect-site@1"
        in clc("incidents", "show", 2, "--store", store).stdout
    )


def test_the_timeline_has_every_level(story):
    timeline = Store(story["store"]).timeline
    modes = [note.kind for note in timeline.notes("trace") if note.kind != "idle"]
    assert modes == [task["mode"] for task in story["tasks"]]
    assert {note.kind for note in timeline.notes("feature")} == {"scene", "occupancy"}
    assert {note.kind for note in timeline.notes("outcome")} == {"task", "verification", "recovery"}


def test_a_wall_that_appears_too_near_shows_as_late_with_too_thin_a_margin(tmp_path):
    with EmbeddedStack(Setup(store=tmp_path)) as stack:
        stack.run(Request("takeoff", {}))
        stack.arm(Hazard(type="obstacle", seconds=3, speed=2.3, distance=1.75))
        stack.run(Request("goto", {"to": (15, 0, 2)}))
    found = review(Store(tmp_path), Store(tmp_path).incidents()[0])
    assert [
        found[key].answer for key in ("warranted", "led_by_skill", "late", "margin_too_thin")
    ] == ["yes", "no", "yes", "yes"]


def test_routine_successes_are_sampled_and_a_failed_postcondition_triggers(tmp_path):
    (config := tmp_path / "my.yaml").write_text(
        paths.DRONE_CONFIG.read_text() + "    sample_every: 3\n"
    )
    (tasks := tmp_path / "tasks.yaml").write_text(
        "task_types: {rest: {steps: [{wait: {seconds: 3}}]}, stray: {steps: [{wait: {seconds: 3}}],"
        " postconditions: [{near: {to: [9, 9, 0], within: 1}}]}}"
    )
    with EmbeddedStack(Setup(config, None, tasks, tmp_path)) as stack:
        for name in ["rest"] * 7 + ["stray"]:
            stack.run(Request(name, {}))
    store = Store(tmp_path)
    assert [each.causes for each in store.incidents()] == [["routine_sample"]] * 2 + [
        ["verification_failed"]
    ]
    assert [review(store, each)["warranted"].answer for each in store.incidents()] == [
        "no",
        "no",
        "yes",
    ]


def test_an_export_is_a_bag_with_its_account(story, tmp_path):
    clc_json("incidents", "export", 2, out := tmp_path / "a folder", "--store", story["store"])
    assert messages(out) == messages(Store(story["store"]).incidents()[1].clip)
    assert json.loads((out / "incident.json").read_text())["causes"] == ["sensor_stale"]
    assert "is not empty" in clc("incidents", "export", 1, out, "--store", story["store"]).stderr


def test_a_pinned_clip_cannot_be_dropped(story, tmp_path):
    store = shutil.copytree(story["store"], tmp_path / "store")
    assert clc_json("incidents", "pin", 1, "--store", store)["pinned"]
    assert "is pinned" in clc("incidents", "drop", 1, "--store", store).stderr


@pytest.mark.parametrize("words", [("show", 7), ("pin", 10**30)])
def test_an_unknown_incident_is_named(tmp_path, words):
    result = clc("incidents", *words, "--store", tmp_path)
    assert (result.returncode, f"there is no incident {words[1]}" in result.stderr) == (2, True)
