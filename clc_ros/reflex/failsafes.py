"""What a robot does about each fault, and how the fault clears."""

from typing import Any, Literal

from pydantic import Field, create_model

from clc_ros.core.schema import Model, Number
from clc_ros.reflex.quantity import quantity


def failsafe(
    meaning: str,
    actions: tuple[str, ...],
    clear: Literal["auto", "reset"] = "auto",
    hysteresis: float = 0.0,
    **thresholds: Any,
) -> Any:
    """The field of one cause in an envelope's `failsafes`. The first action is the default.

    Each threshold is a `quantity` that the cause's detector needs.
    """
    action_type: Any = Literal[actions]
    fields: dict[str, Any] = {
        "action": (action_type, Field(actions[0], description="What the robot does")),
        "clear": (Literal["auto", "reset"], Field(clear, description="By itself, or by a reset")),
        "hysteresis": (
            Number,
            quantity("s", 0, 600, "Absent for this long, it clears", hysteresis),
        ),
    }
    fields |= {name: (Number, field) for name, field in thresholds.items()}
    model = create_model("Failsafe", __base__=Model, **fields)
    return model, Field(model(), description=meaning)


def failsafes_model(**causes: Any) -> Any:
    """The model of an envelope's `failsafes`, from a `failsafe` for each cause."""
    return create_model("Failsafes", __base__=Model, **causes)
