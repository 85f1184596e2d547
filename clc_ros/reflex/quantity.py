from typing import Any

from pydantic import Field


def quantity(unit: str, low: float, high: float, meaning: str, default: Any = ...) -> Any:
    """A parameter's field. Its checks, its ROS descriptor and its row in the docs come from this."""
    return Field(default, ge=low, le=high, description=meaning, json_schema_extra={"unit": unit})
