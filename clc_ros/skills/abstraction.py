"""Says what each of a skill's inputs is to it, and what nothing has been able to test."""

import numpy as np

from clc_ros.core.card import Card, Variable
from clc_ros.core.evidence import Probe
from clc_ros.core.plan import Plan
from clc_ros.core.schema import Position
from clc_ros.core.task import Task, Value
from clc_ros.core.task_type import START
from clc_ros.skills import cases
from clc_ros.skills.candidate import Case
from clc_ros.skills.examiner import Examiner

_NO_EFFECT = 1e-6


def classed_inputs(examiner: Examiner, example: Task) -> dict[str, Variable]:
    """A value that never varied is a precondition: nothing shows that another would do."""
    classed = {}
    for name, variable in cases.inputs_of(examiner.card).items():
        if len(variable.places) == 1 or (variable.low and variable.low == variable.high):
            role, evidence = "precondition", "it never varied"
        elif name == START:
            role, evidence = "precondition", "it was seen to start only there"
        elif effect := _effect(examiner, example, name, variable):
            role, evidence = "parameter", effect
        else:
            role, evidence = "invariant", "it varied, and the motion does not depend on it"
        classed[name] = variable.model_copy(update={"role": role, "evidence": evidence})
    return classed


def unknown_assumptions(card: Card) -> dict[str, Variable]:
    """What the sandbox has no model of."""
    doubts = {f"action-{name}": "the sandbox only imitates it" for name in card.definition.actions}
    doubts["sensing"] = "the sandbox's sensors see every surface, in any light"
    return {name: Variable(role="unknown", evidence=why) for name, why in doubts.items()}


def narrowed(examiner: Examiner, failed: Probe, passed: Probe, example: Task) -> Card | None:
    """The card without the end of one range, if that input alone is to blame for the failure."""
    bad, good = (cases.case_of(each, example).task for each in (failed, passed))

    def passes(name: str, value: Value | Position) -> bool:
        variant = Case(cases.changed(bad, {name: value}))
        return examiner.run("boundary", [variant], failed.seed)[0].outcome == "passed"

    for name, variable in cases.inputs_of(examiner.card).items():
        safe, unsafe = cases.value_of(good, name), cases.value_of(bad, name)
        if safe == unsafe or isinstance(safe, str) or not passes(name, safe):
            continue
        ends = np.atleast_1d(safe), np.atleast_1d(unsafe)
        share = next((u for u in (0.6, 0.3) if passes(name, _between(*ends, u))), 0.0)
        edge = np.atleast_1d(_between(*ends, 0.8 * share))
        low = np.where(ends[1] < ends[0], edge, variable.low).tolist()
        high = np.where(ends[1] > ends[0], edge, variable.high).tolist()
        cut = variable.model_copy(update={"low": low, "high": high})
        return examiner.card.model_copy(update={"variables": examiner.card.variables | {name: cut}})
    return None


def _between(safe: np.ndarray, unsafe: np.ndarray, share: float) -> Value | Position:
    values = (safe + share * (unsafe - safe)).tolist()
    return values[0] if len(values) == 1 else tuple(values)


def _effect(examiner: Examiner, example: Task, name: str, variable: Variable) -> str:
    """Of changing only this input, in words; empty if there is none."""
    ends = np.array(variable.low), np.array(variable.high)
    values: list[Value | Position]
    values = [*variable.places] or [_between(*ends, share) for share in (0.0, 0.5, 1.0)]
    plans = [
        plan for each in values if (plan := examiner.plan(cases.changed(example, {name: each})))
    ]
    if len(plans) < 2:
        return "it decides whether the skill has a route"
    away = max(_apart(plans[0], other) for other in plans[1:])
    seconds = np.ptp([sum(each.trajectory.duration for each in plan) for plan in plans])
    headings = {str([each.move.heading for each in plan]) for plan in plans}
    if max(away, seconds) > _NO_EFFECT:
        unit = examiner.testbed.rules.tracking.unit
        return f"it moves the path by up to {away:.2f} {unit}, and the end by {seconds:.1f} s"
    return "it turns the robot" if len(headings) > 1 else ""


def _apart(one: Plan, other: Plan) -> float:
    return max(
        float(np.linalg.norm(a.position(u * a.duration) - b.position(u * b.duration)))
        for a, b in ((x.trajectory, y.trajectory) for x, y in zip(one, other, strict=False))
        for u in (0.25, 0.5, 0.75, 1.0)
    )
