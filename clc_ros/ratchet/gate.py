"""Judges a version of the stack against what is locked in, on seeds that serve nothing else."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from clc_ros.ratchet import rules
from clc_ros.ratchet.context import Context, Edit
from clc_ros.ratchet.records import Case, Change, Standing
from clc_ros.ratchet.results import Result, score
from clc_ros.ratchet.stack import Stack
from clc_ros.ratchet.suites import Suite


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


def solved(context: Context) -> list[Case]:
    """What has joined regression from escrow, each as it last passed."""
    cases = (each for each in context.state.escrow if each.status == "regression")
    return [
        each.case.model_copy(update={"retry": each.retries})
        for each in cases
        if each.case.scenario in context.scenarios
    ]


def weigh(context: Context, proposal: Proposal, targets: Sequence[Case], scenario: str) -> Change:
    """Keeps it, or leaves the stack as it was.

    One for a `scenario` of the frontier must improve the frontier's `targets`. Any other must
    improve those of its own scenario. The rest of the targets must not fall.
    """
    frontier = {each.name for suite, _ in context.standings("frontier") for each in suite.scenarios}
    aim = frontier if scenario in frontier else {scenario}
    guarded = {its.name: cases_of(suite, its) for suite, its in context.standings("regression")}
    guarded["escrow"] = solved(context)
    guarded["the score of other targets"] = [each for each in targets if each.scenario not in aim]
    # A contact that is being diagnosed was there before, and must not bar every change for ever.
    struck = (each.case for each in context.run("Gate", targets) if each.critical())
    known = {case for case in struck if case.scenario not in frontier}
    scores = partial(_scores, context, [each for each in targets if each.scenario in aim], guarded)
    before, after = scores(context.stack, known), scores(context.tried(proposal.edit), known)
    locks = {its.name: its.locked or 0.0 for _, its in context.standings("regression")}
    # What the user's change has lost is not asked of this one, so that it can be won back in steps.
    held = {name: min(x, locks.get(name, 1.0)) for name, x in before.regression.items()}
    before = replace(before, regression=held)
    kept, reason = rules.judge(before, after, context.settings.tolerance, proposal.tightens)
    if kept:
        context.keep(proposal.edit)
        for _, its in context.standings("regression"):
            its.locked = max(locks[its.name], after.regression[its.name])
    return proposal.judged(kept, reason)


def _scores(
    context: Context,
    aimed: Sequence[Case],
    guarded: Mapping[str, Sequence[Case]],
    stack: Stack,
    known: set[Case],
) -> rules.Scores:
    run = partial(context.run, "Gate", stack=stack)
    target, others = run(aimed), {name: run(cases) for name, cases in guarded.items()}
    safety = {name for name, its in context.state.suites.items() if its.safety}
    critical = sum(
        each.critical(name in safety) and each.case not in known
        for name, results in (("", target), *others.items())
        for each in results
    )
    return rules.Scores(score(target), {name: score(r) for name, r in others.items()}, critical)


def judge(context: Context) -> dict[str, Any]:
    """Of the stack as the user has it. It is never rolled back, and need improve nothing."""
    rows = []
    for suite, its in context.standings("frontier", "regression", "diagnostic"):
        if its.safety or its.status != "diagnostic":
            results = context.run(f"Gate: {its.name}", cases_of(suite, its))
            rows.append(_row(its, results, context.settings.tolerance))
    if cases := solved(context):
        its = Standing(name="escrow", status="regression", threshold=1.0, locked=1.0)
        rows.append(_row(its, context.run("Gate: escrow", cases), context.settings.tolerance))
    reasons = [reason for row in rows for reason in row["reasons"]]
    for name, its in context.state.suites.items():
        if its.graduated and name not in context.suites:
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
