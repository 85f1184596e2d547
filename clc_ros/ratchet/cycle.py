"""One turn of the ratchet: run, look for a remedy, gate it, examine, and write the ledgers."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from clc_ros.ratchet import calibration, escrow, field, gate, residuals, rules, standings, versions
from clc_ros.ratchet.context import Context
from clc_ros.ratchet.practice import Practice
from clc_ros.ratchet.records import Case, Change, Cycle, Mark, Standing
from clc_ros.ratchet.remedies import Remedies
from clc_ros.ratchet.results import Result, score
from clc_ros.ratchet.suites import Suite

_KEPT = 200  # cycles
_SCORED = ("frontier", "regression", "diagnostic")

Runs = dict[str, list[Result]]  # By suite.


def turn(context: Context) -> Cycle:
    """The store changes only at its end, in one transaction."""
    state = context.state
    state.cycle += 1
    standings.arrange(context)
    tables = calibration.tables(context.inputs.calibration)
    residuals.take_incidents(context)
    shares = _share_out(context, bool(tables))
    _calibrate(context, tables, shares["calibration"])
    practice = Practice(context)
    changes = versions.notice_users_change(context, practice)
    _examine(context, practice)
    before = standings.held_out_score(context)
    versions.note_scores(context)

    fresh = _run_fresh(context, shares)
    remedies = Remedies(context, practice, _targets(context, fresh))
    changes += remedies.work()
    versions.notice_own_change(context, changes)
    if context.inputs.transfer:
        for suite, its in context.standings("frontier", "regression"):
            standings.transfer(context, suite, its)
    examined = _examine(context, practice)
    graduated = _graduate(context, examined, fresh)
    regressed = _guard(context, examined)
    Remedies(context, practice, _targets(context, fresh, graduated)).survey()
    return _close(context, before, graduated, regressed, changes, shares)


def judge_only(context: Context) -> dict[str, Any]:
    """The gate's verdict on the stack as the user has it. No ledger and no skill changes."""
    standings.arrange(context, keep_locks=True)
    Practice(context).renew_skills()
    return gate.judge(context)


def _share_out(context: Context, calibrates: bool) -> dict[str, int]:
    state, runs = context.state, context.settings.runs
    room = {
        "frontier": runs if _at_work(context) else 0,
        "regression": runs if context.standings("regression") else 0,
        "escrow": len(escrow.due(state.escrow, state.cycle)),
        "calibration": runs if calibrates else 0,
    }
    return rules.share_out(runs, context.settings.shares, room)


def _at_work(context: Context) -> list[tuple[Suite, Standing]]:
    return [pair for pair in context.standings("frontier", "diagnostic") if not pair[1].waiting]


def _calibrate(context: Context, tables: Sequence[Path], runs: int) -> None:
    state, threshold = context.state, context.settings.threshold.start
    cases = [calibration.left_out(tables, state.calibrations + i) for i in range(runs)]
    errors = context.runner.workers.map(calibration.error, cases)
    found = {each.name: error for each, error in zip(cases, errors, strict=True)}
    state.calibrated = dict(list((state.calibrated | found).items())[-1000:])
    state.calibrations += runs
    if state.calibrated:
        state.suites["calibration"] = calibration.standing(state.calibrated, threshold)
    if live := field.live(context.store, threshold):
        state.suites["live"] = live


def _examine(context: Context, practice: Practice) -> Runs:
    found = {
        its.name: standings.examine(context, practice, suite, its)
        for suite, its in context.standings(*_SCORED)
    }
    standings.take_turns(context)
    return found


