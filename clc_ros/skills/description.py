"""A whole card, with what follows from it and from its record. For people and for programs."""

from collections.abc import Iterator
from typing import Any

from clc_ros.core.card import Card
from clc_ros.core.evidence import Grade, reaches
from clc_ros.core.task_type import Argument, Step
from clc_ros.core.world import World
from clc_ros.skills import guards, retirement
from clc_ros.skills.questions import open_questions
from clc_ros.skills.registry import Registry
from clc_ros.store import Store

_WORLD = "world (east-north-up)"
# By the key of a step that takes the argument.
_FRAMES = {
    "height": "z in the world",
    "heading": "from east, anticlockwise",
    "rpy": "the tool's orientation in the world",
    "standoff": "from the place's edge",
    "scale": "of offsets from where the step begins",
    "to": "joint space",
}
_EFFECTS = {
    "move": "moves the robot",
    "takeoff": "leaves the ground",
    "land": "lands",
    "touch": "touches its surroundings",
    "hold": "picks up an object",
}


def summary(card: Card) -> dict[str, Any]:
    keys = {"name", "version", "state", "grade", "purpose", "variables"}
    return card.model_dump(mode="json", include=keys) | {"risk": card.risk}


def described(
    card: Card,
    store: Store,
    registry: Registry,
    envelope_digest: str | None = None,
    world: World | None = None,
) -> dict[str, Any]:
    """Without a robot, or without a world, `blockers` lacks what depends on that."""
    definition, reflex = card.definition, card.provenance.made_by == "built_in"
    ranges = {name: str(each) for name, each in card.variables.items()}
    usage, evidence = store.shelf.usage(card), card.verification
    metrics: dict[str, Any] = {"runs": usage.runs, "successes": usage.successes}
    if evidence:
        metrics["sandbox_runs"] = len(evidence.runs)
        metrics["sandbox_successes"] = evidence.successes
        metrics["success_bound"] = round(evidence.success_bound, 4)
    return card.model_dump(mode="json", exclude_none=True) | {
        "purpose": card.purpose or definition.description,
        "family": card.family or card.task_type,
        "risk": card.risk,
        "runtime_tier": _runtime_tier(card),
        "assurance": _assurance(card),
        "inputs": {
            name: each.model_dump(mode="json", exclude_none=True)
            | {"frame": _frame(card, name, each), "range": ranges.get(name, "")}
            for name, each in definition.arguments.items()
        },
        "outputs": ["ok", "failure", *(f"results.{name}" for name in definition.actions)],
        "parameters": list(card.of_role("parameter")),
        "preconditions": {name: ranges[name] for name in card.of_role("precondition")},
        "postconditions": [
            {each.kind: each.body.model_dump(mode="json")} for each in definition.postconditions
        ],
        "permissions": card.needs if card.permissions is None else card.permissions,
        "side_effects": [_EFFECTS.get(each) or f"calls the {each}" for each in card.needs],
        "fallback": "the robot's own failsafe" if reflex else "a hold, and then the interpreter",
        "monitoring": registry.monitoring(card).model_dump(mode="json"),
        "metrics": metrics,
        "retirement": [] if reflex else retirement.criteria(registry.policy.retirement),
        "questions": open_questions(card),
        "blockers": [] if reflex else list(_blockers(card, registry, envelope_digest, world)),
        "versions": {each.version: each.state for each in store.shelf.versions(card.name)},
        "audit": [each.model_dump(mode="json") for each in store.shelf.audit(card.name)],
    }


def _blockers(
    card: Card, registry: Registry, envelope_digest: str | None, world: World | None
) -> Iterator[str]:
    yield from registry.obstacles(card)
    if envelope_digest:
        yield from guards.other_envelope(card, envelope_digest)
    if world:
        yield from registry.misplaced(card, world)
    yield from guards.unapproved_run(card)


def _runtime_tier(card: Card) -> str:
    if card.provenance.made_by == "built_in":
        return "E5"
    if card.verification is None:
        return "E0"
    return "E1" if all(step.action or step.wait for step in card.definition.steps) else "E2"


def _assurance(card: Card) -> str:
    if card.provenance.made_by == "built_in":
        return "A5"
    earned: tuple[Grade, ...]
    earned = ("replay-passed", "adversarial-tested", "runtime-monitored", "certified")
    return f"A{sum(reaches(card.grade, each) for each in earned)}"


def _frame(card: Card, name: str, argument: Argument) -> str:
    if argument.type != "number":
        return _WORLD if argument.type == "point" else f"a place in the world {card.world}"
    keys = (key for step in card.definition.steps for key in _keys_with(step, f"${name}"))
    return ", ".join(dict.fromkeys(_FRAMES[key] for key in keys if key in _FRAMES))


def _keys_with(step: Step, reference: str) -> list[str]:
    values = ((key, each if isinstance(each, tuple) else (each,)) for key, each in step.body)
    return [key for key, each in values if reference in each]
