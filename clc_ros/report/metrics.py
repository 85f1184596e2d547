"""How well each part works. What the store has no ground truth or no samples for has no value."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr

from clc_ros.core.episode import Mode
from clc_ros.core.evidence import Stage, reaches
from clc_ros.report.facts import Facts, Run

_DAY = 86400.0  # s
_UNLIKELY = 0.05
_NO_LOOPS = "Needs episodes that are labelled with their true loops."


@dataclass(frozen=True)
class Metric:
    title: str
    value: float | None  # None: not measured.
    unit: str  # `share` is from 0 to 1.
    samples: int | None  # How many things it was measured on.
    meaning: str  # Where there is no ground truth, what that would take.


Group = dict[str, Metric]


def measure(facts: Facts) -> dict[str, Group]:
    return {name: group(facts) for name, group in _GROUPS.items()}


def _share(title: str, outcomes: Iterable[object], meaning: str) -> Metric:
    return _summary(title, statistics.fmean, map(bool, outcomes), "share", meaning)


def _summary(
    title: str, of: Callable[[list[float]], float], values: Iterable[float], unit: str, meaning: str
) -> Metric:
    known = list(values)
    return Metric(title, float(of(known)) if known else None, unit, len(known), meaning)


def _count(title: str, value: float | None, meaning: str, unit: str = "") -> Metric:
    return Metric(title, value, unit, None, meaning)


def _unknown(title: str, needs: str) -> Metric:
    return Metric(title, None, "share", None, needs)


def _overview(facts: Facts) -> Group:
    imported = sum(each.run is None for each in facts.entries)
    size, level = sum(facts.stored.values()), facts.levels.level
    return {
        "tasks": _count("Tasks", len(facts.runs), "In any mode, without rehearsals."),
        "imported": _count("Imported episodes", imported, "From logs and tables."),
        "incidents": _count("Incidents", len(facts.incidents), "Of any severity."),
        "level": _count(
            "Loop-closure level", level, "The highest that the trace of decisions proves."
        ),
        "stored": _count("Stored", size, "The database and the clips.", "bytes"),
        "budget": _count("Budget", facts.budget, "As the latest recorder had it.", "bytes"),
    }


def _detection(facts: Facts) -> Group:
    learned = [s for s in facts.skills if s.versions[0].card.provenance.made_by == "agent"]
    served = [s for s in learned if any(v.usage.in_force_since for v in s.versions)]
    origins = (each.versions[0].card.provenance for each in learned)
    return {
        "loops_closed": _count("Loops closed", len(served), "Learned skills that came in force."),
        "loops_reused": _share(
            "Loops that came again",
            (each.runs for each in served),
            "Of those, the ones that a later task has used.",
        ),
        "episodes_per_loop": _summary(
            "Episodes to a loop",
            statistics.median,
            (len(each.fitted_on) + len(each.held_out) for each in origins),
            "",
            "The median number that a skill's first version was made from.",
        ),
        "precision": _unknown("Precision", _NO_LOOPS),
        "recall": _unknown("Recall", _NO_LOOPS),
    }


def _abstraction(facts: Facts) -> Group:
    cards = [each.card for each in facts.skills if each.card.state != "retired"]

    def passed(stage: Stage) -> Iterator[bool]:
        for evidence in filter(None, (each.verification for each in cards)):
            yield from (p.outcome == "passed" for p in evidence.probes if p.stage == stage)

    return {
        "held_out_passed": _share(
            "Held-out episodes", passed("held_out"), "Unseen in the fit, and passed in the sandbox."
        ),
        "synthetic_passed": _share(
            "New cases",
            passed("synthetic"),
            "Drawn from the ranges, and neither declined nor failed.",
        ),
        "variables_probed": _share(
            "Variables with a known role",
            (each.role != "unknown" for card in cards for each in card.variables.values()),
            "The others are assumptions that the sandbox cannot vary.",
        ),
        "roles_correct": _unknown("Roles that are right", "Needs each variable's true role."),
    }


def _verification(facts: Facts) -> Group:
    verified = [(v, v.card.verification) for v in facts.versions if v.card.verification]
    used = [(v.usage, evidence.success_bound) for v, evidence in verified if v.usage.runs]
    needs = "Needs runs on the robot of the versions that failed, and those never run."
    return {
        "versions_passed": _share(
            "Versions that passed",
            (reaches(each.card.grade, "adversarial-tested") for each, _ in verified),
            "Of the kept versions that were tried in the sandbox.",
        ),
        "weakest_bound": _summary(
            "Weakest promise",
            min,
            (
                int(100 * known.success_bound) / 100
                for each, known in verified
                if each.card.in_force
            ),
            "share",
            "The lowest rate of success that a skill in force has shown, with 95% confidence.",
        ),
        "promises_broken": _share(
            "Promises broken",
            (bdtr(usage.successes, usage.runs, bound) < _UNLIKELY for usage, bound in used),
            "Versions that do worse on the robot than their bound allows, with 95% confidence.",
        ),
        "wrongly_rejected": _unknown("Versions wrongly rejected", needs),
    }


def _routing(facts: Facts) -> Group:
    by_skill = facts.in_mode("skill")
    asked = [each for each in facts.runs if each.mode != "external"]
    needs = "Needs each interpreted task to be tried by the skills too."
    return {
        "by_skill": _share(
            "Tasks given to a skill",
            (each.mode == "skill" for each in facts.attempts),
            "Of those that ran; an interpreter had the others.",
        ),
        "skill_at_fault": _share(
            "Skills at fault",
            (each.skill_fault for each in by_skill),
            "Runs in which the chosen skill failed by its own doing.",
        ),
        "fell_back": _share(
            "Fallbacks", (each.fallback for each in by_skill), "Runs that a skill had to hand over."
        ),
        "turned_away": _share(
            "Refused or put to a person",
            (each.mode in ("refused", "ask") for each in asked),
            "Of all requests.",
        ),
        "skills_missed": _unknown("Tasks that a skill could have done", needs),
    }


def _efficiency(facts: Facts) -> Group:
    return {
        **_decisions(facts, "skill"),
        **_decisions(facts, "interpreter"),
        "time_saved": _summary(
            "Time saved in deciding",
            sum,
            (usual - own for own, usual in _paired(facts, lambda each: each.decision_ms / 1e3)),
            "s",
            "Each skill's run against the interpreter's median for its task type.",
        ),
        "duration_ratio": _summary(
            "A skill's time in motion",
            statistics.median,
            (own / usual for own, usual in _paired(facts, lambda each: each.seconds) if usual),
            "times",
            "Against that median too. The tasks' arguments differ, so this is rough.",
        ),
    }


def _decisions(facts: Facts, mode: Mode) -> Group:
    times = [each.decision_ms for each in facts.in_mode(mode)]
    return {
        f"{mode}_decision": _summary(
            f"Decision, {mode}", statistics.median, times, "ms", "The median, to a checked plan."
        ),
        f"{mode}_decision_p99": _summary(
            f"Slow decision, {mode}",
            lambda each: float(np.quantile(each, 0.99)),
            times,
            "ms",
            "The 99th percentile.",
        ),
    }


def _paired(facts: Facts, of: Callable[[Run], float]) -> Iterator[tuple[float, float]]:
    """For each task that a skill did, its value and what is usual without one."""
    planned = defaultdict(list)
    for run in facts.in_mode("interpreter"):
        if run.ok:
            planned[run.task.name].append(of(run))
    usual = {name: statistics.median(values) for name, values in planned.items()}
    for run in facts.in_mode("skill"):
        if run.ok and not run.fallback and run.task.name in usual:
            yield of(run), usual[run.task.name]


def _reliability(facts: Facts) -> Group:
    def success(mode: Mode) -> Metric:
        outcomes = (each.ok for each in facts.in_mode(mode))
        return _share(f"Success, {mode}", outcomes, "Of those in this mode.")

    critical = sum(each.severity == "critical" for each in facts.incidents)
    evidence = (each.details.get("evidence", {}).get("reflex", {}) for each in facts.incidents)
    return {
        "success": _share(
            "Success",
            (each.ok for each in facts.attempts),
            "Of the tasks that ran and were not cancelled or pre-empted.",
        ),
        "skill_success": success("skill"),
        "interpreter_success": success("interpreter"),
        "reflex_stepped_in": _share(
            "The reflex stepped in",
            (each.interventions for each in facts.attempts),
            "Tasks in which a barrier or a failsafe held the robot back.",
        ),
        "recovered": _share(
            "Recovered",
            (each.ok for each in facts.attempts if each.corrections),
            "Tasks that needed a correction, and succeeded.",
        ),
        "critical_incidents": _count("Critical incidents", critical, "Imported ones included."),
        "reflex_latency": _summary(
            "The reflex's slowest answer",
            max,
            (1e3 * each["latency"] for each in evidence if each.get("latency") is not None),
            "ms",
            "From wake-up to command, at incidents. The embedded simulator has none.",
        ),
        "contacts": _unknown(
            "Contacts", "Only a simulator knows them, as in a validation campaign."
        ),
    }


def _registry(facts: Facts) -> Group:
    serving = [each for each in facts.versions if each.card.in_force]
    states = Counter(each.card.state for each in facts.skills)
    types = Counter((each.card.task_type, each.card.world) for each in serving)
    waiting = sum(len(each.awaiting) for each in facts.skills)
    unused = sum(not each.usage.runs for each in serving)
    return {
        "in_force": _count("In force", len(serving), "Skills that the router may choose."),
        "on_probation": _count("On probation", states["probationary"], "Of those; they go slower."),
        "never_used": _count("Never used", unused, "In force, and without a run."),
        "sharing_a_task": _count(
            "Sharing a task",
            sum(count for count in types.values() if count > 1),
            "In force beside another for the same task type and world.",
        ),
        "awaiting_approval": _count("Awaiting approval", waiting, "Versions that have passed."),
        "withdrawn": _count("Withdrawn", states["revised"], "Out of force until revised."),
        "retired": _count("Retired", states["retired"], "Skills with no version left in use."),
        "oldest_verification": _summary(
            "Oldest verification",
            max,
            ((facts.now - each.usage.verified) / _DAY for each in serving if each.usage.verified),
            "days",
            "Among the skills in force.",
        ),
    }


_GROUPS: dict[str, Callable[[Facts], Group]] = {
    "overview": _overview,
    "detection": _detection,
    "abstraction": _abstraction,
    "verification": _verification,
    "routing": _routing,
    "efficiency": _efficiency,
    "reliability": _reliability,
    "registry": _registry,
}
