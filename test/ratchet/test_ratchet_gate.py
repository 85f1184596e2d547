"""A skill that the ratchet learns from an empty store, and the changes that would lose it."""

import shutil
import time
from functools import partial

import pytest
import yaml
from support.command import clc, clc_json
from support.ratchet import Bench, forged

from clc_ros.core.policy import Policy
from clc_ros.ratchet import gate, standings
from clc_ros.ratchet.cycle import judge_only
from clc_ros.ratchet.practice import Practice
from clc_ros.ratchet.suites import SHIPPED
from clc_ros.skills.registry import Registry
from clc_ros.store import Store

SUITES = {
    "hurry": {
        "scenarios": str(SHIPPED / "drone" / "dash.yaml"),
        "held_out": 4,
        "threshold": {"start": 0.25, "floor": 0.25},
        "floor": 0,
    },
    "later": {"scenarios": "sudden_obstacle", "held_out": 1},
}


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("learned")
    with Store(folder / "store") as store:
        bench = Bench(folder, store)
        bench.suites(**SUITES)
        return folder, bench.run()


@pytest.fixture
def bench(learned, tmp_path):
    with Store(shutil.copytree(learned[0] / "store", tmp_path / "store")) as store:
        bench = Bench(tmp_path, store)
        bench.suites(**SUITES)
        yield bench


def test_it_gathers_closes_the_loop_and_graduates(learned, bench):
    (cycle,) = learned[1]["history"]
    steps = [(each["step"], each["verdict"]) for each in cycle["changes"]]
    assert steps == [("audit", "done"), ("gather", "done"), ("close_loop", "kept")]
    assert cycle["graduated"] == ["hurry"]
    assert cycle["held_out"] > cycle["held_out_before"]
    first, second = learned[1]["versions"]
    assert (first["scores"]["hurry"], first["skills"], second["by"]) == (0, [], "ratchet")
    assert learned[1]["suites"]["hurry"]["metrics"]["by_skill"] == 1
    assert not bench.store.episodes()


def test_a_skill_of_practice_is_not_retired_for_want_of_real_use(bench):
    assert not Registry(bench.store, Policy(), lambda: time.time() + 1e9).due()


def test_its_own_bad_skill_is_rolled_back(bench):
    context, (card,) = bench.context(), bench.store.cards()
    standings.arrange(context)
    edit = partial(context.registry.enter, forged(card, pace=0.2))
    change = gate.weigh(context, gate.Proposal("refit", "", "slower", edit, tightens=True), [], "")
    context.commit()
    assert (change.verdict, change.reason[:11]) == ("rolled_back", "hurry falls")
    assert bench.store.shelf.versions(card.name) == [card]


def test_the_gate_rejects_a_users_bad_skill_and_leaves_it_in_place(bench):
    assert judge_only(bench.context())["ok"]
    bench.store.shelf.put(bad := forged(bench.store.cards()[0], pace=0.2))
    flags = "--store", bench.store.root, "--suites", *bench.inputs["suites"], "--jobs", 1
    verdict = clc_json("ratchet", "gate", *flags, status=1)
    assert "hurry falls" in verdict["reasons"][0]
    assert bench.store.cards() == [bad]


def test_a_skill_that_the_user_has_retired_is_not_made_again(bench):
    (card,) = bench.store.cards()
    Registry(bench.store, Policy()).retire(card.name, "not wanted", by="somebody")
    assert "retired" in Practice(bench.context()).barred(f"{card.task_type} {card.world}")


def test_an_envelope_that_claims_too_much_is_tried_on_the_robot_as_it_was_built(tmp_path):
    with Store(tmp_path / "store") as store:
        bench = Bench(tmp_path, store)
        bench.suites(stops={"scenarios": "sudden_obstacle", "safety": True, "held_out": 1})
        flags = "--store", store.root, "--suites", *bench.inputs["suites"], "--jobs", 1
        found = clc_json("ratchet", "run", "--config", bench.config, *flags)
        keys = "name", "status", "score", "threshold", "critical_failures"
        assert [found["suites"][0][key] for key in keys] == ["stops", "regression", 1, 0.9, 0]
        assert "stops  " in clc("ratchet", "status", "--store", store.root).stdout

        bench.configure(vehicle={"braking": 12.0})
        assert judge_only(bench.context())["suites"][0]["critical_failures"] == 1
        bench.configure(obstacles={"timeout": 0.4})
        assert judge_only(bench.context())["ok"]


@pytest.mark.long
def test_a_skill_that_leads_to_a_contact_is_retired_though_no_score_rises(bench):
    script = yaml.safe_load((SHIPPED / "drone" / "dash.yaml").read_text())
    script |= {"tasks": str(SHIPPED / "drone_tasks.yaml"), "draw": {}}
    script |= {"let": {"away": "0.75 * span", "aside": 0}}
    ball = {"type": "sphere", "center": ["x + radius", "y", "z"], "radius": "radius"}
    script["steps"].insert(1, {"when": "speed > 0.5", "shapes": {"ball": ball}})
    bench.suites(mine={"scenarios": bench.write("struck", **script), "held_out": 1})
    changes = bench.run()["history"][-1]["changes"]
    assert (changes[-1]["step"], changes[-1]["verdict"]) == ("withdraw", "kept")
    assert [card.state for card in bench.store.cards()] == ["retired"]
