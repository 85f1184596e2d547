"""Listens to a live system for `clc doctor`. It has no publisher or client for the robot."""

import os
import struct
import time
from typing import Any

from clc.msg import ReflexStatus
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node, NodeNameNonExistentError
from rclpy.qos import QoSCompatibility, qos_check_compatible
from rclpy.serialization import deserialize_message
from std_msgs.msg import String

from clc_ros.adapters.observation import Observation, Topic, inputs_of
from clc_ros.nodes import fields, messages, timing
from clc_ros.nodes.runtime import ros
from clc_ros.reflex.robots import envelope_from_json

_DISCOVERY = 10.0  # s that it waits for each part of the system to appear
_SETTLED = 0.7  # s without a change in the graph
_CLOCK = "rosgraph_msgs/msg/Clock"
_COMMANDS = {
    "geometry_msgs/msg/Twist",
    "geometry_msgs/msg/TwistStamped",
    "std_msgs/msg/Float64MultiArray",
    "trajectory_msgs/msg/JointTrajectory",
}
_BYSTANDERS = ("recorder", "router", "watchdog", "rviz", "rviz2")


def observe(namespace: str, seconds: float) -> Observation:
    with ros([]) as executor:
        doctor = _Doctor(namespace)
        executor.add_node(doctor)
        timing.spin_until(executor, doctor.found_reflex, _DISCOVERY)
        if not doctor.has_envelope:
            return Observation(namespace, reflexes=doctor.reflexes)
        doctor.listen()
        timing.spin_until(executor, doctor.found_robot, _DISCOVERY)
        timing.spin_until(executor, lambda: False, seconds)
        timing.spin_until(executor, doctor.found_link, _DISCOVERY)
        return doctor.conclude()


