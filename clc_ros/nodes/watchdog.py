"""Sends a stop when the commands on a topic cease. It depends on no other node."""

import time
from pathlib import Path
from typing import Any

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.executors import SingleThreadedExecutor
from std_msgs.msg import Empty, Float64MultiArray

from clc_ros.adapters.watchdog import Watchdog
from clc_ros.core.errors import InputError, choices
from clc_ros.nodes import messages, timing
from clc_ros.nodes.runtime import StackNode

LISTENING = "_watchdog_listening"  # For a simulator that waits: a command and its clock were heard.
_TYPES = {"twist_stamped": TwistStamped, "twist": Twist, "velocity": Float64MultiArray}
_LAST_WORDS = 0.3  # s for which it outlasts the other nodes, whose last command may be a motion


class WatchdogNode(StackNode):
    def __init__(self, name: str, parameter_files: list[Path]) -> None:
        super().__init__(name, parameter_files)
        output, timeout = str(self.option("output", "twist_stamped")), self.option("timeout", 0.2)
        if output not in _TYPES:
            raise InputError(f"output is {output!r}; {choices(output, _TYPES)}")
        if not (isinstance(timeout, int | float) and timeout > 0):
            raise InputError(f"timeout must be a positive number of seconds, not {timeout!r}")
        self._watchdog = Watchdog(timeout)
        # A simulator that waits for the stack stands still too, so only its time counts.
        self._pausing_clock = self.option("pausing_clock", False) is True
        self._last = self._rest(output)
        # DDS may take seconds to find the sender, which can move the robot and die meanwhile.
        if self.option("quiet_start", False) is not True:
            self._watchdog.doubt(self._now())
        self._listening = None
        if self._pausing_clock:
            self._listening = self.create_publisher(Empty, LISTENING, messages.LATEST)
        topic = self.option("topic", "commands" if output == "velocity" else "cmd_vel")
        self._stops = self.create_publisher(_TYPES[output], topic, 10)
        self.create_subscription(_TYPES[output], topic, self._hear, messages.best_effort(1))

    def work(self, executor: SingleThreadedExecutor) -> None:
        executor.spin_once(timeout_sec=min(0.1, self._watchdog.wait(self._now())))
        if self._watchdog.wait(self._now()) == 0:
            executor.spin_once(timeout_sec=0)  # It may be we who were held up.
        if self._watchdog.stop(self._now()):
            self._stop()

    def close(self) -> None:
        deadline = time.monotonic() + _LAST_WORDS
        while time.monotonic() < deadline:
            self.work(self.executor)
        if _moving(self._last):
            self._stop()

    def _rest(self, output: str) -> Any:
        if output != "velocity":
            return _TYPES[output]()
        joints = self.option("joints", 0)
        if not (isinstance(joints, int) and 0 < joints < 1000):
            raise InputError("output velocity needs the number of joints: add -p joints:=N")
        return Float64MultiArray(data=[0.0] * joints)

    def _now(self) -> float:
        return timing.now(self) if self._pausing_clock else time.monotonic()

    def _hear(self, command: Any) -> None:
        self._last = command
        self._watchdog.hear(self._now(), _moving(command))
        if self._listening and 0 < self._now() < 1e-3:
            self._listening.publish(Empty())

    def _stop(self) -> None:
        stop = type(self._last)()
        if isinstance(stop, Float64MultiArray):
            stop.data = [0.0] * len(self._last.data)
        elif isinstance(stop, TwistStamped):
            stop.header.frame_id = self._last.header.frame_id
            stop.header.stamp = self.get_clock().now().to_msg()
        self._stops.publish(stop)
        if _moving(self._last):
            self.get_logger().error(
                f"commands on {self._stops.topic_name} ceased; stopping the robot"
            )


def _moving(command: Any) -> bool:
    if isinstance(command, Float64MultiArray):
        return any(command.data)
    twist = getattr(command, "twist", command)
    return bool(messages.vector(twist.linear).any() or messages.vector(twist.angular).any())


NODE = WatchdogNode
