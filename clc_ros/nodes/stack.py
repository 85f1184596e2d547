"""The processes of a stack, as data. The launch file and `clc up` both start these."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path

from clc_ros.core import paths
from clc_ros.core.errors import InputError, choices
from clc_ros.core.parameters import read_parameters
from clc_ros.core.setup import Setup
from clc_ros.core.task_type import load_task_types
from clc_ros.recorder.settings import RecorderSettings
from clc_ros.reflex.envelope import Envelope

SIMULATORS = ("none", "embedded", "gazebo")

Parameters = dict[str, str | bool | int | float]


@dataclass(frozen=True)
class Process:
    """`clc node NODE`."""

    node: str
    namespace: str
    parameters: Parameters
    remappings: list[tuple[str, str]] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)

    def arguments(self) -> list[str]:
        words = ["node", self.node, "--ros-args", "-r", f"__ns:={self.namespace}"]
        for name, value in self.parameters.items():
            words += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
        for old, new in self.remappings:
            words += ["-r", f"{old}:={new}"]
        return words


def drone_stack(
    setup: Setup, sim: str = "none", namespace: str = "", speed: float = 1.0, seed: int = 0
) -> list[Process]:
    """Checks every file first, so that a mistake is reported once and nothing starts.

    `speed` is the most simulated seconds in a real one. By default it simulates the demo's world.
    """
    if sim not in SIMULATORS:
        raise InputError(f"sim is {sim!r}; {choices(sim, SIMULATORS)}")
    namespace = absolute_namespace(namespace)
    Envelope.from_yaml(setup.config, namespace)
    read_parameters(RecorderSettings, "recorder", setup.config, namespace)
    load_task_types(setup.tasks)
    setup.load_world()

    simulated = sim != "none"
    world = setup.world or (paths.DEMO_WORLD if simulated else None)
    config, store, tasks = (
        _files(config=setup.config),
        _files(store=setup.store),
        _files(tasks=setup.tasks),
    )
    nodes: dict[str, Parameters] = {
        "reflex": config | {"use_sim_time": simulated},
        "recorder": config | store | {"use_sim_time": simulated},
        "skill_library": config | store,
        "router": config | store | tasks | _files(world=world) | {"seed": 1000 * seed},
    }
    if not simulated:
        return [Process(node, namespace, values) for node, values in nodes.items()]

    # The simulator waits for the stack, so its clock may stand still while the world does too.
    nodes["reflex"]["pausing_clock"] = True
    nodes["simulator"] = (
        config | _files(world=world) | {"engine": sim, "speed": float(speed), "seed": seed}
    )
    local = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_STATIC_PEERS": ""}
    return [
        Process(node, namespace, values, [("/clock", "clock")], local)
        for node, values in nodes.items()
    ]


def absolute_namespace(namespace: str) -> str:
    name = "/" + namespace.strip("/")
    if not re.fullmatch(r"/|(/[A-Za-z_]\w*)+", name, re.ASCII):
        raise InputError(f"the namespace {namespace!r} is not a ROS name, such as /drone_1")
    return name


def _files(**files: Path | None) -> Parameters:
    return {name: str(path.expanduser().absolute()) for name, path in files.items() if path}
