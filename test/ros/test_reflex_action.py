"""The FollowJointTrajectory server, wherever control_msgs is installed."""

from contextlib import closing

import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient
from support.arm_paths import farthest, spline
from support.arm_robot import JOINTS, Arm, trajectory

pytestmark = pytest.mark.ros
Follow = pytest.importorskip("control_msgs.action").FollowJointTrajectory
Tolerance = pytest.importorskip("control_msgs.msg").JointTolerance

SWING = np.array([[0, 0, 0, 0], [0.1, 0.4, -0.3, 0], [0, 0.8, 0, 0]])


def test_goals_succeed_are_cancelled_and_are_refused_with_their_codes(tmp_path):
    def send(message, **fields):
        goal = Follow.Goal(trajectory=message, **fields)
        sent = client.send_goal_async(goal, lambda each: feedback.append(each.feedback))
        return arm.until(sent.result)

    def result(handle):
        answer = arm.until(handle.get_result_async().result)
        return answer.status, answer.result.error_code, answer.result.error_string

    def swing(seconds):
        return trajectory(spline(arm.q + SWING, seconds)[0])

    with closing(Arm(tmp_path)) as arm:
        client, feedback = ActionClient(arm.node, Follow, "reflex/follow_joint_trajectory"), []
        arm.ready().until(client.server_is_ready)
        line = spline(arm.q + SWING, 1.5)[1]
        assert result(send(swing(1.5))) == (GoalStatus.STATUS_SUCCEEDED, 0, "")
        assert farthest(arm.path, line) < 0.002
        assert feedback[-1].joint_names == JOINTS
        assert farthest([feedback[-1].actual.positions[::-1]], line) < 0.002

        handle = send(swing(20))
        arm.until(lambda: arm.dq[1] > 0.01)
        handle.cancel_goal_async()
        assert result(handle)[0] == GoalStatus.STATUS_CANCELED
        arm.run(0.1)

        renamed, old, away = swing(1), swing(1), trajectory(spline(arm.q + SWING + 0.1, 1)[0])
        renamed.joint_names, old.header.stamp.sec = list("abcd"), 1
        for message, code in [(away, -1), (renamed, -2), (old, -3)]:
            assert result(send(message))[:2] == (GoalStatus.STATUS_ABORTED, code)

        arm.powered = False
        tight = [Tolerance(name="turn", position=0.002)]
        _, code, reason = result(send(swing(20), path_tolerance=tight))
        assert (code, "turn is 0.002" in reason) == (-4, True)
