"""The stretches in which a person, or another program, steers the robot through the reflex."""

from dataclasses import dataclass, field

from clc_ros.core.episode import STOPPED_BY_REFLEX
from clc_ros.core.robot import ReflexReport

_PAUSE = 3.0  # s without a command to move, which end a stretch
_SETTLING = 1.0  # s after the last such command, in which the robot comes to rest
_SHORTEST, _LONGEST = 1.0, 600.0  # s


@dataclass
class Stretch:
    began: float
    ended: float
    failure: str = ""
    interventions: list[str] = field(default_factory=list)


class Teleoperation:
    def __init__(self) -> None:
        self._open: Stretch | None = None

    def update(self, report: ReflexReport) -> Stretch | None:
        """For each report outside a task. Returns a stretch once it is over."""
        t, stretch, over = report.t, self._open, None
        if stretch and (abs(t - stretch.ended) > _PAUSE or t - stretch.began > _LONGEST):
            over, stretch = self.end(t), None
        if report.requested.any() and "command_stale" not in report.causes:
            stretch = self._open = stretch or Stretch(t, t)
            stretch.ended = t
            causes = report.interventions
            stretch.interventions += [each for each in causes if each not in stretch.interventions]
            if report.taken_over and not stretch.failure:
                stretch.failure = f"{STOPPED_BY_REFLEX}: {', '.join(causes)}"
        return over

    def end(self, t: float) -> Stretch | None:
        """What was commanded from `t` on was not by hand."""
        stretch, self._open = self._open, None
        if stretch is None or min(stretch.ended, t) - stretch.began < _SHORTEST:
            return None
        stretch.ended = min(stretch.ended + _SETTLING, t)
        return stretch
