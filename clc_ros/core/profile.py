"""How the stack is wired to one kind of robot."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from clc_ros.core import paths, yaml_file
from clc_ros.core.actions import Action, RosName
from clc_ros.core.address import Address
from clc_ros.core.errors import InputError, choices
from clc_ros.core.schema import Coordinate, Model, Name, Number, Point, Positive

SHIPPED = paths.SHARE / "config" / "profiles"
SITE_FRAME = "site"

_OUTPUTS = {"drone": ("twist_stamped", "twist"), "arm": ("position", "velocity", "trajectory")}
_TOPICS = {
    "drone": "odom points battery cmd_vel cmd_vel_in cmd_vel_in_unstamped emergency_stop",
    "arm": "joint_states points people commands joint_trajectory joint_command joint_velocity_in "
    "joint_trajectory_in emergency_stop protective_stop robot_description",
}
# What each link needs of the robot. The profile names each of them as `robot/NAME`.
_LINK_TOPICS = {
    "topics": "odom cmd_vel",
    "mavros": "odom cmd_vel fix state extended_state set_mode arm takeoff set_message_interval",
    "ardupilot_dds": "pose twist cmd_vel geopose fix state set_mode arm takeoff",
    "mavlink": "",
}


class Anchor(Model):
    """Where the site's origin is: on the earth, in the robot's own frame, or as a topic says."""

    latitude: Number | None = Field(default=None, ge=-89, le=89)
    longitude: Number | None = Field(default=None, ge=-180, le=180)
    altitude: Coordinate | None = None  # None: the ground is where the drone stood disarmed.
    accuracy: Positive = 2.0  # m; a worse fix is no fix.
    xyz: Point | None = None
    yaw: Number = Field(default=0.0, ge=-6.3, le=6.3)  # Of the site's x axis, from east.
    topic: RosName | None = None
    timeout: Positive = 2.0  # s for which a fix or a transform stays valid

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        on_earth = (self.latitude, self.longitude, self.altitude) != (None, None, None)
        if on_earth + (self.xyz is not None) + (self.topic is not None) != 1:
            raise ValueError("needs one of: `latitude` and `longitude`, `xyz`, or `topic`")
        if on_earth and None in (self.latitude, self.longitude):
            raise ValueError("needs both `latitude` and `longitude`")
        if self.topic and self.yaw:
            raise ValueError("the transform on `topic` has the yaw already")
        return self


class Frames(Model):
    world: str = Field(default="odom", min_length=1)  # The robot's name for its own.
    body: str = Field(default="base_link", min_length=1)
    command: Literal["world", "body"] = "world"


class Profile(Model):
    extends: Name | None = None
    robot: Literal["drone", "arm"] | None = None
    link: Literal["topics", "mavros", "ardupilot_dds", "mavlink"] | None = None
    firmware: Literal["px4", "ardupilot"] | None = None
    address: Annotated[str, AfterValidator(lambda text: str(Address.parse(text)))] | None = None
    system: int = Field(default=1, ge=1, le=254)
    topics: dict[RosName, RosName] = {}  # For a name of the stack's, the robot's.
    frames: Frames = Frames()
    output: Literal["twist_stamped", "twist", "position", "velocity", "trajectory"] | None = None
    watchdog: Number = Field(default=0.2, ge=0.01, le=2)  # s of silence before it stops the robot
    anchor: Anchor | None = None
    actions: dict[Name, Action] = {}

    @model_validator(mode="after")
    def _fits_the_robot(self) -> Self:
        if (self.link or self.output or self.topics) and not self.robot:
            raise ValueError("needs `robot: drone` or `robot: arm`")
        if self.robot and self.output not in (None, *_OUTPUTS[self.robot]):
            raise ValueError(f"output: for this robot, {choices('', _OUTPUTS[self.robot])}")
        if (self.link or self.frames != Frames()) and self.robot != "drone":
            raise ValueError("only a drone has `link` and `frames`; an arm's envelope has `frame`")
        return self

    @model_validator(mode="after")
    def _fits_the_link(self) -> Self:
        converted = self.output == "twist" or self.frames.command == "body"
        if converted and self.link != "topics":
            raise ValueError("a plain twist, or commands in the body frame, need `link: topics`")
        if self.anchor and not self.link:
            raise ValueError("an anchor needs a `link`, which converts to the site's frame")
        if self.anchor and self.anchor.latitude is not None and self.link == "topics":
            raise ValueError("`link: topics` has no fix; anchor it by `xyz` or `topic`")
        if (self.firmware is None) != (self.link in (None, "topics")):
            raise ValueError("`firmware` goes with the links mavlink, mavros and ardupilot_dds")
        if self.link == "ardupilot_dds" and self.firmware != "ardupilot":
            raise ValueError("`link: ardupilot_dds` needs `firmware: ardupilot`")
        if (self.address is None) == (self.link == "mavlink"):
            raise ValueError("`address` and `link: mavlink` go together")
        return self

    @model_validator(mode="after")
    def _knows_the_topics(self) -> Self:
        needed = [f"robot/{name}" for name in _LINK_TOPICS.get(self.link or "", "").split()]
        known = [*needed, *_TOPICS.get(self.robot or "", "").split(), "/clock"]
        for name in self.topics:
            if self.link and name in ("odom", "cmd_vel"):
                raise ValueError(f"topics.{name}: with a link, the robot's is robot/{name}")
            if name not in known:
                raise ValueError(
                    f"topics.{name}: the stack has no such name; {choices(name, known)}"
                )
        if missing := [name for name in needed if name not in self.topics]:
            raise ValueError(f"topics: `link: {self.link}` needs {', '.join(missing)}")
        return self

    @classmethod
    def from_yaml(cls, path: Path) -> Self:
        """`extends` names a shipped profile, which has every key that the file leaves out."""
        document = yaml_file.load(path)
        if isinstance(document.data, dict) and (name := document.data.get("extends")):
            if str(name) not in (shipped := _shipped()):
                raise document.error(("extends",), f"is unknown; {choices(str(name), shipped)}")
            for key, value in yaml_file.load(shipped[name]).data.items():
                own = document.data.setdefault(key, value)
                if isinstance(own, dict) and isinstance(value, dict):
                    document.data[key] = value | own
        return document.validate(cls)

    @property
    def world_frame(self) -> str:
        """The name of the frame that the stack works in."""
        return SITE_FRAME if self.anchor else self.frames.world


def find_profile(name: str) -> Path:
    """A shipped profile by its name, or else a file."""
    if name in (shipped := _shipped()):
        return shipped[name]
    if "/" in name or "." in name:
        return Path(name).expanduser()
    raise InputError(f"there is no profile {name!r}, nor is it a path; {choices(name, shipped)}")


def _shipped() -> dict[str, Path]:
    return {path.stem: path for path in SHIPPED.glob("*.yaml")}
