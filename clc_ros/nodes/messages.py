"""Conversions between ROS messages and the core's types, and the stack's QoS."""

from array import array
from collections.abc import Iterable
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from pydantic.fields import FieldInfo
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from clc_ros.core.parameters import unit_and_range
from clc_ros.core.robot import ReflexReport, State
from clc_ros.core.rotations import rotation, yaw_of
from clc_ros.core.schema import Array

LATCHED = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
LATEST = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def best_effort(depth: int) -> QoSProfile:
    """Matches reliable publishers too."""
    return QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)


def seconds(stamp: Any) -> float:
    return float(stamp.sec + 1e-9 * stamp.nanosec)


def to_stamp(t: float) -> Any:
    sec, nanosec = divmod(round(t * 1e9), 1_000_000_000)
    return Time(sec=sec, nanosec=nanosec)


def vector(message: Any) -> Array:
    return np.array([message.x, message.y, message.z])


def assign(message: Any, values: Array) -> None:
    message.x, message.y, message.z = values.tolist()


def state(odometry: Any) -> State:
    pose = odometry.pose.pose
    q = pose.orientation
    world_from_body = rotation(np.array([q.w, q.x, q.y, q.z]))
    velocity = world_from_body @ vector(odometry.twist.twist.linear)
    return State(
        seconds(odometry.header.stamp), vector(pose.position), velocity, yaw_of(world_from_body)
    )


class JointReader:
    """Joint states by name, from messages in any order, with other joints or without velocity."""

    def __init__(self, joints: tuple[str, ...]) -> None:
        self._joints = joints
        self._last: State | None = None

    def read(self, message: Any) -> State | None:
        """None for a message that lacks one of the joints."""
        names = list(message.name)
        if len(message.position) != len(names) or not set(names).issuperset(self._joints):
            return None
        places = [names.index(name) for name in self._joints]
        t, position, last = (
            seconds(message.header.stamp),
            np.array(message.position)[places],
            self._last,
        )
        if len(message.velocity) == len(names):
            velocity = np.array(message.velocity)[places]
        elif last and t > last.t:
            velocity = (position - last.position) / (t - last.t)
        else:
            velocity = np.zeros(len(places))
        self._last = State(t, position, velocity)
        return self._last


def reflex_report(status: Any) -> ReflexReport:
    is_arm = len(status.joint_sent) > 0
    return ReflexReport(
        t=seconds(status.header.stamp),
        mode=status.mode,
        causes=tuple(filter(None, status.causes.split(","))),
        phase=status.phase,
        requested=np.array(status.joint_requested) if is_arm else vector(status.requested),
        sent=np.array(status.joint_sent) if is_arm else vector(status.sent),
        speed=status.speed,
        obstacle_clearance=status.obstacle_clearance,
        fence_clearance=status.fence_clearance,
        latched=tuple(filter(None, status.latched.split(","))),
    )


def parameter_values(parameters: Iterable[Any]) -> dict[str, Any]:
    return {p.name: list(p.value) if isinstance(p.value, array) else p.value for p in parameters}


def descriptor(field: FieldInfo) -> Any:
    """The type is left open, so that 5 and 5.0 are the same."""
    unit, low, high = unit_and_range(field)
    text = (field.description or "") + (f" ({unit})" if unit else "")
    result = ParameterDescriptor(description=text, dynamic_typing=True)
    if low is not None and high is not None:
        if field.annotation is int:
            result.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
        else:
            result.floating_point_range = [
                FloatingPointRange(from_value=float(low), to_value=float(high))
            ]
    return result
