"""Exposes what a skill silently depends on: each condition alone, and then all at once."""

import itertools
from dataclasses import dataclass

import numpy as np

from clc_ros.core.card import UNBOUNDED, Variable
from clc_ros.core.conditions import UNITS
from clc_ros.core.evidence import Probe
from clc_ros.core.plan import Plan
from clc_ros.core.schema import Array
from clc_ros.core.task import Task
from clc_ros.planning.robots import free_points
from clc_ros.sim.conditions import MILDEST, Span, spans_of
from clc_ros.sim.obstacles import beside_path, roomy
from clc_ros.skills import cases
from clc_ros.skills.boundary import Bracket, find_boundaries
from clc_ros.skills.candidate import Case
from clc_ros.skills.examiner import Examiner, failure_in

_ADVERSARIAL_RUNS = 6  # In a row, without a failure.
_CANDIDATES = 30  # Tasks among which the hardest are sought.
_FIRST_SHARE = 0.6  # Of what a straining condition passed alone, since they add up.
_CROWDING = 0.85
_RETREAT = 0.5
_MOST_RETREATS = 5
_SLOWEST = 0.5  # Of any probation.


@dataclass
class Finding:
    """What is known of one condition."""

    span: Span
    alone: Bracket
    strain: Array  # For each move, the error that it adds at its bound.
    share: float  # Up to which it is tried beside all others.
    failure: str

    def variable(self, name: str) -> Variable:
        span, unit = self.span, UNITS[name]
        low, high = sorted((MILDEST.get(name, span.usual), span.at(self.share)))
        if self.alone.fails is None:
            evidence = f"alone, {span.harshest:g} {unit}".strip() + " did no harm"
        else:
            evidence = (
                f"alone, at {span.at(self.alone.fails):g} {unit}".strip() + f" {self.failure}"
            )
        return Variable(
            role="invariant" if self.alone.fails is None else "precondition",
            low=[low],
            high=[UNBOUNDED if name == "clearance" else high],
            unit=unit,
            evidence=evidence,
        )


def spans_on(examiner: Examiner, task: Task) -> dict[str, Span]:
    """All that can be varied round this task."""
    spans = spans_of(examiner.testbed.envelope, examiner.card.expects) | {"pace": Span(1, _SLOWEST)}
    clearance = _clearances(examiner, task)
    return spans | {"clearance": clearance} if clearance else spans


def probe_alone(examiner: Examiner, hardest: Probe, example: Task) -> dict[str, Finding]:
    """Replays the hardest run so far, with one thing changed at a time."""
    task = cases.case_of(hardest, example).task
    spans = spans_on(examiner, task)
    passed: dict[str, Probe] = {}
    failures: dict[str, str] = {}

    def oracle(wanted: list[tuple[str, float]]) -> list[bool]:
        variants = [Case(task, conditions={name: spans[name].at(u)}) for name, u in wanted]
        probes = examiner.run("boundary", variants, hardest.seed)
        for (name, _), probe in zip(wanted, probes, strict=True):
            if probe.outcome == "failed":
                failures[name] = probe.failure
            elif probe.outcome == "passed":
                passed[name] = probe
        return [each.outcome == "failed" for each in probes]

    findings, spare = {}, examiner.testbed.rules.tracking.stray - hardest.worst_error
    for name, bracket in find_boundaries(spans, oracle).items():
        probe = passed.get(name, hardest)
        strain = np.maximum(np.subtract(probe.errors, hardest.errors), 0.0)
        straining = bracket.fails or probe.worst_error - hardest.worst_error > spare / 4
        share = bracket.passes * (_FIRST_SHARE if straining else 1.0)
        findings[name] = Finding(spans[name], bracket, strain, share, failures.get(name, ""))
    return findings


