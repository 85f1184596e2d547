import numpy as np
import pytest
from support.cards import hop, run_of

from clc_ros.core.correction import Correction, Fault
from clc_ros.core.episode import FlownMove
from clc_ros.core.evidence import Probe, Verification
from clc_ros.skills.drift import BASELINE, LONGEST_WINDOW, Run, RunLog, find_drift

USUAL = np.array([0.03, 0.04, 0.09])  # In two moves, and the worst.


def rows(rng, factors, scale=1.0):
    return [scale * USUAL * each * rng.lognormal(0, 0.15, 3) for each in factors]


def card_with(errors):
    passed = {"stage": "synthetic", "arguments": {}, "start": (0.0,), "outcome": "passed"}
    probes = [Probe(errors=list(row[:2]), worst_error=row[2], **passed) for row in errors]
    return hop(verification=Verification(content="", envelope="", world=None, probes=probes))


def move_with(error, began=0):
    where = {"kind": "vertical", "start": (0.0,), "goal": (1.0,), "axis": (1.0, 0.0)}
    return FlownMove(began=began, ended=began + 1, error=error, **where)


def alarms(factors, seed=0, scale=1.0, sandbox=1.0, paces=(), negligible=1e-5):
    """The runs after which there is drift, counted from 1."""
    rng = np.random.default_rng(seed)
    card, runs = card_with(rows(rng, [sandbox] * 10, scale)), []
    for index, row in enumerate(rows(rng, factors, scale)):
        runs.append(Run(index, row[:2], row[2], paces[index] if index < len(paces) else 1.0, {}))
    return [n for n in range(1, len(runs) + 1) if find_drift(card, runs[:n], negligible)]


@pytest.mark.parametrize("scale", [1e-2, 1, 1e3])
def test_a_rise_in_one_move_is_caught_soon_at_any_scale(scale):
    for seed in range(10):
        assert 5 <= alarms([1] * 3 + [np.array([3, 1, 1])] * 5, seed, scale)[0] <= 8


def test_noise_and_single_gusts_are_no_drift():
    assert alarms([1] * 200) == []
    assert alarms(([1] * 12 + [10]) * 4) == []


def test_two_tasks_in_a_row_that_are_hard_in_one_move_are_no_drift():
    hard = np.array([10, 1, 1])
    assert alarms([1] * 10 + [0.7, hard, hard] + [0.7] * 5) == []
    assert alarms([1] * 10 + [hard] * 3) == [13]


def test_a_slow_creep_adds_up():
    assert 25 < alarms(np.linspace(1, 3, 150))[0] < 90


def test_a_drift_ends_when_the_errors_fall_again():
    assert alarms([1] * 10 + [4] * 3 + [0.9] * 3) == [12, 13]


def test_the_end_of_probation_is_no_drift_on_a_robot_that_is_worse_than_the_sandbox():
    factors = [0.5] * 10 + [1] * 10
    assert alarms(factors, sandbox=0.2, paces=[0.5] * 10) == []
    assert alarms(factors, sandbox=0.2)


def test_errors_that_verification_saw_are_no_drift():
    assert alarms([0.3] * 10 + [1] * 10) == []


def test_a_rise_counts_only_once_it_is_more_than_negligible():
    assert alarms([1] * 10 + [2] * 5) != []
    assert alarms([1] * 10 + [2] * 5, negligible=0.2) == []
    assert alarms([1] * 10 + [10] * 2, negligible=0.2) == [12]


def test_runs_that_were_aborted_show_drift_by_their_worst_error():
    rng = np.random.default_rng(0)
    runs = [Run(i, row[:2], row[2], 1.0, {}) for i, row in enumerate(rows(rng, [1] * 3))]
    runs += [Run(each, [], 0.5, 1.0, {}) for each in (3, 4)]
    drift = find_drift(card_with(rows(rng, [1] * 10)), runs, 1e-5)
    assert [each.episode for each in drift.runs] == [3, 4]
    assert drift.described("m").endswith("to 0.5 m in its last 2 runs")


def test_a_move_in_which_the_reflex_slowed_the_robot_is_no_drift():
    def drift(residual):
        card, log = card_with([USUAL] * 10), RunLog()
        for index, last in enumerate([0.04] * 5 + [0.08] * 3):
            moves = [move_with(0.03), move_with(last)]
            log.add(index, run_of(card, moves=moves, residual=residual))
        return find_drift(card, log.runs(card), 1e-5)

    assert drift(residual=0.09) and not drift(residual=0.07)


def test_only_what_the_skill_itself_did_on_the_robot_counts():
    card, log = hop(), RunLog()
    moves = [move_with(t, began=t) for t in (1, 2)]
    fault = Fault(check="residual", cause="residual", message="it strayed")
    fixed = [Correction(t=2.5, level="step", rung="fix", fault=fault, remedy="")]
    records = [
        {},
        {"rehearsal": True},
        {"interventions": ["obstacle"]},
        {"ok": False, "failure": "cancelled"},
        {"resumes": "earlier"},
        {"corrections": fixed, "skill_fault": "it strayed"},
    ]
    for index, fields in enumerate(records):
        log.add(index, run_of(card, moves=moves, residual=3, **fields))
    renamed = card.renamed("skip")
    assert [(each.episode, each.errors) for each in log.runs(renamed)] == [(0, [1, 2]), (5, [1])]
    for index in range(6, 100):
        log.add(index, run_of(card))
    kept = [each.episode for each in log.runs(card)]
    assert (kept[0], kept[-1], len(kept)) == (0, 99, BASELINE + LONGEST_WINDOW)
