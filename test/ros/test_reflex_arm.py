"""The arm's node. Each start takes seconds, so one test covers all that one envelope can."""

import subprocess
from contextlib import closing

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import CameraInfo, Image, JointState
from std_msgs.msg import Bool, Float64MultiArray, String
from support.arm_paths import farthest, spline
from support.arm_robot import ARM, JOINTS, Arm, envelope_file
from support.arm_truth import sphere
from support.command import CLC
from support.ros_robot import change, cloud, wait_until
from visualization_msgs.msg import MarkerArray

from clc_ros.core.tool import ToolState
from clc_ros.nodes.messages import LATEST
from clc_ros.reflex.arm import ArmEnvelope

pytestmark = pytest.mark.ros

TURN = np.array([0, 0.5, 0, 0])
SWING = np.array([[0, 0, 0, 0], [0.1, 0.4, -0.3, 0], [0, 0.8, 0, -0.4]])
POST = {"type": "cylinder", "center": [-3, 0, 0], "radius": 0.1, "height": 1}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with closing(Arm(tmp_path_factory.mktemp("arm"), keep_out={"post": POST})) as made:
        yield made


@pytest.fixture
def arm(shared):
    """At rest, wherever the last test left it."""
    shared.people, shared.powered, shared.states = [], True, lambda: [shared.state()]
    shared.streams = {"points": cloud([(5, 5, 5)], "world")}
    shared.ready().until(lambda: not shared.dq.any())
    shared.path.clear()
    return shared


def swing(arm, seconds=1.5):
    """Toward the home pose's side, so that no number of swings reaches a limit."""
    side = 1 if arm.q[3] > ARM.home[3] - 0.1 else -1
    points, line = spline(arm.q + side * SWING, seconds)
    arm.follow(points)
    arm.until(lambda: np.abs(arm.dq).max() > 0.3)
    return line


def test_a_request_passes_by_name_and_silence_holds_the_position(arm):
    arm.request = TURN
    arm.until(lambda: arm.status.mode == "pass" and arm.dq == pytest.approx(TURN))
    assert arm.command.name == JOINTS
    assert list(arm.status.joint_requested) == list(arm.status.joint_sent) == list(TURN[::-1])
    assert (arm.status.phase, arm.status.header.frame_id) == ("free", "world")
    arm.request = None
    arm.reports("command_stale")
    arm.run(0.15)
    held = list(arm.control.data)
    arm.run(0.3)
    assert list(arm.control.data) == list(arm.command.position) == held


@pytest.mark.parametrize(
    "request_",
    [
        JointState(name=ARM.joints[:3], velocity=[0.1] * 3),
        JointState(name=ARM.joints, velocity=[0.1] * 3),
        JointState(name=[*ARM.joints, "turn"], velocity=[0.1] * 5),
        JointState(name=ARM.joints, velocity=[np.nan] * 4),
    ],
)
def test_a_command_that_is_not_one_number_for_each_joint_moves_nothing(arm, request_):
    arm.streams["joint_velocity_in"] = request_
    arm.reports("command_invalid")
    assert np.ptp(arm.path, axis=0).max() == 0


def test_states_may_come_in_parts_and_without_velocities_but_must_all_come(arm):
    arm.states = lambda: [
        arm.state(slice(2, 4), False),
        arm.state(slice(2), False),
        arm.state(slice(0)),
    ]
    arm.request = 2 * TURN
    arm.until(lambda: arm.status.speed == pytest.approx(1, abs=0.02))
    assert arm.causes <= {"command_stale", "acceleration_limit"}
    arm.states = lambda: [arm.state(slice(2))]
    arm.reports("state_stale")
    arm.until(lambda: not arm.dq.any())


def test_an_arm_that_was_moved_unseen_is_not_sent_back(arm):
    arm.states, arm.powered, heard = list, False, []
    arm.reports("state_stale")
    arm.run(0.1)
    arm.node.create_subscription(Float64MultiArray, "commands", heard.append, 100)
    arm.run(0.3)
    arm.q, arm.states = arm.q - TURN, lambda: [arm.state()]
    arm.until(lambda: heard)
    assert heard[0].data == pytest.approx(arm.q[::-1])
    arm.until(lambda: arm.control.data == heard[0].data)


def test_it_stops_before_a_point_and_for_a_cloud_that_it_cannot_place(arm):
    point = ARM.tool_position(arm.q + 1.2 * TURN)
    arm.streams["points"], arm.request = cloud([point], "world"), TURN
    arm.reports("obstacle")
    assert 0 < arm.run(0.5).obstacle_clearance < 0.05
    assert min(ARM.distance(q, [sphere(point)]) for q in arm.path) >= 0.05
    arm.streams["points"] = cloud([point], "camera")
    arm.reports("sensor_stale")
    assert arm.status.failed_sources == "points"


