"""Small cards and records, for tests of what is done with them."""

import uuid

from clc_ros.core.card import Card
from clc_ros.core.episode import TaskRecord
from clc_ros.core.evidence import Verification
from clc_ros.core.footing import map_digest
from clc_ros.core.task import Task
from clc_ros.core.world import World


def hop(name="hop", risk="medium", highest=2.0, **fields):
    """A drone takes off, and lands again."""
    definition = {
        "risk": risk,
        "arguments": {"height": {"type": "number", "unit": "m", "min": 1.0}},
        "steps": [{"takeoff": {"height": "$height"}}, "land"],
        "postconditions": ["landed"],
    }
    card = {
        "name": name,
        "task_type": "hop",
        "definition": definition,
        "world": None,
        "variables": {"height": {"low": [1.2], "high": [highest], "unit": "m"}},
        "routes": [[], []],
    }
    return Card.model_validate(card | fields)


def verified(card, envelope, world=None, grade="adversarial-tested"):
    """As if the sandbox had given it this grade."""
    evidence = Verification(
        content=card.content,
        envelope=envelope.digest(),
        world=map_digest(card, world or World()),
        probes=[],
    )
    return card.model_copy(update={"grade": grade, "verification": evidence})


def run_of(card, fault="", **fields):
    """The record of one run, in which the skill may be at `fault`."""
    task = Task(
        name=card.task_type,
        definition=card.definition,
        arguments={},
        start=(0.0, 0.0, 0.0),
        world=World(),
    )
    record = {"ok": not fault, "failure": fault, "skill_fault": fault, "skill": card.label}
    times = {"decision_ms": 1.0, "began": 0.0, "ended": 1.0}
    return TaskRecord(
        id=uuid.uuid4().hex, task=task, mode="skill", reason="", **times | record | fields
    )
