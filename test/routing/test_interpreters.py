"""A user's own planner, as a Python function."""

import re
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from support import routing
from support.routing import FERRY, HERE, Yard, ball

from clc_ros.core.errors import InputError
from clc_ros.routing.decision import Request
from clc_ros.routing.settings import RouterSettings


@pytest.fixture
def with_planner(tmp_path, envelope, monkeypatch):
    def make(function, **settings):
        monkeypatch.setattr(routing, "planner", function, raising=False)
        return Yard(tmp_path, envelope, interpreter="python:support.routing:planner", **settings)

    return make


def test_its_waypoints_are_timed_checked_and_followed(with_planner):
    asked = []
    yard = with_planner(lambda request: asked.append(request) or {"paths": [np.array([[4, 3, 2]])]})
    decision = yard.decide()
    assert (decision.mode, decision.routing.interpreter[:7]) == ("interpreter", "python:")
    assert decision.plan[0].trajectory.positions[:, 1].max() == pytest.approx(3, abs=0.05)
    assert asked[0]["task"] == {"name": "ferry", "arguments": FERRY.arguments}
    assert asked[0]["moves"][0]["goal"] == [8, 0, 2] and "post" in asked[0]["world"]["shapes"]
    yard.change_map(cart=ball(4, 3))
    assert "too near cart" in yard.decide().reason


def test_a_move_that_it_leaves_open_goes_to_the_built_in_planner(with_planner):
    yard = with_planner(lambda _: "paths: [null]")
    yard.change_map(cart=ball(4, 0))
    assert yard.router.check(plan := yard.decide().plan) is None and plan


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (None, "malformed"),
        ("{", "malformed"),
        (object(), "not plain data"),
        ({"paths": []}, "each of the 1 moves"),
        ({"paths": [[[1, 2]]]}, "3 numbers"),
        ({"paths": [[[1, 2, float("nan")]]]}, "finite"),
        ({"paths": [[[4, 0, 50]]]}, "the fence"),
        ({"paths": [[[4, 0, 9e6]]]}, "the fence"),
        ({"paths": [[[4, 0, 2]] * 501]}, "500"),
        ({"paths": [None], "speed": 9}, "unknown key"),
        ({"calls": [{"step": "land"}]}, "malformed"),
        ("x" * 300_000, "limit"),
        ({"refusal": "no\x1b[2J way"}, "refuses: no [2J way"),
    ],
    ids=lambda each: str(each)[:20],
)
def test_a_bad_reply_is_a_refusal_with_its_cause(with_planner, reply, cause):
    decision = with_planner(lambda _: reply).decide()
    assert (decision.mode, decision.plan) == ("refused", []) and cause in decision.reason


@pytest.mark.parametrize("function", [lambda _: 1 / 0, lambda _: sys.exit(3)])
def test_its_crash_is_not_the_routers(with_planner, function):
    decision = with_planner(function).decide()
    assert decision.mode == "refused" and "has failed with" in decision.reason


def test_it_may_ask_and_may_read_sentences(with_planner):
    replies = iter([{"question": "which way?"}, {"calls": [{"step": "land"}]}, {"paths": [None]}])
    yard = with_planner(lambda _: next(replies))
    assert yard.decide().mode == "ask"
    (request,) = yard.decide(Request(text="come down")).requests
    assert [each.move.label for each in yard.decide(request).plan] == ["land"]


def test_a_late_answer_is_dropped_and_the_function_never_runs_twice_at_once(with_planner):
    entered, release, calls = threading.Event(), threading.Event(), []

    def slow(request):
        calls.append(request)
        entered.set()
        release.wait()
        return {"paths": [[]]}

    yard = with_planner(slow)
    first = yard.router.begin(FERRY, HERE)
    assert entered.wait(60) and first.poll() is None
    first.cancel()
    yard.router.settings = RouterSettings(deadline=0.05)
    second = yard.decide()
    release.set()
    assert "cancelled" in first.wait().reason
    assert (second.mode, len(calls)) == ("refused", 1)


def test_an_installed_entry_point_is_found_by_its_name(tmp_path, envelope, monkeypatch):
    (folder := tmp_path / "own-1.0.dist-info").mkdir()
    (folder / "METADATA").write_text("Name: own\nVersion: 1.0\n")
    (folder / "entry_points.txt").write_text("[clc.interpreters]\nstraight = own_planner:plan\n")
    (tmp_path / "own_planner.py").write_text("def plan(request): return {'paths': [[]]}")
    monkeypatch.syspath_prepend(tmp_path)
    assert Yard(tmp_path, envelope, interpreter="python:straight").decide().plan
    for name, cause in (("strait", "did you mean"), ("own_planner:x", "cannot be loaded")):
        with pytest.raises(InputError, match=cause):
            Yard(tmp_path, envelope, interpreter=f"python:{name}")


def test_the_examples_in_the_manual_work(with_planner, tmp_path):
    page = (Path(__file__).parents[2] / "docs/routing.md").read_text()
    settings, code = re.findall(r"```(?:yaml|python)\n(.*?)```", page, re.S)
    (tmp_path / "my.yaml").write_text(settings)
    assert RouterSettings.from_yaml(tmp_path / "my.yaml").language_model.model == "my-model"
    exec(code, defined := {})
    (segment,) = with_planner(defined["plan"]).decide().plan
    assert segment.trajectory.positions[:, 2].max() == pytest.approx(4, abs=0.05)
