"""What the router sends when a step of its own was slow."""

import time
from contextlib import closing

import numpy as np
import pytest
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import JointState
from support.ros_robot import Peer, new_namespace, wait_until

from clc_ros.core.robot import Command
from clc_ros.nodes.ports import ArmPort, DronePort

pytestmark = pytest.mark.ros

JOINTS = ("a", "b", "c")


@pytest.mark.parametrize(("goes_on", "sent"), [(False, (1, 0.5)), (True, (2, 0.0))])
@pytest.mark.parametrize("arm", [False, True])
def test_a_command_that_the_robot_has_outrun_becomes_a_timely_stop(arm, goes_on, sent):
    """In lockstep the robot waits, and so the command holds however long it took."""
    state = JointState(name=JOINTS, position=[0.0] * 3, velocity=[0.0] * 3) if arm else Odometry()
    heard = []

    def publish(second):
        state.header.stamp.sec = second
        states.publish(state)

    def step(_):
        if goes_on:
            publish(2)
        time.sleep(0.1)
        port.send(Command(np.array([0.5, 0.0, 0.0])))

    def hear(command):
        speed = command.velocity[0] if arm else command.twist.linear.x
        heard.append((command.header.stamp.sec, speed))

    with closing(Peer(new_namespace())) as peer:
        node = peer.node
        port = ArmPort(node, JOINTS, step) if arm else DronePort(node, step)
        states = node.create_publisher(type(state), port.topic, 1)
        requests = (JointState, "joint_velocity_in") if arm else (TwistStamped, "cmd_vel_in")
        node.create_subscription(*requests, hear, 10)
        wait_until(states.get_subscription_count)
        publish(1)
        assert wait_until(lambda: heard) == [sent]
