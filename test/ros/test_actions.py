"""Named actions against real publishers, services and action servers."""

import time
from contextlib import closing

import pytest
from clc.action import RunTask
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import Trigger
from support.ros_robot import Peer, new_namespace, wait_until

from clc_ros.core.actions import Action
from clc_ros.core.errors import InputError
from clc_ros.execution.actions import ActionRun
from clc_ros.nodes.actions import RosActions

pytestmark = pytest.mark.ros

PHOTO = {"service": "photo", "type": "std_srvs/srv/Trigger"}
GRIP = {
    "topic": "fingers",
    "type": "std_msgs/msg/Float64MultiArray",
    "request": {"data": [1, 0.5]},
    "until": {
        "topic": "gap",
        "type": "sensor_msgs/msg/JointState",
        "field": "position.0",
        "max": 0.02,
    },
}
SPRAY = {"action": "spray", "type": "clc/action/RunTask", "request": {"type": "paint"}}


@pytest.fixture
def peer():
    with closing(Peer(new_namespace())) as made:
        yield made


def start(peer, binding, simulated=False):
    performer = RosActions(peer.node, {"it": Action(**binding)}, simulated)
    return performer, ActionRun(performer, "it", 0.0)


@pytest.mark.parametrize(("success", "failure"), [(True, ""), (False, "it failed: /data/1.jpg")])
def test_a_services_answer_comes_back(peer, success, failure):
    answer = Trigger.Response(success=success, message="/data/1.jpg")
    peer.node.create_service(Trigger, "photo", lambda *_: answer)
    _, run = start(peer, PHOTO)
    outcome = wait_until(lambda: run.step(0.0, False))
    assert (outcome.failure, outcome.result["message"]) == (failure, "/data/1.jpg")


def test_a_grip_is_sent_once_and_lasts_until_it_is_sensed_even_through_a_stop(peer):
    heard, gap = [], peer.node.create_publisher(JointState, "gap", 1)
    _, run = start(peer, GRIP)
    assert run.step(9.0, False).failure == "it waited 5 s for something to listen on fingers"
    peer.node.create_subscription(Float64MultiArray, "fingers", heard.append, 10)
    wait_until(lambda: run.step(0.0, False) or heard)
    for position in ([], [0.05]) * 5:
        gap.publish(JointState(position=position))
        time.sleep(0.01)
        assert run.step(0.0, stopped=True) is None
    assert "its postcondition on gap" in run.step(9.0, False).failure
    outcome = wait_until(lambda: gap.publish(JointState(position=[0.01])) or run.step(0.0, True))
    assert (outcome.failure, [list(each.data) for each in heard]) == ("", [[1.0, 0.5]])


@pytest.mark.parametrize("on_stop", ["hold", "cancel"])
def test_a_stop_cancels_a_goal_only_where_the_profile_says_so(peer, on_stop):
    goals, finish = [], Future(executor=peer.node.executor)

    async def execute(goal):
        goals.append(goal)
        await finish
        (goal.canceled if goal.is_cancel_requested else goal.succeed)()
        return RunTask.Result(reason=goal.request.type)

    options = {"cancel_callback": lambda _: CancelResponse.ACCEPT}
    ActionServer(
        peer.node, RunTask, "spray", execute, callback_group=ReentrantCallbackGroup(), **options
    )
    performer, run = start(peer, SPRAY | {"on_stop": on_stop})
    wait_until(lambda: run.step(0.0, False) or goals)
    outcome = run.step(0.0, stopped=True)
    if on_stop == "cancel":
        assert "was cancelled" in outcome.failure
        performer.end()
        wait_until(lambda: goals[0].is_cancel_requested)
        finish.set_result(None)
    else:
        finish.set_result(None)
        assert (outcome, wait_until(lambda: run.step(0.0, True)).result["reason"]) == (
            None,
            "paint",
        )
    wait_until(lambda: not goals[0].is_active)


def test_a_simulated_stack_never_reaches_the_robots_own_interfaces(peer):
    assert start(peer, PHOTO, simulated=True)[1].step(0.0, False).failure == ""
    start(peer, GRIP | {"simulated": "grip"}, simulated=True)
    topics = {each.topic_name.removeprefix(peer.namespace) for each in peer.node.publishers}
    assert ("/gripper/command" in topics, "/fingers" in topics, list(peer.node.clients)) == (
        True,
        False,
        [],
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"type": "acme_msgs/msg/Grip"}, "acme_msgs/msg/Grip is not installed"),
        ({"request": {"date": []}}, "request.date: unknown field; did you mean 'data'"),
        ({"request": {"data": ["wide"]}}, "request.data.0: must be a double, not 'wide'"),
        ({"request": {"layout": {"data_offset": -1}}}, "-1 does not fit a uint32"),
        ({"request": {"layout": {"dim": [{"label": 3}]}}}, "dim.0.label: must be a string"),
        ({"until": GRIP["until"] | {"field": "width"}}, "has no field width"),
    ],
)
def test_a_binding_that_cannot_work_is_refused_at_the_start(peer, change, message):
    with pytest.raises(InputError, match=f"actions.it: .*{message}"):
        start(peer, GRIP | change)
