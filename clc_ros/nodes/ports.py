"""The router's side of a reflex's topics: the robot's state in, and commands out."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from clc_ros.core.robot import Command, State
from clc_ros.core.schema import Array
from clc_ros.core.tool import ToolState
from clc_ros.nodes import messages

_SLOW = 0.05  # s of wall time from a state to its command


@dataclass(frozen=True)
class Pose:
    """What places a scan."""

    t: float
    position: Array
    attitude: Array | None = None  # A drone's, (3, 3) from its body to the world.
    frame: str | None = None  # The odometry's.
    child: str | None = None


class _Port:
    """A command has the stamp of the last state, by which the reflex refuses a late one."""

    topic: str

    def __init__(
        self, node: Node, kind: Any, depth: int, on_state: Callable[[State], None]
    ) -> None:
        self._on_state, self._heard_at = on_state, 0.0
        quality = messages.best_effort(depth)
        self._states = node.create_subscription(kind, self.topic, self._hear, quality)

    def send(self, command: Command) -> None:
        """If it was slow to come and the robot has gone on meanwhile, a stop is sent instead."""
        if time.monotonic() - self._heard_at > _SLOW and self._skip_waiting():
            command = replace(command, velocity=np.zeros_like(command.velocity), yaw_rate=0.0)
        self._publish(command)

    def _read(self, message: Any) -> State | None:
        raise NotImplementedError

    def _publish(self, command: Command) -> None:
        raise NotImplementedError

    def _hear(self, message: Any) -> None:
        if state := self._read(message):
            self._heard_at = time.monotonic()
            self._on_state(state)

    def _skip_waiting(self) -> bool:
        """Whether any state was waiting."""
        states, skipped = self._states, False
        for _ in range(states.qos_profile.depth):
            if taken := states.handle.take_message(states.msg_type, False):
                skipped |= self._read(taken[0]) is not None
        return skipped


class DronePort(_Port):
    topic = "odom"

    def __init__(self, node: Node, on_state: Callable[[State], None]) -> None:
        self.tool: ToolState | None = None
        self._odometry: Any = None
        self._commands = node.create_publisher(TwistStamped, "cmd_vel_in", 1)
        super().__init__(node, Odometry, 1, on_state)

    @property
    def pose(self) -> Pose | None:
        if (odometry := self._odometry) is None:
            return None
        pose, header = odometry.pose.pose, odometry.header
        place = messages.vector(pose.position), messages.attitude(pose.orientation)
        return Pose(
            messages.seconds(header.stamp), *place, header.frame_id, odometry.child_frame_id
        )

    def _publish(self, command: Command) -> None:
        twist = TwistStamped(header=self._odometry.header)
        messages.assign(twist.twist.linear, command.velocity)
        twist.twist.angular.z = command.yaw_rate
        self._commands.publish(twist)

    def _read(self, odometry: Any) -> State:
        self._odometry = odometry
        return messages.state(odometry)


class ArmPort(_Port):
    topic = "joint_states"

    def __init__(
        self, node: Node, joints: tuple[str, ...], on_state: Callable[[State], None]
    ) -> None:
        self.tool = ToolState()  # By the reflex's word, which outlives a router.
        self._joints = joints
        self._reader = messages.JointReader(joints)
        self.pose: Pose | None = None
        self._stamp: Any = None
        self._commands = node.create_publisher(JointState, "joint_velocity_in", 1)
        super().__init__(node, JointState, 5, on_state)
        node.create_subscription(String, "reflex/tool", self._read_tool, messages.LATEST)

    def _publish(self, command: Command) -> None:
        request = JointState(name=self._joints, velocity=command.velocity.tolist())
        request.header.stamp = self._stamp
        self._commands.publish(request)

    def _read(self, message: Any) -> State | None:
        if state := self._reader.read(message):
            self._stamp, self.pose = message.header.stamp, Pose(state.t, state.position)
        return state

    def _read_tool(self, message: Any) -> None:
        self.tool = ToolState.model_validate_json(message.data)
