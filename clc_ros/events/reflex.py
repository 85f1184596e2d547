import math

from clc_ros.core.incident import Event, Note, Severity
from clc_ros.core.robot import MISSING_INPUTS, ReflexReport

_SEVERITY: dict[str, Severity] = {
    **dict.fromkeys(("emergency_stop", "battery_critical"), "critical"),
    **dict.fromkeys(("controller_unresponsive", "weak_braking"), "critical"),
    **dict.fromkeys(("command_stale", "unseen", "person"), "medium"),
    "battery_low": "low",
}
_AT_START = MISSING_INPUTS | {"clock", "deadline_missed", "battery_stale"}
_QUIET = 1.0  # s for which a cause must be absent before it counts anew
_MOVING = 0.5  # m/s


class ReflexEvents:
    """One event each time that the reflex steps in."""

    def __init__(self) -> None:
        self._last_active: dict[str, float] = {}
        self._began: dict[str, float] = {}
        self._ready = False
        self._commanded = False

    def update(self, report: ReflexReport) -> list[Event]:
        causes = report.interventions
        # While the stack starts, its inputs are missing and nothing has gone wrong.
        self._ready = self._ready or _AT_START.isdisjoint(causes)
        if not self._ready:
            causes = tuple(cause for cause in causes if cause not in _AT_START)
        # A stream of commands that ends at rest is idling. One that ends in motion has failed.
        stale = "command_stale" in report.causes
        if stale and self._commanded and report.speed > _MOVING:
            causes += ("command_stale",)
        self._commanded = not stale and bool(report.requested.any())

        events = [
            Event(report.t, cause, _SEVERITY.get(cause, "high"))
            for cause in causes
            if abs(report.t - self._last_active.get(cause, -math.inf)) > _QUIET
        ]
        self._last_active.update(dict.fromkeys(causes, report.t))
        self._began.update((each.cause, each.t) for each in events)
        return events

    def recoveries(self, t: float) -> list[Note]:
        """Of the causes that have now been absent for long enough."""
        over = [cause for cause in self._began if t - self._last_active[cause] > _QUIET]
        ends = {cause: (self._began.pop(cause), self._last_active[cause]) for cause in over}
        return [
            Note(last, "outcome", "recovery", {"cause": cause, "lasted": round(last - first, 3)})
            for cause, (first, last) in ends.items()
        ]
