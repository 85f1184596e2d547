from pydantic import Field

from clc_ros.core.schema import Model, Number


class RecorderSettings(Model):
    """The `recorder` section of the parameter file."""

    budget_bytes: int = Field(500_000_000, ge=100_000)
    pre: Number = Field(3.0, ge=0, le=600)
    post: Number = Field(2.0, ge=0, le=600)
