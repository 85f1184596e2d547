"""The router's side of a reflex's topics: the robot's state in, and commands out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from clc_ros.core.robot import Command, State
from clc_ros.core.schema import Array
from clc_ros.core.tool import ToolState
from clc_ros.nodes import messages


@dataclass(frozen=True)
class Pose:
    """What places a scan."""

    t: float
    position: Array
    attitude: Array | None = None  # A drone's, (3, 3) from its body to the world.
    frame: str | None = None  # The odometry's.
    child: str | None = None


class DronePort:
    topic = "odom"

    def __init__(self, node: Node, on_state: Callable[[State], None]) -> None:
        self.tool: ToolState | None = None
        self._on_state = on_state
        self._odometry: Any = None
        self._commands = node.create_publisher(TwistStamped, "cmd_vel_in", 1)
        node.create_subscription(Odometry, self.topic, self._read, messages.best_effort(1))

    @property
    def pose(self) -> Pose | None:
        if (odometry := self._odometry) is None:
            return None
        pose, header = odometry.pose.pose, odometry.header
        place = messages.vector(pose.position), messages.attitude(pose.orientation)
        return Pose(
            messages.seconds(header.stamp), *place, header.frame_id, odometry.child_frame_id
        )

    def send(self, command: Command) -> None:
        twist = TwistStamped(header=self._odometry.header)
        messages.assign(twist.twist.linear, command.velocity)
        twist.twist.angular.z = command.yaw_rate
        self._commands.publish(twist)

    def _read(self, odometry: Any) -> None:
        self._odometry = odometry
        self._on_state(messages.state(odometry))


class ArmPort:
    topic = "joint_states"

    def __init__(
        self, node: Node, joints: tuple[str, ...], on_state: Callable[[State], None]
    ) -> None:
        self.tool = ToolState()  # By the reflex's word, which outlives a router.
        self._joints, self._on_state = joints, on_state
        self._reader = messages.JointReader(joints)
        self.pose: Pose | None = None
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
            self._stamp, self.pose = message.header.stamp, Pose(state.t, state.position)
            self._on_state(state)

    def _read_tool(self, message: Any) -> None:
        self.tool = ToolState.model_validate_json(message.data)
