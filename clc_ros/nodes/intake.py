"""Takes serialized messages from any topics, as they appear.

It polls, since an executor spends ten times as long on a message as the recorder does.
"""

from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message

from clc_ros.core.errors import InputError
from clc_ros.nodes import fields

_DEPTH, _DEPTH_OF_LARGE = 2000, 60  # Messages that may wait to be taken.
_LARGE = ("Image", "PointCloud2", "OccupancyGrid")


class _Polled(ReentrantCallbackGroup):
    def can_execute(self, entity: Any) -> bool:
        return False


@dataclass
class Inlet:
    topic: str
    type: str
    subscription: Any
    reliable: bool
    latched: bool
    fixed: bool = False  # Its QoS does not follow the publishers'.
    publisher: Any = None  # Its identity, if there is only one.
    number: int | None = None  # That publisher's for the last message.

    def decode(self, data: bytes) -> Any:
        try:
            return deserialize_message(data, self.subscription.msg_type)
        except (RuntimeError, ValueError, MemoryError):
            return None


Arrival = tuple[
    float, Inlet, bytes, int
]  # Unix time, where, what, and how many were lost before it.


class Intake:
    """`on_topic` is called with each inlet before its first message."""

    def __init__(
        self,
        node: Node,
        patterns: tuple[str, ...],
        exclude: tuple[str, ...],
        on_topic: Callable[[Inlet], None],
    ) -> None:
        home = node.get_namespace().rstrip("/")
        self._patterns, self._exclude = (
            [each if each.startswith("/") else f"{home}/{each}" for each in given]
            for given in (patterns, exclude)
        )
        self._node, self._on_topic, self._group = node, on_topic, _Polled()
        self._inlets: dict[str, Inlet] = {}
        self._refused: set[str] = set()

    def add(
        self, topic: str, type_name: str, reliable: bool = False, latched: bool = False
    ) -> None:
        """Best effort matches any publisher, and cannot hold one up."""
        self._subscribe(
            self._node.resolve_topic_name(topic), type_name, reliable, latched
        ).fixed = True

    def discover(self) -> None:
        for topic, _ in self._node.get_topic_names_and_types():
            inlet = self._inlets.get(topic)
            if inlet or self._is_wanted(topic):
                self._match(topic, inlet, self._node.get_publishers_info_by_topic(topic))

    def take(self) -> list[Arrival]:
        """In order of arrival."""
        arrivals = []
        for inlet in self._inlets.values():
            handle, kind = inlet.subscription.handle, inlet.subscription.msg_type
            for _ in range(_DEPTH):
                if (taken := handle.take_message(kind, True)) is None:
                    break
                data, about = taken
                number, lost = about.get("publication_sequence_number"), 0
                if inlet.publisher and number and inlet.number:
                    lost = max(0, number - inlet.number - 1)
                inlet.number = number
                arrivals.append((1e-9 * about["received_timestamp"], inlet, data, lost))
        return sorted(arrivals, key=lambda each: each[0])

    def _is_wanted(self, topic: str) -> bool:
        wanted, excluded = (
            any(fnmatchcase(topic, each) for each in given)
            for given in (self._patterns, self._exclude)
        )
        return wanted and not excluded and topic not in self._refused

    def _match(self, topic: str, inlet: Inlet | None, publishers: list[Any]) -> None:
        publishers = [each for each in publishers if not inlet or each.topic_type == inlet.type]
        if not publishers:
            return
        reliable = all(
            each.qos_profile.reliability == ReliabilityPolicy.RELIABLE for each in publishers
        )
        latched = all(
            each.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for each in publishers
        )
        if inlet and not inlet.fixed and (inlet.reliable > reliable or inlet.latched > latched):
            self._node.destroy_subscription(inlet.subscription)  # A newcomer offers less.
            inlet = None
        try:
            inlet = inlet or self._subscribe(topic, publishers[0].topic_type, reliable, latched)
        except InputError as error:
            self._refused.add(topic)
            self._node.get_logger().error(f"{topic} is not recorded: {error}")
            return
        # rclpy does not say whose a message is, so gaps can be counted for one publisher only.
        publisher = bytes(publishers[0].endpoint_gid) if len(publishers) == 1 else None
        if publisher != inlet.publisher:
            inlet.publisher, inlet.number = publisher, None

    def _subscribe(self, topic: str, type_name: str, reliable: bool, latched: bool) -> Inlet:
        qos = QoSProfile(
            depth=_DEPTH_OF_LARGE if type_name.endswith(_LARGE) else _DEPTH,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )
        subscription = self._node.create_subscription(
            fields.interface(type_name),
            topic,
            lambda _: None,
            qos,
            callback_group=self._group,
            raw=True,
        )
        inlet = self._inlets[topic] = Inlet(topic, type_name, subscription, reliable, latched)
        self._on_topic(inlet)
        return inlet
