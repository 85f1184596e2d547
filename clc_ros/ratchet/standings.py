"""Keeps the ledger of suites: whose turn it is, and how each one scores."""

from collections.abc import Sequence
from dataclasses import replace

from clc_ros.ratchet import results as scoring
from clc_ros.ratchet import rules
from clc_ros.ratchet.context import Context
from clc_ros.ratchet.practice import Practice
from clc_ros.ratchet.records import Standing
from clc_ros.ratchet.results import Result
from clc_ros.ratchet.suites import Suite

_MUTATED, _IN_GAZEBO = 2, 1  # Runs for each scenario.
_MOST_CRITICALS = 10


def arrange(context: Context, keep_locks: bool = False) -> None:
    """With other scenarios or another robot a suite starts again, unless its lock is kept."""
    before, after = context.state.suites, {}
    for name, suite in list(context.suites.items()):
        its, digest = before.get(name), f"{suite.digest} {context.stack.vehicle.digest()}"
        if its is None or (its.digest != digest and not keep_locks):
            its = Standing(name=name, digest=digest)
        its.capability, its.safety = suite.spec.capability, suite.spec.safety
        after[name] = its
        if (bridge := before.get(f"{name}_bridge")) and its is before.get(name):
            after[bridge.name] = bridge
            add_bridge(context, bridge)
    for name, its in before.items():
        if name not in after and its.digest:
            its.status, its.reason, its.waiting = "retired", "no file of suites has it", False
            after[name] = its
    context.state.suites = after
    take_turns(context)


def add_bridge(context: Context, bridge: Standing) -> None:
    parent = context.suites[bridge.bridges].only(list(bridge.ranges))
    context.suites[bridge.name] = replace(parent, name=bridge.name, ranges=bridge.ranges)


def take_turns(context: Context) -> None:
    """The frontier is the first suite that has not graduated."""
    has_frontier = False
    for name, its in context.state.suites.items():
        if (suite := context.suites.get(name)) is None:
            continue
        its.waiting, its.reason = False, ""
        if its.bridges:
            needed = context.state.suites[its.bridges].status in ("frontier", "diagnostic")
            its.status = "diagnostic" if needed else "retired"
            ending = "" if needed else ", which needs it no more"
            its.reason = f"a bridge to {its.bridges}{ending}"
        elif suite.spec.status:
            its.status, its.reason = suite.spec.status, "its file says so"
        elif len(its.flawed) >= len(suite.scenarios):
            its.status, its.reason = "retired", "none of its scenarios suits this robot"
        elif its.graduated:
            its.status = "regression"
        else:
            its.status, its.waiting = ("diagnostic", True) if has_frontier else ("frontier", False)
            its.reason, has_frontier = "its turn is yet to come" * has_frontier, True
        rule = suite.spec.threshold or context.settings.threshold
        its.threshold = rules.threshold(rule, its.stalled, its.safety)


def note_criticals(its: Standing, results: Sequence[Result]) -> None:
    found = [each.case for each in results if each.critical(its.safety)]
    its.criticals = list(dict.fromkeys([*its.criticals, *found]))[:_MOST_CRITICALS]


def examine(context: Context, practice: Practice, suite: Suite, its: Standing) -> list[Result]:
    """Scores it on held-out seeds. Returns those runs, and the mutated ones."""
    title = f"Examining {its.name}"
    held_out = context.run(title, suite.fixed_cases("held_out"))
    groups = scoring.by_scenario(held_out)
    for each in (each for each in suite.scenarios if each.name not in groups):
        its.flawed[each.name] = "it does not apply to this robot"
    its.score, its.metrics = scoring.score(held_out), scoring.metrics(held_out)
    its.subgroups = {name: scoring.score(results) for name, results in groups.items()}
    its.floors = {name: suite.spec.floors.get(name, suite.spec.floor) for name in groups}
    tested = [task for each in held_out for task in each.tasks]
    its.overlap = scoring.overlap(tested, practice.trained_on(held_out))

    mutated = [] if its.waiting else _mutated(context, suite, its)
    note_criticals(its, [*held_out, *mutated])
    again = context.run(title, [each for each in its.criticals if each.scenario in groups])
    its.criticals = [each.case for each in again if each.critical(its.safety)]
    its.critical_failures = len(its.criticals) + its.critical_in_gazebo
    its.vetoes = rules.vetoes(its)
    return [*held_out, *mutated, *again]


def transfer(context: Context, suite: Suite, its: Standing) -> None:
    cases = suite.fixed_cases("held_out", _IN_GAZEBO)
    results = context.runner.run(f"{its.name} in Gazebo", context.stack, cases, "gazebo")
    its.transfer = scoring.score(results)
    its.critical_in_gazebo = sum(each.critical(its.safety) for each in results)


def held_out_score(context: Context) -> float:
    """The mean over the curriculum, those that wait included."""
    ranked = context.standings("frontier", "regression", "diagnostic")
    scores = [its.score for _, its in ranked if its.waiting or its.status != "diagnostic"]
    return round(sum(scores) / max(1, len(scores)), 6)


def _mutated(context: Context, suite: Suite, its: Standing) -> list[Result]:
    """Beyond its ranges a safety scenario asks what no envelope promises, so it has none."""
    if its.safety or its.bridges:
        return []
    results = context.run(f"Mutating {its.name}", suite.fixed_cases("mutated", _MUTATED))
    fair = [each for each in results if not each.flaw]
    its.mutated = scoring.score(fair) if fair else None
    return fair
