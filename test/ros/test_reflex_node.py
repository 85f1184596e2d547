import signal
import time
from contextlib import closing

import numpy as np
import pytest
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from scipy.spatial.transform import Rotation
from std_msgs.msg import Bool
from support.command import clc
from support.ros_robot import Robot, cloud, wait_until

from clc_ros.core import paths

pytestmark = pytest.mark.ros

FILE = ("--params-file", str(paths.DRONE_CONFIG))
AHEAD, STOP = (1, 0, 0), (0, 0, 0)
FAR = [(15, 15, 3)]
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


@pytest.fixture
def robot(request):
    with closing(Robot(*FILE, *getattr(request, "param", ()))) as made:
        made.sends(AHEAD)
        yield made


def test_the_graph_shows_one_node_with_the_documented_topics(robot):
    def names(query):
        return {
            name.removeprefix(robot.namespace + "/") for name, _ in query("reflex", robot.namespace)
        }

    inputs = {"odom", "points", "cmd_vel_in", "emergency_stop", "reflex/phase"}
    inputs |= {"cmd_vel_in_unstamped", "battery"}
    wait_until(lambda: ("reflex", robot.namespace) in robot.node.get_node_names_and_namespaces())
    wait_until(lambda: names(robot.node.get_subscriber_names_and_types_by_node) == inputs)
    assert {"cmd_vel", "reflex/status"} <= names(robot.node.get_publisher_names_and_types_by_node)
    assert robot.command.header.frame_id == "odom"


def test_each_silent_input_stops_it_until_it_is_back(robot):
    for name, cause in [
        ("cloud", "sensor_stale"),
        ("position", "state_stale"),
        ("request", "command_stale"),
    ]:
        value = getattr(robot, name)
        setattr(robot, name, None)
        robot.reports(cause)
        robot.sends(STOP)
        setattr(robot, name, value)
        robot.sends(AHEAD)


def test_a_cloud_is_read_in_any_layout(robot):
    for dtype in ("<f4", "<f8", ">f4"):
        robot.cloud = cloud([(np.nan,) * 3, (0.65, 0, 3)], dtype=dtype)
        robot.sends(STOP, 0.01)
        robot.reports("obstacle")
        robot.cloud = cloud([(np.inf,) * 3], dtype=dtype)
        robot.sends(AHEAD)


def test_a_malformed_or_empty_cloud_means_blind(robot):
    short, wide = cloud(FAR * 3), cloud(FAR)
    short.data, wide.width, wide.height = short.data[:-9], 2**32 - 1, 2**32 - 1
    for bad in (
        cloud(FAR, names="xyw"),
        cloud([]),
        cloud([(np.nan,) * 3]),
        cloud([STOP], "lidar"),
        short,
        wide,
    ):
        robot.cloud = bad
        robot.reports("sensor_blind")
        robot.sends(STOP)
        robot.cloud = cloud(FAR)
        robot.sends(AHEAD)


@pytest.mark.parametrize(
    "robot",
    [
        (
            "-p",
            "obstacles.mount.xyz:=[0.0, 0.0, -1.0]",
            "-p",
            "obstacles.mount.rpy:=[0.0, 0.0, 1.5708]",
        )
    ],
    indirect=True,
)
def test_a_cloud_in_the_sensors_frame_is_placed_by_mount_and_pose(robot):
    # The body faces north and the sensor west, so what is east of the body is behind the sensor.
    robot.attitude = Rotation.from_euler("z", 90, degrees=True).as_quat()
    robot.cloud = cloud([(-0.65, 0, 1)], "lidar")
    robot.sends(STOP, 0.01)
    robot.cloud = cloud([(0.65, 0, 1)], "lidar")
    robot.sends(AHEAD, 0.01)


def test_odometrys_twist_is_in_the_body_frame(robot):
    robot.attitude, robot.body_velocity = (
        Rotation.from_euler("z", 90, degrees=True).as_quat(),
        (4, 0, 0),
    )
    robot.request, robot.cloud = (0, 1, 0), cloud([(3.2, 0, 3)])
    robot.sends((0, 1, 0))
    robot.cloud = cloud([(0, 3.2, 3)])
    robot.reports("obstacle")


def test_a_body_command_keeps_its_height_and_an_unknown_frame_is_refused(robot):
    robot.attitude = Rotation.from_euler("ZY", (90, 20), degrees=True).as_quat()
    robot.frame = "base_link"
    robot.sends((0, 1, 0))
    robot.frame = "camera"
    robot.reports("command_invalid")
    robot.sends(STOP)


def test_stamps_from_another_clock_stop_it(robot):
    robot.stamp_offset = 100
    robot.reports("clock")
    robot.sends(STOP)


def test_a_paused_simulation_clock_stops_it():
    with closing(Robot(*FILE, "-p", "use_sim_time:=true", "-r", "/clock:=clock")) as robot:
        clock = robot.node.create_publisher(Clock, "clock", 1)
        ticking = robot.node.create_timer(
            0.01, lambda: clock.publish(Clock(clock=robot.node.get_clock().now().to_msg()))
        )
        robot.sends(AHEAD)
        ticking.cancel()
        robot.position = robot.cloud = robot.request = None
        robot.reports("clock")
        robot.sends(STOP)


@pytest.mark.parametrize(
    "qos", [10, qos_profile_sensor_data, LATCHED], ids=["reliable", "best effort", "latched"]
)
def test_one_message_latches_the_emergency_stop_until_a_reset(robot, qos):
    button = robot.node.create_publisher(Bool, "emergency_stop", qos)
    wait_until(button.get_subscription_count)
    time.sleep(0.5)  # The other side of a volatile pair may not have matched yet.
    button.publish(Bool(data=True))
    robot.reports("emergency_stop")
    robot.sends(STOP)
    assert not robot.call("reflex/reset").success
    button.publish(Bool(data=False))
    time.sleep(0.3)
    assert robot.status.cause == "emergency_stop"
    wait_until(lambda: robot.call("reflex/reset").success)
    robot.sends(AHEAD)


def test_the_latch_survives_a_kill(robot):
    button = robot.node.create_publisher(Bool, "emergency_stop", LATCHED)
    button.publish(Bool(data=True))
    robot.reports("emergency_stop")
    robot.call("reflex/reset")  # Refused, and by its answer the latch is on disk.
    robot.node.destroy_publisher(button)
    robot.stop(signal.SIGKILL)
    time.sleep(0.2)
    robot.start()
    robot.reports("emergency_stop")
    assert robot.call("reflex/reset").success
    robot.sends(AHEAD)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_its_last_word_is_stop(robot, number):
    assert robot.stop(number) == 0
    robot.sends(STOP)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ((), "robot: is missing"),
        ((*FILE, "-p", "vehicle.brakng:=1.0"), "did you mean 'braking'"),
        (("--params-file", "absent.yaml"), "absent.yaml"),
    ],
)
def test_it_does_not_start_without_a_valid_envelope(words, message):
    result = clc("node", "reflex", "--ros-args", *words, timeout=60)
    assert result.returncode == 2
    assert message in result.stderr
