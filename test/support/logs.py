"""Logs of a known flight, as other programs write them: a circle of 2 m radius at 1 m/s."""

import math
import struct

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

ROS2, ROS1 = get_typestore(Stores.ROS2_JAZZY), get_typestore(Stores.ROS1_NOETIC)
RATE = 50


def circle(t):
    """The position and the velocity, east-north-up."""
    sin, cos = math.sin(t / 2), math.cos(t / 2)
    return (2 * cos, 2 * sin, 3.0), (-sin, cos, 0.0)


def make(kind, *fields, types=ROS2):
    return types.types[kind.replace("/", "/msg/")](*fields)


def header(t, frame="odom", types=ROS2):
    stamp = make("builtin_interfaces/Time", int(t), round(t % 1 * 1e9), types=types)
    return make("std_msgs/Header", *[0] * (types is ROS1), stamp, frame, types=types)


def odometry(stamp, position, velocity, types=ROS2):
    def geometry(kind, *fields):
        return make(f"geometry_msgs/{kind}", *fields, types=types)

    pose = geometry("Pose", geometry("Point", *position), geometry("Quaternion", 0, 0, 0, 1))
    twist = geometry("Twist", geometry("Vector3", *velocity), geometry("Vector3", 0, 0, 0))
    return make(
        "nav_msgs/Odometry",
        header(stamp, types=types),
        "base_link",
        geometry("PoseWithCovariance", pose, np.zeros(36)),
        geometry("TwistWithCovariance", twist, np.zeros(36)),
        types=types,
    )


def flight(seconds, topic="/odom", types=ROS2, start=100.0):
    """(topic, log time, message)"""
    for step in range(round(seconds * RATE) + 1):
        t = step / RATE
        yield topic, start + t, odometry(start + t, *circle(t), types)


def ros2_bag(path, rows, storage="MCAP", compression=None):
    writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
    if compression:
        writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    return _write(writer, rows, ROS2, ROS2.serialize_cdr) or path


def ros1_bag(path, rows, compression=None):
    writer = rosbag1.Writer(path)
    writer.chunk_threshold = 50_000
    if compression:
        writer.set_compression(writer.CompressionFormat[compression])
    return _write(writer, rows, ROS1, ROS1.serialize_ros1) or path


def _write(writer, rows, types, serialize):
    connections = {}
    with writer:
        for topic, t, message in rows:
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=types)
            writer.write(connections[topic], round(t * 1e9), serialize(message, kind))


_ULOG_TOPICS = {
    "vehicle_local_position": "float x;float y;float z;float vx;float vy;float vz;bool xy_valid;"
    "bool z_valid;bool v_xy_valid;bool v_z_valid;uint8_t xy_reset_counter;",
    "vehicle_status": "uint8_t arming_state;uint8_t nav_state;bool failsafe;",
    "actuator_motors": "float[2] control;",
}
_ULOG_CODES = ("6f5B", "3B", "2f")


def ulog_message(kind, body):
    return struct.pack("<Hc", len(body), kind.encode()) + body


def ulog(seconds, edit=lambda t, values: None, formats=_ULOG_TOPICS):
    """The file's messages. `edit` may change the values of each moment, and return a message."""
    yield b"ULog\x01\x12\x35\x01" + struct.pack("<Q", 100_000_000)
    yield ulog_message("B", bytes(40))
    for name, fields in formats.items():
        yield ulog_message("F", f"{name}:uint64_t timestamp;{fields}".encode())
    for id_, name in enumerate(_ULOG_TOPICS):
        yield ulog_message("A", struct.pack("<BH", 0, id_) + name.encode())
    for step in range(round(seconds * RATE) + 1):
        t = step / RATE
        (x, y, z), (vx, vy, vz) = circle(t)
        v = {"north": y, "valid": 1, "resets": 0, "mode": 3, "failsafe": 0, "motor": 0.5}
        yield edit(t, v) or b""
        rows = (
            (v["north"], x, -z, vy, vx, -vz, v["valid"], 1, 1, 1, v["resets"]),
            (2 if t < seconds else 1, v["mode"], v["failsafe"]),
            (v["motor"], v["motor"]),
        )
        for id_, (code, row) in enumerate(zip(_ULOG_CODES, rows, strict=True)):
            yield ulog_message("D", struct.pack(f"<HQ{code}", id_, round((100 + t) * 1e6), *row))
