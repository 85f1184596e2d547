"""The keys of a scenario's file. Its numbers are formulas, so that it fits any robot."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from clc_ros.core.card import Latency
from clc_ros.core.schema import Model, Name
from clc_ros.core.yaml_file import Key
from clc_ros.sim import expression


class FormulaText(str):
    condition = False


class ConditionText(FormulaText):
    condition = True


def _written(kind: type[FormulaText]) -> Any:
    def checked(text: str) -> str:
        expression.names(text, kind.condition)
        return kind(text)

    return AfterValidator(checked)


def _as_text(value: Any) -> Any:
    return str(value) if type(value) in (int, float) else value


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Formula = Annotated[str, BeforeValidator(_as_text), _written(FormulaText)]
Condition = Annotated[str, _written(ConditionText)]
ConditionList = Annotated[tuple[Condition, ...], BeforeValidator(_as_list)]
Vector = tuple[Formula, Formula, Formula]
Variable = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]


class Box(Model):
    type: Literal["box"]
    center: Vector
    size: Vector
    yaw: Formula = FormulaText("0")


class Cylinder(Model):
    type: Literal["cylinder"]
    center: Vector
    radius: Formula
    height: Formula


class Sphere(Model):
    type: Literal["sphere"]
    center: Vector
    radius: Formula


ShapeFormula = Annotated[Box | Cylinder | Sphere, Field(discriminator="type")]


class Place(Model):
    position: Vector
    radius: Formula = FormulaText("0")


class Site(Model):
    """A world whose numbers are formulas."""

    name: Name = ""  # By default the scenario's.
    shapes: dict[Name, ShapeFormula] = {}
    places: dict[Name, Place] = {}
    parts: dict[Name, ShapeFormula] = {}


class Order(Model):
    """A task for the stack. Its type says which arguments are formulas, and which are places."""

    type: Name
    arguments: dict[
        Name,
        Annotated[tuple[Annotated[str, BeforeValidator(_as_text)], ...], BeforeValidator(_as_list)],
    ] = {}
    latency: Latency = "L0"


class Step(Model):
    """Waits for `when`, checks, and then acts. What it sets lasts until another step changes it."""

    when: ConditionList = ()
    let: dict[Variable, Formula] = {}
    proves: ConditionList = ()  # Or else the run was no real test.
    expects: ConditionList = ()  # Or else it has failed.

    task: Order | None = None
    command: Annotated[tuple[Formula, ...], BeforeValidator(_as_list)] | None = None
    shapes: dict[Name, ShapeFormula | None] = {}
    people: dict[Name, tuple[Formula, Formula] | None] = {}  # Where they stand.
    moves: dict[Name, Vector] = {}
    push: Vector | None = None
    sensors: bool | None = None
    joint_states: bool | None = None
    odometry_offset: Vector | None = None
    battery: Formula | None = None
    emergency_stop: Literal[True] | None = None
    kill: Literal["commander", "reflex"] | None = None

    @property
    def effects(self) -> list[str]:
        given = (name for name in type(self).model_fields if getattr(self, name) not in (None, {}))
        return [name for name in given if name not in ("when", "let", "proves", "expects")]


class Script(Model):
    robot: Literal["drone", "arm"]
    description: str
    tags: Annotated[tuple[Name, ...], BeforeValidator(_as_list)] = ()
    stage: Name = "open"
    fine_sensors: bool = False
    needs: ConditionList = ()  # Of the envelope, or else the scenario does not apply.
    draw: dict[Variable, tuple[Formula, Formula]] = {}
    let: dict[Variable, Formula] = {}
    always: ConditionList = ()
    steps: tuple[Step, ...] = Field(min_length=2, max_length=100)

    # These are for a scenario that gives tasks. A file is relative to the scenario's own.
    tasks: str | None = None
    world: Site | None = None
    world_file: str | None = None
    start: tuple[Formula, ...] | None = None
    conditions: dict[Literal["payload", "wind", "noise", "delay", "battery"], Formula] = {}

    @property
    def orders(self) -> list[Order]:
        return [step.task for step in self.steps if step.task]

    @property
    def over_dds(self) -> bool:
        return any(step.kill for step in self.steps)


def names_in(value: Any) -> set[str]:
    found = (expression.names(text, text.condition) for _, text in formulas_in(value, ()))
    return set().union(*found)


def formulas_in(value: Any, key: Key) -> Iterator[tuple[Key, FormulaText]]:
    if isinstance(value, FormulaText):
        yield key, value
    elif isinstance(value, Model | dict | tuple):
        for part, inner in enumerate(value) if isinstance(value, tuple) else dict(value).items():
            yield from formulas_in(inner, (*key, part))
