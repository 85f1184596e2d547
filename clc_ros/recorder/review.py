"""Answers five questions about an incident, each from what was stored and with its reason."""

from dataclasses import dataclass
from typing import Any, Literal

from clc_ros.core.incident import Incident
from clc_ros.core.robot import BARRIERS, PERSON
from clc_ros.recorder.evidence import AT_REST
from clc_ros.store import Store

QUESTIONS = {
    "warranted": "Was the trigger warranted?",
    "led_by_skill": "Did a skill lead into it?",
    "late": "Was the response late?",
    "margin_too_thin": "Was the margin too thin?",
    "revise_skill": "Should the skill be revised?",
}

_NEAR = 0.3  # m of clearance, or one margin if that is more, within which a barrier had reason
_LATE = 0.001  # s from the reflex's wake-up to its command
_OF_THE_SKILL = {"large_residual", "skill_failed", "verification_failed", "near_collision"}
_NO_ALARM = {"manual", "routine_sample", "envelope_changed"}
_OF_THE_WORLD = {"unexpected_obstacle", "map_mismatch", PERSON}


@dataclass(frozen=True)
class Answer:
    answer: Literal["yes", "no", "unknown"]
    why: str


def review(store: Store, incident: Incident) -> dict[str, Answer]:
    evidence = incident.details.get("evidence", {})
    reflex, bounds, task = (evidence.get(key, {}) for key in ("reflex", "envelope", "task"))
    return {
        "warranted": _warranted(incident, reflex, bounds),
        "led_by_skill": _led_by_skill(task, bool(evidence)),
        "late": _late(reflex, bounds),
        "margin_too_thin": _margin(incident, reflex, bounds),
        "revise_skill": _revise(store, incident, task),
    }


def _said(yes: bool, why: str) -> Answer:
    return Answer("yes" if yes else "no", why)


def _least(reflex: dict[str, Any]) -> float | None:
    known = (reflex.get(key) for key in ("least_clearance", "least_fence_clearance"))
    return min((each for each in known if each is not None), default=None)


def _warranted(incident: Incident, reflex: dict[str, Any], bounds: dict[str, Any]) -> Answer:
    causes = set(incident.causes)
    if causes <= _NO_ALARM:
        return Answer("no", "it was kept for the record, and nothing had gone wrong")
    for event in () if causes & BARRIERS else incident.triggers:
        if "value" in (data := event.data):
            limit = "".join(f"{k} {data[k]}" for k in ("above", "below", "equals") if k in data)
            return Answer("yes", f"{event.cause} measured {data['value']}, and its rule is {limit}")
        if "why" in data:
            return Answer("yes", data["why"])
    if not reflex:
        return Answer("unknown", "there is no report of the reflex, and no measured value")
    if causes & BARRIERS and (least := _least(reflex)) is not None:
        near = least < max(bounds.get("margin", 0.0), _NEAR)
        change = reflex["largest_change"]
        return _said(
            near,
            f"with commands cut by {change:.2f}, its stop came within {least:.2f} m of a margin",
        )
    moving = reflex["speed"] > AT_REST or any(reflex["requested"])
    state = (
        f"moving at {reflex['speed']:.2f}, or asked to move"
        if moving
        else "at rest, and not asked to move"
    )
    cause = next((each for each in incident.causes if each in reflex["causes"]), incident.causes[0])
    return _said(moving, f"at {cause} the robot was {state}")


def _led_by_skill(task: dict[str, Any], known: bool) -> Answer:
    if not known:
        return Answer("unknown", "there is no skill trace")
    if not task.get("task"):
        return Answer("no", "no task was running")
    return _said(
        bool(task.get("skill")),
        f"{task.get('skill') or 'the interpreter'} was at {task.get('step')} of {task['task']}",
    )


def _late(reflex: dict[str, Any], bounds: dict[str, Any]) -> Answer:
    if not reflex.get("causes"):
        return Answer("unknown", "the reflex had nothing to answer")
    if "obstacle" in reflex["causes"] and (clearance := reflex["clearance"] or 0.0) < 0:
        return Answer(
            "yes",
            f"when it first acted, its stop already reached {-clearance:.2f} m into the margin",
        )
    if (latency := reflex["latency"]) is None:
        return Answer("no", "its stop was still clear; a simulation has no latency to measure")
    text = f"its command left within {1e3 * latency:.2f} ms of the input"
    return _said(latency > max(_LATE, 0.1 * bounds.get("command_delay", 0.0)), text)


def _margin(incident: Incident, reflex: dict[str, Any], bounds: dict[str, Any]) -> Answer:
    if "near_collision" in incident.causes:
        return Answer("yes", "the robot nearly touched something")
    if (least := reflex.get("least_clearance")) is None or "margin" not in bounds:
        return Answer("unknown", "no clearance from an obstacle was measured")
    left = bounds["margin"] + least
    return _said(
        left < bounds["margin"] / 2,
        f"its stop always left {left:.2f} m, and the margin is {bounds['margin']:g} m",
    )


def _revise(store: Store, incident: Incident, task: dict[str, Any]) -> Answer:
    if not (skill := task.get("skill")):
        return Answer("no", "no skill is known to have been in control")
    runs = [
        note.data
        for note in store.timeline.notes("outcome")
        if note.kind == "task" and note.data["skill"] == skill
    ]
    troubled = sum(bool(BARRIERS & set(run["interventions"])) for run in runs)
    causes = set(incident.causes)
    record = f"a barrier held it back in {troubled} of {len(runs)} runs"
    if not causes & BARRIERS and causes - _OF_THE_SKILL:
        return Answer("no", f"{min(causes - _OF_THE_SKILL)} is no doing of {skill}")
    if causes & _OF_THE_WORLD:
        often = troubled >= 3 and troubled >= 0.3 * len(runs)
        return _said(often, f"{skill} met something that is on no map; {record}")
    return Answer("yes", f"{skill} led to {', '.join(incident.causes)} by itself; {record}")
