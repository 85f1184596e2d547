"""The robot's side of the reflex node's topics, over real DDS."""

import array
import itertools
import os
import signal
import subprocess
import threading
import time

import numpy as np
from clc.msg import ReflexStatus
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import PointCloud2, PointField
from std_srvs.srv import Trigger

from support.command import CLC

_numbers = itertools.count()


def new_namespace():
    return f"/test_{os.getpid()}_{next(_numbers)}"


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.005)
    return result


def cloud(points, frame="odom", dtype="<f4", names="xyz"):
    """With a field before x, and padding after z, as drivers have."""
    size = np.dtype(dtype).itemsize
    rows = np.zeros((len(points), 5), dtype)
    rows[:, 1:4] = np.reshape(points, (-1, 3))
    kind = PointField.FLOAT32 if size == 4 else PointField.FLOAT64
    fields = [
        PointField(name=name, offset=size * i, datatype=kind, count=1)
        for i, name in enumerate(["intensity", *names])
    ]
    message = PointCloud2(
        height=1, width=len(rows), fields=fields, point_step=5 * size, row_step=rows.nbytes
    )
    message.header.frame_id, message.is_bigendian = frame, dtype[0] == ">"
    message.data = array.array("B", rows.tobytes())
    return message


def change(peer, **values):
    parameters = [
        Parameter(name.replace("__", "."), value=value).to_parameter_msg()
        for name, value in values.items()
    ]
    return peer.call(
        "reflex/set_parameters_atomically", SetParametersAtomically, parameters=parameters
    ).result


class Peer:
    """A node that spins on its own thread."""

    def __init__(self, namespace):
        self.namespace = namespace
        self._context = Context()
        self._context.init()
        self.node = Node("peer", namespace=namespace, context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._spinning = True
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def _spin(self):
        while self._spinning:
            self._executor.spin_once(timeout_sec=0.02)

    def call(self, name, kind=Trigger, /, **fields):
        client = self.node.create_client(kind, name)
        assert client.wait_for_service(30)
        # DDS may drop the reply to a client that its server has not yet discovered.
        for _ in range(5):
            if response := client.call(kind.Request(**fields), timeout_sec=10):
                return response
        raise AssertionError(f"{name} does not answer")

    def close(self):
        self._spinning = False
        self._thread.join()
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.shutdown()


class Robot(Peer):
    """Streams whatever its attributes hold. None is silence."""

    def __init__(self, *ros_arguments):
        super().__init__(new_namespace())
        # This robot never moves, whatever it is told.
        patient = ("-p", "failsafes.controller_unresponsive.limit:=50")
        self._arguments = [*ros_arguments, *patient, "-r", f"__ns:={self.namespace}"]
        self.position, self.body_velocity, self.attitude = (0, 0, 3), (0, 0, 0), (0, 0, 0, 1)
        self.cloud = cloud([(15, 15, 3)])
        self.request, self.frame, self.stamp_offset = (1, 0, 0), "odom", 0.0
        self.status = self.command = None
        self.causes = set()  # Every one so far, however brief.
        self.variance = 0.0
        self.others = {}  # Further messages to stream, by topic.
        self._publishers = {}
        node = self.node
        self._odometry = node.create_publisher(Odometry, "odom", qos_profile_sensor_data)
        self._points = node.create_publisher(PointCloud2, "points", 1)
        self._requests = node.create_publisher(TwistStamped, "cmd_vel_in", 1)
        node.create_subscription(ReflexStatus, "reflex/status", self._on_status, 100)
        node.create_subscription(TwistStamped, "cmd_vel", lambda m: setattr(self, "command", m), 1)
        node.create_timer(0.02, self._stream)
        self.start()

    def start(self):
        self.status = self.command = None
        self.process = subprocess.Popen([*CLC, "node", "reflex", "--ros-args", *self._arguments])

    def stop(self, number=signal.SIGINT):
        self.process.send_signal(number)
        return self.process.wait(20)

    def close(self):
        if self.process.poll() is None:
            self.stop()
        super().close()

    def sends(self, velocity, tolerance=1e-6):
        """Waits for this command."""

        def arrived():
            v = self.command and self.command.twist.linear
            return v and np.allclose([v.x, v.y, v.z], velocity, rtol=0, atol=tolerance)

        wait_until(arrived)

    def reports(self, cause):
        wait_until(lambda: self.status and cause in self.status.causes.split(","))

    def _on_status(self, status):
        self.status = status
        self.causes.update(status.causes.split(","))

    def _stream(self):
        stamp = self.node.get_clock().now().to_msg()
        stamp.sec += int(self.stamp_offset)
        if (position := self.position) is not None:
            odometry = Odometry(child_frame_id="base_link")
            odometry.header.stamp, odometry.header.frame_id = stamp, "odom"
            p, q, v = (
                odometry.pose.pose.position,
                odometry.pose.pose.orientation,
                odometry.twist.twist.linear,
            )
            p.x, p.y, p.z = map(float, position)
            q.x, q.y, q.z, q.w = map(float, self.attitude)
            v.x, v.y, v.z = map(float, self.body_velocity)
            odometry.pose.covariance[7] = self.variance
            self._odometry.publish(odometry)
        if (points := self.cloud) is not None:
            points.header.stamp = stamp
            self._points.publish(points)
        for topic, message in list(self.others.items()):
            if topic not in self._publishers:
                self._publishers[topic] = self.node.create_publisher(type(message), topic, 1)
            if hasattr(message, "header"):
                message.header.stamp = stamp
            self._publishers[topic].publish(message)
        if (request := self.request) is not None:
            twist = TwistStamped()
            twist.header.stamp, twist.header.frame_id = stamp, self.frame
            twist.twist.linear.x, twist.twist.linear.y, twist.twist.linear.z = map(float, request)
            self._requests.publish(twist)
