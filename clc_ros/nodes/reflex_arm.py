"""The arm's side of the reflex's node: its description, its tool state and its trajectories."""

import importlib.util
from collections.abc import Callable
from typing import Any

from _clc_arm import Setup
from _clc_loop import ArmLoop
from std_msgs.msg import String

from clc_ros.core import yaml_file
from clc_ros.core.errors import InputError
from clc_ros.core.tool import ToolState
from clc_ros.nodes import messages, reflex_display, robot_description
from clc_ros.nodes.runtime import StackNode
from clc_ros.nodes.trajectories import Trajectories
from clc_ros.reflex.arm import ArmEnvelope
from clc_ros.reflex.arm.files import FROM_TOPIC
from clc_ros.reflex.arm.tooling import native_setup


class ArmGuard:
    """`changes` replace native values of every envelope."""

    def __init__(self, node: StackNode, latched: bool, changes: dict[str, float]) -> None:
        envelope = node.settings(ArmEnvelope, "reflex")
        if envelope.arm.urdf == FROM_TOPIC:
            arm = envelope.arm.model_copy(update={"urdf": str(robot_description.fetch(node))})
            envelope = envelope.model_copy(update={"arm": arm})
        self.envelope = envelope = envelope.loaded(node.config)
        positional = envelope.output != "velocity" and not envelope.shadow
        self._changes = changes | {"positional": positional}
        self._log, self._tool, self._tool_text = node.get_logger(), ToolState(), ""

        simulated = node.get_parameter("use_sim_time").value
        values, setup = envelope.machine.native, self._setup(envelope, self._tool)
        self.loop = ArmLoop(
            node.handle.pointer,
            values,
            setup,
            self._tool.phase,
            simulated,
            latched,
            envelope.shadow,
        )
        self._tools = node.create_publisher(String, "reflex/tool", messages.LATEST)
        self._tools.publish(String(data=self._tool.model_dump_json()))
        node.create_subscription(String, "reflex/phase", self._on_phase, messages.best_effort(1))
        self._trajectories = Trajectories(node, self.loop, lambda: self.envelope)
        if importlib.util.find_spec("control_msgs") and not envelope.shadow:
            from clc_ros.nodes.trajectory_action import TrajectoryAction

            TrajectoryAction(node, self._trajectories)

    def prepare(self, parameters: dict[str, Any]) -> Callable[[], None]:
        """Returns what puts these parameters in force, or raises InputError."""
        envelope = ArmEnvelope.from_yaml(None, overrides=parameters)
        setup = self._setup(envelope, self._tool)

        def take() -> None:
            self.loop.configure(setup, self._tool.phase)
            self.envelope = envelope

        return take

    def markers(self) -> list[Any]:
        return reflex_display.arm_markers(self.loop.snapshot(), self.envelope)

    def reset(self) -> bool:
        self._trajectories.drop_waiting("the reflex was reset")
        return self.loop.reset()

    def work(self) -> None:
        self._trajectories.work()

    def close(self) -> None:
        self.loop.close()
        self._trajectories.close()

    def _setup(self, envelope: ArmEnvelope, tool: ToolState) -> Setup:
        return native_setup(envelope.machine, tool, **self._changes)

    def _on_phase(self, message: Any) -> None:
        if message.data == self._tool_text:
            return
        self._tool_text = message.data
        try:
            tool = yaml_file.parse(message.data, "reflex/phase").validate(ToolState)
            self.loop.configure(self._setup(self.envelope, tool), tool.phase)
        except InputError as error:
            self._log.error(f"the tool state stays as it was: {error}")
            return
        self._tool = tool
        self._tools.publish(String(data=tool.model_dump_json()))
