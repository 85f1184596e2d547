import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.command import clc, clc_json

from clc_ros.core import paths

ROOT = Path(__file__).parents[2]


def test_a_bad_file_does_not_stop_the_others(tmp_path):
    good, bad = tmp_path / "good [1].csv", tmp_path / "bad.csv"
    good.write_text("t,x,y,z\n0,0,0,0\n1,3,4,0\n")
    bad.write_text("t,x,y,z\n0,0,0,0\n1,x,4,0\n")
    result = clc("import", bad, good, tmp_path / "absent.csv", "--store", tmp_path)
    assert result.returncode == 2
    assert "bad.csv:3: x is 'x'" in result.stderr
    assert "absent.csv: cannot be read" in result.stderr
    assert "Importing: 3/3" in result.stderr
    assert clc_json("import", good, "--store", tmp_path)["files"] == [
        {
            "path": str(good),
            "duration_s": 1,
            "path_length_m": 5,
            "partial": False,
            "warnings": ["it is already in the store"],
            "episodes": 0,
            "incidents": 0,
        }
    ]


def test_an_empty_store_answers_every_question(tmp_path):
    assert clc_json("learn", "--store", tmp_path) == {"loops": []}
    assert clc_json("skills", "list", "--store", tmp_path) == {"skills": []}
    assert clc_json("incidents", "list", "--store", tmp_path) == {"incidents": []}
    assert (
        "Nothing has moved" in Path(clc_json("report", "--store", tmp_path)["report"]).read_text()
    )


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (paths.DRONE_CONFIG, "stops from 5.00 m/s within 4.97 m"),
        (paths.DEMO_WORLD, "valid world"),
        (
            paths.DRONE_TASKS,
            "inspect(structure, standoff, height, pad): takeoff, orbit, goto, land",
        ),
    ],
)
def test_check_says_what_a_file_holds(path, expected):
    assert expected in clc("check", path).stdout


def test_check_knows_an_arms_envelope(tmp_path):
    urdf = str(ROOT / "test/support/arm_gantry.urdf")
    arm = {"urdf": urdf, "joints": ["nothing"], "max_acceleration": [1], "command_delay": 0}
    values = {"robot": "arm", "arm": arm, "obstacles": {"margin": 0.05, "timeout": 1}}
    (tmp_path / "arm.yaml").write_text(json.dumps({"reflex": {"ros__parameters": values}}))
    result = clc("check", tmp_path / "arm.yaml")
    assert result.returncode == 2
    assert "arm.yaml:1: arm.joints" in result.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("check absent.yaml", "absent.yaml: cannot be read"),
        ("demo --robot boat", "'boat'"),
        ("up --sim gazbo", "did you mean 'gazebo'"),
        ("up --namespace 7-up", "not a ROS name"),
        ("up --namespace " + "x" * 300, "301 characters, over 128"),
        ("skills new hop -o " + "x" * 300, "File name too long"),
        ("task", "give one of a task type"),
        ("task none.yaml", "none.yaml"),
        ("task takeoff 3", "'3' is not KEY=VALUE"),
        ("task inspcet --sandbox", "did you mean 'inspect'"),
        ("task goto to=1,2 --sandbox", "to must be a point"),
        ("skills show nothing", "no skill 'nothing'"),
    ],
)
def test_bad_input_exits_with_2_and_the_cause(words, message):
    result = clc(*words.split())
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_task_with_no_safe_plan_is_refused(tmp_path):
    result = clc_json("task", "takeoff", "height=30", "--sandbox", "--store", tmp_path, status=1)
    assert result["mode"] == "refused"
    assert "too near the fence" in result["reason"]


def test_the_reflex_imports_nothing_heavy():
    script = "import sys, clc_ros.reflex; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"scipy", "mujoco", "cvxpy", "ompl", "rclpy"} & set(modules)


def test_run_names_a_missing_compiler(tmp_path):
    for name in ("dirname", "readlink"):
        (tmp_path / name).symlink_to(shutil.which(name))
    variables = {
        "PATH": str(tmp_path),
        "XDG_CACHE_HOME": str(tmp_path),
        "HOME": os.fspath(tmp_path),
    }

    def run():
        return subprocess.run([ROOT / "run", "demo"], env=variables, capture_output=True, text=True)

    assert "Python 3.11 or newer is needed" in run().stderr
    (tmp_path / "python3").symlink_to(sys.executable)
    variables["_ROS_WHEELS_BOOTSTRAP_COMPLETE"] = "1"
    result = run()
    assert result.returncode == 1
    assert "a C++ compiler is needed" in result.stderr
