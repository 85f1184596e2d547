"""Depth images, laser scans and the vehicle's health, over DDS."""

import array
import signal
import time
from contextlib import closing

import numpy as np
import pytest
from geometry_msgs.msg import Twist, Vector3
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import BatteryState, CameraInfo, Image, LaserScan
from support.ros_robot import Robot, cloud, wait_until

from clc_ros.core import paths

pytestmark = pytest.mark.ros

AHEAD, STOP = (1, 0, 0), (0, 0, 0)
SOURCES = """timeout: 0.5
      sources:
        camera: {type: depth, topic: front/depth, fov: [1.518, 1.012], mount: {xyz: [0.1, 0, 0]}}
        laser: {type: scan, topic: scan, fov: [6.283, 0.6]}
        rear: {topic: points, fov: [1.5, 1.0], optical: true, mount: {rpy: [0, 0, 3.1416]}}"""


def depth(metres, encoding="32FC1"):
    """Far away, but for the pixels from `metres`, a mapping from (row, column)."""
    pixels = np.full((48, 64), 15.0)
    for place, value in metres.items():
        pixels[place] = value
    data = (pixels.astype("<f4") if encoding == "32FC1" else (1e3 * pixels).astype("<u2")).tobytes()
    return Image(
        height=48, width=64, encoding=encoding, step=len(data) // 48, data=array.array("B", data)
    )


def scan(**metres):
    ranges = [metres.get(side, float("inf")) for side in ("ahead", "left", "behind", "right")]
    return LaserScan(angle_increment=np.pi / 2, range_min=0.1, range_max=20.0, ranges=ranges)


@pytest.fixture
def robot(tmp_path):
    config = tmp_path / "three.yaml"
    config.write_text(paths.DRONE_CONFIG.read_text().replace("timeout: 0.5", SOURCES))
    with closing(Robot("-p", f"config:={config}")) as made:
        info = CameraInfo(height=48, width=64, k=[34.0, 0, 32, 0, 34, 24, 0, 0, 1])
        made.others = {"front/camera_info": info, "front/depth": depth({}), "scan": scan()}
        made.cloud = cloud([(0, 0, 15)], "rear_optical")
        made.sends(AHEAD)
        yield made


def test_one_silent_source_stops_it_and_is_named(robot):
    del robot.others["scan"]
    robot.reports("sensor_stale")
    wait_until(lambda: robot.status.failed_sources == "laser")
    robot.sends(STOP)


def test_a_depth_image_is_placed_by_its_calibration(robot):
    for encoding in ("32FC1", "16UC1"):
        robot.others["front/depth"] = depth({(24, 32): 0.55}, encoding)
        robot.sends(STOP, 0.01)
        wait_until(lambda: robot.status.obstacle_clearance == pytest.approx(0.15, abs=0.1))
        robot.others["front/depth"] = depth({(24, 32): 0.0}, encoding)  # No reading.
        robot.sends(AHEAD)
    robot.request = (0.6, 0.4, 0)
    robot.others["front/depth"] = depth({(24, 5): 0.42})  # Ahead and to the left.
    robot.reports("obstacle")
    robot.others["front/depth"] = depth({(24, 63): 0.6})
    robot.sends((0.6, 0.4, 0))
    robot.others["front/depth"] = depth({}, "rgb8")
    robot.reports("sensor_blind")


def test_a_laser_scan_and_an_optical_cloud_are_placed(robot):
    robot.request, robot.others["scan"] = (0, 1, 0), scan(left=0.65)
    robot.sends(STOP, 0.01)
    robot.others["scan"] = scan(right=0.7)
    robot.sends((0, 1, 0))
    robot.others["scan"] = scan(ahead=np.nan, left=np.nan, behind=0.0, right=np.nan)
    robot.reports("sensor_blind")
    robot.others["scan"], robot.request = scan(), (-1, 0, 0)
    robot.sends((-1, 0, 0))
    robot.cloud = cloud([(0, 0, 0.65)], "rear_optical")
    robot.sends(STOP, 0.01)


def test_tilt_and_covariance_come_from_the_odometry(robot):
    robot.variance = 4.0
    robot.reports("localisation_uncertain")
    robot.attitude = Rotation.from_euler("x", 70, degrees=True).as_quat()
    robot.reports("tilt")


def test_a_battery_in_percent_lands_it_at_its_last_percent(robot):
    robot.others["battery"] = BatteryState(percentage=20.0)
    robot.reports("battery_low")
    robot.others["battery"] = BatteryState(percentage=1.0)
    wait_until(
        lambda: robot.status.latched == "battery_critical" and robot.command.twist.linear.z < 0
    )


def test_a_frozen_loop_reports_its_missed_deadline(robot):
    robot.process.send_signal(signal.SIGSTOP)
    time.sleep(0.5)
    robot.causes.clear()
    robot.process.send_signal(signal.SIGCONT)
    wait_until(lambda: "deadline_missed" in robot.causes)
    robot.sends(AHEAD)


def test_a_plain_twist_is_relative_to_the_heading(robot):
    robot.request, robot.attitude = None, Rotation.from_euler("z", 90, degrees=True).as_quat()
    robot.others["cmd_vel_in_unstamped"] = Twist(linear=Vector3(x=0.8))
    robot.sends((0, 0.8, 0))
