"""What every simulator's node shares: the clock, the pace, contacts and hazards."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from clc.srv import ArmHazard
from pydantic import ValidationError
from rclpy.executors import SingleThreadedExecutor
from rosgraph_msgs.msg import Clock
from std_msgs.msg import String, UInt32

from clc_ros.core import yaml_file
from clc_ros.core.episode import TaskState
from clc_ros.core.errors import InputError, choices
from clc_ros.nodes import messages, timing
from clc_ros.nodes.runtime import StackNode, signals

ENGINES = ("embedded", "gazebo")

_PATIENCE = 1.0  # s of wall time that a step waits for an answer
_ROUTER_PATIENCE = 3.0  # The same for a request, while the router says that it runs a task.
_STREAMING = 2.5  # A commander that was heard within this many steps is waited for too.
_WATCHDOG = 0.2  # s without a command, after which the robot stops
_LATE = 0.5  # s behind real time that a free-running simulator still makes up


class SimulationNode(StackNode):
    """In lockstep it publishes /clock, and steps only once the stack has answered.

    With `lockstep: false` it waits for nobody, as a real robot does, and stamps with system time.
    """

    def __init__(self, name: str, parameter_files: list[Path], period: float) -> None:
        """`period` is the seconds in one step."""
        super().__init__(name, parameter_files)
        self.engine = str(self.option("engine", "embedded"))
        if self.engine not in ENGINES:
            raise InputError(f"engine is {self.engine!r}; {choices(self.engine, ENGINES)}")
        self._speed = float(self.option("speed", 1.0))
        if not self._speed > 0:
            raise InputError(f"speed must be positive, not {self._speed}")
        self._lockstep = self.option("lockstep", True) is True
        self._period = period
        self._t = 0.0  # The stamp of the last step.
        self._answered_at = self._requested_at = -math.inf
        self._due = 0.0  # When the next step is; none before the first.
        self._contact_count = -1
        self._clock_out = self.create_publisher(Clock, "/clock", 1) if self._lockstep else None
        self._contacts = self.create_publisher(UInt32, "sim/contacts", messages.LATCHED)
        self._tasked = False
        self.create_subscription(String, "task_state", self._on_task_state, 10)
        self.create_service(ArmHazard, "sim/arm_hazard", self._arm)

    def advance(self) -> float:
        """Steps the physics once, and returns the simulated time."""
        raise NotImplementedError

    def publish(self, stamp: Any) -> None:
        """Publishes what the robot sensed in that step."""
        raise NotImplementedError

    def contacts(self) -> int:
        raise NotImplementedError

    def arm_hazard(self, hazard: yaml_file.Document) -> None:
        """Raises InputError to refuse it."""
        raise NotImplementedError

    def answered(self, stamp: Any) -> None:
        """To be called with the stamp of each of the reflex's commands."""
        self._answered_at = messages.seconds(stamp) if self._lockstep else self._t

    def requested(self, stamp: Any) -> None:
        """To be called with the stamp of each request to the reflex."""
        self._requested_at = messages.seconds(stamp)

    @property
    def commanded(self) -> bool:
        """False once the reflex's last command is too old to follow."""
        return self._t - self._answered_at < _WATCHDOG

    def work(self, executor: SingleThreadedExecutor) -> None:
        began = time.time()
        self._due = self._due or time.monotonic()
        simulated = self.advance()
        self._t = simulated if self._lockstep else began
        stamp = messages.to_stamp(self._t)
        if self._clock_out:
            self._clock_out.publish(Clock(clock=stamp))
        self.publish(stamp)
        if self.contacts() != self._contact_count:
            self._contact_count = self.contacts()
            self._contacts.publish(UInt32(data=self._contact_count))
        (self._await_answers if self._lockstep else self._keep_real_time)(executor)
        _spin(executor, self._due - time.monotonic(), lambda: False)

    def _await_answers(self, executor: SingleThreadedExecutor) -> None:
        # With nobody commanding there is nothing to hurry for.
        streaming = self._t - self._requested_at < _STREAMING * self._period
        speed = self._speed if streaming else min(self._speed, 1.0)
        self._due = max(self._due + self._period / speed, time.monotonic() - self._period)
        now = self._t - self._period / 2
        if streaming:
            _spin(executor, _PATIENCE / 4, lambda: self._requested_at > now)
            _spin(executor, _ROUTER_PATIENCE, lambda: self._requested_at > now or not self._tasked)
            self._tasked &= self._requested_at > now
        _spin(executor, _PATIENCE, lambda: self._answered_at > now)

    def _keep_real_time(self, executor: SingleThreadedExecutor) -> None:
        self._due += self._period
        if time.monotonic() - self._due > _LATE:
            self._due = time.monotonic()
            self.get_logger().warning(
                "the simulator is slower than real time", throttle_duration_sec=10.0
            )
        executor.spin_once(timeout_sec=0)  # However late it is.

    def _on_task_state(self, message: Any) -> None:
        with suppress(ValidationError):
            self._tasked = bool(TaskState.model_validate_json(message.data).mode)

    def _arm(self, request: Any, response: Any) -> Any:
        try:
            self.arm_hazard(yaml_file.parse(request.hazard, "hazard"))
            response.success = True
        except InputError as error:
            response.message = str(error)
        return response


def _spin(executor: SingleThreadedExecutor, seconds: float, done: Callable[[], bool]) -> None:
    timing.spin_until(executor, lambda: done() or signals, seconds)
