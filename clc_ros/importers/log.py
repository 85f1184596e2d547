"""What every reader of a log or a table gives, and what it is told."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from clc_ros.core.episode import XYZ, Track
from clc_ros.core.incident import Event, Note
from clc_ros.core.progress import Progress, silent
from clc_ros.events.rules import Rule

QUATERNION = ("qx", "qy", "qz", "qw")


@dataclass(frozen=True)
class Options:
    """The flags of `clc import`."""

    time_unit: str | None = None
    columns: str | None = None
    topic: str | None = None
    ground: float | None = None
    rules: Mapping[str, Rule] = field(default_factory=dict)
    progress: Progress = silent
    robot: str = ""


@dataclass
class Log:
    key: str = ""  # Equal for two imports of the same thing.
    names: tuple[str, ...] = XYZ  # Of the tracks' columns.
    tracks: list[Track] = field(default_factory=list)
    duration: float = 0.0
    length: float = 0.0  # Before thinning. Of the position; for joints, in joint space.
    events: list[Event] = field(default_factory=list)
    recoveries: list[Note] = field(default_factory=list)
    partial: bool = False
    warnings: list[str] = field(default_factory=list)

    def lacks(self, what: str) -> None:
        self.partial = True
        self.warnings.append(what)
