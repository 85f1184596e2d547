"""Mission files, as `clc task` takes them."""

import re
from pathlib import Path

import pytest
from support.command import clc, clc_json

from clc_ros.core import yaml_file
from clc_ros.core.errors import InputError
from clc_ros.core.mission import parse_mission

PAGE = Path(__file__).parents[2] / "docs" / "execution.md"


def test_the_manuals_mission_runs_and_leaves_a_record_of_each_task(tmp_path):
    (example,) = re.findall(r"```yaml\n(.*?)```", PAGE.read_text(), re.S)
    (file := tmp_path / "a round.yaml").write_text(example)
    result = clc_json("task", file, "--sandbox", "--store", tmp_path)
    assert (result["ok"], result["contacts"]) == (True, 0)
    stored = clc_json("task", "--log", "--store", tmp_path)["audit"]
    assert [each["id"] for each in stored] == [each["id"] for each in result["audit"]]
    assert [each["task"] for each in stored] == ["takeoff", "goto", "goto", "land"]
    assert all(each["rehearsal"] and each["mission"] == "round" for each in stored)
    refused = clc("task", file, "height=2", "--sandbox")
    assert (refused.returncode, "takes no arguments" in refused.stderr) == (2, True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tasks: []", "m.yaml:2: mission.tasks: list should have at least 1"),
        ("tasks: [{type: a, skill: b}]", "either `type` or `skill`"),
        ("tasks: [{type: a, argument: {}}]", "did you mean 'arguments'"),
        ("{tasks: [a], postconditions: [{circled: {around: b}}]}", "a task's postcondition"),
        ("{tasks: [a], postconditions: [{near: {to: $pad, within: 1}}]}", "no arguments"),
    ],
)
def test_a_bad_mission_is_refused_with_its_place_and_cause(text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        parse_mission(yaml_file.parse(f"mission:\n  {text}", "m.yaml"))
