"""Takes failures and incidents into escrow, and retries them."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from clc_ros.core.incident import SEVERITIES, Incident, Severity
from clc_ros.ratchet import escrow, field
from clc_ros.ratchet.context import Context
from clc_ros.ratchet.records import Case, Residual
from clc_ros.ratchet.results import Result

_PER_CLUSTER = 3  # Unsolved cases. A further failure counts as a recurrence of the first.
_SEVERITY: dict[str, Severity] = {
    **dict.fromkeys(("too_near", "intervention"), "high"),
    **dict.fromkeys(("too_slow", "invalid", "no_real_test"), "low"),
}


def take_failures(
    context: Context, results: Sequence[Result], source: str, suite: str, safety: bool
) -> None:
    counted: set[str] = set()  # Failures that come together are one occurrence.
    for each in results:
        cases = context.state.escrow
        if not each.failed or any(case.case == each.case for case in cases):
            continue
        cluster = each.case.cluster(each.cause)
        alike = [case for case in escrow.unsolved(cases) if case.cluster == cluster]
        is_news = cluster not in counted
        counted.add(cluster)
        if len(alike) >= _PER_CLUSTER and not each.critical(safety):
            if is_news:
                replace(context, escrow.recurred(alike[0], context.state.cycle + 1))
            continue
        severity = "critical" if each.critical(safety) else _SEVERITY.get(each.cause, "medium")
        known = {"type": each.cause, "severity": severity, "detail": each.detail}
        _open(context, each.case, context.state.cycle + 1, source=source, origin=suite, **known)


def take_incidents(context: Context) -> None:
    for incident in field.incidents_after(context.store, context.state.last_incident):
        context.state.last_incident = incident.id
        _take_incident(context, incident)
    for case in context.state.escrow:
        if case.status != "retired" and case.case.scenario not in context.scenarios:
            replace(context, escrow.retired(case, "its scenario is gone"))


def retry(context: Context, cases: Sequence[Residual], title: str) -> None:
    """Each time with other noise, so that passes in a row mean something."""
    runs = [each.case.model_copy(update={"retry": each.retries + 1}) for each in cases]
    cycle = context.state.cycle
    for case, result in zip(cases, context.run(title, runs), strict=True):
        if result.verdict == "skipped":
            replace(context, escrow.retired(case, "it does not apply to this robot"))
        elif result.passed:
            replace(context, escrow.passed(case, cycle))
        else:
            worse = case.model_copy(update={"severity": "critical"} if result.critical() else {})
            replace(context, escrow.failed(worse, cycle, result.detail))


def replace(context: Context, case: Residual) -> None:
    context.state.escrow = [case if each.id == case.id else each for each in context.state.escrow]


def _take_incident(context: Context, incident: Incident) -> None:
    name, text = field.stage(context.store, context.robot, incident)
    cause, cycle = incident.causes[0], context.state.cycle
    for case in context.state.escrow:
        if (case.source, case.type, case.case.scenario) == ("field", cause, name):
            severity = max(case.severity, incident.severity, key=SEVERITIES.index)
            replace(context, escrow.recurred(case.model_copy(update={"severity": severity}), cycle))
            return
    opened = _open(
        context,
        Case(scenario=name, stream="fresh", seed=incident.id),
        cycle,
        source="field",
        origin=f"incident {incident.id}",
        type=cause,
        severity=incident.severity,
        detail=", ".join(incident.causes),
    )
    if not name:
        replace(context, escrow.retired(opened, f"the sandbox cannot stage {cause} without a task"))
    elif name not in context.scenarios:
        context.add_scenario(field.restage(context.store, context.robot, name, text))
        if text:
            context.note(partial(field.remember, context.store, context.robot, name, text))


def _open(context: Context, case: Case, due: int, **known: Any) -> Residual:
    state = context.state
    state.cases += 1
    opened = Residual(id=state.cases, case=case, opened=state.cycle, due=due, **known)
    state.escrow = escrow.bounded([*state.escrow, opened])
    return opened
