"""Named actions, such as `grip` or `photo`, as a profile binds them to the robot's interfaces."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from clc_ros.core.schema import Model, Number

RosName = Annotated[
    str, StringConstraints(pattern=r"^/?[A-Za-z_][A-Za-z0-9_]*(/[A-Za-z_][A-Za-z0-9_]*)*$")
]
RosType = Annotated[
    str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*/(msg|srv|action)/[A-Z][A-Za-z0-9]*$")
]
FieldPath = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*(\.[a-z0-9][a-z0-9_]*)*$")]

_KINDS = {"topic": "msg", "service": "srv", "action": "action"}


class Sensed(Model):
    """A condition on one field of a message that arrives after the request."""

    topic: RosName
    type: RosType
    field: FieldPath = "data"
    equals: bool | float | str | None = None
    min: Number | None = None
    max: Number | None = None

    @model_validator(mode="after")
    def _tests_something(self) -> Self:
        if (self.equals is None) == (self.min is None and self.max is None):
            raise ValueError("needs either `equals`, or `min` or `max`")
        return self

    def holds(self, value: Any) -> bool:
        if self.equals is not None:
            return bool(value == self.equals)
        return isinstance(value, int | float) and (
            (self.min is None or value >= self.min) and (self.max is None or value <= self.max)
        )


class Action(Model):
    topic: RosName | None = None
    service: RosName | None = None
    action: RosName | None = None
    type: RosType
    request: dict[str, Any] = {}
    timeout: Number = Field(default=5.0, gt=0, le=3600)  # s
    until: Sensed | None = None
    simulated: Literal["nothing", "grip", "release"] = "nothing"
    on_stop: Literal["hold", "cancel"] = "hold"

    @model_validator(mode="after")
    def _one_interface(self) -> Self:
        given = [kind for kind in _KINDS if getattr(self, kind)]
        if len(given) != 1:
            raise ValueError("needs exactly one of `topic`, `service` and `action`")
        if f"/{_KINDS[given[0]]}/" not in self.type:
            raise ValueError(f"the type of a {given[0]} is like package/{_KINDS[given[0]]}/Name")
        if self.on_stop == "cancel" and not self.action:
            raise ValueError("only a ROS action can be cancelled, so on_stop must be hold")
        return self
