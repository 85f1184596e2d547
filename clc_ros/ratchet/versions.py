"""Keeps the ledger of the stack's versions."""

from collections.abc import Sequence
from typing import Literal

from clc_ros.ratchet import escrow, gate, standings
from clc_ros.ratchet.context import Context
from clc_ros.ratchet.practice import Practice
from clc_ros.ratchet.records import Change, Cost, Version

_KEPT = 200  # versions


def differences(context: Context) -> list[str]:
    """Of the stack from the last version in the ledger."""
    if (last := context.state.version) is None:
        return []
    now = context.stack.configuration | {
        "code": context.runner.code,
        "skills": context.stack.skills,
    }
    then = last.configuration | {"code": last.code, "skills": last.skills}
    return [name for name in now if now[name] != then.get(name)]


def notice_users_change(context: Context, practice: Practice) -> list[Change]:
    """Whatever has changed between cycles is judged, and stays."""
    changed = differences(context)
    practice.renew_skills()
    if context.state.version is None:
        _begin(context, "user", "the first version")
    if not changed:
        return []
    summary, verdict = f"another {', '.join(changed)}", gate.judge(context)
    _begin(context, "user", summary)
    passed: Literal["passed", "rejected"] = "passed" if verdict["ok"] else "rejected"
    reason = "; ".join(verdict["reasons"])
    return [Change(by="user", step="change", summary=summary, verdict=passed, reason=reason)]


def notice_own_change(context: Context, changes: Sequence[Change]) -> None:
    for change in (each for each in changes if each.verdict == "kept"):
        _begin(context, "ratchet", change.summary)


def note_scores(context: Context) -> Version:
    state, version = context.state, context.state.version
    assert version is not None
    ranked = [its for _, its in context.standings("frontier", "regression", "diagnostic")]
    version.held_out = standings.held_out_score(context)
    version.scores = {its.name: its.score for its in ranked}
    version.critical_failures = sum(its.critical_failures for its in ranked)
    version.residuals = len(escrow.unsolved(state.escrow))
    version.next_wall = _next_wall(context)
    context.record("version", version.version, version.model_dump_json(), _KEPT)
    return version


def note_costs(context: Context) -> Cost:
    """Returns the cycle's own. A scenario's go to the first suite that has it."""
    costs, total = dict(context.runner.costs), Cost()
    for each in costs.values():
        total.add(each.runs, each.cpu_s)
    for name, suite in context.suites.items():
        for each in filter(None, (costs.pop(each.name, None) for each in suite.scenarios)):
            context.state.suites[name].cost.add(each.runs, each.cpu_s)
    assert context.state.version is not None
    context.state.version.cost.add(total.runs, total.cpu_s)
    return total


def _begin(context: Context, by: Literal["ratchet", "user"], change: str) -> None:
    state, stack = context.state, context.stack
    state.version = Version(
        version=state.version.version + 1 if state.version else 1,
        cycle=state.cycle,
        by=by,
        change=change,
        code=context.runner.code,
        configuration=stack.configuration,
        skills=stack.skills,
    )


def _next_wall(context: Context) -> str:
    for cluster in (each for each in context.state.clusters.values() if each.failures):
        return f"{cluster.name}: {cluster.hypothesis or cluster.example}"
    for _, its in context.standings("frontier"):
        return f"{its.name}: {'; '.join(its.vetoes) or 'nothing is known to keep it back'}"
    return "every suite is mastered, so it needs a harder one"
