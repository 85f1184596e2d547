"""Live parameters, shadow mode, and what people watch."""

import json
import os
from contextlib import closing
from pathlib import Path

import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rcl_interfaces.srv import DescribeParameters
from std_msgs.msg import String
from support.ros_robot import Robot, change, cloud, wait_until
from visualization_msgs.msg import MarkerArray

from clc_ros.core import paths
from clc_ros.nodes.messages import LATEST

pytestmark = pytest.mark.ros

FILE = ("--params-file", str(paths.DRONE_CONFIG))


@pytest.fixture
def robot():
    with closing(Robot(*FILE)) as made:
        made.sends((1, 0, 0))
        yield made


def listen(robot, kind, topic, qos=1):
    heard = []
    robot.node.create_subscription(kind, topic, heard.append, qos)
    return heard


def test_a_change_takes_effect_whole_or_not_at_all(robot):
    envelopes = listen(robot, String, "reflex/envelope", LATEST)
    for bad, reason in [
        ({"geofence__max": [20.0, 20.0, 0.1]}, "min must be below max"),
        ({"obstacles__max_points": 5}, "only by a restart"),
        ({"vehicle__braking": -1}, "greater than or equal"),
    ]:
        result = change(robot, vehicle__max_speed=0.2, **bad)
        assert not result.successful
        assert reason in result.reason
    assert change(robot, vehicle__braking=2).successful
    wait_until(lambda: envelopes and json.loads(envelopes[-1].data)["vehicle"]["braking"] == 2)
    assert json.loads(envelopes[-1].data)["vehicle"]["max_speed"] == 5
    assert change(robot, vehicle__max_speed=0.5).successful
    robot.sends((0.5, 0, 0))
    assert change(
        robot, geofence__polygon=[-5.0, -5.0, 0.15, -5.0, 0.15, 5.0, -5.0, 5.0]
    ).successful
    robot.reports("geofence")


def test_parameters_have_units_and_ranges(robot):
    (found,) = robot.call(
        "reflex/describe_parameters", DescribeParameters, names=["vehicle.braking"]
    ).descriptors
    assert found.description.endswith("(m/s²)")
    assert found.floating_point_range[0].to_value == 50


def test_diagnostics_and_markers_show_what_it_sees(robot):
    reports = listen(robot, DiagnosticArray, "/diagnostics")
    drawings = listen(robot, MarkerArray, "reflex/markers")
    wait_until(lambda: reports and reports[-1].status[0].level == DiagnosticStatus.OK)
    robot.cloud = cloud([(0.65, 0, 3)])
    drawing = wait_until(lambda: drawings and (last := drawings[-1]).markers[-1].points and last)
    drawn = {each.ns: each for each in drawing.markers}
    assert drawn["nearest"].points[0].x == pytest.approx(0.65)
    assert max(point.z for point in drawn["fence"].points) == 10
    assert (drawn["cone"].header.frame_id, len(drawn["cone"].points)) == ("odom", 72)
    robot.cloud = None

    def blames_the_cloud():
        status = reports[-1].status[0]
        failed = {each.key: each.value for each in status.values}.get("failed sources")
        return (status.level, failed) == (DiagnosticStatus.ERROR, "points")

    wait_until(blames_the_cloud)


def test_in_shadow_it_decides_but_commands_nothing_and_locked_it_takes_no_change():
    with closing(Robot(*FILE, "-p", "shadow:=true", "-p", "locked:=true")) as robot:
        for wanted in ({"vehicle__max_speed": 9.0}, {"locked": False}):
            assert "the envelope is locked" in change(robot, **wanted).reason
        robot.cloud = cloud([(0.9, 0, 3)])
        robot.reports("obstacle")
        status = wait_until(lambda: (seen := robot.status).mode == "filter" and seen)
        assert status.sent.x < status.requested.x == 1
        assert (robot.node.count_publishers("cmd_vel"), robot.command) == (0, None)


def test_the_loop_is_pinned_and_a_denial_is_only_a_warning(capfd):
    core = max(os.sched_getaffinity(0))
    with closing(Robot(*FILE, "-p", f"realtime.cpu:={core}")) as robot:
        robot.sends((1, 0, 0))
        threads = Path(f"/proc/{robot.process.pid}/task").iterdir()
        assert {core} in [os.sched_getaffinity(int(each.name)) for each in threads]
    with closing(Robot(*FILE, "-p", "realtime.cpu:=1023")) as robot:
        robot.sends((1, 0, 0))
    assert "realtime.cpu was denied" in capfd.readouterr().err
