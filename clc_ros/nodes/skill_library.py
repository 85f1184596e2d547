"""Learns beside flight, and takes a person's decisions on skills. It never moves the robot."""

import atexit
import json
import os
import sqlite3
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from clc.srv import ChangeSkill
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.executors import SingleThreadedExecutor
from std_msgs.msg import String
from std_srvs.srv import Trigger

from clc_ros.core.card import Card
from clc_ros.core.episode import TaskState
from clc_ros.core.errors import InputError
from clc_ros.core.policy import Policy
from clc_ros.nodes import timing
from clc_ros.nodes.runtime import StackNode, signals
from clc_ros.reflex.robots import AnyEnvelope
from clc_ros.skills.background import Background
from clc_ros.skills.description import described, summary
from clc_ros.skills.governance import person
from clc_ros.skills.registry import Registry
from clc_ros.store import Store

_UNEXPLAINED = "no reason was given"


class SkillLibraryNode(StackNode):
    def __init__(self, name: str, parameter_files: list[Path]) -> None:
        super().__init__(name, parameter_files)
        os.nice(10)  # Flight comes first. Threads that start from here on inherit it.
        setup, policy = self.setup(), self.settings(Policy, "skill_library")
        self._store, self._world = Store(setup.store), setup.load_world()
        self._registry = Registry(self._store, policy)
        self._envelope: str | None = None
        self._background = Background(setup, policy, self.get_logger().info)
        self._waiters = timing.Waiters(self)
        self.follow_envelope(self._use, at_once=True)
        self.create_subscription(String, "task_state", self._on_state, 1)
        self.create_service(
            Trigger, "skill_library/learn", self._learn, callback_group=ReentrantCallbackGroup()
        )
        self.create_service(Trigger, "skill_library/list", partial(_serve, self._list))
        self.create_service(Trigger, "skill_library/status", self._status)
        for service, act in {
            "show": self._describe,
            "approve": self._approve,
            "rollback": self._rollback,
            "probation": self._demote,
            "retire": self._retire,
        }.items():
            self.create_service(ChangeSkill, f"skill_library/{service}", partial(_serve, act))
        self._background.start()

    def work(self, executor: SingleThreadedExecutor) -> None:
        super().work(executor)
        self._waiters.wake()

    def close(self) -> None:
        self._background.stop()
        self._store.close()
        if self._background.is_alive():  # Python cannot be taken down under a run in the sandbox.
            atexit.register(os._exit, 0 if signals else 1)

    def _use(self, envelope: AnyEnvelope) -> None:
        self._envelope, self._background.envelope = envelope.digest(), envelope

    def _on_state(self, message: Any) -> None:
        try:
            self._background.idle = not TaskState.model_validate_json(message.data).task
        except ValueError:
            self.get_logger().error("a task_state is malformed", throttle_duration_sec=10.0)

    async def _learn(self, _: Any, response: Any) -> Any:
        """It answers once all that the store has now is learned, and serves others meanwhile."""
        await self._waiters.until(self._background.ask())
        response.success = not self._background.trouble
        response.message = self._background.trouble or "\n".join(self._background.news)
        return response

    def _status(self, _: Any, response: Any) -> Any:
        """Success: it has nothing left to do."""
        background = self._background
        response.success = background.has_seen_to(self._store)
        waiting = "waiting" if background.idle else "waiting for the task to end"
        response.message = background.doing or background.trouble or waiting
        return response

    def _list(self, _: Any) -> str:
        return json.dumps({"skills": [summary(card) for card in self._store.cards()]})

    def _describe(self, request: Any) -> str:
        card = self._registry.look_up(request.name)
        return json.dumps(described(card, self._store, self._registry, self._envelope, self._world))

    def _approve(self, request: Any) -> str:
        self._require_approval_over_ros()
        return self._standing(self._registry.approve(request.name, request.by, request.reason))

    def _rollback(self, request: Any) -> str:
        self._require_approval_over_ros()
        card = self._registry.rollback(request.name, person(request.by), request.reason)
        return self._standing(card)

    def _demote(self, request: Any) -> str:
        reason, by = request.reason or _UNEXPLAINED, _anyone(request.by)
        return self._standing(self._registry.put_on_probation(request.name, reason, by))

    def _retire(self, request: Any) -> str:
        reason, by = request.reason or _UNEXPLAINED, _anyone(request.by)
        return self._standing(self._registry.retire(request.name, reason, by))

    def _require_approval_over_ros(self) -> None:
        if not self._registry.policy.approval_over_ros:
            raise InputError("approval_over_ros is off; use `clc skills` on the robot's computer")

    def _standing(self, card: Card) -> str:
        self.get_logger().info(text := self._registry.standing(card))
        return text


def _anyone(name: str) -> str:
    """Whoever makes the robot more careful need not say who they are."""
    return person(name.strip() or "a caller over ROS")


def _serve(act: Callable[[Any], str], request: Any, response: Any) -> Any:
    try:
        response.success, response.message = True, act(request)
    except (InputError, sqlite3.Error) as refusal:
        response.success, response.message = False, str(refusal)
    return response


NODE = SkillLibraryNode
