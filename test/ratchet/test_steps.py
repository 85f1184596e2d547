from dataclasses import replace

import pytest

from clc_ros.ratchet import results, steps
from clc_ros.ratchet.records import Case, Cluster
from clc_ros.ratchet.settings import REMEDIES, RatchetSettings

LEARNABLE = steps.Facts(learnable=True, can_bridge=True)


def advised(facts, settings=None, **fields):
    fields = {"tried": {"audit": "the test is fair"}} | fields
    cluster = Cluster(name="no_skill in dash", cause="no_skill", scenario="dash", **fields)
    steps.advise(cluster, facts, settings or RatchetSettings())
    return cluster


@pytest.mark.parametrize(
    ("step", "facts", "fields"),
    [
        ("audit", {}, {"tried": {}}),
        ("gather", {"episodes": 3, "untried": 3}, {}),
        ("gather", {"episodes": 12, "skill": "dash@1"}, {}),
        ("refit", {"episodes": 24, "untried": 12, "skill": "dash@1"}, {}),
        ("effort", {"learnable": False, "planned": True}, {}),
        ("close_loop", {"episodes": 12, "untried": 12}, {}),
        ("bridge", {"episodes": 64, "skill": "dash@5"}, {}),
        ("bridge", {"episodes": 24, "untried": 12}, {"setbacks": 2}),
        ("bridge", {"skill": "mine@1", "barred": "mine@1 is the user's own"}, {}),
        ("redesign", {"learnable": False, "planned": True, "effort": 8, "can_bridge": False}, {}),
    ],
)
def test_the_cheapest_step_is_named_with_a_reason_against_each_cheaper_one(step, facts, fields):
    cluster = advised(replace(LEARNABLE, **facts), **fields)
    assert cluster.step == step
    assert list(cluster.ruled_out) == list(REMEDIES[: (*REMEDIES, "redesign").index(step)])
    assert cluster.evidence and all(cluster.ruled_out.values())
    assert bool(cluster.hypothesis) == (step == "redesign")


def test_a_step_outside_the_users_bounds_is_passed_over():
    cluster = advised(LEARNABLE, RatchetSettings(steps=["audit", "bridge"]))
    assert cluster.step == "bridge"
    assert cluster.ruled_out["gather"] == "the user's bounds do not allow it"


def test_a_bridge_has_the_half_of_each_draw_that_the_passes_lean_to():
    passed, failed = [{"gap": 0.9, "wind": 0.1}], [{"gap": 0.2, "wind": 0.8}]
    assert steps.easier(passed, failed) == {"gap": (0.5, 1.0), "wind": (0.0, 0.5)}


def test_overlap_counts_only_tasks_that_training_nearly_repeats():
    def task(x, kind="goto yard", start=0.0):
        return results.Sighting(kind=kind, numbers=[x, 2.0], start=(start, 0.0, 0.0))

    tested = [task(0.01), task(5.0), task(10.0, "goto field"), task(10.0, start=1.0)]
    assert results.overlap(tested, [task(0.0), task(10.0)]) == 0.25


def test_runs_that_were_no_real_test_are_excused_only_while_they_are_few():
    def score(*verdicts):
        case = Case(scenario="stop", stream="gate", seed=0)
        return results.score(results.Result(case=case, verdict=each) for each in verdicts)

    assert score("passed", "inconclusive", "skipped") == 1
    assert score("passed", "inconclusive", "inconclusive", "inconclusive") == 0.25
