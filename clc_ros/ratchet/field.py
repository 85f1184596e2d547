"""What the robot has really done: the score of its tasks, and its incidents as scenarios."""

import json
from pathlib import Path
from statistics import fmean
from typing import Any

from clc_ros.core.episode import TaskRecord
from clc_ros.core.incident import Incident
from clc_ros.core.task import Task
from clc_ros.core.yaml_file import Document
from clc_ros.ratchet.records import Standing
from clc_ros.sim import scenario as scenarios
from clc_ros.sim.orders import furnished
from clc_ros.sim.scenario import Scenario
from clc_ros.store import Store

_LIVE = 100  # The newest tasks, which the live suite scores.
_KEPT = 50  # scenarios
_LASTS = 2.0  # s, of a hazard that is staged
_AN_OBSTACLE = ("obstacle", "near_collision", "unexpected_obstacle", "map_mismatch")
_STOP = "speed * (vehicle.response_time + vehicle.command_delay + speed / 2 / vehicle.braking)"
# The radius of a staged obstacle, and the room that the robot and its stop take.
_BALLS = {"drone": ("1", f"radius + {_STOP}"), "arm": ("0.05 * reach", "0.1 * reach + speed / 4")}
_A_SILENCE = ("sensor_stale", "sensor_blind", "sensor_dropout")
# No task outlives these, so a shipped scenario stands in for it.
_FINAL = {
    **dict.fromkeys(("battery_low", "battery_critical"), "low_battery"),
    **dict.fromkeys(("position_jump", "localisation_jump"), "odometry_jump"),
    "emergency_stop": "emergency_stop",
    "state_stale": "lost_joint_states",
}
_STAND_INS = _FINAL | {
    **dict.fromkeys(_AN_OBSTACLE, "sudden_obstacle"),
    **dict.fromkeys(_A_SILENCE, "sensor_loss"),
    **{name: name for name in ("joint_limit", "self_collision")},
    **dict.fromkeys(("geofence", "keep_out"), "fence"),
    "person": "approaching_person",
}


def live(store: Store, threshold: float) -> Standing | None:
    """Of the stack's own tasks, less rehearsals and those that somebody called off."""
    query = """
        SELECT epoch, json_extract(record, '$.task.name'), json_extract(record, '$.ok'),
            json_extract(record, '$.mode') = 'skill', json_array_length(record, '$.interventions')
        FROM episodes WHERE json_extract(record, '$.mode') NOT IN ('external', 'ask')
            AND NOT coalesce(json_extract(record, '$.rehearsal'), 0)
            AND coalesce(json_extract(record, '$.fault.cause'), '')
                NOT IN ('cancelled', 'preempted')
        ORDER BY id DESC LIMIT ?"""
    if not (rows := store.database.execute(query, (_LIVE,)).fetchall()):
        return None
    epochs, names, ok, by_skill, interventions = zip(*rows, strict=True)
    query = """
        SELECT count(*) FROM incidents
        WHERE rank = 3 AND epoch IN (SELECT value FROM json_each(?))"""
    return Standing(
        name="live",
        capability=f"The robot's own last {len(rows)} tasks.",
        status="live",
        score=round(fmean(ok), 6),
        threshold=threshold,
        critical_failures=store.database.execute(query, (json.dumps(epochs),)).fetchone()[0],
        subgroups={
            name: round(fmean(row[2] for row in rows if row[1] == name), 6)
            for name in sorted(set(names))
        },
        metrics={"by_skill": fmean(by_skill), "interventions": fmean(interventions)},
    )


def incidents_after(store: Store, last: int) -> list[Incident]:
    query = "SELECT id FROM incidents WHERE id > ? ORDER BY id"
    return [store.incident_log.get(id_) for (id_,) in store.database.execute(query, (last,))]


