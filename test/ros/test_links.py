"""The stack's links and watchdog, against the far side of each profile's topics."""

import json
import math
import os
import signal
import subprocess
from contextlib import closing, contextmanager

import pytest
import yaml
from geometry_msgs.msg import PoseStamped, TransformStamped, Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import JointState, NavSatFix
from std_msgs.msg import Float64MultiArray, String
from support.arm_robot import ARM, JOINTS, envelope_file
from support.command import CLC, clc, clc_json, processes_naming
from support.ros_robot import Peer, cloud, new_namespace, wait_until
from support.ros_stack import patient_config, pid_of

from clc_ros.core.profile import Profile, find_profile

pytestmark = pytest.mark.ros

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
NORTH = {"z": math.sqrt(0.5), "w": math.sqrt(0.5)}


class FarSide(Peer):
    """A drone that stands at (4, 5, 0) and faces north, whatever it is told."""

    def __init__(self, tmp_path, extends, **keys):
        super().__init__(new_namespace())
        self.heard, self.streams, self._publishers = {}, {}, {}
        self.topics = {
            name: topic.lstrip("/")  # Into this test's namespace.
            for name, topic in Profile.from_yaml(find_profile(extends)).topics.items()
        }
        profile = tmp_path / "profile.yaml"
        profile.write_text(yaml.safe_dump({"extends": extends, "topics": self.topics, **keys}))
        self.pose = PoseStamped()
        position, attitude = self.pose.pose.position, self.pose.pose.orientation
        position.x, position.y, attitude.z, attitude.w = 4.0, 5.0, NORTH["z"], NORTH["w"]
        self.odometry = Odometry(child_frame_id="base_link")
        self.odometry.pose.pose = self.pose.pose
        self.streams["points"] = cloud([(15, 15, 3)], "lidar")
        self.listen("odom", Odometry)
        self.listen("robot/unready", String, LATCHED)
        self.node.create_timer(0.02, self._stream)
        files = ("--profile", profile, "--config", patient_config(tmp_path))
        command = [*CLC, "up", "--only", "reflex", "--namespace", self.namespace, *files]
        self.process = subprocess.Popen(command)

    def listen(self, name, kind, qos=qos_profile_sensor_data):
        topic = self.topics.get(name, name)
        self.node.create_subscription(kind, topic, lambda m: self.heard.update({name: m}), qos)

    def serve(self, name, kind, answer):
        def callback(request, response):
            answer(request)
            return response

        self.node.create_service(kind, self.topics[f"robot/{name}"], callback)

    def request(self, x, z=0.0, frame="site"):
        request = self.streams["cmd_vel_in"] = TwistStamped()
        request.header.frame_id, request.twist.linear.x, request.twist.linear.z = frame, x, z

    def is_unready(self, words):
        wait_until(lambda: words in self.heard.get("robot/unready", String()).data, 90)

    def receives(self, velocity):
        def arrived():
            command = self.heard.get("robot/cmd_vel")
            v = command and getattr(command, "twist", command).linear
            return v and math.dist((v.x, v.y, v.z), velocity) < 1e-3

        wait_until(arrived, 90)

    def close(self):
        self.process.terminate()
        self.process.wait(30)
        super().close()

    def _stream(self):
        for name, message in list(self.streams.items()):
            if name not in self._publishers:
                topic, qos = self.topics.get(name, name), qos_profile_sensor_data
                self._publishers[name] = self.node.create_publisher(type(message), topic, qos)
            message.header.stamp = self.node.get_clock().now().to_msg()
            self._publishers[name].publish(message)


def test_a_receiver_that_never_times_out_is_stopped_whichever_process_fails(tmp_path):
    with closing(FarSide(tmp_path, "ros_gz", anchor={"topic": "site"})) as drone:
        drone.listen("robot/cmd_vel", Twist)
        drone.pose.pose.position.z = 3.0
        drone.streams["robot/odom"] = drone.odometry
        drone.request(1.0)
        drone.is_unready("anchor is not valid: no transform on site")
        assert "odom" not in drone.heard

        site = drone.streams["site"] = TransformStamped()
        site.transform.translation.x, site.transform.rotation.z = 10.0, 1.0
        site.transform.rotation.w = 0.0  # The site's x points west, which is to the drone's left.
        drone.receives((0, 1, 0))
        seen = drone.heard["odom"].pose.pose.position
        assert (seen.x, seen.y) == pytest.approx((6, -5))

        reflex = pid_of("reflex", drone.namespace)
        os.kill(reflex, signal.SIGSTOP)
        drone.receives((0, 0, 0))
        os.kill(reflex, signal.SIGCONT)
        drone.receives((0, 1, 0))

        os.kill(pid_of("autopilot", drone.namespace), signal.SIGKILL)
        drone.receives((0, 0, 0))
        drone.receives((0, 1, 0))  # It has come back.

        os.kill(reflex, signal.SIGKILL)
        drone.receives((0, 0, 0))
        assert drone.process.wait(60) == 1
        assert processes_naming(drone.namespace) == []


