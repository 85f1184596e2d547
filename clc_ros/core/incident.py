"""What happened, and when: events, the notes of the timeline, and incidents."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args

Severity = Literal["low", "medium", "high", "critical"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
Level = Literal["event", "feature", "trace", "outcome"]


@dataclass(frozen=True)
class Event:
    t: float
    cause: str
    severity: Severity
    trigger: bool = True  # Whether it makes an incident.
    data: dict[str, Any] = field(default_factory=dict)  # Such as the value that broke a limit.

    @property
    def note(self) -> "Note":
        return Note(self.t, "event", self.cause, self.data, self.severity)


@dataclass(frozen=True)
class Note:
    """One entry of the timeline. Its time counts within an epoch: one run of a robot's clock."""

    t: float
    level: Level
    kind: str
    data: dict[str, Any] = field(default_factory=dict)
    severity: Severity = "low"
    picture: bytes | None = None  # A JPEG.
    epoch: int = 0  # The store fills it in.


@dataclass(frozen=True)
class Incident:
    id: int
    epoch: int
    triggers: list[Event]
    clip: Path | None  # None once evicted, and for an imported log.
    pinned: bool = False
    source: str | None = None  # The path of an imported log.
    # `partial`, `lost` and `shortfall` say what the clip lacks; `evidence` outlasts it.
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def t(self) -> float:
        return self.triggers[0].t

    @property
    def causes(self) -> list[str]:
        return list(dict.fromkeys(each.cause for each in self.triggers))

    @property
    def severity(self) -> Severity:
        return max((each.severity for each in self.triggers), key=SEVERITIES.index)

    @property
    def partial(self) -> bool:
        return any(self.details.get(key) for key in ("partial", "lost", "shortfall"))
