"""A scenario's loop over DDS: the real reflex and watchdog, and a commander, as processes.

The simulated robot keeps its last command for ever, so only those nodes can stop it.
"""

import math
import os
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import yaml
from clc.msg import ReflexStatus
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Bool, Empty

from clc_ros.core.errors import UnavailableError
from clc_ros.core.parameters import SECTION
from clc_ros.core.schema import Array
from clc_ros.nodes import commander, isolation, messages, timing, watchdog
from clc_ros.nodes.process import Parameters, Process
from clc_ros.nodes.runtime import ros
from clc_ros.nodes.supervisor import Supervisor
from clc_ros.reflex.arm import ArmEnvelope
from clc_ros.reflex.robots import AnyEnvelope
from clc_ros.tuning.validation.harness import watchdog_timeout

_START_UP = 180.0  # s of wall time
_PATIENCE = 2.0  # s of wall time that a step waits for an answer that is due
_OVERDUE = 0.1  # s of simulated time after which the watchdog is no longer waited for
_DAWN = 1e-6  # s; the clock before the first step. Zero would mean that there is none.


class NodeLoop:
    """Steps only once the nodes have answered. A subclass has one robot's messages."""

    def __init__(self, envelope: AnyEnvelope, faults: Any, output: Parameters) -> None:
        """`output` is a parameter of both the reflex and the watchdog."""
        self._faults, self._period = faults, 1 / envelope.rate
        self._timeout = watchdog_timeout(envelope.rate)
        self._killed: dict[str, float] = {}
        self._t = self._requested_at = self._answered_at = -math.inf
        self._causes: tuple[str, ...] = ()
        self._stopped = self._watched = False
        self.sensors: list[Any] = []  # The subclass's publishers,
        self.commands: Any = None  # and its subscription to what drives the robot.
        self._exits = ExitStack()
        values = envelope.model_dump(mode="json", exclude_none=True, exclude={"shadow", "realtime"})
        topics = _as_clouds(values["obstacles"]["sources"])
        try:
            self._start(envelope, values, output)
        except BaseException:
            self.close()
            raise
        node, (kind, topic) = self.node, commander.REQUESTS[envelope.robot]
        self._clock = node.create_publisher(Clock, "clock", 1)
        self.clouds = {
            name: node.create_publisher(PointCloud2, topic, 5) for name, topic in topics.items()
        }
        self._script = node.create_publisher(kind, commander.SCRIPT, 10)
        self._emergency_stop = node.create_publisher(Bool, "emergency_stop", 10)
        self._requests = node.create_subscription(kind, topic, self._on_request, 10)
        node.create_subscription(
            ReflexStatus, "reflex/status", self._on_status, messages.best_effort(1)
        )
        node.create_subscription(Empty, watchdog.LISTENING, self._on_watchdog, messages.LATEST)

    def advance(self) -> float:
        """Steps the simulator under the last command, and returns its time."""
        raise NotImplementedError

    def publish(self, stamp: Any, request: Array) -> Any:
        """Publishes what the robot sensed, and returns the request as a message."""
        raise NotImplementedError

    def answered(self, stamp: Any) -> None:
        self._answered_at = messages.seconds(stamp)

    def commanded(self, moving: bool) -> None:
        self._stopped = not moving

    def step(self, request: Array) -> tuple[str, ...]:
        if self._t < 0 and not self._wait(self._connected, _START_UP):
            raise UnavailableError("the nodes did not start")
        before, self._t = self._t, self.advance()
        stamp = messages.to_stamp(self._t)
        self._clock.publish(Clock(clock=stamp))
        if self._faults.emergency_stop:
            self._emergency_stop.publish(Bool(data=True))
        self._script.publish(self.publish(stamp, request))
        now = self._t - 1e-3
        if "commander" not in self._killed:
            self._wait(lambda: self._requested_at > now, _PATIENCE)
        if "reflex" not in self._killed:
            # It answers a request at once, and otherwise at its own rate.
            due = now if self._requested_at > now else before - self._period + 1e-3
            self._wait(lambda: self._answered_at > due, _PATIENCE)
        elif 0 < self._t - self._killed["reflex"] - self._timeout < _OVERDUE:
            self._wait(lambda: self._stopped, _PATIENCE)
        else:
            self._wait(lambda: self._stopped, 0.02)
        return self._causes

    def kill(self, process: str) -> None:
        self._supervisor.kill(process)
        self._killed[process] = self._t

    def close(self) -> None:
        self._exits.close()

    def _start(self, envelope: AnyEnvelope, values: dict[str, Any], output: Parameters) -> None:
        folder = Path(self._exits.enter_context(tempfile.TemporaryDirectory()))
        config = folder / "envelope.yaml"
        config.write_text(yaml.safe_dump({"/**/reflex": {SECTION: values}}), encoding="utf-8")
        os.environ["ROS_HOME"] = str(folder)  # No latch is left behind.
        namespace, remapped = isolation.withdraw("trial"), [("/clock", "clock")]
        clock: Parameters = {"use_sim_time": True, "pausing_clock": True}
        relay = (sys.executable, "-P", "-m", commander.__name__)
        guard = clock | output | {"timeout": self._timeout}
        if isinstance(envelope, ArmEnvelope):
            guard["joints"] = len(envelope.arm.joints)
        processes = [
            Process("reflex", namespace, clock | output | {"config": str(config)}, remapped),
            Process("watchdog", namespace, guard, remapped),
            Process("commander", namespace, {"robot": envelope.robot}, program=relay),
        ]
        self._supervisor = self._exits.enter_context(Supervisor(processes))
        self._executor = self._exits.enter_context(ros([]))
        self.node = Node("robot", namespace=namespace)
        self._executor.add_node(self.node)

    def _connected(self) -> bool:
        """That we see each node does not mean that they see each other, so they must say so."""
        self._clock.publish(Clock(clock=messages.to_stamp(_DAWN)))
        return (
            self._watched
            and all(each.get_subscription_count() for each in (self._script, *self.sensors))
            and self.node.count_publishers(self.commands.topic_name) >= 2
            and self.node.count_publishers(self._requests.topic_name) >= 1
        )

    def _wait(self, done: Callable[[], bool], seconds: float) -> bool:
        return timing.spin_until(self._executor, lambda: done() or self._watch(), seconds)

    def _watch(self) -> bool:
        for node, status in self._supervisor.ended().items():
            if node not in self._killed:
                raise UnavailableError(f"the {node} node ended with status {status}")
        return False

    def _on_request(self, request: Any) -> None:
        self._requested_at = messages.seconds(request.header.stamp)

    def _on_watchdog(self, _: Any) -> None:
        self._watched = True

    def _on_status(self, status: Any) -> None:
        self._causes = tuple(filter(None, status.causes.split(",")))


def _as_clouds(sources: dict[str, Any]) -> dict[str, str]:
    """Makes each source a cloud in this namespace, and returns their topics."""
    for index, source in enumerate(sources.values()):
        source |= {"type": "cloud", "optical": False, "topic": f"points{index}"}
    return {name: source["topic"] for name, source in sources.items()} or {"points": "points"}
