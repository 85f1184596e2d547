"""One process of a stack, as data."""

import json
import sys
from dataclasses import dataclass, field

RESTART_DELAY = 1.0  # s before a node that ended is started again
LINGER = 5.0  # s for which the others outlive a vital node, to stop the robot and record that

Parameters = dict[str, str | bool | int | float]


@dataclass(frozen=True)
class Process:
    """`clc node NODE`, or another `program`."""

    node: str
    namespace: str
    parameters: Parameters
    remappings: list[tuple[str, str]] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)
    program: tuple[str, ...] = ()

    @property
    def vital(self) -> bool:
        """Its end is the stack's. A new reflex would resume a motion that nobody is watching."""
        return self.node == "reflex" or self.node.endswith("simulator")

    @property
    def is_node(self) -> bool:
        return self.node != "gazebo"

    @property
    def restarts(self) -> bool:
        return not (self.vital or self.program)

    def command(self) -> list[str]:
        words = list(self.program or (sys.executable, "-P", "-m", "clc_ros", "node", self.node))
        if not self.is_node:
            return words
        words += ["--ros-args", "-r", f"__ns:={self.namespace}"]
        for name, value in self.parameters.items():
            words += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
        for old, new in self.remappings:
            words += ["-r", f"{old}:={new}"]
        return words
