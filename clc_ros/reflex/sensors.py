"""The envelope's `obstacles`: the margin, and the sensors that find what to keep it from."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from clc_ros.core.schema import Model, Name, Number, Point
from clc_ros.reflex.quantity import quantity

ALL_ROUND = (math.tau, math.pi)
MAX_SOURCES = 8
MESSAGES = {"cloud": "PointCloud2", "depth": "Image", "scan": "LaserScan"}  # In sensor_msgs.

_TOPIC = r"^[~/]?[A-Za-z_/][A-Za-z0-9_/]*$"
_FOV = "Horizontal and vertical angle in which it finds every obstacle (rad)"

Angle = Annotated[Number, Field(ge=-6.3, le=6.3)]
FieldOfView = tuple[Annotated[Number, Field(gt=0, le=6.3)], Annotated[Number, Field(gt=0, le=3.15)]]


class Mount(Model):
    xyz: Point = Field(default=(0.0, 0.0, 0.0), description="The sensor's origin in the body (m)")
    rpy: tuple[Angle, Angle, Angle] = Field(
        default=(0.0, 0.0, 0.0), description="Its roll, pitch and yaw; it looks along x (rad)"
    )


class Source(Model):
    type: Literal["cloud", "depth", "scan"] = Field(
        default="cloud", description="PointCloud2, a depth Image, or LaserScan"
    )
    topic: str = Field(pattern=_TOPIC, description="Where its messages arrive")
    info_topic: str = Field(
        default="",
        pattern=f"^$|{_TOPIC}",
        description="A depth image's CameraInfo; by default `camera_info` beside it",
    )
    mount: Mount = Mount()
    fov: FieldOfView = Field(description=_FOV)
    range: Number | None = quantity("m", 0.1, 500, "By default `obstacles.range`", None)
    min_range: Number | None = quantity("m", 0, 5, "By default `obstacles.min_range`", None)
    timeout: Number | None = quantity("s", 0.01, 5, "By default `obstacles.timeout`", None)
    optical: bool = Field(default=False, description="Whether its clouds have z forward, y down")
    empty_is_clear: bool = Field(default=False, description="Whether no points means all clear")

    @property
    def message_type(self) -> str:
        return f"sensor_msgs/msg/{MESSAGES[self.type]}"

    @property
    def calibration_topic(self) -> str:
        folder, slash, _ = self.topic.rpartition("/")
        return self.info_topic or f"{folder}{slash}camera_info"

    @property
    def all_round(self) -> bool:
        return self.fov[0] > math.tau - 0.01 and self.fov[1] > math.pi - 0.01

    def native(self) -> dict[str, object]:
        """As cpp_reflex/python/convert.hpp reads it."""
        return self.model_dump() | {
            **self.mount.model_dump(),
            "horizontal_fov": min(self.fov[0], math.tau),
            "vertical_fov": min(self.fov[1], math.pi),
            "all_round": self.all_round,
            "info_topic": self.calibration_topic,
        }


class Sensor(Source):
    """A source with every default filled in."""

    range: Number
    min_range: Number
    timeout: Number

    def faces(self, azimuth: float, inside: float) -> bool:
        """Whether it looks level along this azimuth of the body, `inside` from its view's edge."""
        roll, pitch, yaw = self.mount.rpy
        level = abs(math.sin(roll)) < 0.2 and abs(pitch) < max(0.05, self.fov[1] / 2 - inside)
        aside = abs(math.remainder(azimuth - yaw, math.tau))
        return level and (self.fov[0] > math.tau - 0.01 or aside + inside < self.fov[0] / 2)


class Obstacles(Model):
    margin: Number = quantity("m", 0, 10, "Kept between the vehicle's sphere and every point")
    range: Number = quantity("m", 0.1, 500, "The sensor finds every obstacle within this")
    timeout: Number = quantity("s", 0.01, 5, "An older scan stops the vehicle")
    min_range: Number = quantity("m", 0, 5, "Nearer returns are no reading", 0.05)
    fov: FieldOfView = Field(default=ALL_ROUND, description=_FOV)
    mount: Mount = Mount()
    empty_is_clear: bool = Field(default=False, description="Whether no points means all clear")
    sources: dict[Name, Source] = Field(default={}, max_length=MAX_SOURCES)
    max_points: int = quantity("", 1, 5_000_000, "A larger scan counts as blind", 350_000)
    speed: Number = quantity("m/s", 0, 10, "The fastest that an obstacle may come nearer", 0.0)
    unseen_speed: Number = quantity("m/s", 0.1, 50, "The most into space that no sensor saw", 0.5)
    memory: Number = quantity("s", 0.1, 60, "For which what left the view is remembered", 5.0)
    slide: bool = Field(default=True, description="Slide along what is in the way, or else stop")

    @model_validator(mode="after")
    def _one_way_to_say_it(self) -> Self:
        if self.sources and (self.mount != Mount() or self.fov != ALL_ROUND or self.empty_is_clear):
            raise ValueError("with `sources`, give `mount`, `fov` and `empty_is_clear` in each")
        for name, sensor in self.sensors.items():
            if sensor.min_range >= sensor.range:
                raise ValueError(f"the min_range of {name} is not below its range")
        return self

    @property
    def sensors(self) -> dict[str, Sensor]:
        """Without `sources` there is one: a cloud on `points`."""
        only = Source(
            topic="points", mount=self.mount, fov=self.fov, empty_is_clear=self.empty_is_clear
        )
        return {
            name: self._completed(each) for name, each in (self.sources or {"points": only}).items()
        }

    def _completed(self, source: Source) -> Sensor:
        values = self.model_dump(include={"range", "min_range", "timeout"})
        values |= source.model_dump(exclude_none=True)
        values["info_topic"] = source.calibration_topic
        return Sensor.model_validate(values)
