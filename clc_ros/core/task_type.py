"""Task types as users write them. `$name` in a step stands for an argument."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, StringConstraints, model_validator

from clc_ros.core import yaml_file
from clc_ros.core.errors import InputError, choices
from clc_ros.core.schema import Model, Name, Number, Point, Positive
from clc_ros.core.tool import LARGEST_REGION
from clc_ros.core.world import Shape

START = "start"  # `$start` is where the robot is when the task begins.

Reference = Annotated[str, StringConstraints(pattern=r"^\$\w+$")]
Scalar = Number | Reference
Size = Positive | Reference
Location = Point | Reference | Name  # A name is one of the world's places.
Risk = Literal["low", "medium", "high", "critical"]
RISKS: tuple[Risk, ...] = get_args(Risk)

_LOCATION_KEYS = ("to", "around", "face", "at")
_PERMISSIONS = {"takeoff": "takeoff", "land": "land", "wait": None, "action": None}  # Or `move`.


class Argument(Model):
    type: Literal["number", "place", "point"]
    unit: str = ""
    min: Number | None = None
    max: Number | None = None
    default: Number | Point | Name | None = None


class Facing(Model):
    face: Location


Heading = Literal["travel", "keep"] | Scalar | Facing  # A number is radians from east.


class Takeoff(Model):
    height: Scalar


class Goto(Model):
    to: Location
    height: Scalar | None = None  # By default, that of `to`.
    speed: Size | None = None
    heading: Heading = "travel"


class Orbit(Model):
    """Fly to the nearest point of the ring, then once round it."""

    around: Location
    standoff: Size
    height: Scalar | None = None  # By default, the present one.
    direction: Literal["anticlockwise", "clockwise"] = "anticlockwise"
    speed: Size | None = None
    heading: Heading | None = None  # By default, facing the centre.


class Follow(Model):
    """A smooth curve through offsets from the present position."""

    path: list[Point] = Field(min_length=1, max_length=2000)
    scale: Size = 1.0
    laps: Size = 1.0  # Rounded. Each goes on from where the last has ended.
    speed: Size | None = None
    heading: Heading = "travel"


class Land(Model):
    pass


class Wait(Model):
    seconds: Size


class MoveJoints(Model):
    to: tuple[Scalar, ...] | Literal["$start"]
    speed: Size | None = None  # Of the tool point.


class MoveTool(Model):
    """Brings the tool point there by any clear way."""

    to: Location
    offset: Point = (0.0, 0.0, 0.0)  # In the world's frame.
    rpy: tuple[Scalar, Scalar, Scalar] | Literal["keep", "free"] = "keep"
    speed: Size | None = None


class Touch(Model):
    links: tuple[str, ...] = Field(min_length=1)
    at: Location
    radius: Positive = Field(le=LARGEST_REGION)


class MoveLinear(MoveTool):
    touch: Touch | None = None  # It lasts until the arm's next motion.


class Act(Model):
    """One of the profile's named actions."""

    name: Name
    attach: dict[Name, Shape] = {}  # What the arm holds from then on, in the tool's frame.
    release: tuple[Name, ...] = ()


class Near(Model):
    to: Location
    within: Size  # For a drone, horizontally.


class Circled(Model):
    around: Location


class Landed(Model):
    pass


class _OneOf(Model):
    """Written as `- land` or `- goto: {...}`."""

    @model_validator(mode="before")
    @classmethod
    def _from_bare_name(cls, value: Any) -> Any:
        if isinstance(value, str):
            value = {value: None}
        if isinstance(value, dict) and len(value) == 1:
            return {name: {} if body is None else body for name, body in value.items()}
        return value

    @model_validator(mode="after")
    def _exactly_one(self) -> Self:
        if sum(value is not None for _, value in self) != 1:
            raise ValueError(f"must be exactly one of {', '.join(type(self).model_fields)}")
        return self

    @property
    def kind(self) -> str:
        return next(name for name, value in vars(self).items() if value is not None)

    @property
    def body(self) -> Any:
        return getattr(self, self.kind)


class Step(_OneOf):
    takeoff: Takeoff | None = None
    goto: Goto | None = None
    orbit: Orbit | None = None
    follow: Follow | None = None
    land: Land | None = None
    move_joints: MoveJoints | None = None
    move_tool: MoveTool | None = None
    move_linear: MoveLinear | None = None
    wait: Wait | None = None
    action: Act | None = None


class Postcondition(_OneOf):
    near: Near | None = None
    circled: Circled | None = None
    landed: Landed | None = None


class TaskType(Model):
    description: str = ""
    risk: Risk = "high"
    arguments: dict[Name, Argument] = {}
    steps: list[Step] = Field(min_length=1, max_length=200)
    postconditions: list[Postcondition] = []

    @model_validator(mode="after")
    def _references_resolve(self) -> Self:
        if START in self.arguments:
            raise ValueError(f"the argument name {START!r} is taken: it is the starting position")
        types = {name: each.type for name, each in self.arguments.items()} | {START: "point"}
        for part in (*self.steps, *self.postconditions):
            for key, name in _references(part.body):
                if name not in types:
                    raise ValueError(
                        f"{part.kind}.{key}: no argument ${name}; {choices(name, types)}"
                    )
                if (key in _LOCATION_KEYS) == (types[name] == "number"):
                    raise ValueError(f"{part.kind}.{key} cannot take ${name}, a {types[name]}")
        return self

    @property
    def actions(self) -> list[str]:
        return [step.action.name for step in self.steps if step.action]

    @property
    def for_an_arm(self) -> bool:
        """It has a step that only an arm can take."""
        return any(step.move_joints or step.move_tool or step.move_linear for step in self.steps)

    @property
    def permissions(self) -> list[str]:
        """What its steps do: move, takeoff, land, touch, hold, and action:NAME."""
        needed = {_PERMISSIONS.get(step.kind, "move") for step in self.steps}
        needed |= {"touch" for step in self.steps if step.move_linear and step.move_linear.touch}
        needed |= {"hold" for step in self.steps if step.action and step.action.attach}
        return sorted([*filter(None, needed), *{f"action:{name}" for name in self.actions}])

    def require(self, robot: str, possible: set[str]) -> None:
        """Raises InputError for a step or a postcondition of another kind of robot."""
        for part in (*self.steps, *self.postconditions):
            if part.kind not in possible:
                raise InputError(f"`{part.kind}` is not for {robot}")


class TaskTypes(Model):
    task_types: dict[Name, TaskType]


def load_task_types(path: Path) -> dict[str, TaskType]:
    return yaml_file.load(path).validate(TaskTypes).task_types


def _references(fields: Iterable[tuple[str, Any]]) -> Iterator[tuple[str, str]]:
    for key, value in fields:
        if isinstance(value, Model):
            yield from _references(value)
        elif isinstance(value, tuple):
            yield from _references((f"{key}.{i}", each) for i, each in enumerate(value))
        elif isinstance(value, str) and value.startswith("$"):
            yield key, value[1:]
