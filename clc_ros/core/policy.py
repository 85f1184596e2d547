"""The user's bounds on what the skill library does by itself."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints

from clc_ros.core.parameters import read_parameters
from clc_ros.core.schema import Model, Number
from clc_ros.core.task_type import RISKS, Risk

Permission = Annotated[
    str, StringConstraints(pattern=r"^(move|takeoff|land|touch|hold|action:[\w-]+)$")
]


class Probation(Model):
    runs: int = Field(default=3, ge=1, le=1000, description="Clean runs that end it")
    pace: Number = Field(default=0.8, ge=0.5, le=1.0, description="The share of full speed")


class Learning(Model):
    horizon: Number = Field(
        default=20.0, gt=0, le=1e6, description="Uses to expect of a skill, for each repeat so far"
    )
    worth: Number = Field(
        default=0.05, ge=0, le=1e6, description="Seconds that a use is worth beside the planning"
    )


class Retirement(Model):
    failures: int = Field(default=3, ge=1, le=10, description="Among a skill's last 10 runs")
    unused_days: Number = Field(default=90.0, gt=0, description="Without a run")
    stale_days: Number = Field(default=365.0, gt=0, description="Since it was verified")


class Idle(Model):
    learn: bool = Field(default=True, description="Whether it closes loops unasked")
    verify: bool = Field(default=True, description="Whether it renews evidence that is outdated")
    revise: bool = Field(default=True, description="Whether it revises a skill that drifts")


class Harshest(Model):
    payload: Number | None = Field(default=None, ge=0, description="kg")
    wind: Number | None = Field(default=None, ge=0, description="m/s")
    noise: Number | None = Field(default=None, ge=0, description="Times the sandbox's usual")
    delay: Number | None = Field(default=None, ge=0, description="Seconds beyond the usual")


class Revision(Model):
    slowest: Number = Field(
        default=0.5, ge=0.1, le=1.0, description="The least share of full speed"
    )
    most: Harshest = Field(default=Harshest(), description="Beyond these a person must approve")


class Policy(Model):
    """The `skill_library` section of the parameter file."""

    unasked_risk: Literal["none", "low", "medium"] = Field(
        default="medium", description="The highest risk tier that runs without a person's approval"
    )
    withheld: list[Permission] = Field(default=[], description="What no skill may do")
    approval_over_ros: bool = Field(
        default=True, description="Whether the services may approve and roll back"
    )
    probation: Probation = Probation()
    retirement: Retirement = Retirement()
    learning: Learning = Learning()
    idle: Idle = Idle()
    revision: Revision = Revision()

    def allows_unasked(self, risk: Risk) -> bool:
        return self.unasked_risk != "none" and RISKS.index(risk) <= RISKS.index(self.unasked_risk)

    @classmethod
    def from_yaml(cls, path: Path | None) -> Self:
        return read_parameters(cls, "skill_library", path)
