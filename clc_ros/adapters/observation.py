"""What `clc doctor` listens for, and what it has heard."""

from dataclasses import dataclass, field
from typing import Any

from clc_ros.reflex.envelope import Envelope
from clc_ros.reflex.robots import AnyEnvelope

_SENSOR_TYPES = {"cloud": "PointCloud2", "depth": "Image", "scan": "LaserScan"}
ODOMETRY, JOINT_STATE = "nav_msgs/msg/Odometry", "sensor_msgs/msg/JointState"
CLOUD, PEOPLE = "sensor_msgs/msg/PointCloud2", "clc/msg/People"


@dataclass(frozen=True)
class Input:
    """A topic that the reflex cannot do without."""

    name: str
    type: str
    timeout: float
    key: str  # Where the envelope sets that timeout.
    optical: bool = False


@dataclass
class Topic:
    """As the graph has it, leaving out the stack's own listeners and its watchdog."""

    name: str
    type: str
    publishers: list[str] = field(default_factory=list)
    subscribers: list[str] = field(default_factory=list)
    other_types: list[str] = field(default_factory=list)
    mismatches: list[str] = field(default_factory=list)  # Of QoS, in the middleware's words.
    alternatives: list[str] = field(default_factory=list)  # Other topics of this type.
    samples: list[tuple[float, float]] = field(default_factory=list)  # Arrival and stamp.
    last: Any = None  # Message.


@dataclass
class Observation:
    namespace: str
    envelope: AnyEnvelope | None = None  # None: no reflex was found.
    reflexes: int = 0
    clock: Topic | None = None  # With simulated time.
    inputs: dict[Input, Topic] = field(default_factory=dict)  # The first is the robot's state.
    link_inputs: list[Topic] = field(default_factory=list)
    outputs: list[Topic] = field(default_factory=list)
    stop_button: Topic | None = None
    watched: bool = False  # Whether a watchdog runs.
    status: Any = None  # The reflex's last.
    latencies: list[float] = field(default_factory=list)  # From its wake-up to a subscriber.
    link: dict[str, str] | None = None  # The autopilot node's diagnostics.


def inputs_of(envelope: AnyEnvelope) -> list[Input]:
    state = envelope.timeouts.state, "timeouts.state"
    if isinstance(envelope, Envelope):
        inputs = [Input("odom", ODOMETRY, *state)]
        for name, each in envelope.obstacles.sensors.items():
            key = f"obstacles.sources.{name}" if envelope.obstacles.sources else "obstacles"
            kind, optical = _SENSOR_TYPES[each.type], each.optical or each.type == "depth"
            inputs.append(
                Input(
                    each.topic, f"sensor_msgs/msg/{kind}", each.timeout, f"{key}.timeout", optical
                )
            )
        return inputs
    inputs = [Input("joint_states", JOINT_STATE, *state)]
    if envelope.obstacles.camera and envelope.obstacles.timeout:
        inputs.append(Input("points", CLOUD, envelope.obstacles.timeout, "obstacles.timeout"))
    if envelope.people.tracked:
        inputs.append(Input("people", PEOPLE, envelope.people.timeout, "people.timeout"))
    return inputs