class _Doctor(Node):
    def __init__(self, namespace: str) -> None:
        super().__init__(f"doctor_{os.getpid()}", namespace=namespace)
        self._seen = Observation(namespace)
        self._simulated_now: float | None = None
        self._graph: list[dict[str, str]] = []
        self._changed_at = time.monotonic()
        self._raw: dict[str, bytes] = {}
        self.create_subscription(String, "reflex/envelope", self._on_envelope, messages.LATEST)

    @property
    def has_envelope(self) -> bool:
        return self._seen.envelope is not None

    @property
    def reflexes(self) -> int:
        return self._neighbours().count("reflex")

    def found_reflex(self) -> bool:
        """With its subscriptions, which the graph may learn of later than of the node."""
        read = self._topics_of("reflex", published=False)
        return self.has_envelope and len(read) > 1 and self._settled()

    def found_robot(self) -> bool:
        return bool(next(iter(self._seen.inputs.values())).samples) and self._settled()

    def found_link(self) -> bool:
        return bool(self._seen.link) or "autopilot" not in self._neighbours()

    def listen(self) -> None:
        """The reflex's own subscriptions tell what its topics have been remapped to."""
        seen, read = self._seen, self._topics_of("reflex", published=False)
        assert seen.envelope
        if clock := next((name for name, kind in read.items() if kind == _CLOCK), None):
            seen.clock = self._tap(Topic(clock, _CLOCK))
        inputs = inputs_of(seen.envelope)
        plain = {self.resolve_topic_name(each.name) for each in inputs}
        for each in inputs:
            name = self.resolve_topic_name(each.name)
            if name not in read:
                others = (n for n, kind in read.items() if kind == each.type and n not in plain)
                name = next((n for n in others if not n.endswith("_in")), name)
                plain.add(name)
            seen.inputs[each] = self._tap(Topic(name, each.type))
        if (button := self.resolve_topic_name("emergency_stop")) in read:
            seen.stop_button = Topic(button, read[button])
        qos = messages.best_effort(100)
        self.create_subscription(ReflexStatus, "reflex/status", self._on_status, qos)
        self.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, qos)

    def conclude(self) -> Observation:
        seen, neighbours = self._seen, self._neighbours()
        seen.reflexes, seen.watched = self.reflexes, "watchdog" in neighbours
        seen.link = (seen.link or {}) if "autopilot" in neighbours else None
        for topic in seen.inputs.values():
            if topic.name in self._raw:
                topic.last = deserialize_message(
                    self._raw[topic.name], fields.interface(topic.type)
                )
        for topic in filter(None, (*seen.inputs.values(), seen.clock, seen.stop_button)):
            self._survey(topic, reader="reflex")
        written, read = self._topics_of("reflex", True), self._topics_of("reflex", False)
        seen.outputs = self._commands("reflex", written)
        for name, kind in self._topics_of("autopilot", published=False).items():
            if name not in written and kind != _CLOCK and not kind.endswith("/NavSatFix"):
                seen.link_inputs.append(self._survey(Topic(name, kind), reader="autopilot"))
        onward = self._topics_of("autopilot", published=True)
        seen.outputs += self._commands("autopilot", {n: onward[n] for n in onward.keys() - read})
        if any(name.endswith("/arm_simulator") for name in self._listeners("joint_command")):
            joints = Topic(self.resolve_topic_name("joint_command"), "sensor_msgs/msg/JointState")
            seen.outputs = [self._survey(joints, writer="reflex")]
        return seen

    def _settled(self) -> bool:
        names = self._neighbours()
        graph = [self._topics_of(name, way) for name in sorted(names) for way in (False, True)]
        if graph != self._graph:
            self._graph, self._changed_at = graph, time.monotonic()
        return time.monotonic() - self._changed_at > _SETTLED

    def _neighbours(self) -> list[str]:
        nodes = self.get_node_names_and_namespaces()
        return [name for name, namespace in nodes if namespace == self.get_namespace()]

    def _topics_of(self, node: str, published: bool) -> dict[str, str]:
        ask = (
            self.get_publisher_names_and_types_by_node
            if published
            else self.get_subscriber_names_and_types_by_node
        )
        try:
            return {name: kinds[0] for name, kinds in ask(node, self.get_namespace())}
        except NodeNameNonExistentError:
            return {}

    def _listeners(self, topic: str) -> list[str]:
        return [
            _name(each)
            for each in self.get_subscriptions_info_by_topic(self.resolve_topic_name(topic))
        ]

    def _commands(self, node: str, topics: dict[str, str]) -> list[Topic]:
        commands = (Topic(name, kind) for name, kind in topics.items() if kind in _COMMANDS)
        return [self._survey(each, writer=node) for each in commands]

    def _survey(self, topic: Topic, reader: str = "", writer: str = "") -> Topic:
        """Who is at the other end from this node of the stack, and whether they can connect."""

        def is_ours(end: Any, *names: str) -> bool:
            return end.node_namespace == self.get_namespace() and end.node_name in names

        writers = self.get_publishers_info_by_topic(topic.name)
        readers = self.get_subscriptions_info_by_topic(topic.name)
        if reader:
            readers = [each for each in readers if is_ours(each, reader)]
            others = writers
        else:
            rivals = [each for each in writers if not is_ours(each, writer, "watchdog")]
            topic.publishers = [_name(each) for each in rivals]
            writers = [each for each in writers if is_ours(each, writer)]
            others = readers = [each for each in readers if not is_ours(each, *_BYSTANDERS)]
        fitting = [_name(each) for each in others if each.topic_type == topic.type]
        (topic.publishers if reader else topic.subscribers).extend(fitting)
        topic.other_types = sorted({each.topic_type for each in others} - {topic.type})
        for pair in ((one, other) for one in writers for other in readers):
            verdict, reason = qos_check_compatible(*(each.qos_profile for each in pair))
            if verdict == QoSCompatibility.ERROR:
                topic.mismatches.append(f"{_name(pair[0 if reader else 1])}: {reason.strip('; ')}")
        topic.alternatives = [
            name
            for name, kinds in self.get_topic_names_and_types()
            if topic.type in kinds and name != topic.name and self.count_publishers(name)
        ][:3]
        return topic

    def _tap(self, topic: Topic) -> Topic:
        def on_message(data: bytes, info: dict[str, Any]) -> None:
            # Each of these types begins with its stamp, after CDR's four bytes.
            seconds, nanoseconds = struct.unpack_from("<iI" if data[1] & 1 else ">iI", data, 4)
            stamp = seconds + 1e-9 * nanoseconds
            if topic.type == _CLOCK:
                self._simulated_now = stamp
            arrived = self._simulated_now if self._seen.clock else _arrival(info)
            if arrived is not None:
                topic.samples.append((arrived, stamp))
            self._raw[topic.name] = data

        qos = messages.best_effort(1 if self._seen.clock or topic.type == _CLOCK else 100)
        self.create_subscription(
            fields.interface(topic.type), topic.name, on_message, qos, raw=True
        )
        return topic

    def _on_envelope(self, message: Any) -> None:
        self._seen.envelope = envelope_from_json(message.data)

    def _on_status(self, status: Any, info: dict[str, Any]) -> None:
        """It travels as the command does."""
        self._seen.status = status
        on_the_way = _arrival(info) - info["source_timestamp"] * 1e-9
        self._seen.latencies.append(status.latency + max(0.0, on_the_way))

    def _on_diagnostics(self, report: Any) -> None:
        for status in report.status:
            if status.name == self.resolve_topic_name("autopilot"):
                self._seen.link = {pair.key: pair.value for pair in status.values}


def _arrival(info: dict[str, Any]) -> float:
    """By the middleware where it says, as this process may be slow to read."""
    return float(info["received_timestamp"] * 1e-9) or time.time()


def _name(end: Any) -> str:
    return f"{end.node_namespace.rstrip('/')}/{end.node_name}"
