"""The user's bounds on the ratchet."""

from pathlib import Path
from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from clc_ros.core.parameters import read_parameters
from clc_ros.core.schema import Model, Number

Share = Annotated[Number, Field(ge=0, le=1)]
# Cheapest first. The ratchet carries these out; a change of design it only writes down.
Remedy = Literal["audit", "gather", "refit", "effort", "close_loop", "bridge"]
REMEDIES: tuple[Remedy, ...] = get_args(Remedy)


class Threshold(Model):
    start: Share = Field(default=0.9, description="The score that a suite needs at first")
    floor: Share = Field(default=0.7, description="It never needs less")
    rate: Share = Field(default=0.02, description="Its fall in each stalled cycle")
    patience: int = Field(default=3, ge=0, le=1000, description="Stalled cycles before it falls")

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.floor > self.start:
            raise ValueError(f"floor, {self.floor:g}, is above start, {self.start:g}")
        return self


class Shares(Model):
    frontier: Share = Field(default=0.6, description="Of a cycle's runs")
    regression: Share = Field(default=0.2, description="Likewise")
    escrow: Share = Field(default=0.15, description="Likewise")
    calibration: Share = Field(default=0.05, description="Likewise")

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if abs((total := sum(dict(self).values())) - 1) > 1e-6:
            raise ValueError(f"the shares must add up to 1, but come to {total:g}")
        return self


class RatchetSettings(Model):
    """The `ratchet` section of the parameter file."""

    runs: int = Field(default=20, ge=4, le=2000, description="Shared out in each cycle")
    shares: Shares = Shares()
    threshold: Threshold = Threshold()
    tolerance: Share = Field(default=0.05, description="By which a regression suite may fall")
    steps: list[Remedy] = Field(default=list(REMEDIES), description="What it may do unasked")
    max_effort: int = Field(default=8, ge=1, le=64, description="Times the planner's usual search")
    max_episodes: int = Field(default=64, ge=8, le=200, description="Of practice, for each loop")

    @classmethod
    def from_yaml(cls, path: Path | None) -> Self:
        return read_parameters(cls, "ratchet", path)
