"""Command in to command out over DDS: the reflex node beside a bare rclpy relay.

Both are timed by this process, from before it publishes until it has taken the answer. It waits
without an executor, whose own overhead is as large as what is measured.
"""

import os
import subprocess
import sys
import time

import numpy as np
import rclpy
from common import table
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from rclpy.impl.implementation_singleton import rclpy_implementation as _rclpy
from rclpy.qos import qos_profile_sensor_data
from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import PointCloud2
from support.command import CLC
from support.ros_robot import cloud

from clc_ros.core import paths

SAMPLES = 3000
RELAY = """
import rclpy
import rclpy.executors
from geometry_msgs.msg import TwistStamped
from rclpy.qos import qos_profile_sensor_data
rclpy.init()
node = rclpy.create_node("relay", namespace="relay")
out = node.create_publisher(TwistStamped, "cmd_vel", 10)
node.create_subscription(TwistStamped, "cmd_vel_in", out.publish, qos_profile_sensor_data)
try:
    rclpy.spin(node)
except rclpy.executors.ExternalShutdownException:
    pass
"""


class Probe:
    def __init__(self, namespace):
        self.node = rclpy.create_node("probe", namespace=namespace)
        self._requests = self.node.create_publisher(TwistStamped, "cmd_vel_in", 1)
        self._answers = self.node.create_subscription(TwistStamped, "cmd_vel", print, 10).handle
        self._wait_set = _rclpy.WaitSet(1, 0, 0, 0, 0, 0, self.node.context.handle)

    def ping(self, value):
        """Milliseconds, or None if no answer comes."""
        while self._answers.take_message(TwistStamped, True):
            pass
        request = TwistStamped()
        request.header.frame_id, request.twist.linear.x = "odom", value
        data = serialize_message(request)
        began = time.perf_counter()
        self._requests.publish(data)
        while time.perf_counter() - began < 0.1:
            self._wait_set.clear_entities()
            self._wait_set.add_subscription(self._answers)
            self._wait_set.wait(100_000_000)
            taken = self._answers.take_message(TwistStamped, True)
            ended = time.perf_counter()
            if taken and deserialize_message(taken[0], TwistStamped).twist.linear.x == value:
                return 1e3 * (ended - began)
        return None


def main():
    rclpy.init()
    probes = {"Reflex node, 1,000 points": Probe("reflex"), "Bare rclpy relay": Probe("relay")}
    robot = next(iter(probes.values())).node
    odometry_out = robot.create_publisher(Odometry, "odom", qos_profile_sensor_data)
    points_out = robot.create_publisher(PointCloud2, "points", qos_profile_sensor_data)
    rng = np.random.default_rng(0)
    points, odometry = cloud(rng.uniform([4, -5, 0], [9, 5, 8], (1000, 3))), Odometry()
    odometry.header.frame_id, odometry.pose.pose.position.z = "odom", 3.0

    def ping_all():
        odometry.header.stamp = points.header.stamp = robot.get_clock().now().to_msg()
        odometry_out.publish(odometry)
        points_out.publish(points)
        return [
            (time.sleep(0.003), probe.ping(rng.uniform(0.1, 1)))[1] for probe in probes.values()
        ]

    if not any(None not in ping_all() for _ in range(200)):
        sys.exit("a contender does not answer")
    columns = np.array([ping_all() for _ in range(SAMPLES)], dtype=float).T
    table(
        ["", "Median", "p99", "Lost"],
        [
            [
                name,
                *(f"{ms:.2f} ms" for ms in np.nanpercentile(each, [50, 99])),
                np.isnan(each).sum(),
            ]
            for name, each in zip(probes, columns, strict=True)
        ],
    )


os.environ.update(
    ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_DOMAIN_ID="97", ROS_STATIC_PEERS=""
)
reflex = [
    *CLC,
    "node",
    "reflex",
    "--ros-args",
    "--params-file",
    paths.DRONE_CONFIG,
    "-r",
    "__ns:=/reflex",
]
children = [subprocess.Popen(command) for command in (reflex, [sys.executable, "-c", RELAY])]
try:
    main()
finally:
    for child in children:
        child.terminate()
        child.wait()