def test_an_arms_velocity_controller_is_stopped_when_the_reflex_freezes(tmp_path):
    """This arm keeps the last velocity that it was told."""
    patient = {
        "timeouts": {"state": 0.5, "command": 1.0},
        "obstacles": {"margin": 0.05, "camera": False},
    }
    patient["failsafes"] = {
        "controller_unresponsive": {"tolerance": 5},
        "deadline_missed": {"action": "filter"},
    }
    files = ("--config", envelope_file(tmp_path, **patient), "--profile", "ros2_control_velocity")
    with closing(Peer(new_namespace())) as arm:
        state = JointState(name=JOINTS, position=ARM.home[::-1], velocity=[0.0] * 4)
        request = JointState(name=JOINTS, velocity=[0.0, 0.0, 0.0, 0.02])
        states = arm.node.create_publisher(JointState, "joint_states", 1)
        requests = arm.node.create_publisher(JointState, "joint_velocity_in", 1)

        def stream():
            state.header.stamp = arm.node.get_clock().now().to_msg()
            states.publish(state), requests.publish(request)

        topic = "forward_velocity_controller/commands"
        arm.node.create_subscription(
            Float64MultiArray, topic, lambda m: setattr(state, "velocity", m.data), 1
        )
        arm.node.create_timer(0.01, stream)
        where = ("--namespace", arm.namespace)
        with subprocess.Popen([*CLC, "up", "--only", "reflex", *where, *files]) as stack:
            try:
                wait_until(lambda: arm.node.count_subscribers(topic) == 2 and state.velocity[3], 90)
                found = json.loads(clc("doctor", *where, "--seconds", 1, "--json").stdout)[
                    "findings"
                ]
                fine = [
                    each["text"].replace(arm.namespace, "")
                    for each in found
                    if each["level"] == "ok"
                ]
                assert {"/joint_states has all 4 joints", f"/{topic} goes to /peer"} <= set(fine)
                wait_until(lambda: state.velocity[3])
                os.kill(reflex := pid_of("reflex", arm.namespace), signal.SIGSTOP)
                wait_until(lambda: list(state.velocity) == [0] * 4)
                os.kill(reflex, signal.SIGCONT)

                # A watchdog that starts only after the last motion has heard nothing of it.
                os.kill(watchdog := pid_of("watchdog", arm.namespace), signal.SIGSTOP)
                wait_until(lambda: state.velocity[3])
                os.kill(reflex, signal.SIGSTOP), os.kill(watchdog, signal.SIGKILL)
                wait_until(lambda: pid_of("watchdog", arm.namespace) != watchdog)
                state.velocity = request.velocity  # Whatever the reflex last said.
                wait_until(lambda: list(state.velocity) == [0] * 4, 90)
                os.kill(reflex, signal.SIGCONT)
            finally:
                stack.terminate()


def test_the_doctor_names_each_fault_and_its_fix(tmp_path):
    with closing(FarSide(tmp_path, "ros_gz")) as drone:
        drone.streams["robot/odom"] = drone.odometry
        drone.streams["lidar"] = drone.streams.pop("points")
        drone.listen("robot/cmd_vel", Twist, LATCHED)
        drone.node.create_publisher(Twist, "gz/cmd_vel", 1)
        wait_until(lambda: "odom" in drone.heard, 90)
        report = clc_json("doctor", "--namespace", drone.namespace, "--seconds", 1, status=1)
        errors = [f"{f['text']} {f['fix']}" for f in report["findings"] if f["level"] == "error"]
        text = "\n".join(errors).replace(drone.namespace, "")
        assert "nothing publishes /gz/points" in text
        assert "of that type there is /lidar" in text
        assert "/gz/cmd_vel cannot connect to /peer" in text
        assert "/peer publishes on /gz/cmd_vel too" in text
        assert "it reports sensor_stale" in text


