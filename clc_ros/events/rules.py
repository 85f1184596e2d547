"""A rule watches one number for a limit, with hysteresis. Nothing in it is evaluated as code."""

import math
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from clc_ros.core.actions import FieldPath, RosName
from clc_ros.core.incident import Severity
from clc_ros.core.schema import Model, Number


class Rule(Model):
    """On a `field` of a `topic`, or else on the built-in signal that has the rule's name."""

    topic: RosName | None = None
    field: FieldPath = "data"
    above: Number | None = None
    below: Number | None = None
    equals: bool | float | str | None = None
    clear: Number | None = None  # The event ends beyond this; by default, beyond the limit.
    hold: Number = Field(default=0.0, ge=0, le=3600)  # s for which the limit must be broken
    severity: Severity = "medium"
    trigger: bool = True
    enabled: bool = True

    @model_validator(mode="after")
    def _has_one_limit(self) -> Self:
        if sum(each is not None for each in (self.above, self.below, self.equals)) != 1:
            raise ValueError("needs exactly one of `above`, `below` and `equals`")
        if self.clear is not None and (self.equals is not None or self.breaks(self.clear)):
            raise ValueError("`clear` must lie on the good side of `above` or `below`")
        return self

    def breaks(self, value: Any, active: bool = False) -> bool:
        if self.equals is not None:
            return bool(value == self.equals)
        if self.above is not None:
            return bool(value > (self.clear if active and self.clear is not None else self.above))
        assert self.below is not None
        return bool(value < (self.clear if active and self.clear is not None else self.below))


def _rule(severity: Severity, trigger: bool, **limits: float) -> Rule:
    return Rule.model_validate({"severity": severity, "trigger": trigger, **limits})


# docs/events.md says what each one's signal is.
BUILT_IN = {
    "obstacle_appeared": _rule("low", False, above=1.0, clear=0.3),
    "obstacle_approaching": _rule("low", False, below=1.5, clear=3.0),
    "corridor_narrowing": _rule("low", False, below=1.5, clear=2.5, hold=0.2),
    "near_collision": _rule("high", True, below=0.1, clear=0.3),
    "unexpected_obstacle": _rule("medium", True, below=2.0, clear=3.0, hold=0.15),
    "map_mismatch": _rule("medium", True, above=0.25, clear=0.1, hold=1.0),
    "saturation": _rule("medium", True, above=0.98, clear=0.9, hold=0.3),
    "thrust_imbalance": _rule("medium", False, above=0.35, clear=0.25, hold=1.0),
    "hard_acceleration": _rule("medium", False, above=8.0, clear=5.0),
    "slip": _rule("medium", False, above=0.5, clear=0.3, hold=0.5),
    "yaw_drift": _rule("medium", False, above=0.6, clear=0.3, hold=1.5),
    "localisation_jump": _rule("high", True, above=0.5, clear=0.2),
    "localisation_uncertain": _rule("high", True, above=1.5, clear=1.0, hold=0.5),
    "sensor_dropout": _rule("medium", False, above=5.0, clear=2.0),
    "battery_low": _rule("low", False, below=0.2, clear=0.25, hold=1.0),
    "large_residual": _rule("medium", True, above=1.0, clear=0.5, hold=0.3),
    "human_override": _rule("high", True, above=0.5),
    "failsafe": _rule("high", True, above=0.5),
    "estimator_failure": _rule("high", True, above=0.5),
    "vehicle_failure": _rule("critical", True, above=0.5),
}


class RuleWatch:
    """One rule over one stream."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.active = False
        self.since = math.inf  # When the limit was first broken.

    def update(self, t: float, value: Any) -> Literal["began", "ended"] | None:
        """A value that cannot be compared, such as NaN, changes nothing."""
        if self.rule.equals is None and not (isinstance(value, int | float) and value == value):
            return None
        if not self.rule.breaks(value, self.active):
            ended, self.active = self.active, False
            self.since = self.since if ended else math.inf
            return "ended" if ended else None
        if self.active:
            return None
        self.since = min(self.since, t)
        self.active = t - self.since >= self.rule.hold - 1e-9
        return "began" if self.active else None
