from typing import Any

from pydantic import Field


def quantity(unit: str, low: float, high: float, meaning: str, default: Any = ...) -> Any:
    """A parameter's field, from which its checks, ROS descriptor and row in the docs come."""
    return Field(default, ge=low, le=high, description=meaning, json_schema_extra={"unit": unit})
