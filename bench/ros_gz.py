"""The profile ros_gz against `gz sim`, with the reflex killed in flight.

A few lines stand in for ros_gz_bridge, on the topics of config/ros_gz_bridge.yaml.
"""

import math
import os
import signal
import subprocess
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import common  # noqa: F401
import yaml
from geometry_msgs.msg import Twist
from gz import transport
from gz.msgs import clock_pb2, odometry_pb2, pointcloud_packed_pb2, twist_pb2
from nav_msgs.msg import Odometry
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import PointCloud2, PointField
from support.command import CLC, clc
from support.ros_robot import Peer, new_namespace, wait_until
from support.ros_stack import pid_of

from clc_ros.core import paths
from clc_ros.core.setup import spawn_point
from clc_ros.core.world import World
from clc_ros.nodes import messages
from clc_ros.reflex.envelope import Envelope
from clc_ros.sim.world_file import drone_world

os.environ.update(GZ_IP="127.0.0.1", GZ_PARTITION=f"clc-{os.getpid()}")
os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_DOMAIN_ID="29")
truth = {}


def copy(source, target, names="xyz"):
    for name in names:
        setattr(target, name, getattr(source, name))


def headed(source, target):
    target.header.stamp.sec, target.header.stamp.nanosec = (
        source.header.stamp.sec,
        source.header.stamp.nsec,
    )
    names = {each.key: each.value[0] for each in source.header.data}
    target.header.frame_id = names["frame_id"].replace("::", "/")
    return target, names


def clock(source):
    return Clock(clock=messages.to_stamp(source.sim.sec + 1e-9 * source.sim.nsec))


def odometry(source):
    target, names = headed(source, Odometry())
    target.child_frame_id = names["child_frame_id"]
    copy(source.pose.position, target.pose.pose.position)
    copy(source.pose.orientation, target.pose.pose.orientation, "xyzw")
    copy(source.twist.linear, target.twist.twist.linear)
    truth["state"] = messages.state(target)
    return target


def cloud(source):
    target, _ = headed(source, PointCloud2(data=source.data))
    copy(source, target, ("width", "height", "point_step", "row_step"))
    target.fields = [
        PointField(name=each.name, offset=each.offset, datatype=each.datatype + 1, count=each.count)
        for each in source.field
    ]
    return target


def twist(source):
    target = twist_pb2.Twist()
    copy(source.linear, target.linear), copy(source.angular, target.angular)
    return target


TYPES = {
    "gz.msgs.Clock": (clock_pb2.Clock, Clock, clock),
    "gz.msgs.Odometry": (odometry_pb2.Odometry, Odometry, odometry),
    "gz.msgs.PointCloudPacked": (pointcloud_packed_pb2.PointCloudPacked, PointCloud2, cloud),
    "gz.msgs.Twist": (twist_pb2.Twist, Twist, twist),
}


def bridge(ros, gazebo, entry):
    theirs, ours, convert = TYPES[entry["gz_type_name"]]
    if entry["direction"] == "GZ_TO_ROS":
        out = ros.create_publisher(ours, entry["ros_topic_name"], 10)
        gazebo.subscribe(theirs, entry["gz_topic_name"], lambda m: out.publish(convert(m)))
    else:
        out = gazebo.advertise(entry["gz_topic_name"], theirs)
        ros.create_subscription(
            ours, entry["ros_topic_name"], lambda m: out.publish(convert(m)), 10
        )


def speed():
    return math.hypot(*truth["state"].velocity)


with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:

    def start(*words):
        process = subprocess.Popen(words)
        stack.callback(process.wait)
        stack.callback(process.send_signal, signal.SIGINT)

    site, namespace = World.from_yaml(paths.DEMO_WORLD), new_namespace()
    world = drone_world(Envelope.from_yaml(paths.DRONE_CONFIG), site, spawn_point(site), speed=1.0)
    Path(folder, "world.sdf").write_text(world)
    peer, gazebo = stack.enter_context(closing(Peer(namespace))), transport.Node()
    for entry in yaml.safe_load((paths.SHARE / "config/ros_gz_bridge.yaml").read_text()):
        bridge(peer.node, gazebo, entry)
    stack.callback(lambda: [gazebo.unsubscribe(each) for each in gazebo.subscribed_topics()])
    start("gz", "sim", "-s", "-r", "--headless-rendering", f"{folder}/world.sdf")
    where = ("--namespace", namespace)
    files = ("--world", paths.DEMO_WORLD, "--store", folder)
    start(*CLC, "up", "--profile", "ros_gz", "--use-sim-time", *where, *files)
    wait_until(lambda: clc("task", "takeoff", "height=8", *where).returncode == 0, 300)
    print(clc("doctor", *where).stdout)
    start(*CLC, "task", "goto", "to=-18,18,8", *where)
    wait_until(lambda: speed() > 2, 120)
    reflex, before = pid_of("reflex", namespace), truth["state"]
    os.kill(reflex, signal.SIGKILL)
    wait_until(lambda: speed() < 0.1, 60)
    after = truth["state"]
    print(
        f"The reflex was killed at {math.hypot(*before.velocity):.1f} m/s. At rest after "
        f"{after.t - before.t:.1f} s and {math.dist(after.position, before.position):.1f} m."
    )
