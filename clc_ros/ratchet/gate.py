"""Judges a version of the stack against what is locked in, on seeds that serve nothing else."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from clc_ros.ratchet import rules
from clc_ros.ratchet.records import Case, Change, Standing
from clc_ros.ratchet.results import Result, score
from clc_ros.ratchet.stack import Stack
from clc_ros.ratchet.suites import Suite
from clc_ros.ratchet.workshop import Edit, Workshop


@dataclass(frozen=True)
class Proposal:
    """A change of the ratchet's own."""

    step: str
    cluster: str
    summary: str
    edit: Edit
    tightens: bool = False

    def judged(self, kept: bool, reason: str) -> Change:
        return Change(
            step=self.step,
            cluster=self.cluster,
            summary=self.summary,
            verdict="kept" if kept else "rolled_back",
            reason=reason,
        )


def cases_of(suite: Suite, standing: Standing) -> list[Case]:
    names = {each.name for each in suite.scenarios}
    critical = [each for each in standing.criticals if each.scenario in names]
    return list(dict.fromkeys([*suite.fixed_cases("gate"), *critical]))


def solved(shop: Workshop) -> list[Case]:
    """What has joined regression from escrow, each as it last passed."""
    cases = (each for each in shop.state.escrow if each.status == "regression")
    return [
        each.case.model_copy(update={"retry": each.retries})
        for each in cases
        if each.case.scenario in shop.scenarios
    ]


def weigh(shop: Workshop, proposal: Proposal, targets: Sequence[Case]) -> Change:
    """Keeps it, or leaves the stack as it was. `targets` are the cases that it is to improve."""
    # A contact that is being diagnosed was there before, and must not bar every change for ever.
    frontier = {each.name for suite, _ in shop.standings("frontier") for each in suite.scenarios}
    struck = (each.case for each in shop.run("Gate", targets) if each.critical())
    known = {case for case in struck if case.scenario not in frontier}
    before = _scores(shop, shop.stack, targets, known)
    held = {
        name: min(found, its.locked)
        if (its := shop.state.suites.get(name)) and its.locked
        else found
        for name, found in before.regression.items()
    }
    after = _scores(shop, shop.tried(proposal.edit), targets, known)
    kept, reason = rules.judge(
        rules.Scores(before.frontier, held, before.critical),
        after,
        shop.settings.tolerance,
        proposal.tightens,
    )
    if kept:
        shop.keep(proposal.edit)
        for _, its in shop.standings("regression"):
            its.locked = max(its.locked or 0.0, after.regression[its.name])
    return proposal.judged(kept, reason)


def _scores(
    shop: Workshop, stack: Stack, targets: Sequence[Case], known: set[Case]
) -> rules.Scores:
    run = partial(shop.run, "Gate", stack=stack)
    frontier = run(targets)
    locked = {its.name: run(cases_of(suite, its)) for suite, its in shop.standings("regression")}
    locked |= {"escrow": run(solved(shop))} if solved(shop) else {}
    safety = {name for name, its in shop.state.suites.items() if its.safety}
    critical = sum(each.critical() for each in frontier if each.case not in known) + sum(
        each.critical(name in safety) for name, results in locked.items() for each in results
    )
    return rules.Scores(score(frontier), {name: score(r) for name, r in locked.items()}, critical)


def judge(shop: Workshop) -> dict[str, Any]:
    """Of the stack as the user has it. It is never rolled back, and need improve nothing."""
    rows = []
    for suite, its in shop.standings("frontier", "regression", "diagnostic"):
        if its.safety or its.status != "diagnostic":
            results = shop.run(f"Gate: {its.name}", cases_of(suite, its))
            rows.append(_row(its, results, shop.settings.tolerance))
    if cases := solved(shop):
        its = Standing(name="escrow", status="regression", threshold=1.0, locked=1.0)
        rows.append(_row(its, shop.run("Gate: escrow", cases), shop.settings.tolerance))
    reasons = [reason for row in rows for reason in row["reasons"]]
    for name, its in shop.state.suites.items():
        if its.graduated and name not in shop.suites:
            reasons.append(f"{name} is locked in, but no file of suites has it")
    return {"ok": not reasons, "reasons": reasons, "suites": rows}


def _row(its: Standing, results: Sequence[Result], tolerance: float) -> Mapping[str, Any]:
    critical, found = [each for each in results if each.critical(its.safety)], score(results)
    needed = its.threshold if its.locked is None else its.locked
    applies = any(each.verdict != "skipped" for each in results)
    reasons = [f"{its.name}: {each.case.scenario}: {each.detail}" for each in critical[:3]]
    if its.locked is not None or (its.safety and applies):
        example = next((f": {each.detail}" for each in results if each.failed), "")
        lost = rules.losses({its.name: needed}, {its.name: found}, 0.0 if its.safety else tolerance)
        reasons += [each + example for each in lost if not critical]
    return {
        "name": its.name,
        "status": its.status,
        "score": found,
        "threshold": needed,
        "critical_failures": len(critical),
        "reasons": reasons,
    }
