"""The ratchet's whole status and history as plain data. It changes nothing."""

from typing import Any

from clc_ros.ratchet.records import Cycle, State, Version
from clc_ros.store import Store


def load_state(store: Store, robot: str) -> State:
    text = store.ledger.get(robot, "state")
    return State.model_validate_json(text) if text else State(robot=robot)


def status(store: Store, robot: str = "") -> dict[str, Any]:
    """By default of the robot that had the last cycle. Before any, the lists are empty."""
    robot = robot or next(iter(store.ledger.robots()), "drone")
    state = load_state(store, robot)
    history = list(map(Cycle.model_validate_json, store.ledger.all(robot, "cycle")))
    versions = map(Version.model_validate_json, store.ledger.all(robot, "version"))
    private = {"best", "digest", "criticals", "tried", "setbacks", "effort", "withdrawn"}
    return {
        "robot": robot,
        "cycle": state.cycle,
        "held_out": history[-1].held_out if history else None,
        "suites": [each.model_dump(mode="json", exclude=private) for each in state.suites.values()],
        "escrow": [
            each.model_dump(mode="json") | {"cluster": each.cluster} for each in state.escrow
        ],
        "next_steps": [
            each.model_dump(mode="json", exclude=private)
            for each in state.clusters.values()
            if each.failures
        ],
        "versions": [each.model_dump(mode="json") for each in versions],
        "history": [each.model_dump(mode="json") for each in history],
    }