def probe_together(
    examiner: Examiner, findings: dict[str, Finding], example: Task, inherited: list[Case]
) -> bool:
    """Narrows the bounds until the hardest tasks pass at all of them at once, or gives up.

    So must an earlier version's cases, as far as they lie within the bounds.
    """
    tasks = [(task, i % 2 == 0) for i, task in enumerate(_hardest_tasks(examiner, example))]
    for retreats in range(_MOST_RETREATS + 1):
        first = len(examiner.probes)
        harsh = [_harsh(examiner, findings, task, crowded) for task, crowded in tasks]
        if failed := failure_in(examiner.run("adversarial", harsh)):
            tasks.insert(0, tasks.pop(len(examiner.probes) - first - 1))  # Next time it is first.
        within = (each for each in inherited if _within(each, findings))
        if not (failed := failed or failure_in(examiner.run("inherited", within))):
            ran = [each for each in examiner.probes[first:] if each.outcome == "passed"]
            return len(ran) >= _ADVERSARIAL_RUNS // 2
        if retreats < _MOST_RETREATS:
            examiner.put_outside(first, len(examiner.probes))
            _retreat(findings, len(failed.errors), retreats)
    return False


def _retreat(findings: dict[str, Finding], move: int, retreats: int) -> None:
    """Most from the conditions that strain the move that failed, and last to the usual ones."""
    strains = {n: each.strain[min(move, len(each.strain) - 1)] for n, each in findings.items()}
    for name, finding in findings.items():
        if finding.alone.fails is not None or name not in ("clearance", "pace"):
            blame = min(1.0, strains[name] / (max(strains.values()) or 1.0) + 0.25 * retreats)
            finding.share *= 0.0 if retreats == _MOST_RETREATS - 1 else 1 - _RETREAT * blame


def _harsh(examiner: Examiner, findings: dict[str, Finding], task: Task, crowded: bool) -> Case:
    """At full speed. If `crowded`, an obstacle is almost as near as the skill would let it be."""
    values = {name: each.span.at(each.share) for name, each in findings.items() if name != "pace"}
    least = values.pop("clearance", None)
    if crowded and least and (span := _clearances(examiner, task)):
        bounded = findings["clearance"].alone.fails is not None
        values["clearance"] = max(span.at(_CROWDING), 1.01 * least * bounded)
    return Case(task, conditions=values)


def _within(case: Case, findings: dict[str, Finding]) -> bool:
    return all(
        name in findings and findings[name].variable(name).covers(value)
        for name, value in case.conditions.items()
    )


def _clearances(examiner: Examiner, task: Task) -> Span | None:
    """Down to the nearest that an obstacle can be before the skill's own check turns it aside."""
    rules, plan = examiner.testbed.rules, examiner.plan(task)
    if plan is None:
        return None

    def keeps_its_way(clearance: float) -> bool:
        crowded = beside_path(task, plan, rules, clearance)
        other = None if crowded is task else examiner.plan(crowded)
        return other is not None and _durations(other) == _durations(plan)

    near, far = 0.0, round(roomy(rules), 3)
    span = Span(far, far)
    if not keeps_its_way(far):
        return None
    for _ in range(5):
        middle = round((near + far) / 2, 3)
        near, far = (near, middle) if keeps_its_way(middle) else (middle, far)
    return Span(span.usual, far)


def _durations(plan: Plan) -> list[float]:
    return [round(each.trajectory.duration, 6) for each in plan]


def _hardest_tasks(examiner: Examiner, example: Task) -> list[Task]:
    """By turns the one that passes nearest to something, and the one least sure to track well."""
    card, rules = examiner.card, examiner.testbed.rules
    draws = itertools.islice(cases.drawn(card, example, examiner.testbed, seed=1), _CANDIDATES)
    pool = [(task, plan) for task in draws if (plan := examiner.plan(task))]
    if not pool:
        return []
    known = [p for p in examiner.probes if p.outcome == "passed" and p.stage != "boundary"]
    seen = np.array([cases.coordinates(card, cases.case_of(p, example).task) for p in known])
    errors = np.array([each.worst_error for each in known])
    apart = np.array([np.linalg.norm(seen - cases.coordinates(card, t), axis=1) for t, _ in pool])
    weights = 1 / (apart**2 + 1e-2)
    feared = weights @ errors / weights.sum(axis=1) + errors.std() * apart.min(axis=1)
    room = [
        task.world.distance(free_points(plan, rules), False).min(initial=1e9) for task, plan in pool
    ]
    ranked = dict.fromkeys(np.column_stack([np.argsort(-feared), np.argsort(room)]).ravel())
    chosen = itertools.islice(itertools.cycle(ranked), _ADVERSARIAL_RUNS)
    return [pool[index][0] for index in chosen]