def _run_fresh(context: Context, shares: dict[str, int]) -> Runs:
    """Each track's share, on new seeds. The frontier has three turns to a bridge's one."""
    state, cycle = context.state, context.state.cycle
    turns = [
        its.name
        for _, its in _at_work(context)
        for _ in range(3 if its.status == "frontier" else 1)
    ]
    names = _dealt(turns, shares["frontier"], cycle)
    solved = [each for each in state.escrow if each.status == "regression"]
    turns = [its.name for _, its in context.standings("regression")] + ["escrow"] * bool(solved)
    names += _dealt(turns, shares["regression"], cycle)
    residuals.retry(context, escrow.due(state.escrow, cycle)[: shares["escrow"]], "Retrying")
    solved.sort(key=lambda each: each.due)
    residuals.retry(context, solved[: names.count("escrow")], "Retrying what was solved")

    fresh = {}
    for suite, its in context.standings(*_SCORED):
        if cases := suite.new_cases("fresh", cycle, names.count(its.name)):
            fresh[its.name] = results = context.run(f"Running {its.name}", cases)
            its.fresh = score(results)
            standings.note_criticals(its, results)
            if its.status == "regression":
                residuals.take_failures(context, results, "regression", its.name, its.safety)
    return fresh


def _dealt(turns: list[str], runs: int, cycle: int) -> list[str]:
    return [turns[(cycle * runs + i) % len(turns)] for i in range(runs)] if turns else []


def _targets(context: Context, fresh: Runs, graduated: Sequence[str] = ()) -> list[Case]:
    """What a change must improve. No held-out case is among them, unless it had a contact."""
    cases = [each.case for each in context.state.escrow if each.status == "diagnostic"]
    for suite, its in _at_work(context):
        ready = its.status == "frontier" and not (its.vetoes or its.criticals)
        if not (ready or (graduated and its.status == "frontier")):
            cases += [*gate.cases_of(suite, its), *(each.case for each in fresh.get(its.name, []))]
    return list(dict.fromkeys(cases))


def _graduate(context: Context, examined: Runs, fresh: Runs) -> list[str]:
    for suite, its in context.standings("frontier"):
        rules.note_progress(its)
        standings.take_turns(context)
        if not rules.vetoes(its):  # The gate's seeds may yet show a contact.
            locked = context.run(f"Locking {its.name}", gate.cases_of(suite, its))
            standings.note_criticals(its, locked)
            its.critical_failures += len(its.criticals)
        its.vetoes = rules.vetoes(its)
        if not its.vetoes:
            its.graduated, its.locked = context.state.cycle, score(locked)
            again = context.run("Surveying", [each.case for each in fresh.get(its.name, [])])
            left = [*examined[its.name], *locked, *again]
            residuals.take_failures(context, left, "graduation", its.name, its.safety)
            standings.take_turns(context)
            return [its.name]
    return []


def _guard(context: Context, examined: Runs) -> list[str]:
    """The regression suites that have lost something. Their failures go into escrow."""
    regressed = []
    for suite, its in context.standings("regression"):
        results = context.run(f"Guarding {its.name}", gate.cases_of(suite, its))
        found, locked = {its.name: score(results)}, {its.name: its.locked or 0.0}
        its.vetoes += rules.losses(locked, found, context.settings.tolerance)
        if its.vetoes:
            regressed.append(its.name)
            failures = [*results, *examined[its.name]]
            residuals.take_failures(context, failures, "regression", its.name, its.safety)
    return regressed


def _close(
    context: Context,
    before: float,
    graduated: list[str],
    regressed: list[str],
    changes: list[Change],
    shares: dict[str, int],
) -> Cycle:
    state, cost = context.state, versions.note_costs(context)
    cycle = Cycle(
        cycle=state.cycle,
        time=time.time(),
        version=versions.note_scores(context).version,
        held_out_before=before,
        held_out=standings.held_out_score(context),
        suites={
            name: Mark(status=its.status, score=its.score, threshold=its.threshold)
            for name, its in state.suites.items()
        },
        graduated=graduated,
        regressed=regressed,
        changes=changes,
        runs=shares,
        residuals=len(escrow.unsolved(state.escrow)),
        cost=cost,
    )
    state.vehicle = context.stack.vehicle_json
    context.record("cycle", state.cycle, cycle.model_dump_json(), _KEPT)
    context.commit()
    return cycle
