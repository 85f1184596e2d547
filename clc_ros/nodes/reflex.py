"""The reflex's node. The loop is C++; Python keeps parameters, the reset and what people watch."""

import re
from pathlib import Path
from typing import Any

from rclpy.executors import SingleThreadedExecutor
from std_msgs.msg import String
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from clc_ros.core.errors import InputError, UnavailableError
from clc_ros.core.parameters import flatten
from clc_ros.nodes import diagnostics, messages, reflex_display, timing
from clc_ros.nodes.latch_file import LatchFile
from clc_ros.nodes.reflex_arm import ArmGuard
from clc_ros.nodes.reflex_drone import DroneGuard
from clc_ros.nodes.runtime import StackNode
from clc_ros.reflex.envelope import RobotKind

# These shape the loop's storage, subscriptions or thread.
_NEEDS_RESTART = re.compile(
    r"robot|shadow|locked|frame|output|realtime\..*|arm\.(urdf|joints|base\..*)"
    r"|obstacles\.(camera|max_points|sources\..*\.(type|topic|info_topic))"
)


class ReflexNode(StackNode):
    def __init__(self, name: str, parameter_files: list[Path]) -> None:
        super().__init__(name, parameter_files)
        self._latch = LatchFile(self.get_fully_qualified_name(), self.context.get_domain_id())
        if self._latch.latched:
            self.get_logger().warning("the emergency stop is still latched; call reflex/reset")
        patient = self.option("pausing_clock", False) is True
        changes = {"clock_timeout": float("inf")} if patient else {}
        self._guard: ArmGuard | DroneGuard
        if self.settings(RobotKind, "reflex").robot == "arm":
            self._guard = ArmGuard(self, self._latch.latched, changes)
        else:
            self._guard = DroneGuard(self, self._latch.latched, changes)
        self._loop, envelope = self._guard.loop, self._guard.envelope
        if envelope.shadow:
            self.get_logger().warning("shadow mode: no command is published")
        for what, reason in self._loop.make_realtime(**envelope.realtime.model_dump()).items():
            self.get_logger().warning(f"realtime.{what} was denied: {reason}")

        self._envelopes = self.create_publisher(String, "reflex/envelope", messages.LATEST)
        self._envelopes.publish(String(data=envelope.model_dump_json()))
        self._markers = self.create_publisher(MarkerArray, "reflex/markers", 1)
        diagnostics.keep_publishing(self, self._health)
        timing.every(self, 0.1, self._publish_markers)
        self.create_service(Trigger, "reflex/reset", self._reset)
        self.add_post_set_parameters_callback(self._apply)

    def work(self, executor: SingleThreadedExecutor) -> None:
        executor.spin_once(timeout_sec=0.01)
        self._save_latch()
        self._guard.work()
        if self._loop.failure:
            raise UnavailableError(f"the reflex's loop has ended: {self._loop.failure}")

    def close(self) -> None:
        self._save_latch()
        self._guard.close()

    def check_change(self, changes: dict[str, Any]) -> None:
        if self._guard.envelope.locked:
            raise InputError("the envelope is locked; change its file and restart the reflex")
        values = dict(flatten(self._guard.envelope.model_dump(mode="json", exclude_none=True)))
        for name in changes:
            if name not in values or _NEEDS_RESTART.fullmatch(name):
                raise InputError(f"{name} can be changed only by a restart")
        self._take_change = self._guard.prepare(values | changes)

    def _apply(self, parameters: list[Any]) -> None:
        self._take_change()
        self._envelopes.publish(String(data=self._guard.envelope.model_dump_json()))
        changes = messages.parameter_values(parameters)
        self.get_logger().warning(f"the envelope has changed: {changes}")

    def _reset(self, _: Any, response: Any) -> Any:
        response.success = self._guard.reset()
        response.message = "cleared" if response.success else "emergency_stop is still true"
        self._save_latch()
        return response

    def _save_latch(self) -> None:
        latched = self._loop.latched
        if latched != self._latch.latched:
            try:
                self._latch.save(latched)
            except OSError as error:
                self.get_logger().error(f"the latch will not survive a restart: {error}")
            self.get_logger().warning(f"emergency stop {'latched' if latched else 'reset'}")

    def _health(self) -> diagnostics.Health:
        sources = sorted(self._guard.envelope.obstacles.sensors)
        return reflex_display.health(self._loop.snapshot(), sources)

    def _publish_markers(self) -> None:
        if self._markers.get_subscription_count():
            self._markers.publish(MarkerArray(markers=self._guard.markers()))


NODE = ReflexNode
