import numpy as np
import pytest

from clc_ros.ratchet import rules
from clc_ros.ratchet.records import Standing
from clc_ros.ratchet.rules import Scores
from clc_ros.ratchet.settings import Shares, Threshold


def test_the_threshold_falls_after_the_patience_and_rests_on_its_floor():
    found = [rules.threshold(Threshold(), stalled) for stalled in (0, 3, 4, 8, 13, 500)]
    assert found == [0.9, 0.9, 0.88, 0.8, 0.7, 0.7]


def test_a_safety_suite_never_decays():
    assert rules.threshold(Threshold(), 500, safety=True) == 0.9


def test_only_cycles_without_a_new_best_count_as_stalled():
    suite, stalled = Standing(name="a"), []
    for suite.score in (0.0, 0.2, 0.2, 0.1, 0.2, 0.5, 0.5):
        rules.note_progress(suite)
        stalled.append(suite.stalled)
    assert stalled == [0, 0, 1, 2, 3, 3, 4]


@pytest.mark.parametrize(
    ("fields", "veto"),
    [
        ({}, None),
        ({"score": 0.89}, "its score, 0.89, is below 0.90"),
        ({"subgroups": {"easy": 1.0, "hard": 0.5}}, "hard, at 0.50, is below its floor of 0.60"),
        ({"score": 1.0, "critical_failures": 1}, "critical failures: 1"),
    ],
)
def test_graduation_needs_the_threshold_each_floor_and_no_critical_failure(fields, veto):
    just = {"score": 0.9, "threshold": 0.9, "subgroups": {"easy": 1.0, "hard": 0.6}}
    suite = Standing(name="a", floors={"easy": 0.6, "hard": 0.6}, **just | fields)
    assert rules.vetoes(suite) == ([veto] if veto else [])


@pytest.mark.parametrize(
    ("after", "tightens", "kept"),
    [
        (Scores(0.6, {"old": 0.95}), False, True),
        (Scores(0.5, {"old": 1.0}), False, False),
        (Scores(1.0, {"old": 0.9}), False, False),
        (Scores(1.0, {"old": 1.0}, critical=1), False, False),
        (Scores(0.2, {"old": 1.0}), True, True),
        (Scores(0.5, {"old": 0.9}), True, False),
        (Scores(0.5, {"old": 1.0}, critical=1), True, False),
    ],
)
def test_a_change_must_improve_the_frontier_or_tighten_safety_and_lose_nothing(
    after, tightens, kept
):
    assert rules.judge(Scores(0.5, {"old": 1.0}), after, 0.05, tightens)[0] == kept


def test_runs_are_shared_as_asked_and_what_a_track_cannot_use_goes_to_the_others():
    assert list(rules.share_out(20, Shares(), {}).values()) == [12, 4, 3, 1]
    rng = np.random.default_rng(0)
    for runs, *rooms in rng.integers(0, 40, (100, 5)).tolist():
        room = dict(zip(dict(Shares()), rooms, strict=True))
        given = rules.share_out(runs, Shares(), room)
        assert sum(given.values()) == min(runs, sum(rooms))
        assert all(given[name] <= room[name] for name in room)
