import re
from pathlib import Path
from typing import get_args

import pytest
from support.ratchet import Bench

from clc_ros.core.errors import InputError
from clc_ros.core.workers import Workers
from clc_ros.nodes.options import find_setup
from clc_ros.ratchet.context import Context, Inputs
from clc_ros.ratchet.cycle import judge_only
from clc_ros.ratchet.records import Stream
from clc_ros.ratchet.runs import Run, play
from clc_ros.ratchet.settings import RatchetSettings
from clc_ros.store import Store

GOTO = {"type": "goto", "arguments": {"to": [1, 0, 2]}}
DONE = {"when": "busy == 0", "expects": "failures == 0"}


@pytest.fixture
def bench(tmp_path):
    with Store(tmp_path / "store") as store:
        yield Bench(tmp_path, store)


@pytest.mark.parametrize("robot", ["drone", "arm"])
def test_the_shipped_curriculum_suits_its_robot_and_no_streams_share_a_seed(robot, bench):
    context = Context(bench.store, Inputs(find_setup(robot)), Workers())
    assert len(context.suites) >= 4
    seeds = [
        case.seed
        for suite in context.suites.values()
        for stream in get_args(Stream)
        for case in (*suite.fixed_cases(stream), *suite.new_cases(stream, 1, 9))
    ]
    assert len(set(seeds)) == len(seeds)
    case = context.suites["errands"].fixed_cases("gate")[0]
    run = Run(context.stack, context.scenarios[case.scenario], case)
    first, second = (play(run).model_dump(exclude={"cpu_s"}) for _ in range(2))
    assert (first["verdict"], first) == ("passed", second)


def test_the_examples_in_the_manual_are_valid(bench):
    page = (Path(__file__).parents[2] / "docs" / "ratchet.md").read_text()
    blocks = re.findall(r"```yaml\n(.*?)```", page, re.S)
    for name, text in zip(("suites", "bay", "settings"), blocks, strict=True):
        (bench.folder / f"{name}.yaml").write_text(text)
    assert RatchetSettings.from_yaml(bench.folder / "settings.yaml") == RatchetSettings()
    bench.inputs["suites"] = [bench.folder / "suites.yaml"]
    assert list(bench.context().suites)[:2] == ["protection", "deliveries"]


@pytest.mark.parametrize(
    ("suite", "message"),
    [
        ({}, "suites.mine.scenarios: is missing"),
        ({"scenarios": "wal"}, "'wal' is no scenario"),
        ({"scenarios": "gone.yaml"}, "gone.yaml"),
        ({"scenarios": "wall", "floors": {"walls": 1}}, "floors.walls: is none of its scenarios"),
        ({"scenarios": "wall", "threshold": {"floor": 0.95}}, "is above start"),
        ({"scenarios": "wall", "held_out": 10**6}, "held_out"),
    ],
)
def test_a_bad_suite_is_refused_with_its_place(bench, suite, message):
    bench.suites(mine=suite)
    with pytest.raises(InputError, match=rf"suites\.yaml.*{message}"):
        bench.context()


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([{"task": GOTO | {"type": "go"}}, DONE], "is no task type"),
        ([{"task": {"type": "goto"}}, DONE], "to: is missing"),
        ([{"task": GOTO | {"arguments": {"to": 1}}}, DONE], "must be a point"),
        ([{"task": GOTO | {"arguments": {"to": ["far", 0, 2]}}}, DONE], "far"),
        ([{"task": GOTO, "command": [1, 0, 0]}, DONE], "command"),
        ([{"task": GOTO}, {"when": "busy == 0"}], "has no `expects`"),
    ],
)
def test_a_bad_task_is_refused_before_anything_runs(bench, steps, message):
    bench.suites(mine={"scenarios": bench.write("errand", steps=steps)})
    with pytest.raises(InputError, match=rf"errand\.yaml.*{message}"):
        bench.context()


def test_the_gate_cannot_be_passed_by_leaving_a_locked_suite_out(bench):
    bench.suites(mine={"scenarios": bench.scenario("easy"), "held_out": 1})
    bench.run()
    bench.suites(other={"scenarios": "easy.yaml", "held_out": 1})
    assert judge_only(bench.context())["reasons"] == [
        "mine is locked in, but no file of suites has it"
    ]
