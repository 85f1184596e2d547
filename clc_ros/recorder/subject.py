"""What the recorder knows of the robot that it records. It works without any of it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from clc_ros.core.rotations import MOUNT_FROM_OPTICAL, from_rpy
from clc_ros.core.schema import Array
from clc_ros.core.world import World
from clc_ros.events.rules import BUILT_IN
from clc_ros.reflex.arm.settings import ArmSettings
from clc_ros.reflex.envelope import Envelope


@dataclass(frozen=True)
class Subject:
    world: World | None = None
    joints: tuple[str, ...] = ()  # Of an arm.
    radius: float = 0.0
    reach: float = 12.0  # m within which things count as near
    state_topic: str | None = None
    sensors: dict[str, str] = field(default_factory=dict)  # The type of each topic.
    mounts: dict[str, Array] = field(default_factory=dict)
    bounds: dict[str, Any] = field(default_factory=dict)  # Those by which an incident is judged.

    @classmethod
    def of(
        cls, envelope: Envelope | ArmSettings, world: World | None, resolve: Callable[[str], str]
    ) -> Self:
        """`resolve` gives a topic's full name."""
        sources = envelope.obstacles.sensors.values()
        sensors = {resolve(each.topic): each.message_type for each in sources}
        known = cls(world, sensors=sensors, bounds=bounds_of(envelope))
        if isinstance(envelope, ArmSettings):
            return replace(known, joints=envelope.arm.joints, reach=2.0)
        mounts = {resolve(each.topic): _mount(each) for each in sources}
        radius = envelope.vehicle.radius
        return replace(known, radius=radius, state_topic=resolve("odom"), mounts=mounts)

    def gap(self, clearance: float) -> float:
        """An arm's signal of a near collision, scaled so that half its margin is the limit."""
        margin, limit = self.bounds["margin"], BUILT_IN["near_collision"].below or 0.0
        return 2 * limit * (clearance + margin) / margin if margin else math.nan


def bounds_of(envelope: Envelope | ArmSettings) -> dict[str, Any]:
    robot = envelope.arm if isinstance(envelope, ArmSettings) else envelope.vehicle
    return {
        "margin": envelope.obstacles.margin,
        "command_delay": robot.command_delay,
        "rate": envelope.rate,
    }


def _mount(sensor: Any) -> Array:
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = from_rpy(*sensor.mount.rpy), sensor.mount.xyz
    pose[:3, :3] = pose[:3, :3] @ MOUNT_FROM_OPTICAL if sensor.optical else pose[:3, :3]
    return pose
