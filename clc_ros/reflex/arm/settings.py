"""The keys of an arm's envelope: physical bounds, and no gain that could make the arm unsafe."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from clc_ros.core.schema import Model, Name, Number, Point
from clc_ros.core.world import Bounds, Shape
from clc_ros.reflex.failsafes import failsafe, failsafes_model
from clc_ros.reflex.quantity import quantity
from clc_ros.reflex.realtime import Realtime
from clc_ros.reflex.sensors import ALL_ROUND, MAX_SOURCES, FieldOfView, Mount, Source

Rate = Annotated[Number, Field(ge=1e-3, le=1e4)]


def per_joint(unit: str, meaning: str, default: Any = None) -> Any:
    return Field(
        default, description=f"{meaning}, for each joint", json_schema_extra={"unit": unit}
    )


class Base(Model):
    xyz: Point = Field(default=(0.0, 0.0, 0.0), description="The URDF's root in the world (m)")
    rpy: Point = Field(default=(0.0, 0.0, 0.0), description="Its roll, pitch and yaw (rad)")


class Arm(Model):
    urdf: str = Field(description="A path, relative to this file or absolute, or package://")
    joints: tuple[str, ...] = Field(min_length=1, description="The order of q, dq and the command")
    max_acceleration: tuple[Rate, ...] = per_joint(
        "rad/s² or m/s²", "What the drive can always deliver, and the most that is commanded", ...
    )
    command_delay: Number = quantity(
        "s", 0, 0.5, "The longest time until a command takes effect, the controller's lag included"
    )
    max_velocity: tuple[Rate, ...] | None = per_joint("rad/s or m/s", "Tightens the URDF's limit")
    min_position: tuple[Number, ...] | None = per_joint("rad or m", "Tightens the URDF's limit")
    max_position: tuple[Number, ...] | None = per_joint("rad or m", "Tightens the URDF's limit")
    joint_margin: Number = quantity("rad or m", 0, 0.5, "Kept from each position limit", 0.005)
    position_error: Number = quantity(
        "m", 0, 0.5, "Added to each margin round the arm, for state error and sensor noise", 0.005
    )
    self_margin: Number = quantity("m", 0, 0.5, "Kept between links", 0.005)
    cover_tolerance: Number = quantity(
        "m", 0.01, 0.2, "How far the covering spheres may stand out from a link", 0.025
    )
    srdf: str | None = Field(default=None, description="Its disabled collisions are allowed pairs")
    allowed_pairs: dict[str, tuple[str, ...]] = Field(
        default={}, description="For a link, the links that it is not guarded against"
    )
    mounted_links: tuple[str, ...] = Field(
        default=(), description="Links beside the mounting surface, which ignore the cell"
    )
    package_paths: tuple[str, ...] = Field(
        default=(), description="More folders that hold the packages of package:// names"
    )
    base: Base = Base()

    @model_validator(mode="after")
    def _one_value_each(self) -> Self:
        if len(set(self.joints)) < len(self.joints):
            raise ValueError("joints names a joint twice")
        for key in ("max_acceleration", "max_velocity", "min_position", "max_position"):
            values = getattr(self, key)
            if values is not None and len(values) != len(self.joints):
                raise ValueError(f"{key} has {len(values)} values for {len(self.joints)} joints")
        return self


class Tool(Model):
    frame: str | None = Field(default=None, description="A link; by default the last joint's")
    point: Point = Field(default=(0.0, 0.0, 0.0), description="The tool point in that frame (m)")
    shapes: dict[Name, Shape] = Field(
        default={}, description="What the URDF lacks of the tool, in that frame"
    )
    max_speed: Number | None = quantity("m/s", 0.005, 20, "Of the tool point", None)
    contact_speed: Number = quantity("m/s", 0.001, 0.25, "The most that a touch may have", 0.05)


class ArmSource(Source):
    link: str | None = Field(default=None, description="The link that carries it, if one does")
    mount: Mount = Field(default=Mount(), description="On that link, or else in the world")
    fov: FieldOfView = Field(default=ALL_ROUND, description="Horizontal and vertical angle (rad)")
    range: Number = quantity("m", 0.1, 500, "It finds every obstacle within this", 10.0)
    min_range: Number = quantity("m", 0, 5, "Nearer returns are no reading", 0.05)
    thickness: Number = quantity("m", 0, 1, "Space this far behind a point counts as taken", 0.0)

    @property
    def placed(self) -> bool:
        return self.link is not None or self.mount != Mount()

    @model_validator(mode="after")
    def _can_be_placed(self) -> Self:
        if self.type != "cloud" and not self.placed:
            raise ValueError(f"a {self.type} source needs its `mount`, or a `link`")
        if self.thickness and not self.placed:
            raise ValueError("`thickness` needs the source's `mount`, or a `link`")
        if self.min_range >= self.range:
            raise ValueError("min_range is not below range")
        return self


class Obstacles(Model):
    margin: Number = quantity("m", 0, 2, "Kept between the collision geometry and every obstacle")
    timeout: Number | None = quantity("s", 0.01, 5, "An older cloud stops the arm", None)
    camera: bool = Field(default=True, description="False for a cell that has only static shapes")
    static: dict[Name, Shape] = Field(default={}, description="Fixed obstacles in the world")
    response: Literal["slide", "stop"] = Field(
        default="slide", description="Whether the arm may leave the requested direction"
    )
    body_padding: Number = quantity("m", 0, 0.2, "Points this near the arm are the arm", 0.01)
    max_points: int = quantity("", 1, 5_000_000, "A larger cloud counts as blind", 350_000)
    speed: Number = quantity("m/s", 0, 3, "The fastest that a cloud's point may come nearer", 0.0)
    memory: Number = quantity("s", 0, 60, "For which a point that is hidden is remembered", 0.3)
    empty_is_clear: bool = Field(default=False, description="Whether no points means all clear")
    sources: dict[Name, ArmSource] = Field(default={}, max_length=MAX_SOURCES)

    @property
    def sensors(self) -> dict[str, ArmSource]:
        """Without `sources` there is one: a cloud on `points`, in the world's frame."""
        only = ArmSource(topic="points", empty_is_clear=self.empty_is_clear)
        return dict(sorted(self.sources.items())) or {"points": only}

    @model_validator(mode="after")
    def _sees_or_says_not(self) -> Self:
        if self.camera and self.timeout is None:
            raise ValueError("needs `timeout`, or `camera: false` for a cell with no camera")
        if self.sources and (self.empty_is_clear or not self.camera):
            raise ValueError("with `sources`, leave out `camera`; give `empty_is_clear` in each")
        return self


