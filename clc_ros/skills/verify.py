"""Grades a candidate in the sandbox, through the reflex. A run that needs the reflex fails."""

import itertools
from collections.abc import Iterator

from clc_ros.core.card import Card, Variable
from clc_ros.core.evidence import Grade, Probe, Stage, Verification
from clc_ros.core.footing import map_digest
from clc_ros.core.progress import Progress, silent
from clc_ros.core.task import Task
from clc_ros.core.workers import Workers
from clc_ros.sim.conditions import MILDEST, spans_of
from clc_ros.sim.trial import Testbed
from clc_ros.skills import abstraction, cases, guards, probing
from clc_ros.skills.candidate import Candidate, Case
from clc_ros.skills.examiner import Examiner, failure_in

_SYNTHETIC = 8
_MOST_RECORDED = 4  # Held-out cases.
_MOST_INHERITED = 24
_DRAWS = 60
_MOST_CUTS = 2
_SENSED = ("battery", "clearance", "pace")


def verify(
    candidate: Candidate,
    testbed: Testbed,
    progress: Progress = silent,
    workers: Workers | None = None,
    earlier: Card | None = None,
) -> Card:
    """The card with its evidence, the grade that this earns, and the range that it holds in.

    A revision must pass the cases of its `earlier` version too.
    """
    known = [*candidate.held_out, *candidate.replayed]
    example = candidate.example or known[0].task
    card = candidate.card.model_copy(update={"verification": None})
    given = card.variables
    card = card.model_copy(update={"variables": cases.inputs_of(card)})
    examiner = Examiner(card, testbed, workers or Workers(), progress)
    inherited = _inherited(earlier, example)
    grade: Grade = "unverified"
    for grade in _usual_stages(examiner, candidate, example, inherited):  # noqa: B007
        pass

    variables = given | examiner.card.variables
    if grade == "synthetic-passed":
        hardest = _hardest(examiner, example)
        findings = probing.probe_alone(examiner, hardest, example)
        harsh = [each for each in inherited if each.conditions]
        if probing.probe_together(examiner, findings, example, harsh):
            grade = "adversarial-tested"
        found = {
            name: _tighter(each.variable(name), name, candidate) for name, each in findings.items()
        }
        inputs = abstraction.classed_inputs(examiner, cases.case_of(hardest, example).task)
        others = {n: v for n, v in found.items() if n not in inputs}
        variables = inputs | others | abstraction.unknown_assumptions(card)
        variables |= {n: v for n, v in given.items() if n not in variables}
    examiner.finish()
    return _graded(examiner, variables, grade, example)


def verdict(card: Card) -> str:
    """What its verification came to, in words."""
    assert card.verification is not None
    evidence = card.verification
    if guards.passed(card):
        return (
            f"{card.label} passed {evidence.successes} cases, so it succeeds at least "
            f"{int(100 * evidence.success_bound)}% of the time (95% confidence)"
        )
    if failed := failure_in(evidence.runs):
        return f"{card.label} failed verification: {described(failed)}"
    why = next((p.failure for p in reversed(evidence.probes) if p.outcome == "declined"), "")
    return f"{card.label} failed verification: it declined too much of its own range: {why}"


def described(probe: Probe) -> str:
    values = {**probe.arguments, **probe.conditions}
    pairs = (f"{k}={v:.3g}" if isinstance(v, float) else f"{k}={v}" for k, v in values.items())
    return f"with {' '.join(pairs) or 'no arguments'}, {probe.failure}"


