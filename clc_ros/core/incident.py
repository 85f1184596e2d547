from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

Severity = Literal["low", "medium", "high", "critical"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)


@dataclass(frozen=True)
class Event:
    t: float
    cause: str
    severity: Severity


@dataclass(frozen=True)
class Incident:
    id: int
    t: float  # Of the first trigger, on the robot's clock.
    causes: list[str]
    severity: Severity
    clip: Path | None  # None once evicted.
