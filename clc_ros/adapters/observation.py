"""What `clc doctor` listens for, and what it has heard."""

from dataclasses import dataclass, field
from typing import Any

from clc_ros.reflex.envelope import Envelope
from clc_ros.reflex.robots import AnyEnvelope

ODOMETRY, JOINT_STATE = "nav_msgs/msg/Odometry", "sensor_msgs/msg/JointState"
CLOUD, PEOPLE = "sensor_msgs/msg/PointCloud2", "clc/msg/People"
_SENSOR_TYPES = {
    "cloud": CLOUD,
    "depth": "sensor_msgs/msg/Image",
    "scan": "sensor_msgs/msg/LaserScan",
}


@dataclass(frozen=True)
class Input:
    """A topic that the reflex cannot do without."""

    name: str
    type: str
    timeout: float
    key: str  # Where the envelope sets that timeout.
    optical: bool = False
    placed: bool = True  # Whether the envelope says where its sensor is.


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
    drone, obstacles = isinstance(envelope, Envelope), envelope.obstacles
    state = ("odom", ODOMETRY) if drone else ("joint_states", JOINT_STATE)
    inputs = [Input(*state, envelope.timeouts.state, "timeouts.state")]
    for name, each in obstacles.sensors.items() if getattr(obstacles, "camera", True) else ():
        key = f"obstacles.sources.{name}" if obstacles.sources else "obstacles"
        kind, timeout = _SENSOR_TYPES[each.type], each.timeout or obstacles.timeout
        optical, placed = each.optical or each.type == "depth", getattr(each, "placed", True)
        assert timeout
        inputs.append(Input(each.topic, kind, timeout, f"{key}.timeout", optical, placed))
    if not isinstance(envelope, Envelope) and envelope.people.tracked:
        inputs.append(
            Input("people", PEOPLE, envelope.people.timeout, "people.timeout", placed=False)
        )
    return inputs
