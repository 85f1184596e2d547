"""A profile's named actions, on the robot's topics, services and ROS actions."""

from collections.abc import Generator, Mapping
from functools import partial
from typing import Any

from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient
from rclpy.node import Node

from clc_ros.core.actions import Action, Sensed
from clc_ros.core.errors import InputError
from clc_ros.core.fields import field
from clc_ros.core.profile import Profile, find_profile
from clc_ros.execution.actions import Outcome
from clc_ros.nodes import fields, messages

Waiting = Generator[str, None, Outcome]  # Yields what it waits for, until it has an outcome.


class RosActions:
    """Everything is connected and checked at the start, so that a mistake shows before any task."""

    def __init__(self, node: Node, actions: Mapping[str, Action], simulated: bool) -> None:
        """In a `simulated` stack the actions reach the simulator's gripper, and never a robot."""
        self.actions, self.awaited = actions, ""
        self._bound = _to_simulator(actions) if simulated else dict(actions)
        self._ends: dict[str, tuple[Any, Any]] = {}
        self._name, self.sent = "", False
        self._sensed: dict[str, bool] = {}  # Since each action was last sent.
        self._run: Waiting | None = None
        self._goal: Any = None
        for name, action in self._bound.items():
            try:
                self._ends[name] = _connect(node, action)
                if action.until:
                    self._listen(node, name, action.until)
            except InputError as error:
                raise InputError(f"actions.{name}: {error}") from None

    def start(self, name: str) -> None:
        self._name, self._goal, self._run = name, None, self._perform(name)
        self.sent = False

    def poll(self) -> Outcome | None:
        assert self._run is not None
        try:
            self.awaited = next(self._run)
        except StopIteration as finished:
            self._goal = None
            outcome: Outcome = finished.value
            return outcome
        return None

    def end(self) -> None:
        if self._goal and self._bound[self._name].on_stop == "cancel":
            self._goal.add_done_callback(
                lambda sent: sent.result().accepted and sent.result().cancel_goal_async()
            )
        self._name, self._goal, self._run = "", None, None

    def holds(self, name: str) -> bool | None:
        return self._sensed.get(name)

    def close(self) -> None:
        for end, _ in self._ends.values():
            if isinstance(end, ActionClient):
                end.destroy()

    def _perform(self, name: str) -> Waiting:
        if name not in self._bound:
            return Outcome()
        action, (end, request) = self._bound[name], self._ends[name]
        where = action.topic or action.service or action.action
        present = (
            "get_subscription_count"
            if action.topic
            else "service_is_ready"
            if action.service
            else "server_is_ready"
        )
        while not getattr(end, present)():
            yield f"something to listen on {where}"
        self._sensed.pop(name, None)
        self.sent, outcome = True, Outcome()
        if action.topic:
            end.publish(request)
        elif action.service:
            outcome = _judged((yield from _result(end.call_async(request), where)))
        else:
            self._goal = end.send_goal_async(request)
            if not (handle := (yield from _result(self._goal, where))).accepted:
                return Outcome(f"{where} rejected the goal")
            ended = yield from _result(handle.get_result_async(), where)
            if ended.status != GoalStatus.STATUS_SUCCEEDED:
                return Outcome(f"{where} did not succeed")
            outcome = _judged(ended.result)
        while action.until and not (self.holds(name) or outcome.failure):
            yield f"its postcondition on {action.until.topic}"
        return outcome

    def _listen(self, node: Node, name: str, until: Sensed) -> None:
        kind = fields.interface(until.type)
        try:
            field(kind(), until.field)
        except (AttributeError, TypeError):
            raise InputError(f"until.field: {until.type} has no field {until.field}") from None
        callback = partial(self._sense, name, until)
        node.create_subscription(kind, until.topic, callback, messages.best_effort(1))

    def _sense(self, name: str, until: Sensed, message: Any) -> None:
        try:
            self._sensed[name] = until.holds(field(message, until.field))
        except (AttributeError, TypeError):  # Below a list, which was empty when checked.
            self._sensed.pop(name, None)


def _to_simulator(actions: Mapping[str, Action]) -> dict[str, Action]:
    gripper = Profile.from_yaml(find_profile("sim_arm")).actions
    return {
        name: gripper[each.simulated] for name, each in actions.items() if each.simulated in gripper
    }


def _connect(node: Node, action: Action) -> tuple[Any, Any]:
    """The publisher or client, and the request."""
    kind = fields.interface(action.type)
    if action.topic:
        end, request = node.create_publisher(kind, action.topic, 10), kind()
    elif action.service:
        end, request = node.create_client(kind, action.service), kind.Request()
    else:
        end, request = ActionClient(node, kind, action.action), kind.Goal()
    return end, fields.filled(request, action.request, "request")


def _result(future: Any, where: str | None) -> Generator[str, None, Any]:
    while not future.done():
        yield f"the answer of {where}"
    return future.result()


def _judged(response: Any) -> Outcome:
    result = fields.plain(response)
    failed = result.get("success") is False
    return Outcome(str(result.get("message") or "it reports no success") if failed else "", result)
