from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from clc_ros.core.errors import choices
from clc_ros.core.schema import Model, Name, Number
from clc_ros.events.rules import BUILT_IN, Rule

SMALLEST_BUDGET = 100_000

Share = Annotated[Number, Field(ge=0.01, le=0.97)]
Patterns = Annotated[
    tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
]


class Shares(Model):
    """Of the budget. The three that are not raw lend each other what they do not use."""

    raw: Share = 0.7
    features: Share = 0.2
    events: Share = 0.06
    residuals: Share = 0.04

    @model_validator(mode="after")
    def _add_up(self) -> Self:
        if abs((total := sum(share for _, share in self)) - 1) > 0.005:
            raise ValueError(f"raw, features, events and residuals add up to {total:g}, not to 1")
        return self


class RecorderSettings(Model):
    """The `recorder` section of the parameter file."""

    budget_bytes: int = Field(500_000_000, ge=SMALLEST_BUDGET, description="For the store, on disk")
    shares: Shares = Shares()
    memory_bytes: int = Field(
        256_000_000, ge=SMALLEST_BUDGET, description="For the ring of raw messages"
    )
    pre: Number = Field(3.0, ge=0, le=600, description="Seconds kept before a trigger")
    post: Number = Field(2.0, ge=0, le=600, description="Seconds kept after it")
    topics: Patterns = Field((), description="Patterns of more topics to record")
    exclude: Patterns = Field((), description="Patterns of topics to leave out of those")
    sample_every: int = Field(20, ge=0, description="One routine success in this many gets a clip")
    feature_period: Number = Field(1.0, ge=0.1, le=3600, description="Seconds between summaries")
    robot_name: str = Field(
        "", max_length=64, description="On its episodes; by default its namespace"
    )
    rules: dict[Name, Rule] = {}

    @model_validator(mode="before")
    @classmethod
    def _on_top_of_the_built_in_rules(cls, values: Any) -> Any:
        rules = values.get("rules") if isinstance(values, dict) else None
        if not isinstance(rules, dict):
            return values
        return values | {"rules": {name: _completed(name, rule) for name, rule in rules.items()}}

    @model_validator(mode="after")
    def _rules_watch_something(self) -> Self:
        for name, rule in self.rules.items():
            if not (rule.topic or name in BUILT_IN):
                raise ValueError(f"rules.{name} needs a `topic`, or else {choices(name, BUILT_IN)}")
        return self


def _completed(name: str, rule: Any) -> Any:
    """A new limit takes the place of the built-in one, and of its `clear`."""
    if name not in BUILT_IN or not isinstance(rule, dict):
        return rule
    limits = {"above", "below", "equals"}
    replaced = limits | {"clear"} if limits & set(rule) else set()
    return BUILT_IN[name].model_dump(exclude=replaced, exclude_none=True) | rule
