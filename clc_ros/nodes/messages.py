"""Conversions between ROS messages and the core's types, and the stack's QoS."""

from array import array
from collections import deque
from collections.abc import Iterable
from typing import Any

import numpy as np
import sensor_msgs.msg
from builtin_interfaces.msg import Time
from pydantic.fields import FieldInfo
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from clc_ros.core.parameters import unit_and_range
from clc_ros.core.robot import ReflexReport, State
from clc_ros.core.rotations import rotation, yaw_of
from clc_ros.core.schema import Array
from clc_ros.reflex.sensors import MESSAGES

LATCHED = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
LATEST = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
SCANS = {kind: getattr(sensor_msgs.msg, name) for kind, name in MESSAGES.items()}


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


def attitude(q: Any) -> Array:
    return rotation(np.array([q.w, q.x, q.y, q.z]))


def state(odometry: Any) -> State:
    pose = odometry.pose.pose
    world_from_body = attitude(pose.orientation)
    velocity = world_from_body @ vector(odometry.twist.twist.linear)
    return State(
        seconds(odometry.header.stamp), vector(pose.position), velocity, yaw_of(world_from_body)
    )


class JointReader:
    """Joint states by name: in any order, in several messages, with or without velocity."""

    _WINDOW = 0.03  # s over which a missing velocity is taken from the positions

    def __init__(self, joints: tuple[str, ...]) -> None:
        self._places = {name: index for index, name in enumerate(joints)}
        self._position, self._velocity = np.full((2, len(joints)), np.nan)
        self._unheard = set(joints)
        self._earlier: deque[tuple[float, Array]] = deque(maxlen=1000)

    def read(self, message: Any) -> State | None:
        """None for a message about other joints, and until each of ours has been heard."""
        ours = [(i, name) for i, name in enumerate(message.name) if name in self._places]
        if len(message.position) != len(message.name):
            return None
        stated = len(message.velocity) == len(message.name)
        for index, name in ours:
            self._position[self._places[name]] = message.position[index]
            self._velocity[self._places[name]] = message.velocity[index] if stated else np.nan
            self._unheard.discard(name)
        if self._unheard or not ours:
            return None
        t, position, earlier = seconds(message.header.stamp), self._position.copy(), self._earlier
        earlier.append((t, position))
        while len(earlier) > 1 and (earlier[0][0] > t or t - earlier[1][0] >= self._WINDOW):
            earlier.popleft()
        moved = (position - earlier[0][1]) / max(t - earlier[0][0], self._WINDOW)
        return State(t, position, np.where(np.isnan(self._velocity), moved, self._velocity))


def reflex_report(status: Any) -> ReflexReport:
    return ReflexReport.of(status, seconds(status.header.stamp))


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
