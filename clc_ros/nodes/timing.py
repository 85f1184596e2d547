"""A node's clocks, and its ways to wait."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.task import Future

_LONGEST_TURN = 0.05  # s


def now(node: Node) -> float:
    """By the ROS clock, which may be a simulator's."""
    return float(1e-9 * node.get_clock().now().nanoseconds)


def every(node: Node, seconds: float, callback: Callable[[], None]) -> Any:
    """A timer on the steady clock, which runs on while a simulator stands still."""
    return node.create_timer(seconds, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


def spin_until(
    executor: SingleThreadedExecutor, done: Callable[[], object], seconds: float
) -> bool:
    """False if those seconds of wall time pass first."""
    deadline = time.monotonic() + seconds
    while not (finished := bool(done())) and (left := deadline - time.monotonic()) > 0:
        executor.spin_once(timeout_sec=min(left, _LONGEST_TURN))
    return finished


class Waiters:
    """Lets services and actions wait while the node serves others. The node calls `wake`."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._waiting: list[tuple[Callable[[], bool], Any]] = []

    async def until(self, done: Callable[[], bool]) -> None:
        self._waiting.append((done, future := Future(executor=self._node.executor)))
        await future

    async def next_turn(self) -> None:
        await self.until(lambda: True)

    def wake(self) -> None:
        for entry in [each for each in self._waiting if each[0]()]:
            self._waiting.remove(entry)
            entry[1].set_result(None)
