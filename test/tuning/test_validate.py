"""Campaigns pass a true envelope, and can tell a false one."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.command import clc, clc_json

from clc_ros.core import paths
from clc_ros.core.errors import InputError
from clc_ros.sim import scenario
from clc_ros.tuning.validation import trial
from clc_ros.tuning.validation.subjects import load_subject

SMALL = """/**/reflex:
  ros__parameters:
    robot: drone
    vehicle: {radius: 0.15, max_speed: 3, braking: 2.5, response_time: 0.35, command_delay: 0.08,
              mass: 0.4, wind_drift: 0.1}
    geofence: {min: [10, 10, 5.4], max: [16, 15, 7.6],
               keep_out: {desk: {min: [10, 10, 5], max: [12, 12, 6.5]}}}
    column: {ground: 5}
    obstacles:
      margin: 0.15
      range: 8
      timeout: 0.09
      speed: 0.2
      sources: {left: {type: depth, topic: depth, fov: [1.5, 1.0], mount: {rpy: [0, 0, 1.57]}}}
"""
GANTRY = """/**/reflex:
  ros__parameters:
    robot: arm
    rate: 500
    arm: {urdf: URDF, joints: [slide, turn, lift, bend],
          max_acceleration: [4, 4, 4, 4], command_delay: 0.008}
    obstacles: {margin: 0.05, camera: false}
"""
OWN = """robot: drone
description: <b>Forward</b> & on
steps:
  - command: [1, 0, 0]
  - when: elapsed >= 1.5
    proves: [speed > 0.9]
    expects: [x < 2]
"""


def verdicts(config, words=(), vehicle=None, bypass=False):
    """Of the scenarios that run in one process, in the embedded simulator."""
    subject, found = load_subject(config, vehicle, "embedded", bypass), {}
    for each in scenario.find(subject.robot, map(str, words)):
        trial.check(each, subject)
        if not each.script.over_dds:
            outcome = trial.play(each, subject, 0, None)
            found.setdefault(outcome.verdict, {})[each.name] = outcome.reason
    return found


def written(path, text):
    path.write_text(text)
    return path


def test_the_scenarios_fit_a_small_drone_that_looks_sideways_in_a_room(tmp_path):
    found = verdicts(written(tmp_path / "small.yaml", SMALL))
    assert len(found.pop("passed")) == 13
    assert found == {}


def test_the_scenarios_fit_the_shipped_arm():
    found = verdicts(paths.ARM_CONFIG)
    assert len(found.pop("passed")) == 7
    assert found == {}


def test_they_fit_a_gantry_with_no_camera_and_skip_what_it_lacks(tmp_path):
    urdf = Path(__file__).parents[1] / "support" / "arm_gantry.urdf"
    found = verdicts(
        written(tmp_path / "gantry.yaml", GANTRY.replace("URDF", json.dumps(str(urdf))))
    )
    assert set(found.pop("skipped")) == {"approaching_person", "sudden_obstacle", "table"}
    assert list(found) == ["passed"]


@pytest.mark.parametrize("config", [paths.DRONE_CONFIG, paths.ARM_CONFIG])
def test_without_the_reflex_every_scenario_fails(config):
    found = verdicts(config, bypass=True)
    assert list(found) == ["failed"]
    assert found["failed"]["sudden_obstacle"].startswith("contacts == 0")


def test_with_a_third_of_the_claimed_braking_the_fast_ones_fail(tmp_path):
    weak = paths.DRONE_CONFIG.read_text().replace("braking: 3.0", "braking: 0.77")
    found = verdicts(paths.DRONE_CONFIG, ["fast"], written(tmp_path / "weak.yaml", weak))
    assert list(found) == ["failed"]


@pytest.mark.parametrize(
    ("old", "new", "verdict", "reason"),
    [
        ("", "", "passed", ""),
        ("x < 2", "x < 0.5", "failed", "x < 0.5: 1."),
        ("steps:", "always: [speed < 0.5]\nsteps:", "failed", "speed < 0.5: 0.9"),
        ("speed > 0.9", "speed > 2", "inconclusive", "speed > 2: 0.9"),
        ("elapsed >= 1.5", "x < -1", "inconclusive", "x < -1: "),
        ("steps:", "needs: [obstacles.speed > 0]\nsteps:", "skipped", "it needs obstacles.speed"),
    ],
)
def test_each_verdict_has_its_reason(tmp_path, old, new, verdict, reason):
    own = written(tmp_path / "own.yaml", OWN.replace(old, new))
    assert verdicts(paths.DRONE_CONFIG, [own])[verdict]["own"].startswith(reason)


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ("joint_states: false", "steps.0.joint_states: does not apply"),
        ("command: 1", "steps.0.command: a drone's command is a velocity"),
        ("shapes: {a: {type: sphere, center: [5, 0, 0], radius: -stop}}", "radius comes to -4.97"),
    ],
)
def test_what_this_robot_cannot_do_is_bad_input(tmp_path, new, message):
    own = written(tmp_path / "own.yaml", OWN.replace("command: [1, 0, 0]", new))
    with pytest.raises(InputError, match=f"own.yaml:4: .*{message}"):
        verdicts(paths.DRONE_CONFIG, [own])


def test_the_command_reports_and_resumes_only_what_has_not_changed(tmp_path):
    config = written(tmp_path / "drone.yaml", paths.DRONE_CONFIG.read_text())
    good = written(tmp_path / "good.yaml", OWN)
    bad = written(tmp_path / "bad.yaml", OWN.replace("x < 2", "x < 0.5"))
    words = "validate", "--config", config, "--sim", "embedded", "--output", tmp_path / "o u t"

    first = clc_json(*words, good, bad, "--jobs", 2, status=1)
    assert (first["ok"], first["counts"]) == (False, {"passed": 1, "failed": 1})
    suite = ElementTree.parse(first["junit"]).find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    assert "x < 0.5" in suite.find("testcase[@name='bad[seed 0]']/failure").get("message")
    page = (tmp_path / "o u t" / "report.html").read_text()
    assert "not passed" in page
    assert "&lt;b&gt;Forward" in page

    again = clc(*words, good, "--seeds", 2)
    assert (again.returncode, "2 passed (1 kept from before)" in again.stdout) == (0, True)
    written(config, config.read_text().replace("max_speed: 5.0", "max_speed: 0.5"))
    slower = clc_json(*words, good, status=1)
    assert (slower["resumed"], slower["counts"]) == (0, {"inconclusive": 1})


@pytest.mark.gazebo
@pytest.mark.parametrize("config", [paths.DRONE_CONFIG, paths.ARM_CONFIG])
def test_each_robot_passes_in_gazebo_and_stops_when_its_reflex_is_killed(config, tmp_path):
    words = "validate", "--config", config, "--output", tmp_path, "--jobs", 2
    sudden, killed = clc_json(*words, "sudden_obstacle", "reflex_killed")["runs"]
    assert (sudden["verdict"], killed["verdict"], killed["over_dds"]) == ("passed", "passed", True)
    assert "ceased" in next(tmp_path.glob("runs/reflex_killed*.log")).read_text()


def test_the_example_in_the_docs_passes(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "validation.md").read_text()
    example = written(tmp_path / "crate.yaml", page.split("```yaml")[1].split("```")[0])
    assert list(verdicts(paths.DRONE_CONFIG, [example])) == ["passed"]
