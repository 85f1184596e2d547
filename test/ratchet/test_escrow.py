from clc_ros.ratchet import escrow
from clc_ros.ratchet.records import Case, Residual


def residual(id=1, **fields):
    case = Case(scenario="dash", stream="fresh", seed=id)
    known = {"source": "graduation", "origin": "hurry", "type": "no_skill", "severity": "medium"}
    return Residual(id=id, case=case, detail="", opened=0, **known | {"due": 1} | fields)


def after(case, marks):
    for mark in marks:
        case = escrow.passed(case, case.due) if mark == "+" else escrow.failed(case, case.due, "")
    return case


def test_only_passes_in_a_row_lead_to_regression_and_a_relapse_leads_back():
    statuses = [after(residual(), marks).status for marks in ("++", "++-++", "++-+++", "+++-")]
    assert statuses == ["open", "open", "regression", "open"]


def test_one_that_keeps_recurring_becomes_a_target_and_can_still_be_solved():
    statuses = [after(residual(), marks).status for marks in ("--", "-+-+-", "---+", "---+++")]
    assert statuses == ["open", "diagnostic", "diagnostic", "regression"]


def test_a_retired_case_keeps_its_reason_and_is_never_due():
    case = escrow.recurred(escrow.retired(residual(), "its goal is in a wall"), 2)
    assert (case.status, case.reason) == ("retired", "its goal is in a wall")
    assert not escrow.due([case], 99)


def test_retries_grow_rarer_unless_the_failure_is_critical():
    assert [after(residual(), "-" * n).due for n in range(6)] == [1, 2, 4, 8, 16, 24]
    assert after(residual(severity="critical"), "-----").due == 6


def test_the_longest_overdue_are_retried_first_and_then_the_most_severe():
    cases = [
        residual(1, due=3),
        residual(2, due=3, severity="high"),
        residual(3),
        residual(4, due=9),
    ]
    assert [each.id for each in escrow.due(cases, 3)] == [3, 2, 1]


def test_a_full_escrow_lets_go_of_the_retired_and_the_mild_first():
    cases = [residual(0, severity="critical"), *map(residual, range(1, escrow.MOST + 1))]
    kept = escrow.bounded([*cases, residual(999, status="retired", severity="critical")])
    assert [each.id for each in kept] == [0, *range(2, escrow.MOST + 1)]
