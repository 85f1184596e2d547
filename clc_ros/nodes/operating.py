"""An operator's calls to a running stack: tasks, routes, its status, resets and control."""

import json
import signal
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from clc.msg import ReflexStatus
from clc.srv import RouteTask
from std_srvs.srv import SetBool, Trigger

from clc_ros.core.errors import InputError, UnavailableError
from clc_ros.execution.causes import explained
from clc_ros.nodes import messages
from clc_ros.nodes.client import Client, connect
from clc_ros.routing.decision import Request

_DISCOVERY = 15.0  # s
_OPTIONAL = 4.0  # s to find a router, once the reflex has been found
_LONGEST_ANSWER = 630.0  # s; the router keeps its own deadline, which is shorter
_AFTER_RESET = 10  # Reports, by the last of which a cause that is still there has latched again.


def follow(namespace: str, goal: dict[str, Any], say: Callable[[str], None]) -> dict[str, Any]:
    """The first signal cancels the goal, and a second one gives up waiting."""
    interrupts: list[int] = []
    shown, goal = "", dict(goal)
    file = goal.pop("file", "")
    if mission := goal.get("mission"):
        goal["mission"] = json.dumps({"mission": mission.model_dump(exclude_defaults=True)})

    def on_interrupt(number: int, _: object) -> None:
        interrupts.append(number)
        if len(interrupts) > 1:
            raise KeyboardInterrupt

    def on_feedback(feedback: Any) -> None:
        nonlocal shown
        line = f"{feedback.mode}: {feedback.step}" if feedback.mode else feedback.step
        line += f" (the reflex holds back: {feedback.reflex})" if feedback.reflex else ""
        if line != shown:
            shown = line
            say(f"{feedback.progress:4.0%}  {line}")

    with connect(namespace) as client:
        client.wait_for_router(_DISCOVERY)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, on_interrupt)
        try:
            return client.run_task(goal, on_feedback, lambda: bool(interrupts))
        except InputError as error:
            raise InputError(f"{file}: {error}" if file else error) from None


def cancel_all(namespace: str) -> list[str]:
    with connect(namespace) as client:
        return list(json.loads(client.call(Trigger, "router/cancel", _DISCOVERY).message))


def read_status(namespace: str) -> dict[str, Any]:
    """`router` is None where the reflex runs alone."""
    with connect(namespace) as client:
        heard = _listen(client)
        _await_reports(client, heard, 1)
        router = None
        with suppress(UnavailableError):
            router = json.loads(client.call(Trigger, "router/status", _OPTIONAL).message)
        status = heard[-1]
        return {
            "mode": status.mode,
            "causes": explained(messages.reflex_report(status)),
            "failed_sources": list(filter(None, status.failed_sources.split(","))),
            "router": router,
        }


def clear_latches(namespace: str) -> dict[str, Any]:
    """It has succeeded only if the reflex then reports no latch."""
    with connect(namespace) as client:
        heard = _listen(client)
        _await_reports(client, heard, 1)
        response = client.call(Trigger, "reflex/reset", _DISCOVERY)
        _await_reports(client, heard, _AFTER_RESET)
        report = messages.reflex_report(heard[-1])
    message = "cleared" if not report.latched else "a cause is still there, and has latched again"
    return {
        "ok": response.success and not report.latched,
        "message": message if response.success else f"refused: {response.message}",
        "causes": explained(report),
    }


def ask_route(namespace: str, request: Request, required: bool) -> dict[str, Any] | None:
    """None if no stack is running, unless one is `required`."""
    with connect(namespace) as client:
        service = client.node.create_client(RouteTask, "route_task")
        absent = (
            f"nothing serves {client.node.resolve_service_name('route_task')}; is `clc up` running?"
        )
        try:
            client.wait(service.service_is_ready, _DISCOVERY if required else 3, absent)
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


def change_control(namespace: str, arm: bool, release: bool) -> tuple[bool, str]:
    """Whether it happened, and the stack's words."""
    with connect(namespace) as client:
        kind, name = (Trigger, "robot/release") if release else (SetBool, "robot/engage")
        service = client.node.create_client(kind, name)
        full = client.node.resolve_service_name(name)
        absent = f"nothing serves {full}; is a stack up, and has its profile a link?"
        client.wait(service.service_is_ready, _DISCOVERY, absent)
        call = service.call_async(Trigger.Request() if release else SetBool.Request(data=arm))
        response = client.result(call, 20, "the stack did not answer; look at the drone's mode")
        return bool(response.success), str(response.message)


def _listen(client: Client) -> list[Any]:
    heard: list[Any] = []
    latest = messages.best_effort(1)
    client.node.create_subscription(ReflexStatus, "reflex/status", heard.append, latest)
    return heard


def _await_reports(client: Client, heard: list[Any], count: int) -> None:
    heard.clear()
    topic = client.node.resolve_topic_name("reflex/status")
    problem = f"nothing arrives on {topic}; is `clc up` running?"
    client.wait(lambda: len(heard) >= count, _DISCOVERY, problem)