@contextmanager
def ardupilot_behind(tmp_path, profile):
    """The tests below need the drivers' own message packages, which pip does not have."""
    anchor = {"latitude": 47.0, "longitude": 8.0, "altitude": 400.0}
    with closing(FarSide(tmp_path, profile, anchor=anchor)) as drone:
        fix = NavSatFix(latitude=47.0, longitude=8.0, altitude=400.0, position_covariance_type=2)
        fix.status.status, fix.position_covariance[0:9:4] = 0, 0.25
        drone.streams["robot/fix"], drone.takeoffs = fix, []
        drone.listen("robot/cmd_vel", TwistStamped)
        yield drone


def check_ardupilot(drone, state, lift_off, guided, brake):
    drone.is_unready("not engaged")
    seen = wait_until(lambda: drone.heard.get("odom"))
    assert (seen.header.frame_id, seen.pose.pose.position.x) == ("site", pytest.approx(0, abs=0.2))
    assert "robot/cmd_vel" not in drone.heard
    assert clc("engage", "--arm", "--namespace", drone.namespace).returncode == 0
    assert (state.mode, state.armed) == (guided, True)
    phases = drone.node.create_publisher(String, "reflex/phase", 1)
    drone.node.create_timer(0.1, lambda: phases.publish(String(data="takeoff")))
    drone.request(0.0, 0.5)
    assert wait_until(lambda: drone.takeoffs)[0] == 1.0
    lift_off()
    drone.receives((0, 0, 0.5))
    assert drone.heard["robot/cmd_vel"].header.frame_id == "map"
    assert clc("engage", "--release", "--namespace", drone.namespace).returncode == 0
    assert state.mode == brake


def test_mavros(tmp_path):
    msg, srv = pytest.importorskip("mavros_msgs.msg"), pytest.importorskip("mavros_msgs.srv")
    with ardupilot_behind(tmp_path, "mavros_ardupilot") as drone:
        state, landed = msg.State(connected=True, mode="LOITER"), msg.ExtendedState(landed_state=1)
        asked_for = {32: {"robot/odom": drone.odometry}, 245: {"robot/extended_state": landed}}
        drone.streams["robot/state"] = state
        drone.serve("set_mode", srv.SetMode, lambda r: setattr(state, "mode", r.custom_mode))
        drone.serve("arm", srv.CommandBool, lambda r: setattr(state, "armed", r.value))
        drone.serve("takeoff", srv.CommandTOL, lambda r: drone.takeoffs.append(r.altitude))
        drone.serve(
            "set_message_interval",
            srv.MessageInterval,
            lambda r: drone.streams.update(asked_for.get(r.message_id, {})),
        )
        check_ardupilot(drone, state, lambda: setattr(landed, "landed_state", 3), "GUIDED", "BRAKE")


def test_ardupilots_dds_topics(tmp_path):
    msg, srv = pytest.importorskip("ardupilot_msgs.msg"), pytest.importorskip("ardupilot_msgs.srv")
    place = pytest.importorskip("geographic_msgs.msg").GeoPoseStamped()
    at = place.pose.position
    at.latitude, at.longitude, at.altitude = 47.0, 8.0, 400.0
    with ardupilot_behind(tmp_path, "ardupilot_dds") as drone:
        state, twist = msg.Status(vehicle_type=2, mode=5), TwistStamped()
        twist.twist.linear.x = 0.05  # East, which is to its right.
        streams = {"pose": drone.pose, "twist": twist, "geopose": place, "state": state}
        drone.streams |= {f"robot/{name}": message for name, message in streams.items()}
        drone.serve("set_mode", srv.ModeSwitch, lambda r: setattr(state, "mode", r.mode))
        drone.serve("arm", srv.ArmMotors, lambda r: setattr(state, "armed", r.arm))
        drone.serve("takeoff", srv.Takeoff, lambda r: drone.takeoffs.append(r.alt))
        check_ardupilot(drone, state, lambda: setattr(state, "flying", True), 4, 17)
        assert drone.heard["odom"].twist.twist.linear.y == pytest.approx(-0.05)
