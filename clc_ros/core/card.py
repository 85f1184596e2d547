"""A skill is this data and nothing else: no code, no pickle."""

import hashlib
from collections.abc import Collection, Mapping
from typing import Literal, Self, get_args

import numpy as np
from pydantic import Field

from clc_ros.core.evidence import Grade, Verification
from clc_ros.core.outline import Part
from clc_ros.core.schema import Model, Name, Number, Position
from clc_ros.core.standing import IN_FORCE, Answer, Approval, Certificate, State
from clc_ros.core.task import Task, Value
from clc_ros.core.task_type import Risk, TaskType

Latency = Literal["L0", "L1", "L2", "L3", "L4"]
Role = Literal["parameter", "precondition", "invariant", "unknown"]
ROLES: tuple[Role, ...] = get_args(Role)
UNBOUNDED = 1e4  # The upper end of a range that has none.


class Spline(Model):
    """A cubic B-spline over normalised time, with evenly spaced, clamped knots."""

    control: list[list[float]]
    progress: list[float]  # The share of the path's length flown, in the same basis.
    duration: float


class Route(Model):
    """One way to fly a move. It starts at the origin, with the move's axis along x."""

    spline: Spline
    span: float  # The length of the axis that it was fitted at.
    detour: bool = False  # It goes round something, so it may be widened or mirrored.
    periodic: bool = False  # One lap at speed, to be flown any number of times.
    rhythmic: bool = False  # Its timing is only ever scaled, as that of a `follow` step is.
    demonstrations: int
    sources: list[list[list[float]]] = []  # Some of those, thinned and in its own frame, to show.


class Variable(Model):
    """An argument, the start or a condition, with its verified values.

    Those are some places, or a range for each component, or none for an unknown assumption.
    """

    role: Role = "parameter"
    places: list[str] = []
    low: list[Number] = []
    high: list[Number] = []
    unit: str = ""
    evidence: str = ""  # Why it has this role.

    @property
    def bounded(self) -> bool:
        return bool(self.low or self.places)

    def covers(self, value: Value | Position) -> bool:
        if isinstance(value, str):
            return value in self.places
        values = value if isinstance(value, tuple) else (value,)
        return len(values) == len(self.low) and all(
            low <= x <= high for low, x, high in zip(self.low, values, self.high, strict=True)
        )

    def __str__(self) -> str:
        if not self.low:
            return ", ".join(self.places) or "not known"
        low, high = (", ".join(f"{x:.4g}" for x in end) for end in (self.low, self.high))
        if len(self.low) > 1:
            low, high = f"[{low}]", f"[{high}]"
        return f"{low if low == high else f'{low} to {high}'} {self.unit}".strip()


class Provenance(Model):
    made_by: Literal["agent", "user", "import", "built_in"] = "agent"
    fitted_on: list[int] = []  # Episodes. Those of the ratchet's practice are below zero.
    held_out: list[int] = []
    practice: bool = False  # Its world exists only in the ratchet, which looks after it.
    revises: int | None = None  # A version.
    reason: str = ""
    needs_approval: bool = False  # It goes beyond what the user lets the agent change.
    supersedes: list[str] = []  # Other skills' labels, which retire when this comes into force.
    former_names: list[Name] = []


class Monitoring(Model):
    """What is watched while the skill runs."""

    worst_error: Number | None = None  # Beyond this distance from the plan, it aborts to a hold.
    watched: list[str] = []  # Variables whose values no sensor gives.


class Card(Model):
    name: Name
    version: int = 1
    state: State = "candidate"
    grade: Grade = "unverified"
    purpose: str = ""
    family: str = ""
    task_type: str
    definition: TaskType  # Its inputs, steps, postconditions and risk tier.
    world: str | None  # None: the motion is relative to its start, and holds in any world.
    variables: dict[str, Variable]
    expects: dict[str, Number] = {}  # Conditions that are usual for this skill, such as a payload.
    pace: Number = Field(default=1.0, ge=0.1, le=1.0)  # The share of the quickest timing.
    routes: list[list[Route]]  # For each move. None at all means a straight line.
    calls: list[str] = []  # The labels of the skills that it is built on.
    outline: list[Part] = []  # Its steps as they were written, if any of them is a call.
    permissions: list[str] | None = None  # What it may do. None: just what its steps need.
    latency: Latency = "L3"
    edge_cases: list[str] = []
    failure_modes: list[str] = []
    monitoring: Monitoring = Monitoring()
    provenance: Provenance = Provenance()
    verification: Verification | None = None
    answers: dict[str, Answer] = {}  # By variable. They pass from version to version.
    approval: Approval | None = None
    certificate: Certificate | None = None

    @property
    def label(self) -> str:
        return f"{self.name}@{self.version}"

    @property
    def risk(self) -> Risk:
        return self.definition.risk

    @property
    def content(self) -> str:
        """A digest of all that decides how it moves, and when it may."""
        ranges = {name: (v.places, v.low, v.high) for name, v in self.variables.items()}
        fields = {"task_type", "definition", "world", "expects", "pace", "routes"}
        text = self.model_dump_json(include=fields, exclude_defaults=True)
        return hashlib.sha256(f"{text}{sorted(ranges.items())}".encode()).hexdigest()[:16]

    @property
    def basis(self) -> tuple[str, ...]:
        """Its content, and the robot and the map that it was verified for."""
        known = self.verification
        return (self.content, known.envelope, known.world or "") if known else (self.content,)

    @property
    def in_force(self) -> bool:
        return self.state in IN_FORCE

    @property
    def approved(self) -> bool:
        return self.approval is not None and self.approval.basis == self.basis

    @property
    def certified(self) -> bool:
        return self.certificate is not None and self.certificate.basis == self.basis

    @property
    def needs(self) -> list[str]:
        """The permissions that its steps need."""
        return self.definition.permissions

    def renamed(self, name: str) -> Self:
        former = [each for each in (*self.provenance.former_names, self.name) if each != name]
        origin = self.provenance.model_copy(update={"former_names": former})
        return self.model_copy(update={"name": name, "provenance": origin})

    def of_role(self, role: Role) -> dict[str, Variable]:
        return {name: each for name, each in self.variables.items() if each.role == role}

    def mismatch(self, task: Task) -> str:
        """Why it is for another task type or another world; empty if it is not."""
        if task.definition is not self.definition and task.definition != self.definition:
            return "its task type has changed since it was learned"
        if self.world not in (None, task.world.name):
            return f"it was verified in the world {self.world}"
        return ""

    def outside(
        self, values: Mapping[str, Value | Position], roles: Collection[Role] = ROLES
    ) -> str:
        """The first value that its variables of these roles do not cover, in words; or empty."""
        for name, value in values.items():
            variable = self.variables.get(name)
            if not (variable and variable.bounded and variable.role in roles):
                continue
            if not variable.covers(value):
                shown = value if isinstance(value, str) else np.round(value, 4).tolist()
                return f"{name} {shown} is outside its verified range ({variable})"
        return ""

    def verified_under(self, envelope_digest: str) -> bool:
        return self.verification is not None and self.verification.envelope == envelope_digest
