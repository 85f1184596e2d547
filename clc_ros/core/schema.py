"""The base of every model that is read from a user's file or from the store."""

import hashlib
import re
from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from clc_ros.core.errors import InputError

Array: TypeAlias = NDArray[np.float64]


def _no_truth_value(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("a number is needed")
    return value


def _name(text: str) -> str:
    if not re.fullmatch(r"\w[\w-]{0,63}", text):
        raise ValueError("a name has up to 64 letters, digits, hyphens and underscores")
    return text


def checked_name(text: str) -> str:
    """For a name that comes from no file."""
    try:
        return _name(text)
    except ValueError as cause:
        raise InputError(f"{text[:70]!r} is no name: {cause}") from None


Number = Annotated[float, Field(allow_inf_nan=False), BeforeValidator(_no_truth_value)]
Positive = Annotated[Number, Field(gt=0)]
Coordinate = Annotated[Number, Field(ge=-1e7, le=1e7)]
Point = tuple[Coordinate, Coordinate, Coordinate]
Position = tuple[Coordinate, ...]  # A drone's centre, or an arm's joints.
Name = Annotated[str, AfterValidator(_name)]


class Model(BaseModel):
    """Checked when built, then frozen. An unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    def digest(self) -> str:
        """Equal for equal contents. A key that a later release adds does not change it."""
        return hashlib.sha256(self.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:16]


def as_point(vector: Any) -> Point:
    x, y, z = map(float, vector)
    return x, y, z
