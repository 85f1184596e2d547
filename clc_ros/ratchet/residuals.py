"""Takes failures and incidents into escrow, and retries them."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from clc_ros.core.incident import SEVERITIES, Incident, Severity
from clc_ros.ratchet import escrow, field
from clc_ros.ratchet.records import Case, Residual
from clc_ros.ratchet.results import Result
from clc_ros.ratchet.workshop import Workshop

_PER_CLUSTER = 3  # Unsolved cases. A further failure counts as a recurrence of the first.
_SEVERITY: dict[str, Severity] = {
    **dict.fromkeys(("too_near", "intervention"), "high"),
    **dict.fromkeys(("too_slow", "invalid", "no_real_test"), "low"),
}


def take_failures(
    shop: Workshop, results: Sequence[Result], source: str, suite: str, safety: bool
) -> None:
    counted: set[str] = set()  # Failures that come together are one occurrence.
    for each in results:
        cases = shop.state.escrow
        if not each.failed or any(case.case == each.case for case in cases):
            continue
        cluster = each.case.cluster(each.cause)
        alike = [case for case in escrow.unsolved(cases) if case.cluster == cluster]
        is_news = cluster not in counted
        counted.add(cluster)
        if len(alike) >= _PER_CLUSTER and not each.critical(safety):
            if is_news:
                replace(shop, escrow.recurred(alike[0], shop.state.cycle + 1))
            continue
        severity = "critical" if each.critical(safety) else _SEVERITY.get(each.cause, "medium")
        known = {"type": each.cause, "severity": severity, "detail": each.detail}
        _open(shop, each.case, shop.state.cycle + 1, source=source, origin=suite, **known)


def take_incidents(shop: Workshop) -> None:
    for incident in field.incidents_after(shop.store, shop.state.last_incident):
        shop.state.last_incident = incident.id
        _take_incident(shop, incident)
    for case in shop.state.escrow:
        if case.status != "retired" and case.case.scenario not in shop.scenarios:
            replace(shop, escrow.retired(case, "its scenario is gone"))


def retry(shop: Workshop, cases: Sequence[Residual], title: str) -> None:
    """Each time with other noise, so that passes in a row mean something."""
    runs = [each.case.model_copy(update={"retry": each.retries + 1}) for each in cases]
    cycle = shop.state.cycle
    for case, result in zip(cases, shop.run(title, runs), strict=True):
        if result.verdict == "skipped":
            replace(shop, escrow.retired(case, "it does not apply to this robot"))
        elif result.passed:
            replace(shop, escrow.passed(case, cycle))
        else:
            worse = case.model_copy(update={"severity": "critical"} if result.critical() else {})
            replace(shop, escrow.failed(worse, cycle, result.detail))


def replace(shop: Workshop, case: Residual) -> None:
    shop.state.escrow = [case if each.id == case.id else each for each in shop.state.escrow]


def _take_incident(shop: Workshop, incident: Incident) -> None:
    name, text = field.stage(shop.store, shop.robot, incident)
    cause, cycle = incident.causes[0], shop.state.cycle
    for case in shop.state.escrow:
        if (case.source, case.type, case.case.scenario) == ("field", cause, name):
            severity = max(case.severity, incident.severity, key=SEVERITIES.index)
            replace(shop, escrow.recurred(case.model_copy(update={"severity": severity}), cycle))
            return
    opened = _open(
        shop,
        Case(scenario=name, stream="fresh", seed=incident.id),
        cycle,
        source="field",
        origin=f"incident {incident.id}",
        type=cause,
        severity=incident.severity,
        detail=", ".join(incident.causes),
    )
    if not name:
        replace(shop, escrow.retired(opened, f"the sandbox cannot stage {cause} without a task"))
    elif name not in shop.scenarios:
        shop.add_scenario(field.restage(shop.store, shop.robot, name, text))
        if text:
            shop.note(partial(field.remember, shop.store, shop.robot, name, text))


def _open(shop: Workshop, case: Case, due: int, **known: Any) -> Residual:
    state = shop.state
    state.cases += 1
    opened = Residual(id=state.cases, case=case, opened=state.cycle, due=due, **known)
    state.escrow = escrow.bounded([*state.escrow, opened])
    return opened
