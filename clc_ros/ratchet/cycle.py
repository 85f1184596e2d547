"""One turn of the ratchet: run, look for a remedy, gate it, examine, and write the ledgers."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from clc_ros.ratchet import calibration, escrow, field, gate, residuals, rules, standings, versions
from clc_ros.ratchet.practice import Practice
from clc_ros.ratchet.records import Case, Change, Cycle, Mark, Standing
from clc_ros.ratchet.remedies import Remedies
from clc_ros.ratchet.results import Result, score
from clc_ros.ratchet.suites import Suite
from clc_ros.ratchet.workshop import Workshop

_KEPT = 200  # cycles
_SCORED = ("frontier", "regression", "diagnostic")

Runs = dict[str, list[Result]]  # By suite.


def turn(shop: Workshop) -> Cycle:
    """The store changes only at its end, in one transaction."""
    state = shop.state
    state.cycle += 1
    standings.arrange(shop)
    tables = calibration.tables(shop.inputs.calibration)
    residuals.take_incidents(shop)
    shares = _share_out(shop, bool(tables))
    _calibrate(shop, tables, shares["calibration"])
    practice = Practice(shop)
    changes = versions.notice_users_change(shop, practice)
    _examine(shop, practice)
    before = standings.held_out_score(shop)
    versions.note_scores(shop)

    fresh = _run_fresh(shop, shares)
    remedies = Remedies(shop, practice, _targets(shop, fresh))
    changes += remedies.work()
    versions.notice_own_change(shop, changes)
    if shop.inputs.transfer:
        for suite, its in shop.standings("frontier", "regression"):
            standings.transfer(shop, suite, its)
    examined = _examine(shop, practice)
    graduated = _graduate(shop, examined, fresh)
    regressed = _guard(shop, examined)
    Remedies(shop, practice, _targets(shop, fresh, graduated)).survey()
    return _close(shop, before, graduated, regressed, changes, shares)


def judge_only(shop: Workshop) -> dict[str, Any]:
    """The gate's verdict on the stack as the user has it. No ledger and no skill changes."""
    standings.arrange(shop, keep_locks=True)
    Practice(shop).renew_skills()
    return gate.judge(shop)


def _share_out(shop: Workshop, calibrates: bool) -> dict[str, int]:
    state, runs = shop.state, shop.settings.runs
    room = {
        "frontier": runs if _at_work(shop) else 0,
        "regression": runs if shop.standings("regression") else 0,
        "escrow": len(escrow.due(state.escrow, state.cycle)),
        "calibration": runs if calibrates else 0,
    }
    return rules.share_out(runs, shop.settings.shares, room)


def _at_work(shop: Workshop) -> list[tuple[Suite, Standing]]:
    return [pair for pair in shop.standings("frontier", "diagnostic") if not pair[1].waiting]


def _calibrate(shop: Workshop, tables: Sequence[Path], runs: int) -> None:
    state, threshold = shop.state, shop.settings.threshold.start
    cases = [calibration.left_out(tables, state.calibrations + i) for i in range(runs)]
    errors = shop.runner.workers.map(calibration.error, cases)
    found = {each.name: error for each, error in zip(cases, errors, strict=True)}
    state.calibrated = dict(list((state.calibrated | found).items())[-1000:])
    state.calibrations += runs
    if state.calibrated:
        state.suites["calibration"] = calibration.standing(state.calibrated, threshold)
    if live := field.live(shop.store, threshold):
        state.suites["live"] = live


def _examine(shop: Workshop, practice: Practice) -> Runs:
    found = {
        its.name: standings.examine(shop, practice, suite, its)
        for suite, its in shop.standings(*_SCORED)
    }
    standings.take_turns(shop)
    return found


