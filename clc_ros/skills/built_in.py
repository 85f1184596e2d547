"""Cards for what the reflex does by itself. They describe it, and cannot change it."""

from clc_ros.core.card import Card, Provenance
from clc_ros.core.task_type import TaskType

_HOLD = {"wait": {"seconds": 1.0}}


def _card(name: str, purpose: str, step: object, edge_case: str, failure_mode: str) -> Card:
    definition = {"description": purpose, "risk": "critical", "steps": [step]}
    return Card(
        name=name,
        state="active",
        grade="adversarial-tested",
        purpose=purpose,
        family="reflex",
        task_type=name,
        definition=TaskType.model_validate(definition),
        world=None,
        variables={},
        routes=[[]],
        latency="L4",
        edge_cases=[edge_case],
        failure_modes=[failure_mode],
        provenance=Provenance(made_by="built_in"),
    )


BUILT_IN = {
    card.name: card
    for card in (
        _card(
            "emergency-hover",
            "Brake a drone to rest and hold it there, when a failsafe asks for a stop.",
            _HOLD,
            "An emergency stop latches until reflex/reset is called.",
            "The drone brakes less, or later, than its envelope says.",
        ),
        _card(
            "emergency-land",
            "Bring a drone slowly down where it is, when a failsafe asks for a landing.",
            "land",
            "It begins from rest, so it brakes first.",
            "The ground beneath is no place to land.",
        ),
        _card(
            "emergency-stop",
            "Bring all of an arm's joints to rest together, along a sweep that was checked.",
            _HOLD,
            "The arm keeps what it holds.",
            "It is a protective stop, and no certified emergency stop.",
        ),
    )
}
