"""The user's bounds on what the skill library does by itself."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field

from clc_ros.core.parameters import read_parameters
from clc_ros.core.schema import Model, Number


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


class Policy(Model):
    """The `skill_library` section of the parameter file."""

    unasked_risk: Literal["none", "low", "medium"] = Field(
        default="medium", description="The highest risk tier that runs without a person's approval"
    )
    probation: Probation = Probation()
    learning: Learning = Learning()

    @classmethod
    def from_yaml(cls, path: Path | None) -> Self:
        return read_parameters(cls, "skill_library", path)