def _run_fresh(shop: Workshop, shares: dict[str, int]) -> Runs:
    """Each track's share, on new seeds. The frontier has three turns to a bridge's one."""
    state, cycle = shop.state, shop.state.cycle
    turns = [
        its.name for _, its in _at_work(shop) for _ in range(3 if its.status == "frontier" else 1)
    ]
    names = _dealt(turns, shares["frontier"], cycle)
    solved = [each for each in state.escrow if each.status == "regression"]
    turns = [its.name for _, its in shop.standings("regression")] + ["escrow"] * bool(solved)
    names += _dealt(turns, shares["regression"], cycle)
    residuals.retry(shop, escrow.due(state.escrow, cycle)[: shares["escrow"]], "Retrying")
    solved.sort(key=lambda each: each.due)
    residuals.retry(shop, solved[: names.count("escrow")], "Retrying what was solved")

    fresh = {}
    for suite, its in shop.standings(*_SCORED):
        if cases := suite.new_cases("fresh", cycle, names.count(its.name)):
            fresh[its.name] = results = shop.run(f"Running {its.name}", cases)
            its.fresh = score(results)
            standings.note_criticals(its, results)
            if its.status == "regression":
                residuals.take_failures(shop, results, "regression", its.name, its.safety)
    return fresh


def _dealt(turns: list[str], runs: int, cycle: int) -> list[str]:
    return [turns[(cycle * runs + i) % len(turns)] for i in range(runs)] if turns else []


def _targets(shop: Workshop, fresh: Runs, graduated: Sequence[str] = ()) -> list[Case]:
    """What a change must improve. No held-out case is among them, unless it had a contact."""
    cases = [each.case for each in shop.state.escrow if each.status == "diagnostic"]
    for suite, its in _at_work(shop):
        ready = its.status == "frontier" and not (its.vetoes or its.criticals)
        if not (ready or (graduated and its.status == "frontier")):
            cases += [*gate.cases_of(suite, its), *(each.case for each in fresh.get(its.name, []))]
    return list(dict.fromkeys(cases))


def _graduate(shop: Workshop, examined: Runs, fresh: Runs) -> list[str]:
    for suite, its in shop.standings("frontier"):
        rules.note_progress(its)
        standings.take_turns(shop)
        if not rules.vetoes(its):  # The gate's seeds may yet show a contact.
            locked = shop.run(f"Locking {its.name}", gate.cases_of(suite, its))
            standings.note_criticals(its, locked)
            its.critical_failures += len(its.criticals)
        its.vetoes = rules.vetoes(its)
        if not its.vetoes:
            its.graduated, its.locked = shop.state.cycle, score(locked)
            again = shop.run("Surveying", [each.case for each in fresh.get(its.name, [])])
            left = [*examined[its.name], *locked, *again]
            residuals.take_failures(shop, left, "graduation", its.name, its.safety)
            standings.take_turns(shop)
            return [its.name]
    return []


def _guard(shop: Workshop, examined: Runs) -> list[str]:
    """The regression suites that have lost something. Their failures go into escrow."""
    regressed = []
    for suite, its in shop.standings("regression"):
        results = shop.run(f"Guarding {its.name}", gate.cases_of(suite, its))
        found, locked = {its.name: score(results)}, {its.name: its.locked or 0.0}
        its.vetoes += rules.losses(locked, found, shop.settings.tolerance)
        if its.vetoes:
            regressed.append(its.name)
            failures = [*results, *examined[its.name]]
            residuals.take_failures(shop, failures, "regression", its.name, its.safety)
    return regressed


def _close(
    shop: Workshop,
    before: float,
    graduated: list[str],
    regressed: list[str],
    changes: list[Change],
    shares: dict[str, int],
) -> Cycle:
    state, cost = shop.state, versions.note_costs(shop)
    cycle = Cycle(
        cycle=state.cycle,
        time=time.time(),
        version=versions.note_scores(shop).version,
        held_out_before=before,
        held_out=standings.held_out_score(shop),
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
    state.vehicle = shop.stack.vehicle_json
    shop.record("cycle", state.cycle, cycle.model_dump_json(), _KEPT)
    shop.commit()
    return cycle
