"""What an arm holds and what it may touch."""

from functools import cached_property

from pydantic import Field

from clc_ros.core.schema import Model, Name, Number, Point, Positive
from clc_ros.core.world import Shape

LARGEST_REGION = 0.5  # m, in radius
MOST_ATTACHED = 4
FREE = "free"


class Contact(Model):
    """Links, tool shapes or attached objects may touch obstacles within this sphere, slowly."""

    links: tuple[str, ...] = Field(min_length=1)
    centre: Point
    radius: Number = Field(gt=0, le=LARGEST_REGION)
    speed: Positive | None = None  # By default, and at most, the envelope's tool.contact_speed.


class ToolState(Model):
    """An arm's counterpart of a drone's phase. It is always stated whole."""

    attached: dict[Name, Shape] = Field(default={}, max_length=MOST_ATTACHED)  # Tool frame.
    contact: Contact | None = None

    @cached_property
    def phase(self) -> str:
        """The name under which the reflex reports that this state is in force."""
        return self.digest() if self.attached or self.contact else FREE
