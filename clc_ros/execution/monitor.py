"""Watches a skill while it runs. What it finds aborts the skill to a hold."""

import math
from collections import deque
from collections.abc import Collection

from clc_ros.core.card import Card
from clc_ros.core.conditions import Conditions
from clc_ros.core.correction import Fault
from clc_ros.core.plan import Plan
from clc_ros.core.robot import BARRIERS, ROUTINE, ReflexReport, State
from clc_ros.execution.permissions import excess

_MAPPED = BARRIERS - {"obstacle", "unseen"}  # A verified plan never meets these.
_PERSISTENCE = 0.2  # s for which a residual or an intervention lasts before it counts
_CATCHING_UP = 5.0  # s after the reflex has let go, at most, in which an error is still its doing
_LATE_STATE, _LATE_REFLEX = 0.25, 0.05  # s
_MOST_LATE, _LATE_WINDOW = 3, 5.0  # ticks, within seconds
_CHANGE = 0.25  # The share by which an unknown assumption may change.


class Residuals:
    """The error from the plan, but for what the reflex or a late control loop has caused."""

    def __init__(self) -> None:
        self.worst = 0.0
        self._held_at = -math.inf

    def restart(self, t: float) -> None:
        """Before each plan."""
        self._began = self._last = t

    def own(self, t: float, error: float, settled: float, report: ReflexReport) -> float:
        """The robot has caught up once its error is below `settled`."""
        stale = "command_stale" in report.causes and t - self._began > _LATE_STATE
        late, self._last = stale or t - self._last > _LATE_STATE, t
        if late or not ROUTINE.issuperset(report.causes):
            self._held_at = t
        elif error < settled and t - self._held_at > 1.0:
            self._held_at = -math.inf
        if t - self._held_at < _CATCHING_UP:
            return 0.0
        self.worst = max(self.worst, error)
        return error


class SkillMonitor:
    def __init__(self, card: Card, limit: float, unit: str, withheld: Collection[str]) -> None:
        """`limit` is the most residual. No skill has the permissions that are `withheld`."""
        self._card, self._limit, self._unit = card, limit, unit
        granted = card.needs if card.permissions is None else card.permissions
        self._granted = set(granted) - set(withheld)
        self._conditions: Conditions | None = None
        self._assumed: dict[str, float] = {}
        self.restart()

    def restart(self) -> None:
        """After a hold."""
        self._since: dict[str, float] = {}
        self._late: deque[float] = deque(maxlen=_MOST_LATE)
        self._last: float | None = None
        self._reported_at = -math.inf

    def check(
        self, state: State, report: ReflexReport, residual: float, conditions: Conditions
    ) -> Fault | None:
        return (
            (None if conditions is self._conditions else self.out_of_range(conditions))
            or self._latency(state, report)
            or self._intervention(state.t, report)
            or self._residual(state.t, residual, conditions)
        )

    def forbids(self, plan: Plan) -> Fault | None:
        if not (more := excess(plan, self._granted)):
            return None
        message = f"{self._card.label} lacks the permission that the rest needs: {', '.join(more)}"
        return Fault(check="permission", cause="permission", message=message)

    def out_of_range(self, conditions: Conditions) -> Fault | None:
        for name, value in conditions.items():
            variable = self._card.variables.get(name)
            if variable is None or name in self._card.definition.arguments:
                continue
            if variable.low and not variable.covers(value):
                message = f"{name} {value:g} is outside its verified range ({variable})"
                return Fault(check="condition", cause=name, message=message, measured=value)
            assumed = self._assumed.setdefault(name, value)
            if not variable.low and abs(value - assumed) > _CHANGE * abs(assumed):
                message = f"{name} went from {assumed:g} to {value:g}, and its effect is not known"
                return Fault(check="assumption", cause=name, message=message, measured=value)
        self._conditions = conditions
        return None

    def _latency(self, state: State, report: ReflexReport) -> Fault | None:
        gap, self._last = 0.0 if self._last is None else state.t - self._last, state.t
        fresh, self._reported_at = report.t != self._reported_at, report.t
        if gap > _LATE_STATE or (fresh and report.latency > _LATE_REFLEX):
            self._late.append(state.t)
            if len(self._late) == _MOST_LATE and state.t - self._late[0] < _LATE_WINDOW:
                late, limit = (
                    (gap, _LATE_STATE) if gap > _LATE_STATE else (report.latency, _LATE_REFLEX)
                )
                message = f"the control loop was late {_MOST_LATE} times, last by {late:.2f} s"
                return Fault(
                    check="latency", cause="latency", message=message, measured=late, limit=limit
                )
        return None

    def _intervention(self, t: float, report: ReflexReport) -> Fault | None:
        cause = next((each for each in report.interventions if each in _MAPPED), "")
        if self._lasts("intervention", t, bool(cause)):
            message = f"the reflex had to step in: {cause}"
            return Fault(check="intervention", cause=cause, message=message)
        return None

    def _residual(self, t: float, residual: float, conditions: Conditions) -> Fault | None:
        if not self._lasts("residual", t, residual > self._limit):
            return None
        message = f"it strayed {residual:.2g} {self._unit}, and may stray {self._limit:.2g}"
        if unknown := [each for each in self._card.monitoring.watched if each not in conditions]:
            message += f"; nothing tells its {', '.join(unknown)}"
        return Fault(
            check="residual",
            cause="residual",
            message=message,
            measured=residual,
            limit=self._limit,
        )

    def _lasts(self, what: str, t: float, present: bool) -> bool:
        if not present:
            self._since.pop(what, None)
            return False
        return t - self._since.setdefault(what, t) >= _PERSISTENCE