def stage(store: Store, robot: str, incident: Incident) -> tuple[str, str]:
    """The name of the scenario that replays it, or none; and what `restage` must find, if any."""
    cause, record = incident.causes[0], _task_during(store, incident)
    if record and cause not in _FINAL and _fits(record.task, robot):
        script = _script(record, incident, robot)
        text = json.dumps({"task": record.task.model_dump(mode="json"), "script": script})
        return f"field_{record.task.name}_{record.task.world.name}_{cause}", text
    name = _STAND_INS.get(cause, "")
    return (name if _shipped(robot, name).is_file() else ""), ""


def remember(store: Store, robot: str, name: str, text: str) -> None:
    store.ledger.put(robot, "field", name, text, _KEPT)


def restage(store: Store, robot: str, name: str, text: str = "") -> Scenario | None:
    if not (kept := text or store.ledger.get(robot, "field", name)):
        return Scenario.from_yaml(_shipped(robot, name)) if name in _STAND_INS.values() else None
    content = json.loads(kept)
    task = Task.model_validate(content["task"])
    scenario = Scenario.of(name, Document(name, content["script"]))
    return furnished(scenario, task.world, {task.name: task.definition})


def _shipped(robot: str, name: str) -> Path:
    return scenarios.SHIPPED / robot / f"{name}.yaml"


def _task_during(store: Store, incident: Incident) -> TaskRecord | None:
    query = """
        SELECT record FROM episodes WHERE epoch = ? AND json_extract(record, '$.mode') != 'external'
            AND ? BETWEEN json_extract(record, '$.began') AND json_extract(record, '$.ended') + 0.1
        ORDER BY id LIMIT 1"""
    row = store.database.execute(query, (incident.epoch, incident.t)).fetchone()
    return TaskRecord.model_validate_json(row[0]) if row else None


def _fits(task: Task, robot: str) -> bool:
    return not task.holding and task.definition.for_an_arm == (robot == "arm")


def _script(record: TaskRecord, incident: Incident, robot: str) -> dict[str, Any]:
    task, known = record.task, ("payload", "wind", "noise", "delay", "battery")
    order = {"type": task.name, "arguments": task.arguments, "latency": record.routing.latency}
    steps: list[dict[str, Any]] = [{"task": order}]
    if hazard := _hazard(incident, robot):
        begins, ends = hazard
        moving = ["speed >= 0.01"] * ("shapes" in begins)
        steps.append({"when": [f"elapsed >= {incident.t - record.began:.2f}", *moving], **begins})
        steps.append({"when": f"elapsed >= {_LASTS}", **ends})
    return {
        "robot": robot,
        "description": f"Incident {incident.id}: {', '.join(incident.causes)}.",
        "start": task.start,
        "conditions": {name: x for name, x in record.conditions.items() if name in known},
        "steps": [*steps, {"when": "busy == 0", "expects": "failures == 0"}],
    }


def _hazard(incident: Incident, robot: str) -> tuple[dict[str, Any], dict[str, Any]] | None:
    """The actions that begin and end it. An obstacle appears ahead, as near as it was seen."""
    cause = incident.causes[0]
    if cause in _A_SILENCE:
        return {"sensors": False}, {"sensors": True}
    if cause == "person" and robot == "arm":
        spot = [f"{axis} * (1 + 0.6 * reach / max(hypot(x, y), 0.01))" for axis in "xy"]
        return {"people": {"visitor": spot}}, {"people": {"visitor": None}}
    if cause not in _AN_OBSTACLE:
        return None
    # The reflex counts its clearance from the margin, and from where it would come to rest.
    clearance = incident.details.get("evidence", {}).get("reflex", {}).get("clearance") or 0.0
    size, body = _BALLS[robot]
    away = f"({max(clearance, 0.0):.3f} + margin + {body} + {size}) / speed"
    ball = {"type": "sphere", "center": [f"{x} + v{x} * {away}" for x in "xyz"], "radius": size}
    return {"shapes": {"obstacle": ball}}, {"shapes": {"obstacle": None}}
