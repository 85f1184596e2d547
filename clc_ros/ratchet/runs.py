"""One case on one version of the stack. It depends on nothing else, so it may run anywhere."""

import os
import time
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from clc_ros.core.episode import TaskRecord
from clc_ros.core.errors import InputError
from clc_ros.core.plan import PlanningError, Trajectory
from clc_ros.planning.robots import Rules, space_of
from clc_ros.ratchet.records import Case
from clc_ros.ratchet.results import Lesson, Result, Sighting, loop_of
from clc_ros.ratchet.stack import Stack, restored
from clc_ros.ratchet.task_harness import TaskHarness
from clc_ros.ratchet.task_stage import TaskSubject
from clc_ros.sim.scenario import Scenario
from clc_ros.tuning.validation import trial
from clc_ros.tuning.validation.harness import Stage, Subject
from clc_ros.tuning.validation.outcome import Outcome
from clc_ros.tuning.validation.subjects import subject_of

_WITHOUT_MOTION = {"reflex": "no_skill", "refused": "no_plan", "ask": "question"}
_BY_MEASURE = {
    **dict.fromkeys(("t", "elapsed", "path"), "too_slow"),
    **dict.fromkeys(("clearance", "least_clearance"), "too_near"),
    "interventions": "intervention",
}


@dataclass(frozen=True)
class Run:
    stack: Stack
    scenario: Scenario
    case: Case
    engine: str = "embedded"


def subject_for(stack: Stack, scenario: Scenario, engine: str, turned: bool = False) -> Any:
    plain = _plain(stack.envelope_json, stack.vehicle_json, engine)
    if scenario.script.orders:
        return TaskSubject(stack, plain, scenario, engine, turned)
    return _HeldToMargin(plain, stack.vehicle.obstacles.margin)


@lru_cache(maxsize=4)
def _plain(envelope: str, vehicle: str, engine: str) -> Subject:
    return subject_of(restored(envelope), restored(vehicle), engine)


@dataclass(frozen=True)
class _HeldToMargin:
    """An envelope does not pass by asking less of itself than the robot's own did."""

    subject: Subject
    margin: float

    def __getattr__(self, name: str) -> Any:
        return getattr(self.subject, name)

    def stage(self, *arguments: Any) -> Stage:
        stage = self.subject.stage(*arguments)
        margin = max(self.margin, float(stage.scales["margin"]))
        return replace(stage, scales={**stage.scales, "margin": margin})


def play_alone(run: Run) -> Result:
    """In a process of its own, since one can hold only one Gazebo."""
    os.environ.pop("GZ_PARTITION", None)  # Runs side by side must not hear each other.
    os.dup2(2, 1)
    return play(run)


def play(run: Run) -> Result:
    began, case = time.process_time(), run.case
    subject = subject_for(run.stack, run.scenario, run.engine, case.stream == "mutated")
    try:
        outcome = trial.play(run.scenario, subject, case.seed, None, case.ranges, case.retry)
    except InputError as error:  # What the draws come to is no world, or no task.
        flaw = str(error)
        return Result(case=case, verdict="inconclusive", cause="invalid", detail=flaw, flaw=flaw)
    harness = getattr(subject, "harness", None)
    found = _of_tasks(outcome, harness, case) if harness else {}
    if not outcome.ok:
        found |= _why(outcome, harness)
    verdict = "failed" if found.get("cause") and not found.get("flaw") else outcome.verdict
    cpu_s = round(time.process_time() - began, 3)
    return Result(case=case, verdict=verdict, drawn=outcome.drawn, cpu_s=cpu_s, **found)


def _of_tasks(outcome: Outcome, harness: TaskHarness, case: Case) -> dict[str, Any]:
    last = {name: values[-1] for name, values in outcome.trace.items()}
    records = harness.records + harness.unfinished
    metrics = {
        "seconds": last["t"],
        "path_m": last["path"],
        "interventions": last["interventions"],
        "by_skill": last["by_skill"] / max(1, len(records)),
    }
    telling = [each for each in records if not each.ok] or records[-1:]
    teaches = case.stream == "practice" and not last["contacts"]
    return {
        "metrics": metrics,
        "tasks": [Sighting.of(each.task) for each in records],
        "loop": next((loop_of(each.task) for each in telling), ""),
        "skills": sorted({each.skill for each in records if each.skill}),
        "planned": any(each.mode in ("interpreter", "refused") for each in records),
        "lessons": [
            Lesson.of(each, harness.track(each))
            for each in records
            if teaches and each.smooth and each.mode == "interpreter" and not each.interventions
        ],
    }


def _why(outcome: Outcome, harness: TaskHarness | None) -> dict[str, str]:
    broken = [each for each in outcome.checks if not each.holds]
    if any(each.condition == trial.NO_CONTACT for each in broken):
        return {"cause": "contact", "detail": outcome.reason}
    if harness and (record := next((each for each in harness.records if not each.ok), None)):
        cause = _WITHOUT_MOTION.get(record.mode) or (record.fault and record.fault.cause)
        flaw = _impossible(record, harness.router.rules)
        return {"cause": cause or "task_failed", "detail": record.failure, "flaw": flaw}
    if harness and harness.measure()["busy"] and any(each.kind == "when" for each in broken):
        return {"cause": "too_slow", "detail": outcome.reason}
    if outcome.verdict != "failed":
        return {"cause": "no_real_test", "detail": outcome.reason, "flaw": outcome.reason}
    measure = next(each for each in broken if each.kind != "proves").condition.split()[0]
    return {"cause": _BY_MEASURE.get(measure, "unmet"), "detail": outcome.reason}


def _impossible(record: TaskRecord, rules: Rules) -> str:
    """No plan could do a task that begins or ends a move where the robot may not be."""
    space, world = space_of(rules), record.task.world
    try:
        for move in space.expand(record.task):
            for end in (move.start, move.goal):
                if objection := space.objection(move, Trajectory.still(end, 0.0), world):
                    raise PlanningError(objection)
    except (InputError, PlanningError) as error:
        return f"the task is impossible: {error}"
    return ""
