"""The router's node alone, with a user's planner behind an action server."""

import json
import subprocess
from contextlib import closing

import pytest
from clc.action import Interpret
from clc.msg import ReflexStatus
from clc.srv import RouteTask
from nav_msgs.msg import Odometry
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from support.command import CLC, clc_json
from support.ros_robot import Peer, new_namespace, wait_until

from clc_ros.core import paths

pytestmark = pytest.mark.ros


class Planner(Peer):
    """It answers by the goal's x: a path for 5, a refusal for 6, and never for 7."""

    def __init__(self):
        super().__init__(new_namespace())
        self.cancelled = False
        self._server = ActionServer(
            self.node,
            Interpret,
            "my_planner",
            self._plan,
            cancel_callback=self._cancel,
            callback_group=ReentrantCallbackGroup(),
        )

    def hover(self):
        odometry, publisher = Odometry(), self.node.create_publisher(Odometry, "odom", 1)
        odometry.pose.pose.position.z = 2.0
        status = self.node.create_publisher(ReflexStatus, "reflex/status", 1)
        self.node.create_timer(0.1, lambda: publisher.publish(odometry))
        self.node.create_timer(0.1, lambda: status.publish(ReflexStatus(mode="pass")))

    def route(self, x):
        return self.call("route_task", RouteTask, type="goto", arguments=f"to: [{x}, 0, 2]")

    async def _plan(self, goal):
        x = json.loads(goal.request.request)["moves"][0]["goal"][0]
        if x == 7:
            await Future(executor=self.node.executor)
        goal.succeed()
        return Interpret.Result(plan="paths: [[[2, 2, 2]]]", refusal="too far" if x == 6 else "")

    def _cancel(self, _):
        self.cancelled = True
        return CancelResponse.ACCEPT


def test_a_decision_is_served_with_the_plan_of_an_action_server(tmp_path):
    config = tmp_path / "my.yaml"
    section = "/**/router:\n  ros__parameters: {interpreter: 'action:my_planner', deadline: 2.0}\n"
    config.write_text(paths.DRONE_CONFIG.read_text() + section)
    with closing(Planner()) as planner:
        arguments = "--ros-args", "-p", f"config:={config}", "-r", f"__ns:={planner.namespace}"
        router = subprocess.Popen([*CLC, "node", "router", "--store", tmp_path, *arguments])
        try:
            wait_until(lambda: planner.node.count_subscribers("odom"), 120)
            assert not (unheard := planner.route(5)).decision and "odom" in unheard.message
            planner.hover()
            wait_until(lambda: "refuses: too far" in planner.route(6).decision, 120)
            wait_until(lambda: '"mode": "interpreter"' in planner.route(5).decision, 120)
            decision = clc_json("route", "goto", "to=5,0,2", "--namespace", planner.namespace)
            assert (decision["interpreter"], decision["start"]) == ("action:my_planner", [0, 0, 2])
            assert "before its deadline" in planner.route(7).decision
            wait_until(lambda: planner.cancelled)
            assert not planner.route("x").success
        finally:
            router.terminate()
            router.wait(60)