def test_a_trajectory_waits_on_its_path_for_a_person_and_is_reported(arm):
    line = swing(arm)
    arm.people = [ARM.tool_position(arm.q)]
    arm.reports("person")
    arm.run(0.5)
    assert (arm.status.mode, arm.ended, arm.dq.any()) == ("stop", [], False)
    arm.people = []
    record = arm.finish()
    assert record["ok"]
    assert 100 < record["began"] < record["ended"] - 1.8
    assert farthest(arm.path, line) < 0.002
    assert arm.q == pytest.approx(line[-1], abs=1e-3)


def test_the_robots_own_stop_holds_a_trajectory(arm):
    line = swing(arm)
    arm.send("protective_stop", Bool(data=True))
    arm.reports("protective_stop")
    arm.powered, arm.dq = False, np.zeros(4)
    assert (arm.run(0.8).cause, arm.status.latched) == ("protective_stop", "")
    assert arm.control.data == pytest.approx(arm.q[::-1])
    arm.powered = True
    arm.send("protective_stop", Bool(data=False))
    assert arm.finish()["ok"]
    assert farthest(arm.path, line) < 0.002


def test_an_emergency_stop_ends_a_trajectory_and_a_reset_restarts_nothing(arm):
    line = swing(arm)
    arm.send("emergency_stop", Bool(data=True))
    assert "emergency_stop" in arm.finish()["reason"]
    assert not arm.call("reflex/reset").success
    arm.follow(spline(arm.q + 0.1 * SWING, 1.0)[0])
    assert "emergency_stop" in arm.finish()["reason"]
    arm.send("emergency_stop", Bool(data=False))
    arm.run(0.1)
    stopped = arm.q
    wait_until(lambda: arm.call("reflex/reset").success)
    assert (arm.run(0.5).cause, arm.status.latched) == ("command_stale", "")
    assert arm.q == pytest.approx(stopped, abs=1e-6)
    assert farthest(arm.path, line) < 0.002


def test_a_bad_trajectory_is_refused_with_the_cause_and_an_empty_one_cancels(arm):
    points = spline(arm.q + 0.1 * SWING + TURN, 1.0)[0]
    for bad, reason in [(points, "turn is 0.500"), (points[::-1], "points.1.time_from_start")]:
        arm.follow(bad)
        record = arm.finish()
        assert (record["ok"], record["began"]) == (False, record["ended"])
        assert reason in record["reason"]
    assert np.ptp(arm.path, axis=0).max() < 1e-9
    line = swing(arm, 3.0)
    arm.follow([])
    assert arm.finish()["reason"] == "it was cancelled"
    assert farthest(arm.path, line) < 0.002


def test_a_tool_state_is_taken_whole_and_guards_what_is_held(arm):
    cup = ToolState(attached={"cup": {"type": "sphere", "center": (0, 0, 0), "radius": 0.1}})
    arm.keep(String, "reflex/tool", "tool", LATEST)
    arm.streams["points"] = cloud([ARM.tool_position(arm.q) - (0, 0, 0.25)], "world")
    bare = arm.until(lambda: arm.status.obstacle_clearance < 1 and arm.status.obstacle_clearance)

    def takes(state):
        arm.send("reflex/phase", String(data=state.model_dump_json()))
        return arm.status.phase == state.phase

    arm.until(lambda: takes(cup))
    assert arm.status.obstacle_clearance < bare - 0.03
    for bad in ("{", '{"contact": {"links": ["cap"], "centre": [0, 0, 0], "radius": 0.1}}'):
        arm.send("reflex/phase", String(data=bad))
        assert arm.run(0.1).phase == cup.phase
    wait_until(lambda: arm.tool and ToolState.model_validate_json(arm.tool.data) == cup)
    arm.until(lambda: takes(ToolState()))