def _usual_stages(
    examiner: Examiner, candidate: Candidate, example: Task, inherited: list[Case]
) -> Iterator[Grade]:
    """Each grade as it is earned. A card that comes from no recording needs more drawn cases."""
    spans = spans_of(examiner.testbed.envelope, {})
    mildest = {name: value for name, value in MILDEST.items() if name in spans}
    replayed = [each for each in candidate.replayed if examiner.plan(each.task)][-1:]
    replayed = [Case(each.task, each.shape, mildest) for each in replayed]
    held_out = candidate.held_out[-_MOST_RECORDED:]
    stages: list[tuple[Stage, list[Case], Grade]] = [
        ("replay", replayed, "replay-passed"),
        ("held_out", held_out, "held-out-passed"),
    ]
    recorded = 0
    for stage, chosen, grade in stages:
        if failure_in(probes := examiner.run(stage, chosen)):
            return
        if passed := sum(each.outcome == "passed" for each in probes):
            recorded += passed
            yield grade
    usual = [each for each in inherited if not each.conditions]
    if failure_in(probes := examiner.run("inherited", usual)):
        return
    count = _SYNTHETIC if recorded else _SYNTHETIC + _MOST_RECORDED
    count = max(count - sum(each.outcome == "passed" for each in probes), _SYNTHETIC // 2)
    if _passes_synthetic(examiner, example, count, {} if replayed else mildest):
        yield "synthetic-passed"


def _passes_synthetic(
    examiner: Examiner, example: Task, count: int, first_conditions: dict[str, float]
) -> bool:
    """Where one end of a range is to blame for a failure, it is cut off and all is drawn anew."""
    recorded = [each for each in examiner.probes if each.outcome == "passed"]
    for cuts in range(_MOST_CUTS + 1):
        first = len(examiner.probes)
        draws = itertools.islice(cases.drawn(examiner.card, example, examiner.testbed), _DRAWS)
        chosen: list[Case] = []
        taken = 0
        for task in draws:
            chosen.append(Case(task))
            taken += examiner.plan(task) is not None
            if taken == count:
                break
        chosen[-1] = Case(chosen[-1].task, conditions=first_conditions)
        failed = failure_in(examiner.run("synthetic", chosen))
        if not failed:
            return taken == count
        last = len(examiner.probes)
        if cuts == _MOST_CUTS or not recorded:
            break
        card = abstraction.narrowed(examiner, failed, recorded[-1], example)
        if card is None:
            break
        examiner.use(card)
        examiner.put_outside(first, last)
    return False


def _hardest(examiner: Examiner, example: Task) -> Probe:
    """Of the runs that lie in the range, which may have been cut since."""
    passed = [p for p in examiner.probes if p.outcome == "passed" and p.stage != "boundary"]
    passed.sort(key=lambda probe: -probe.worst_error)
    return next(each for each in passed if examiner.plan(cases.case_of(each, example).task))


def _inherited(earlier: Card | None, example: Task) -> list[Case]:
    """What was usual for the earlier version is run under what is usual for this one."""
    if earlier is None or earlier.verification is None:
        return []
    found: dict[str, Case] = {}
    for probe in earlier.verification.runs:
        if probe.outcome == "passed" and len(probe.start) == len(example.start):
            arguments = {k: v for k, v in probe.arguments.items() if k in example.arguments}
            unusual = (
                probe.stage in ("adversarial", "inherited") and probe.conditions != earlier.expects
            )
            update = {"arguments": arguments, "conditions": probe.conditions if unusual else {}}
            found[repr((update, probe.start))] = cases.case_of(
                probe.model_copy(update=update), example
            )
    return list(found.values())[:_MOST_INHERITED]


def _tighter(found: Variable, name: str, candidate: Candidate) -> Variable:
    """A bound that a user has set stays, where it is the tighter one."""
    own = candidate.card.variables.get(name)
    if candidate.card.provenance.made_by == "agent" or not own or len(own.low) != 1:
        return found
    low, high = max(own.low[0], found.low[0]), min(own.high[0], found.high[0])
    if low > high or own.role == "invariant":  # That one is only what an earlier probing found.
        return found
    return found.model_copy(update={"role": "precondition", "low": [low], "high": [high]})


def _graded(
    examiner: Examiner, variables: dict[str, Variable], grade: Grade, example: Task
) -> Card:
    card, probes = examiner.card, examiner.probes
    stray = examiner.testbed.rules.tracking.stray
    inputs = cases.inputs_of(card)
    watched = [
        name
        for name, each in variables.items()
        if each.role in ("precondition", "unknown") and name not in (*inputs, *_SENSED)
    ]
    failures = {each.failure: described(each) for each in probes if each.outcome == "failed"}
    refusals = {each.failure.split(" at (")[0] for each in probes if each.outcome == "declined"}
    own = card.provenance.made_by != "agent"
    card = card.model_copy(
        update={
            "grade": grade,
            "variables": variables,
            "monitoring": card.monitoring.model_copy(
                update={
                    "worst_error": min(stray, card.monitoring.worst_error or stray),
                    "watched": watched,
                }
            ),
            "failure_modes": (own and card.failure_modes) or list(failures.values())[:8],
            "edge_cases": (own and card.edge_cases) or sorted(refusals)[:8],
        }
    )
    verification = Verification(
        content=card.content,
        envelope=examiner.testbed.envelope.digest(),
        world=map_digest(card, example.world),
        probes=probes,
    )
    return card.model_copy(update={"verification": verification})
