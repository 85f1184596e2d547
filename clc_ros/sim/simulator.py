"""What the sandbox and Gazebo have in common."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import jinja2
import numpy as np

from clc_ros.core import paths
from clc_ros.core.robot import State
from clc_ros.core.rotations import yaw_of
from clc_ros.core.schema import Array
from clc_ros.core.world import Box, Shape
from clc_ros.reflex.envelope import Envelope

PERIOD = 0.02  # s in one step
COLUMNS = 96  # of rays across a sensor's view, unless a simulator is told otherwise
WORLD_FRAME, BODY_FRAME, SENSOR_FRAME = "odom", "base_link", "sensor"


@dataclass(frozen=True, slots=True)
class Reading:
    """What the robot senses in one step."""

    t: float
    position: Array
    world_from_body: Array  # (3, 3)
    quaternion: Array  # The same attitude: w, x, y, z.
    velocity: Array  # In the world frame.
    scans: dict[str, Array]  # For each source that has just scanned, (N, 3) hits in its frame.

    @property
    def state(self) -> State:
        return State(self.t, self.position, self.velocity, yaw_of(self.world_from_body))


def cloud_bytes(points: Array) -> bytes:
    """A scan as float32 x, y, z. An empty cloud would mean blind, so no hit is one +inf."""
    return (points if len(points) else np.full(3, np.inf)).astype("<f4").tobytes()


class Simulator(Protocol):
    sensor_on: bool
    push: Array  # m/s² in the world frame, as from a gust.
    contacts: "ContactCounter"

    @property
    def true_position(self) -> Array: ...

    @property
    def true_velocity(self) -> Array: ...

    def step(self, velocity: Array, yaw_rate: float) -> Reading:
        """Advance by `PERIOD` under a command in the world frame."""

    def set_obstacle(self, name: str, shape: Shape | None) -> None:
        """Add a shape that is on no map, move it, or take it away."""

    def set_payload(self, kg: float) -> None:
        """Beyond the envelope's mass. The autopilot has to find it out."""

    def close(self) -> None: ...


def steps_per_scan(envelope: Envelope) -> int:
    """Ten scans a second, or more where a sensor's timeout allows for fewer than two of those."""
    timeout = min(each.timeout for each in envelope.obstacles.sensors.values())
    return max(1, min(5, int(timeout / 2 / PERIOD)))


class ContactCounter:
    """Counts the unintended ones among the physics engine's contacts."""

    _APART = 0.5  # s without touching before a contact counts anew

    def __init__(self) -> None:
        self.count = 0
        self._last = -math.inf

    def touch(self, t: float) -> None:
        self.count += t - self._last > self._APART
        self._last = t


def is_gentle_touchdown(velocity_before: Sequence[float] | Array, upright: float) -> bool:
    """The only contact that a drone intends. `upright` is the cosine of the tilt."""
    x, y, z = velocity_before
    return bool(math.hypot(x, y) < 0.5 and abs(z) < 1.2 and upright > 0.9)


def turned(yaw: float) -> tuple[float, float, float, float]:
    """The quaternion w, x, y, z."""
    return math.cos(yaw / 2), 0.0, 0.0, math.sin(yaw / 2)


def attitude_of(shape: Shape) -> tuple[float, float, float, float]:
    return turned(shape.yaw if isinstance(shape, Box) else 0.0)


def only_moved(old: Shape, new: Shape) -> bool:
    place = {"center", "yaw"}
    return old.model_dump(exclude=place) == new.model_dump(exclude=place)


_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(paths.SHARE / "sim" / "models"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(**values)
