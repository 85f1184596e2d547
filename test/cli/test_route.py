import json

import pytest
from typer.testing import CliRunner

from clc_ros.cli import app
from clc_ros.core.errors import InputError
from clc_ros.store import Store

INSPECT = "inspect", "structure=tank", "standoff=2.2", "pad=home"


def route(store, *words):
    return CliRunner().invoke(app, ["route", *words, "--store", str(store)], catch_exceptions=False)


def test_it_explains_each_candidate_and_changes_nothing(story):
    with Store(story["store"]) as store:
        before = list(store.database.iterdump())
        inside = json.loads(route(store.root, *INSPECT, "height=3", "--json").stdout)
        outside = route(store.root, *INSPECT, "height=6").stdout
        windy = route(store.root, *INSPECT, "height=3", "--condition", "wind=30", "--latency", "L3")
        assert list(store.database.iterdump()) == before
    assert inside["mode"] == "skill" and len(inside["moves"]) == 5
    assert outside.startswith("interpreter in ") and "no  range" in outside
    assert windy.stdout.startswith("reflex in ") and "wind 30" in windy.stdout


def test_the_gates_log_has_each_call_of_the_demo(story):
    calls = json.loads(route(story["store"], "--log", "--json").stdout)["calls"]
    planned = sum(each["mode"] == "interpreter" for each in story["tasks"])
    assert sum(each["outcome"] == "done" for each in calls) >= planned > 0


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ((), "exactly one"),
        (("land", "--at", "1,2"), "3 finite numbers"),
        (("land", "--at", "1,2,nan"), "3 finite numbers"),
        (("land", "--condition", "wind=strong"), "must be a number"),
        (("land", "--log"), "takes no task"),
    ],
)
def test_bad_input_names_its_cause(tmp_path, words, cause):
    with pytest.raises(InputError, match=cause):
        route(tmp_path, *words)
