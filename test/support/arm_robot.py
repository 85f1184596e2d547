"""The arm's side of the reflex node's topics, over real DDS.

It owns the clock, and waits for the node at each step, so that load changes nothing.
"""

import json
import signal
import subprocess
import threading
import time

import numpy as np
import yaml
from builtin_interfaces.msg import Duration
from clc.msg import People, ReflexStatus
from geometry_msgs.msg import Point
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, String
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from clc_ros.nodes.messages import to_stamp
from support.arm_cell import settings
from support.arm_truth import truth
from support.command import CLC
from support.ros_robot import Peer, cloud, new_namespace, wait_until

ARM, STEP = truth("gantry"), 0.01
JOINTS = ARM.joints[::-1]  # The envelope's order is not the chain's.


def envelope_file(folder, **sections):
    arm = {"joints": JOINTS, "command_delay": 0.03} | sections.pop("arm", {})
    values = json.loads(json.dumps(settings("gantry", arm=arm, **sections), default=list))
    path = folder / "arm.yaml"
    path.write_text(yaml.dump({"/**/reflex": {"ros__parameters": values}}))
    return path


def trajectory(points):
    """From waypoints in the chain's order."""
    message = JointTrajectory(joint_names=ARM.joints)
    for each in points:
        stamp = to_stamp(each.time)
        values = {key: list(getattr(each, key)) for key in ("positions", "velocities")}
        since = Duration(sec=stamp.sec, nanosec=stamp.nanosec)
        message.points.append(JointTrajectoryPoint(time_from_start=since, **values))
    return message


class Arm(Peer):
    """A gantry under one of the three controllers. It streams what its attributes hold."""

    def __init__(self, folder, *parameters, simulated=True, **sections):
        super().__init__(new_namespace())
        self.output, self._simulated = sections.get("output", "position"), simulated
        self.t, self.q, self.dq, self.path = 100.0, ARM.home.copy(), np.zeros(4), []
        self.request, self.people, self.powered = None, None, True
        self.streams = {"points": cloud([(5, 5, 5)], "world")}
        self.states = lambda: [self.state()]
        self.status = self.command = self.control = None
        self.causes, self.ended = set(), []
        self._publishers, self._answer = {}, threading.Condition()
        self.keep(JointState, "joint_command", "command")
        if self.output == "trajectory":
            self.keep(JointTrajectory, "joint_trajectory", "control")
        else:
            self.keep(Float64MultiArray, "commands", "control")
        self.keep(ReflexStatus, "reflex/status", "status")
        self.node.create_subscription(
            String, "reflex/trajectory_ended", lambda m: self.ended.append(json.loads(m.data)), 10
        )
        parameters += (f"config:={envelope_file(folder, **sections)}",)
        parameters += ("use_sim_time:=true", "pausing_clock:=true") if simulated else ()
        words = [word for each in parameters for word in ("-p", each)]
        self.process = subprocess.Popen(
            [*CLC, "node", "reflex", "--ros-args", *words, "-r", f"__ns:={self.namespace}"]
        )

    def keep(self, kind, topic, attribute, qos=1):
        def on_message(message):
            with self._answer:
                setattr(self, attribute, message)
                self._answer.notify()

        setattr(self, attribute, None)
        self.node.create_subscription(kind, topic, on_message, qos)

    def send(self, topic, message, qos=1):
        if topic not in self._publishers:
            made = self._publishers[topic] = self.node.create_publisher(type(message), topic, qos)
            wait_until(lambda: made.get_subscription_count() or self.process.poll() is not None, 90)
            assert self.process.poll() is None
        self._publishers[topic].publish(message)

    def state(self, joints=slice(None), velocity=True):
        """With a gripper's joint first."""
        return JointState(
            name=["finger", *ARM.joints[joints]],
            position=[0.01, *self.q[joints]],
            velocity=[0.0, *self.dq[joints]] if velocity else [],
        )

    def run(self, seconds):
        for _ in range(round(seconds / STEP)):
            self._step()
        return self.status

    def until(self, condition):
        deadline = time.monotonic() + 60
        while not (result := condition()):
            assert time.monotonic() < deadline, f"it did not happen in time: {self.status}"
            self._step()
        return result

    def reports(self, cause):
        self.until(lambda: self.status and self.status.cause == cause)

    def ready(self):
        self.request = np.zeros(4)
        self.until(lambda: self.status and self.status.mode == "pass" and self.control)
        self.request = None
        self.reports("command_stale")
        self.causes.clear()
        return self

    def follow(self, points):
        self.ended.clear()
        self.send("joint_trajectory_in", trajectory(points))

    def finish(self):
        return self.until(lambda: self.ended)[-1]

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(30)

    def close(self):
        if self.process.poll() is None:
            self.stop()
        super().close()

    def _step(self):
        self.t += STEP
        for _ in range(300):
            self._stream(stamp := to_stamp(self.t if self._simulated else time.time()))
            with self._answer:
                if self._answer.wait_for(lambda s=stamp: self._answered(s), 0.1):
                    break
        else:
            raise AssertionError("the reflex does not answer")
        self.causes |= set(self.status.causes.split(",")) - {""}
        if self.powered:
            self.dq = self._wanted()[::-1]
            self.q = self.q + STEP * self.dq
        self.path.append(self.q)

    def _answered(self, stamp):
        heard = self.status and self.status.header.stamp
        return heard and (heard.sec, heard.nanosec) >= (stamp.sec, stamp.nanosec)

    def _stream(self, stamp):
        stamped = [("joint_states", each) for each in self.states()] + list(self.streams.items())
        if self.people is not None:
            centres = [Point(x=x, y=y, z=z) for x, y, z in np.array(self.people, float).tolist()]
            stamped.append(("people", People(centres=centres, radii=[0.3] * len(centres))))
        if self.request is not None:
            request = JointState(name=ARM.joints, velocity=list(map(float, self.request)))
            stamped.append(("joint_velocity_in", request))
        for topic, message in stamped:
            message.header.stamp = stamp
            self.send(topic, message, 5)
        if self._simulated:
            self.send("/clock", Clock(clock=stamp))

    def _wanted(self):
        """The velocity that the controller makes of its last message, in the envelope's order."""
        if (control := self.control) is None:
            return np.zeros(4)
        if self.output == "velocity":
            return np.array(control.data)
        target = control.data if self.output == "position" else control.points[0].positions
        return (np.array(target) - self.q[::-1]) / STEP
