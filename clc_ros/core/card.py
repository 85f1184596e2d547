"""A skill is this data and nothing else: no code, no pickle."""

from typing import Literal

from clc_ros.core.schema import Model, Name
from clc_ros.core.task_type import TaskType

State = Literal["tested", "active", "retired"]
Grade = Literal["unverified", "synthetic-passed"]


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
    demonstrations: int


class Parameter(Model):
    """The verified values of an argument: some places, or a range for each component."""

    places: list[str] = []
    low: list[float] = []
    high: list[float] = []
    unit: str = ""
    varies: bool = True  # Otherwise it never did in the episodes, and is a precondition.

    def __str__(self) -> str:
        if self.places:
            return ", ".join(self.places)
        low, high = (", ".join(f"{x:.4g}" for x in end) for end in (self.low, self.high))
        if len(self.low) > 1:
            low, high = f"[{low}]", f"[{high}]"
        return f"{low if low == high else f'{low} to {high}'} {self.unit}".strip()


class Verification(Model):
    envelope: str  # The digest of the envelope that it ran under.
    held_out: int  # Cases flown from episodes that the fit never saw.
    synthetic: int  # Cases flown that were drawn from the range.
    declined: int  # Cases in which the skill's own check found no clear route.
    worst_tracking_error: float


class Card(Model):
    name: Name
    version: int = 1
    state: State = "tested"
    grade: Grade = "unverified"
    task_type: str
    definition: TaskType
    world: str | None  # None: the motion is relative to its start, and holds in any world.
    parameters: dict[str, Parameter]  # `start` too, where it matters.
    routes: list[list[Route]]  # For each move. None at all means a straight line.
    fitted_on: list[int]  # Episodes.
    held_out: list[int]
    verification: Verification | None = None

    @property
    def label(self) -> str:
        return f"{self.name}@{self.version}"

    def verified_under(self, envelope_digest: str) -> bool:
        return self.verification is not None and self.verification.envelope == envelope_digest
