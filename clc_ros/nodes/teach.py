"""Listens to where the robot is, for `clc teach`. It has no publisher or client for the robot."""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from nav_msgs.msg import Odometry
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from clc_ros.core.errors import UnavailableError
from clc_ros.core.schema import Array
from clc_ros.nodes import messages, timing
from clc_ros.reflex.arm import ArmEnvelope
from clc_ros.reflex.robots import AnyEnvelope, envelope_from_json

_FOR_THE_REFLEX = 5.0  # s
_FOR_THE_ROBOT = 20.0  # s


class Listener:
    """`topics` has the robot's names for the stack's. `stop` is asked between messages."""

    def __init__(
        self,
        executor: SingleThreadedExecutor,
        namespace: str,
        topics: Mapping[str, str],
        stop: Callable[[], object],
    ) -> None:
        self._node = Node(f"teach_{os.getpid()}", namespace=namespace)
        self._executor, self._topics, self._stop = executor, topics, stop
        executor.add_node(self._node)

    def envelope(self) -> AnyEnvelope | None:
        """That of a running reflex."""
        heard: list[Any] = []
        self._node.create_subscription(String, "reflex/envelope", heard.append, messages.LATEST)
        self._wait(heard, _FOR_THE_REFLEX)
        return envelope_from_json(heard[0].data) if heard else None

    def positions(self, envelope: AnyEnvelope | None) -> Iterator[tuple[float, Array]]:
        """An arm's joints, or else a drone's centre, until it is stopped."""
        heard: list[tuple[float, Array]] = []
        arm = envelope.arm.joints if isinstance(envelope, ArmEnvelope) else ()
        joints = messages.JointReader(arm)

        def on_message(message: Any) -> None:
            t = messages.seconds(message.header.stamp) or time.monotonic()
            if not arm:
                heard.append((t, messages.vector(message.pose.pose.position)))
            elif state := joints.read(message):
                heard.append((t, state.position))

        kind, name = (JointState, "joint_states") if arm else (Odometry, "odom")
        topic = self._node.resolve_topic_name(self._topics.get(name, name))
        self._node.create_subscription(kind, topic, on_message, messages.best_effort(1000))
        self._wait(heard, _FOR_THE_ROBOT)
        if not (heard or self._stop()):
            raise UnavailableError(
                f"the robot is not heard on {topic}; check --namespace, --profile and --config"
            )
        while not self._stop():
            yield from heard
            heard.clear()
            self._executor.spin_once(timeout_sec=0.05)

    def _wait(self, heard: list[Any], seconds: float) -> None:
        timing.spin_until(self._executor, lambda: heard or self._stop(), seconds)
