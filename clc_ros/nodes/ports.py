"""The router's side of a reflex's topics: the robot's state in, and commands out."""

from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from clc_ros.core.robot import Command, State
from clc_ros.core.tool import ToolState
from clc_ros.nodes import messages


class DronePort:
    topic = "odom"

    def __init__(self, node: Node, on_state: Callable[[State], None]) -> None:
        self.tool: ToolState | None = None
        self._on_state = on_state
        self._header: Any = None
        self._commands = node.create_publisher(TwistStamped, "cmd_vel_in", 1)
        node.create_subscription(Odometry, self.topic, self._read, messages.best_effort(1))

    def send(self, command: Command) -> None:
        twist = TwistStamped(header=self._header)
        messages.assign(twist.twist.linear, command.velocity)
        twist.twist.angular.z = command.yaw_rate
        self._commands.publish(twist)

    def _read(self, odometry: Any) -> None:
        self._header = odometry.header
        self._on_state(messages.state(odometry))


class ArmPort:
    topic = "joint_states"

    def __init__(
        self, node: Node, joints: tuple[str, ...], on_state: Callable[[State], None]
    ) -> None:
        self.tool = ToolState()  # By the reflex's word, which outlives a router.
        self._joints, self._on_state = joints, on_state
        self._reader = messages.JointReader(joints)
        self._stamp: Any = None
        self._commands = node.create_publisher(JointState, "joint_velocity_in", 1)
        node.create_subscription(JointState, self.topic, self._read, messages.best_effort(5))
        node.create_subscription(String, "reflex/tool", self._read_tool, messages.LATEST)

    def send(self, command: Command) -> None:
        request = JointState(name=self._joints, velocity=command.velocity.tolist())
        request.header.stamp = self._stamp
        self._commands.publish(request)

    def _read(self, message: Any) -> None:
        if state := self._reader.read(message):
            self._stamp = message.header.stamp
            self._on_state(state)

    def _read_tool(self, message: Any) -> None:
        self.tool = ToolState.model_validate_json(message.data)
