"""Calls a running stack."""

import json
import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any

from action_msgs.msg import GoalStatus
from clc.action import RunTask
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from clc_ros.core.errors import InputError, UnavailableError
from clc_ros.nodes import timing
from clc_ros.nodes.options import absolute_namespace
from clc_ros.nodes.runtime import ros

_GONE = 5.0  # s without the router in the graph, or without its feedback
_LOST = "the router has ended, and the task with it; the reflex holds the robot"
BUSY = "the robot is busy with another task; see `clc status`, or add --queue or --preempt"


class Client:
    """`watch` is called while waiting, and may raise to give up."""

    def __init__(
        self,
        executor: SingleThreadedExecutor,
        namespace: str,
        watch: Callable[[], None] = lambda: None,
    ) -> None:
        self.node = Node(f"client_{os.getpid()}", namespace=namespace)
        executor.add_node(self.node)
        self._executor, self._watch = executor, watch
        self._tasks = ActionClient(self.node, RunTask, "run_task")
        self._heard_at = 0.0  # When the task last gave feedback.

    def close(self) -> None:
        self._tasks.destroy()

    def wait(self, done: Callable[[], object], seconds: float, problem: str) -> None:
        def done_or_watched() -> bool:
            if not (finished := bool(done())):
                self._watch()
            return finished

        if not timing.spin_until(self._executor, done_or_watched, seconds):
            raise UnavailableError(problem)

    def result(self, future: Any, seconds: float, problem: str) -> Any:
        self.wait(future.done, seconds, problem)
        return future.result()

    def call(self, kind: Any, name: str, seconds: float) -> Any:
        """With an empty request, once the service is found within `seconds`."""
        service = self.node.create_client(kind, name)
        full = self.node.resolve_service_name(name)
        self.wait(service.service_is_ready, seconds, f"nothing serves {full}; is `clc up` running?")
        return self.result(service.call_async(kind.Request()), 30, f"{full} does not answer")

    def wait_for_router(self, seconds: float) -> None:
        action = f"{self.node.get_namespace().rstrip('/')}/run_task"
        self.wait(
            self._tasks.server_is_ready, seconds, f"nothing serves {action}; is `clc up` running?"
        )

    def run_task(
        self,
        fields: Mapping[str, Any],
        on_feedback: Callable[[Any], None] = lambda _: None,
        cancel: Callable[[], bool] = lambda: False,
    ) -> dict[str, Any]:
        """The result of a goal with these fields. It is cancelled as soon as `cancel` says so."""
        goal = RunTask.Goal(**{**fields, "arguments": json.dumps(fields.get("arguments", {}))})

        def hear(message: Any) -> None:
            self._heard_at = time.monotonic()
            on_feedback(message.feedback)

        handle = self.result(
            self._tasks.send_goal_async(goal, hear), 30, "the router does not answer"
        )
        if not handle.accepted:
            raise UnavailableError(BUSY)
        result = self._follow(handle, cancel)
        if result.mode == "invalid":
            raise InputError(result.failure)
        values = {name: getattr(result, name) for name in result.get_fields_and_field_types()}
        return values | {name: json.loads(values[name] or "[]") for name in ("results", "audit")}

    def _follow(self, handle: Any, cancel: Callable[[], bool]) -> Any:
        """A router that restarts at once never leaves the graph, so a silent one is asked again."""
        asked, cancelled, self._heard_at = [handle.get_result_async()], False, time.monotonic()
        while not (answers := [each.result() for each in asked if each.done()]):
            if cancel() and not cancelled:
                cancelled = True
                handle.cancel_goal_async()
            self.wait(self._tasks.server_is_ready, _GONE, _LOST)
            if time.monotonic() - self._heard_at > _GONE:
                self._heard_at = time.monotonic()
                asked.append(handle.get_result_async())
            self._watch()
            self._executor.spin_once(timeout_sec=0.05)
        if answers[0].status == GoalStatus.STATUS_UNKNOWN:
            raise UnavailableError(_LOST)
        return answers[0].result


@contextmanager
def connect(namespace: str, watch: Callable[[], None] = lambda: None) -> Iterator[Client]:
    with (
        ros([]) as executor,
        closing(Client(executor, absolute_namespace(namespace), watch)) as client,
    ):
        yield client
