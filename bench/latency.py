"""Message in to command out over DDS: the reflex node beside bare relays.

All are timed by this process, from before it publishes until it has taken the answer. It waits
without an executor, whose own overhead is as large as what is measured. In the second round a
Python thread spins inside the reflex's node, and the input is a scan with a hazard in it. In the
third, the skill library verifies a card all the while.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager

import numpy as np
import rclpy
from common import table
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from rclpy.impl.implementation_singleton import rclpy_implementation as _rclpy
from rclpy.qos import qos_profile_sensor_data
from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import PointCloud2
from support.cards import hop
from support.command import CLC
from support.ros_robot import cloud

from clc_ros.core import paths
from clc_ros.core.policy import Policy
from clc_ros.skills.registry import Registry
from clc_ros.store import Store

SAMPLES = 3000
RCLPY_RELAY = """
import rclpy
import rclpy.executors
from geometry_msgs.msg import TwistStamped
from rclpy.qos import qos_profile_sensor_data
rclpy.init()
node = rclpy.create_node("relay")
out = node.create_publisher(TwistStamped, "cmd_vel", 10)
node.create_subscription(TwistStamped, "cmd_vel_in", out.publish, qos_profile_sensor_data)
try:
    rclpy.spin(node)
except rclpy.executors.ExternalShutdownException:
    pass
"""
RCL_RELAY = "import _clc_bare_relay; _clc_bare_relay.run('/d')"
BUSY_CLC = """
import threading
from clc_ros.cli import main
def spin():
    while True:
        pass
threading.Thread(target=spin, daemon=True).start()
main()
"""
# The probe's drone never moves, whatever it is told.
REFLEX = ["node", "reflex", "--ros-args", "--params-file", paths.DRONE_CONFIG]
REFLEX += ["-p", "failsafes.controller_unresponsive.action:=filter"]
RNG = np.random.default_rng(0)
CLUTTER = RNG.uniform([4, -5, 0], [9, 5, 8], (999, 3))


class Probe:
    def __init__(self, namespace):
        node = self._node = rclpy.create_node("probe", namespace=namespace)
        self._requests = node.create_publisher(TwistStamped, "cmd_vel_in", 1)
        self._odometry = node.create_publisher(Odometry, "odom", qos_profile_sensor_data)
        self._points = node.create_publisher(PointCloud2, "points", qos_profile_sensor_data)
        self._answers = node.create_subscription(TwistStamped, "cmd_vel", print, 10).handle
        self._wait_set = _rclpy.WaitSet(1, 0, 0, 0, 0, 0, node.context.handle)
        self._clear, self._hazard = (cloud([*CLUTTER, (x, 0, 3)]) for x in (9, 0.6))

    def command(self):
        """Milliseconds until a request comes out again; None if it does not."""
        odometry, request, speed = Odometry(), TwistStamped(), RNG.uniform(0.1, 1)
        odometry.header.frame_id, odometry.pose.pose.position.z = "odom", 3.0
        request.header.frame_id, request.twist.linear.x = "odom", speed
        self._odometry.publish(self._stamped(odometry))
        self._points.publish(self._stamped(self._clear))
        return self._time(self._requests, request, lambda x: x == speed)

    def hazard(self):
        """Milliseconds from a scan with a point inside the margin to a command that stops."""
        if self.command() is None:
            return None
        return self._time(self._points, self._stamped(self._hazard), lambda x: x <= 0)

    def _stamped(self, message):
        message.header.stamp = self._node.get_clock().now().to_msg()
        return message

    def _time(self, publisher, message, is_answer):
        data = serialize_message(message)
        time.sleep(0.003)
        while self._answers.take_message(TwistStamped, True):
            pass
        began = time.perf_counter()
        publisher.publish(data)
        while time.perf_counter() - began < 0.1:
            self._wait_set.clear_entities()
            self._wait_set.add_subscription(self._answers)
            self._wait_set.wait(100_000_000)
            taken = self._answers.take_message(TwistStamped, True)
            ended = time.perf_counter()
            if taken and is_answer(deserialize_message(taken[0], TwistStamped).twist.linear.x):
                return 1e3 * (ended - began)
        return None


@contextmanager
def contender(namespace, *command):
    child = subprocess.Popen([*command, "--ros-args", "-r", f"__ns:=/{namespace}"])
    try:
        yield Probe(namespace)
    finally:
        child.terminate()
        child.wait()


def race(pings):
    """They take turns, so that load falls on all alike."""
    if not any(None not in [ping() for ping in pings.values()] for _ in range(300)):
        sys.exit("a contender does not answer")
    samples = np.array([[ping() for ping in pings.values()] for _ in range(SAMPLES)], dtype=float)
    return [
        [name, *(f"{ms:.2f} ms" for ms in np.nanpercentile(each, [50, 99])), np.isnan(each).sum()]
        for name, each in zip(pings, samples.T, strict=True)
    ]


os.environ.update(
    ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_DOMAIN_ID="97", ROS_STATIC_PEERS=""
)
rclpy.init()
with (
    contender("a", *CLC, *REFLEX) as reflex,
    contender("b", sys.executable, "-c", RCLPY_RELAY) as relay,
):
    rows = race({"Reflex, command": reflex.command, "Bare rclpy relay": relay.command})
with (
    contender("c", sys.executable, "-c", BUSY_CLC, *REFLEX) as reflex,
    contender("d", sys.executable, "-c", RCL_RELAY) as relay,
):
    rows += race(
        {"Reflex with a busy Python thread, hazard": reflex.hazard, "Bare rcl relay": relay.command}
    )
with tempfile.TemporaryDirectory() as store:
    endless = hop(definition={"steps": [{"wait": {"seconds": 3000}}]}, variables={}, routes=[[]])
    Registry(Store(store), Policy()).enter(endless)
    library = ["node", "skill_library", "--store", store, "--ros-args"]
    with (
        contender("e", *CLC, *library, "--params-file", paths.DRONE_CONFIG),
        contender("f", *CLC, *REFLEX) as reflex,
    ):
        time.sleep(10)  # Until the library has begun to verify.
        rows += race({"Reflex while a skill is verified, command": reflex.command})
table(["", "Median", "p99", "Lost"], rows)