def test_parameters_change_live_and_people_can_watch(arm):
    arm.keep(String, "reflex/envelope", "envelope", LATEST)
    arm.keep(DiagnosticArray, "/diagnostics", "report")
    arm.keep(MarkerArray, "reflex/markers", "drawing")
    for bad, reason in [
        ({"arm__joints": ARM.joints}, "only by a restart"),
        ({"tool__frame": "top"}, "did you mean 'tip'"),
    ]:
        assert reason in change(arm, obstacles__margin=0.2, **bad).reason
    assert change(arm, keep_out__post__center=ARM.tool_position(arm.q).tolist()).successful
    arm.until(lambda: arm.status.fence_clearance < 0)
    assert change(arm, keep_out__post__center=[-4.0, 0.0, 0.0]).successful
    wait_until(lambda: arm.envelope and "-4.0" in arm.envelope.data)
    assert ArmEnvelope.model_validate_json(arm.envelope.data).obstacles.margin == 0.05
    wait_until(lambda: arm.drawing and arm.drawing.markers[1].pose.position.x == -4)
    assert "joint clearance" in wait_until(lambda: arm.report).status[0].values[-1].key


def test_velocity_output_with_a_urdf_from_its_topic_and_a_last_word_of_zero(tmp_path):
    blind = {"camera": False}
    made = Arm(tmp_path, "arm.urdf:=robot_description", output="velocity", obstacles=blind)
    with closing(made) as arm:
        arm.streams = {}
        slow = ARM.urdf.read_text().replace('velocity="2.5"', 'velocity="0.8"')
        arm.send("robot_description", String(data=slow), LATEST)
        line = swing(arm.ready(), 1.0)
        assert arm.finish()["ok"]
        assert farthest(arm.path, line) < 0.01
        arm.request = 4 * TURN
        arm.until(lambda: arm.dq[1] == pytest.approx(0.8))
        arm.keep(String, "reflex/envelope", "envelope", LATEST)
        rebuilt = ArmEnvelope.model_validate_json(wait_until(lambda: arm.envelope).data)
        assert rebuilt.machine.max_velocity[JOINTS.index("turn")] == 0.8
        assert arm.stop() == 0
        wait_until(lambda: not any(arm.control.data))


def test_trajectory_output_with_a_depth_camera_on_the_wrist_and_a_second_source(tmp_path):
    sources = {
        "wrist": {"type": "depth", "topic": "wrist/depth", "link": "tip", "fov": [1.0, 1.0]},
        "ceiling": {"topic": "points", "mount": {"xyz": [0, 0, 3]}, "timeout": 0.1},
    }
    with closing(Arm(tmp_path, output="trajectory", obstacles={"sources": sources})) as arm:
        depth = Image(height=1, width=1, encoding="32FC1", step=4, data=np.float32(0.25).tobytes())
        info = CameraInfo(height=1, width=1, k=[1.0, 0, 0, 0, 1.0, 0, 0, 0, 1.0])
        arm.streams |= {"wrist/camera_info": info, "wrist/depth": depth}
        # The tip is the centre of a sphere of 4 cm, and the camera looks out along the hand.
        assert arm.ready().status.obstacle_clearance == pytest.approx(0.15, abs=0.02)
        near = ARM.tool_position(arm.q) - (0, 0, 3.15)
        arm.streams["points"] = cloud([near], "ceiling_camera")
        arm.until(lambda: arm.status.obstacle_clearance == pytest.approx(0.05, abs=0.02))
        arm.streams["points"], arm.request = cloud([(5, 5, 5)], "world"), TURN
        arm.until(lambda: arm.status.mode == "pass" and arm.dq == pytest.approx(TURN))
        going, resting = arm.control.points
        assert (arm.control.joint_names, any(resting.velocities)) == (JOINTS, False)
        assert np.subtract(resting.positions, going.positions) == pytest.approx(TURN[::-1] / 32)
        del arm.streams["points"]
        arm.reports("sensor_stale")
        assert arm.status.failed_sources == "ceiling"


def test_in_shadow_on_the_wall_clock_it_judges_the_motion_and_commands_nothing(tmp_path):
    with closing(Arm(tmp_path, simulated=False, shadow=True)) as arm:
        arm.powered, arm.dq = False, TURN
        arm.streams["points"] = cloud([ARM.tool_position(arm.q + 0.4 * TURN)], "world")
        arm.reports("obstacle")
        assert list(arm.status.joint_requested) == list(TURN[::-1])
        assert [arm.node.count_publishers(each) for each in ("commands", "joint_command")] == [0, 0]


def test_a_bad_urdf_ends_the_node_with_the_place_and_the_cause(tmp_path):
    config = envelope_file(tmp_path, arm={"urdf": "lost.urdf"})
    words = ["node", "reflex", "--ros-args", "--params-file", config]
    result = subprocess.run([*CLC, *words], capture_output=True, text=True, timeout=90)
    assert result.returncode == 2
    assert f"looked for {tmp_path}/lost.urdf" in result.stderr
