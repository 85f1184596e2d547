"""The envelope: a drone's physical bounds. It holds no gain that could make the drone unsafe."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from clc_ros.core.parameters import read_parameters
from clc_ros.core.rules import FlightRules
from clc_ros.core.schema import Model, Number, Point
from clc_ros.core.world import Bounds
from clc_ros.reflex.quantity import quantity


class Vehicle(Model):
    radius: Number = quantity("m", 0.01, 5, "Of a sphere that holds the whole vehicle")
    max_speed: Number = quantity("m/s", 0.05, 50, "No faster command is sent")
    braking: Number = quantity("m/s²", 0.1, 50, "The least deceleration, in any direction")
    response_time: Number = quantity("s", 0.02, 5, "The longest lag in tracking a velocity")
    command_delay: Number = quantity("s", 0, 1, "The longest time until a command takes effect")
    max_acceleration: Number = quantity("m/s²", 0.1, 100, "The most acceleration", 12.0)
    min_response_time: Number = quantity("s", 0.01, 5, "The shortest lag", 0.1)
    drift: Number = quantity("m/m", 0, 0.7, "Sideways drift for each metre of braking", 0.15)
    position_error: Number = quantity(
        "m", 0, 5, "Added to every margin, for state error, sensor noise and gusts", 0.05
    )
    max_yaw_rate: Number = quantity("rad/s", 0.01, 10, "No faster turn is sent", 1.5)
    mass: Number = quantity("kg", 0.01, 200, "Used by the simulators only", 1.5)


class Mount(Model):
    xyz: Point = Field(
        default=(0.0, 0.0, 0.0), description="The sensor's origin in the body frame (m)"
    )
    rpy: Point = Field(default=(0.0, 0.0, 0.0), description="Its roll, pitch and yaw (rad)")


class Obstacles(Model):
    margin: Number = quantity("m", 0, 10, "Kept between the vehicle's sphere and every point")
    range: Number = quantity("m", 0.1, 500, "The sensor finds every obstacle within this")
    timeout: Number = quantity("s", 0.01, 5, "An older scan stops the vehicle")
    min_range: Number = quantity("m", 0, 5, "Nearer returns in a cloud are no reading", 0.05)
    max_points: int = quantity("", 1, 5_000_000, "A larger scan counts as blind", 350_000)
    empty_is_clear: bool = Field(False, description="Whether a cloud of no points means all clear")
    mount: Mount = Mount()


class Column(Model):
    speed: Number = quantity("m/s", 0.05, 3, "The most in take-off and landing", 1.0)
    radius: Number = quantity("m", 0.3, 10, "How far from its line the vehicle may stray", 0.6)
    ground: Number = quantity("m", -1e4, 1e4, "The ground's height in the odometry's frame", 0.0)
    roughness: Number = quantity("m", 0, 2, "Points up to this above it are ground too", 0.15)


class Timeouts(Model):
    command: Number = quantity("s", 0.01, 2, "An older command is dropped", 0.25)
    state: Number = quantity("s", 0.01, 1, "Older odometry stops the vehicle", 0.2)
    clock: Number = quantity("s", 0.05, 600, "How long simulated time may stand still", 0.5)


class Envelope(Model):
    robot: Literal["drone"] = Field(description="The kind of robot")
    rate: Number = quantity("Hz", 5, 1000, "The least rate of output commands", 50.0)
    vehicle: Vehicle
    geofence: Bounds
    obstacles: Obstacles
    column: Column = Column()
    timeouts: Timeouts = Timeouts()

    @model_validator(mode="after")
    def _can_fly(self) -> Self:
        if self.top_speed < 0.05:
            raise ValueError(
                f"obstacles.range, {self.obstacles.range:g} m, leaves no room to stop in beyond "
                f"vehicle.radius and obstacles.margin"
            )
        return self

    @classmethod
    def from_yaml(
        cls,
        path: str | Path | None,
        namespace: str | None = None,
        overrides: Mapping[str, Any] | None = None,
    ) -> Self:
        return read_parameters(cls, "reflex", Path(path) if path else None, namespace, overrides)

    def stopping_distance(self, speed: float) -> float:
        """From the moment that a command to brake is sent."""
        a, lag = self.vehicle.braking, self.vehicle.response_time
        braking = lag * speed if speed <= a * lag else speed**2 / (2 * a) + a * lag**2 / 2
        return speed * self.vehicle.command_delay + braking

    @property
    def top_speed(self) -> float:
        """`max_speed`, or less if the cone would leave what the oldest valid scan covers."""
        vehicle, obstacles = self.vehicle, self.obstacles
        seen = obstacles.range - vehicle.radius - obstacles.margin - vehicle.position_error
        seen -= math.hypot(*obstacles.mount.xyz)

        def fits(speed: float) -> bool:
            unseen = speed * (obstacles.timeout + 1 / self.rate)
            return unseen + (1 + vehicle.drift) * self.stopping_distance(speed) <= seen

        low, high = 0.0, vehicle.max_speed
        if fits(high):
            return high
        for _ in range(40):
            middle = (low + high) / 2
            low, high = (middle, high) if fits(middle) else (low, middle)
        return low

    def flight_rules(self) -> FlightRules:
        """Plans use half of the speed and braking; the rest is for tracking and for the reflex."""
        vehicle = self.vehicle
        return FlightRules(
            speed=0.5 * self.top_speed,
            acceleration=0.5 * vehicle.braking,
            column_speed=0.8 * min(self.column.speed, self.top_speed),
            yaw_rate=0.9 * vehicle.max_yaw_rate,
            lag=vehicle.response_time + vehicle.command_delay,
            body=vehicle.radius + self.obstacles.margin,
            slack=vehicle.position_error + 0.15,
            drift=vehicle.drift,
            braking=vehicle.braking,
            fence_min=self.geofence.min,
            fence_max=self.geofence.max,
        )
