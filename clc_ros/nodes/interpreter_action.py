"""A user's `Interpret` action server as one of the router's interpreters."""

import json
import queue
from concurrent import futures
from dataclasses import dataclass, field
from typing import Any

from action_msgs.msg import GoalStatus
from clc.action import Interpret
from rclpy.action import ActionClient
from rclpy.node import Node

from clc_ros.core.plan import PlanningError
from clc_ros.nodes import timing
from clc_ros.routing.interpreters import Problem

_PERIOD = 0.02  # s of wall time


@dataclass
class _Call:
    request: str
    problem: Problem
    reply: futures.Future[Any] = field(default_factory=futures.Future)
    accepting: Any = None
    finishing: Any = None


class ActionInterpreter:
    """Is called on an interpreter's thread, and touches ROS only on the node's own."""

    def __init__(self, node: Node, name: str) -> None:
        self._name, self._client = name, ActionClient(node, Interpret, name)
        self._new: queue.SimpleQueue[_Call] = queue.SimpleQueue()
        self._calls: list[_Call] = []
        timing.every(node, _PERIOD, self._turn)

    def __call__(self, request: dict[str, Any], problem: Problem) -> Any:
        self._new.put(call := _Call(json.dumps(request), problem))
        try:
            return call.reply.result(problem.seconds_left)
        except TimeoutError:
            if call.accepting is None:
                raise PlanningError(f"nothing serves the action {self._name}") from None
            raise

    def _turn(self) -> None:
        while not self._new.empty():
            self._calls.append(self._new.get())
        self._calls = [each for each in self._calls if self._goes_on(each)]

    def _goes_on(self, call: _Call) -> bool:
        if not call.problem.seconds_left:
            if call.accepting:  # At once, or whenever the server gets round to accepting it.
                call.accepting.add_done_callback(_cancel)
            return False
        if call.accepting is None:
            if self._client.server_is_ready():
                call.accepting = self._client.send_goal_async(Interpret.Goal(request=call.request))
        elif call.finishing is None and call.accepting.done():
            if (handle := call.accepting.result()).accepted:
                call.finishing = handle.get_result_async()
            else:
                call.reply.set_result({"refusal": "it has rejected the goal"})
        elif call.finishing and call.finishing.done():
            call.reply.set_result(_reply_of(call.finishing.result()))
        return not call.reply.done()


def _reply_of(outcome: Any) -> Any:
    if outcome.result.refusal or outcome.status != GoalStatus.STATUS_SUCCEEDED:
        return {"refusal": outcome.result.refusal or "its goal has not succeeded"}
    return outcome.result.plan


def _cancel(accepting: Any) -> None:
    if (handle := accepting.result()) and handle.accepted:
        handle.cancel_goal_async()
