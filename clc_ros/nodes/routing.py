"""The router's decision over ROS: the `route_task` service, and a user's action server."""

import json
import queue
from collections.abc import Callable
from concurrent import futures
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from action_msgs.msg import GoalStatus
from clc.action import Interpret
from clc.srv import RouteTask
from rclpy.action import ActionClient
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.task import Future

from clc_ros.core import yaml_file
from clc_ros.core.errors import InputError, UnavailableError
from clc_ros.core.plan import PlanningError
from clc_ros.nodes.client import Client
from clc_ros.nodes.runtime import ros
from clc_ros.routing.deciding import Deciding
from clc_ros.routing.decision import Request
from clc_ros.routing.interpreters import Problem

_PERIOD = 0.02  # s of wall time
_LONGEST_ANSWER = 630.0  # s; the router keeps its own deadline, which is shorter


class RouteService:
    """`begin` makes a dry decision from where the robot is. It may raise UnavailableError."""

    def __init__(self, node: Node, begin: Callable[[Request], Deciding]) -> None:
        self._node, self._begin = node, begin
        self._tick: Any = None
        self._timer = node.create_timer(_PERIOD, self._wake, clock=_steady())
        self._timer.cancel()
        group = ReentrantCallbackGroup()
        node.create_service(RouteTask, "route_task", self._serve, callback_group=group)

    async def _serve(self, asked: Any, response: Any) -> Any:
        try:
            deciding = self._begin(_request_of(asked))
            while (decision := deciding.poll()) is None:
                if self._tick is None:
                    self._tick = Future(executor=self._node.executor)
                    self._timer.reset()
                await self._tick
            response.success, response.decision = True, json.dumps(decision.explained())
        except InputError as error:
            response.message = str(error)
        except UnavailableError as error:  # The request is sound, and there is no decision.
            response.success, response.message = True, str(error)
        return response

    def _wake(self) -> None:
        self._timer.cancel()
        tick, self._tick = self._tick, None
        if tick:
            tick.set_result(None)


def _request_of(asked: Any) -> Request:
    arguments = yaml_file.parse(asked.arguments, "arguments").data or {}
    if not isinstance(arguments, dict):
        raise InputError("arguments must be a mapping, such as {height: 2}")
    return Request(asked.type, arguments, asked.skill, latency=asked.latency or "L0")


def ask_route(namespace: str, request: Request, required: bool) -> dict[str, Any] | None:
    """None if no stack is running, unless one is `required`."""
    with ros([]) as executor, closing(Client(executor, namespace)) as client:
        service = client.node.create_client(RouteTask, "route_task")
        absent = f"nothing serves {namespace.rstrip('/')}/route_task; is `clc up` running?"
        try:
            client.wait(service.service_is_ready, 15 if required else 3, absent)
        except UnavailableError:
            if required:
                raise
            return None
        asked = RouteTask.Request(type=request.type, skill=request.skill)
        asked.arguments, asked.latency = json.dumps(request.arguments), request.latency
        future = service.call_async(asked)
        client.wait(
            lambda: future.done() or not service.service_is_ready(),
            _LONGEST_ANSWER,
            "the router does not answer",
        )
        if not future.done():
            raise UnavailableError("the router has gone")
        response = future.result()
    if not response.decision:
        raise (UnavailableError if response.success else InputError)(response.message)
    return dict(json.loads(response.decision))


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
        node.create_timer(_PERIOD, self._turn, clock=_steady())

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


def _steady() -> Any:
    return Clock(clock_type=ClockType.STEADY_TIME)
