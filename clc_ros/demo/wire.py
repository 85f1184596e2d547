"""The stack's messages as CDR without ROS, so that the sandbox's clips are real bags."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from clc_ros.core.robot import Command, ReflexReport
from clc_ros.core.schema import Array
from clc_ros.recorder.definitions import register, typestore
from clc_ros.recorder.flight_recorder import ARM_TOPICS, TOPICS
from clc_ros.sim.arm import simulator as arm
from clc_ros.sim.simulator import BODY_FRAME, SENSOR_FRAME, WORLD_FRAME, Reading, cloud_bytes

_NO_COVARIANCE = np.zeros(36)


def encode(
    reading: Reading, command: Command | None, report: ReflexReport
) -> Iterator[tuple[str, bytes]]:
    """Each topic of one step with its message."""
    header = _header(reading.t, WORLD_FRAME)
    messages = {"odom": _odometry(header, reading)}
    if "points" in reading.scans:
        messages["points"] = _cloud(
            _header(reading.t, SENSOR_FRAME), cloud_bytes(reading.scans["points"])
        )
    if command:
        messages["cmd_vel_in"] = _make(
            TOPICS["cmd_vel_in"], header, _twist(command.velocity, command.yaw_rate)
        )
    messages["cmd_vel"] = _make(TOPICS["cmd_vel"], header, _twist(report.sent, report.yaw_rate))
    messages["reflex/status"] = _status(header, report)
    return _serialized(messages)


def encode_arm(
    joints: tuple[str, ...], reading: arm.ArmReading, command: Command | None, report: ReflexReport
) -> Iterator[tuple[str, bytes]]:
    header, nothing = _header(reading.t, arm.WORLD_FRAME), np.empty(0)

    def joint_state(position: Array, velocity: Array) -> Any:
        return _make(ARM_TOPICS["joint_states"], header, list(joints), position, velocity, nothing)

    centres = [_geometry("Point", *each[:3]) for each in reading.people.tolist()]
    messages = {
        "joint_states": joint_state(reading.position, reading.velocity),
        "people": _make(ARM_TOPICS["people"], header, centres, reading.people[:, 3].copy()),
    }
    if "points" in reading.scans:
        messages["points"] = _cloud(header, cloud_bytes(reading.scans["points"]))
    if command:
        messages["joint_velocity_in"] = joint_state(nothing, command.velocity)
    messages["joint_command"] = joint_state(nothing, report.sent)
    messages["reflex/status"] = _status(header, report)
    return _serialized(messages)


def encode_text(text: str) -> bytes:
    return next(_serialized({"": _make("std_msgs/msg/String", text)}))[1]


def decode(type_name: str, data: bytes) -> Any:
    return typestore().deserialize_cdr(data, type_name)


def _serialized(messages: dict[str, Any]) -> Iterator[tuple[str, bytes]]:
    for topic, message in messages.items():
        yield topic, bytes(typestore().serialize_cdr(message, message.__msgtype__))


def _make(type_name: str, *fields: Any) -> Any:
    register(type_name)
    return typestore().types[type_name](*fields)


def _geometry(name: str, *fields: Any) -> Any:
    return _make(f"geometry_msgs/msg/{name}", *fields)


def _header(t: float, frame: str) -> Any:
    stamp = _make("builtin_interfaces/msg/Time", *divmod(round(t * 1e9), 1_000_000_000))
    return _make("std_msgs/msg/Header", stamp, frame)


def _twist(velocity: Array, yaw_rate: float) -> Any:
    return _geometry(
        "Twist", _geometry("Vector3", *velocity.tolist()), _geometry("Vector3", 0.0, 0.0, yaw_rate)
    )


def _odometry(header: Any, reading: Reading) -> Any:
    w, x, y, z = reading.quaternion.tolist()
    pose = _geometry(
        "Pose", _geometry("Point", *reading.position.tolist()), _geometry("Quaternion", x, y, z, w)
    )
    twist = _twist(reading.velocity @ reading.world_from_body, 0.0)
    return _make(
        TOPICS["odom"],
        header,
        BODY_FRAME,
        _geometry("PoseWithCovariance", pose, _NO_COVARIANCE),
        _geometry("TwistWithCovariance", twist, _NO_COVARIANCE),
    )


def _cloud(header: Any, data: bytes) -> Any:
    fields = [
        _make("sensor_msgs/msg/PointField", name, 4 * i, 7, 1) for i, name in enumerate("xyz")
    ]
    raw = np.frombuffer(data, np.uint8)
    return _make(
        TOPICS["points"], header, 1, len(data) // 12, fields, False, 12, len(data), raw, False
    )


def _status(header: Any, report: ReflexReport) -> Any:
    commands = report.requested, report.sent
    linear = (np.zeros(3),) * 2 if report.of_joints else commands
    return _make(
        TOPICS["reflex/status"],
        header,
        report.mode,
        report.causes[0] if report.causes else "",
        ",".join(report.causes),
        ",".join(report.latched),
        "",
        report.phase,
        *(_geometry("Vector3", *each.tolist()) for each in linear),
        report.speed,
        report.obstacle_clearance,
        report.fence_clearance,
        np.nan,  # Nothing is published here, so there is no latency to measure.
        *(commands if report.of_joints else (np.empty(0),) * 2),
    )