class People(Model):
    tracked: bool = Field(default=True, description="Whether the arm waits for reports of people")
    margin: Number = quantity("m", 0, 5, "A person is still this far off when the arm rests", 0.1)
    speed: Number = quantity("m/s", 0.1, 10, "The fastest that a person approaches", 1.6)
    timeout: Number = quantity("s", 0.01, 5, "An older report stops the arm", 0.25)


class Timeouts(Model):
    command: Number = quantity("s", 0.01, 2, "An older command is dropped", 0.1)
    state: Number = quantity("s", 0.001, 0.5, "An older joint state stops the arm", 0.1)
    clock: Number = quantity("s", 0.05, 600, "How long simulated time may stand still", 0.5)
    trajectory: Number = quantity("s", 0.1, 86400, "A trajectory held up for longer ends", 60.0)


STOP = ("stop",)
if TYPE_CHECKING:
    Failsafes = Any
else:
    Failsafes = failsafes_model(
        protective_stop=failsafe("The robot reports its own stop", STOP, hysteresis=0.5),
        clock=failsafe("Time is no number, runs backward, stands still or lags a stamp", STOP),
        state_invalid=failsafe("A joint position or velocity is no plausible number", STOP),
        state_stale=failsafe("The joint state is too old", STOP),
        position_jump=failsafe(
            "A joint moved in a way that its velocity does not explain",
            STOP,
            hysteresis=1.0,
            limit=quantity("rad or m", 0.005, 1000, "From one state to the next", 0.1),
        ),
        controller_unresponsive=failsafe(
            "A joint does not follow its commands",
            STOP,
            "reset",
            tolerance=quantity("rad/s or m/s", 0.1, 5, "A smaller error is no fault", 0.1),
            patience=quantity("s", 0.01, 5, "How long a larger one may last", 0.4),
        ),
        weak_braking=failsafe(
            "A joint slows less than `arm.max_acceleration` promises",
            ("stop", "filter"),
            "reset",
            limit=quantity("", 0.1, 1, "The least share of the promised change in speed", 0.6),
        ),
        sensor_blind=failsafe("The cloud has no reading, or too many points", STOP),
        sensor_stale=failsafe("The cloud is missing or too old", STOP),
        people_stale=failsafe("The report of people is missing, too old or unusable", STOP),
        deadline_missed=failsafe(
            "A step came late while the arm moved",
            ("stop", "filter"),
            deadline=quantity("s", 0.001, 1, "The longest gap between steps", 0.15),
        ),
        command_invalid=failsafe("The command is not one number for each joint", STOP),
        command_stale=failsafe("The command is missing or too old", STOP),
    )


class ArmSettings(Model):
    robot: Literal["arm"] = Field(description="The kind of robot")
    rate: Number = quantity("Hz", 10, 4000, "The least rate of steps", 100.0)
    frame: str = Field(
        default="world", pattern=r"^[!-~]{1,255}$", description="The name of the world's frame"
    )
    output: Literal["position", "velocity", "trajectory"] = Field(
        default="position", description="What the node sends to the arm's controller"
    )
    arm: Arm
    tool: Tool = Tool()
    obstacles: Obstacles
    workspace: Bounds | None = Field(default=None, description="The moving links stay inside it")
    keep_out: dict[Name, Shape] = Field(default={}, description="The moving links stay outside")
    people: People = People(tracked=False)
    timeouts: Timeouts = Timeouts()
    failsafes: Failsafes = Failsafes()
    realtime: Realtime = Realtime()
    shadow: bool = Field(default=False, description="Decide and report, but publish no command")
    locked: bool = Field(default=False, description="The node refuses every change over ROS")

    @model_validator(mode="after")
    def _keeps_obstacles_in_sight(self) -> Self:
        kept = self.obstacles.margin + self.arm.position_error
        if self.obstacles.camera and self.obstacles.body_padding > kept + 0.01:
            raise ValueError(
                f"obstacles.body_padding, {self.obstacles.body_padding:g} m, would hide obstacles "
                f"at obstacles.margin, {self.obstacles.margin:g} m; raise the margin"
            )
        return self


class SettingError(ValueError):
    """A key does not fit the files that it names. The envelope adds the file and the line."""

    def __init__(self, key: str, cause: str) -> None:
        super().__init__(f"{key}: {cause}")
        self.key = key
