"""Serves `route_task`: the router's decision, with nothing moved."""

import json
from collections.abc import Callable
from typing import Any

from clc.srv import RouteTask
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node

from clc_ros.core.errors import InputError, UnavailableError
from clc_ros.nodes import timing
from clc_ros.nodes.task_server import arguments_of
from clc_ros.routing.deciding import Deciding
from clc_ros.routing.decision import Request

_PERIOD = 0.02  # s of wall time


class RouteService:
    """`begin` makes a dry decision from where the robot is. It may raise UnavailableError."""

    def __init__(self, node: Node, begin: Callable[[Request], Deciding]) -> None:
        self._begin = begin
        self._waiters = timing.Waiters(node)
        self._timer = timing.every(node, _PERIOD, self._wake)
        self._timer.cancel()
        group = ReentrantCallbackGroup()
        node.create_service(RouteTask, "route_task", self._serve, callback_group=group)

    async def _serve(self, asked: Any, response: Any) -> Any:
        try:
            latency = asked.latency or "L0"
            request = Request(asked.type, arguments_of(asked), asked.skill, latency=latency)
            deciding = self._begin(request)
            while (decision := deciding.poll()) is None:
                if self._timer.is_canceled():
                    self._timer.reset()
                await self._waiters.next_turn()
            response.success, response.decision = True, json.dumps(decision.explained())
        except InputError as error:
            response.message = str(error)
        except UnavailableError as error:  # The request is sound, and there is no decision.
            response.success, response.message = True, str(error)
        return response

    def _wake(self) -> None:
        self._timer.cancel()
        self._waiters.wake()
