"""What intake hands to the writer's thread."""

from collections import Counter, deque
from dataclasses import dataclass, field
from typing import Any

from clc_ros.core.incident import SEVERITIES, Event
from clc_ros.store.clip import Message


@dataclass
class Epoch:
    """One run of the robot's clock. The writer numbers it when it first stores something of it."""

    id: int | None = None


@dataclass(eq=False)
class Window:
    """An incident that is being recorded. Intake replaces `triggers` and `details` whole."""

    epoch: Epoch
    first: float
    last: float
    triggers: list[Event]
    details: dict[str, Any] = field(default_factory=dict)
    pending: deque[Message] = field(default_factory=deque)
    # By topic. Each of the two threads has a count of its own.
    missed: Counter[str] = field(default_factory=Counter)
    unwritten: Counter[str] = field(default_factory=Counter)
    ended: bool = False  # Nothing more will be added.
    id: int | None = None  # The incident's, once it is in the store.

    @property
    def rank(self) -> int:
        return max(SEVERITIES.index(each.severity) for each in self.triggers)
