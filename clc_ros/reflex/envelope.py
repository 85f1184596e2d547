"""The envelope: a drone's physical bounds. It holds no gain that could make the drone unsafe."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from clc_ros.core.geofence import Geofence
from clc_ros.core.parameters import read_parameters
from clc_ros.core.rules import FlightRules
from clc_ros.core.schema import Model, Number
from clc_ros.reflex.drone_failsafes import DroneFailsafes
from clc_ros.reflex.quantity import quantity
from clc_ros.reflex.realtime import Realtime
from clc_ros.reflex.sensors import Obstacles, Sensor

_BODY_ANGLE = 0.26  # rad that half the body takes up, at the nearest that the reflex looks


class RobotKind(Model):
    """Only which kind of envelope a file holds."""

    model_config = ConfigDict(extra="ignore")
    robot: Literal["drone", "arm"]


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
        "m", 0, 5, "Added to every margin, for state error and sensor noise", 0.05
    )
    wind_drift: Number = quantity("m/s", 0, 5, "The most velocity error that wind leaves", 0.0)
    max_yaw_rate: Number = quantity("rad/s", 0.01, 10, "No faster turn is sent", 1.5)
    mass: Number = quantity("kg", 0.01, 200, "Used by the simulators only", 1.5)


class Column(Model):
    speed: Number = quantity("m/s", 0.05, 3, "The most in take-off and landing", 1.0)
    radius: Number = quantity("m", 0.3, 10, "How far from its line the vehicle may stray", 0.6)
    ground: Number = quantity("m", -1e4, 1e4, "The ground's height in the odometry's frame", 0.0)
    roughness: Number = quantity("m", 0, 2, "Points up to this above it are ground too", 0.15)


class Timeouts(Model):
    command: Number = quantity("s", 0.01, 2, "An older command is dropped", 0.25)
    state: Number = quantity("s", 0.01, 1, "Older odometry stops the vehicle", 0.2)
    clock: Number = quantity("s", 0.05, 600, "How long simulated time may stand still", 0.5)
    battery: Number = quantity("s", 0, 600, "How long the battery may be silent; 0 for ever", 0.0)


class Hover(Model):
    min_height: Number = quantity("m", -1e4, 1e4, "A hover that begins lower climbs to this", -1e4)
    max_height: Number = quantity("m", -1e4, 1e4, "One that begins higher sinks to this", 1e4)


class Envelope(Model):
    robot: Literal["drone"] = Field(description="The kind of robot")
    rate: Number = quantity("Hz", 5, 1000, "The least rate of output commands", 50.0)
    vehicle: Vehicle
    geofence: Geofence
    obstacles: Obstacles
    column: Column = Column()
    hover: Hover = Hover()
    timeouts: Timeouts = Timeouts()
    failsafes: DroneFailsafes = DroneFailsafes()
    realtime: Realtime = Realtime()
    shadow: bool = Field(default=False, description="Decide and report, but publish no command")
    locked: bool = Field(default=False, description="The node refuses every change over ROS")

    @model_validator(mode="after")
    def _can_fly(self) -> Self:
        for name, sensor in self.obstacles.sensors.items():
            if self._speed_within(sensor) < 0.05:
                key = f"obstacles.sources.{name}" if self.obstacles.sources else "obstacles"
                raise ValueError(
                    f"{key}.range, {sensor.range:g} m, leaves no room to stop in beyond "
                    f"vehicle.radius and obstacles.margin"
                )
        low, high = self.geofence.min, self.geofence.max
        if min(b - a for a, b in zip(low, high, strict=True)) <= 2 * self.vehicle.position_error:
            raise ValueError("the geofence is narrower than twice vehicle.position_error")
        if not max(self.hover.min_height, low[2]) <= min(self.hover.max_height, high[2]):
            raise ValueError(
                "hover.min_height to hover.max_height has no height inside the geofence"
            )
        failsafes: Any = self.failsafes
        if failsafes.emergency_stop.clear != "reset":
            raise ValueError("failsafes.emergency_stop.clear can only be `reset`")
        if failsafes.battery_low.limit < failsafes.battery_critical.limit:
            raise ValueError("failsafes.battery_low.limit is below that of battery_critical")
        return self

    @classmethod
    def from_yaml(
        cls,
        path: str | Path | None,
        namespace: str | None = None,
        overrides: Mapping[str, Any] | None = None,
    ) -> Self:
        return read_parameters(cls, "reflex", Path(path) if path else None, namespace, overrides)

    def digest(self) -> str:
        """Locking changes nothing of what the drone may do."""
        return Model.digest(self.model_copy(update={"locked": False}) if self.locked else self)

    def __reduce__(self) -> tuple[Any, ...]:
        """The failsafes' classes are made at run time, so pickle cannot find them by name."""
        return self.model_validate_json, (self.model_dump_json(),)

    def stopping_distance(self, speed: float) -> float:
        """From the moment that a command to brake is sent."""
        a, lag = self.vehicle.braking, self.vehicle.response_time
        braking = lag * speed if speed <= a * lag else speed**2 / (2 * a) + a * lag**2 / 2
        return speed * self.vehicle.command_delay + braking

    @property
    def top_speed(self) -> float:
        """`max_speed`, or less if the cone would leave what the oldest valid scan covers."""
        return max(map(self._speed_within, self.obstacles.sensors.values()))

    @property
    def free_speed(self) -> float:
        """Allowed in every direction, whatever the sensors have lately seen."""
        all_round = (each for each in self.obstacles.sensors.values() if each.all_round)
        unseen = min(self.obstacles.unseen_speed, self.top_speed)
        return max(map(self._speed_within, all_round), default=unseen)

    def describe(self) -> list[str]:
        """What the bounds imply, in words."""
        top, rules = self.top_speed, self.flight_rules()
        limit = "vehicle.max_speed" if top == self.vehicle.max_speed else "what the range allows"
        unseen = [f"at most {self.free_speed:.2f} m/s into space that no sensor has seen"]
        return [
            f"top speed {top:.2f} m/s ({limit}); plans fly at up to {rules.speed:.2f} m/s",
            *(unseen if self.free_speed < top else []),
            f"the centre keeps {rules.body:.2f} m from every point",
            *(
                f"stops from {speed:.2f} m/s within {self.stopping_distance(speed):.2f} m"
                for speed in (top / 4, top / 2, top)
            ),
        ]

    def flight_rules(self) -> FlightRules:
        """Plans use half of the speed and braking; the rest is for tracking and for the reflex."""
        vehicle, sensors = self.vehicle, self.obstacles.sensors.values()
        speed = 0.5 * self.top_speed
        seen = [
            any(each.faces(math.tau * i / 24, _BODY_ANGLE) for each in sensors) for i in range(24)
        ]
        return FlightRules(
            speed=speed,
            acceleration=0.5 * vehicle.braking,
            column_speed=0.8 * min(self.column.speed, self.free_speed),
            yaw_rate=0.9 * vehicle.max_yaw_rate,
            lag=vehicle.response_time + vehicle.command_delay,
            body=vehicle.radius + self.obstacles.margin,
            slack=vehicle.position_error + 0.15 + self._creep(0.0, self.obstacles.timeout),
            drift=vehicle.drift,
            braking=vehicle.braking,
            creep=vehicle.wind_drift + self.obstacles.speed,
            fence=self.geofence,
            unseen_speed=min(speed, 0.8 * self.free_speed),
            sees_ahead=seen[0],
            sees_sideways=all(seen),
            steepest_seen=max(0.02, min(each.fov[1] for each in sensors) / 2 - _BODY_ANGLE),
        )

    def _creep(self, speed: float, scan_age: float) -> float:
        """Metres by which wind and an obstacle's own motion close in before the vehicle rests."""
        vehicle = self.vehicle
        until_rest = vehicle.command_delay + speed / vehicle.braking + 2 * vehicle.response_time
        return vehicle.wind_drift * until_rest + self.obstacles.speed * (scan_age + until_rest)

    def _speed_within(self, sensor: Sensor) -> float:
        vehicle = self.vehicle
        seen = sensor.range - vehicle.radius - self.obstacles.margin - vehicle.position_error
        seen -= math.hypot(*sensor.mount.xyz)

        def fits(speed: float) -> bool:
            unseen = speed * (sensor.timeout + 1 / self.rate) + self._creep(speed, sensor.timeout)
            return unseen + (1 + vehicle.drift) * self.stopping_distance(speed) <= seen

        low, high = 0.0, vehicle.max_speed
        if fits(high):
            return high
        for _ in range(40):
            middle = (low + high) / 2
            low, high = (middle, high) if fits(middle) else (low, middle)
        return low
