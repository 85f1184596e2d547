"""The drone's side of the reflex's node."""

from collections.abc import Callable
from typing import Any

from _clc_loop import DroneLoop

from clc_ros.nodes import reflex_display
from clc_ros.nodes.runtime import StackNode
from clc_ros.reflex.drone import to_native
from clc_ros.reflex.envelope import Envelope


class DroneGuard:
    """`changes` replace native values of every envelope."""

    def __init__(self, node: StackNode, latched: bool, changes: dict[str, float]) -> None:
        self.envelope, self._changes = node.settings(Envelope, "reflex"), changes
        simulated = node.get_parameter("use_sim_time").value
        values = to_native(self.envelope) | changes
        self.loop = DroneLoop(node.handle.pointer, values, simulated, latched, self.envelope.shadow)

    def prepare(self, parameters: dict[str, Any]) -> Callable[[], None]:
        """Returns what puts these parameters in force, or raises InputError."""
        envelope = Envelope.from_yaml(None, overrides=parameters)

        def take() -> None:
            self.loop.configure(to_native(envelope) | self._changes)
            self.envelope = envelope

        return take

    def markers(self) -> list[Any]:
        return reflex_display.drone_markers(self.loop.snapshot(), self.envelope)

    def reset(self) -> bool:
        return self.loop.reset()

    def work(self) -> None:
        """The loop does all of it."""

    def close(self) -> None:
        self.loop.close()
