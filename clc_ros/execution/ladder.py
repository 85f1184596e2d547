"""Fix what the fault names; else diagnose and replan; else block. Every rung has few tries."""

from collections import Counter

from clc_ros.core.correction import Fault, FaultCheck, Rung, Scope
from clc_ros.core.robot import BARRIERS, PERSON

# For each try, the seconds that it waits if the last one found no way. A way may clear.
_PAUSES: dict[Rung, tuple[float, ...]] = {"fix": (5, 10), "replan": (2, 2, 4, 8, 16)}
TRIES = {rung: len(pauses) for rung, pauses in _PAUSES.items()}

_RUNGS: dict[FaultCheck, tuple[Rung, ...]] = {
    "progress": ("fix",),
    "postcondition": ("fix", "replan"),
    "action": ("fix",),
    "start": ("fix", "replan"),
    "map": ("replan",),
    "condition": ("replan",),
    "assumption": ("replan",),
    "residual": ("replan",),
    "latency": ("fix", "replan"),
    "intervention": ("replan",),
    "permission": ("replan",),
}
_BEYOND_HELP = {PERSON, "unachievable", "action_unconfirmed", "unbound", "holding"}


def rungs_for(fault: Fault, may_replan: bool) -> tuple[Rung, ...]:
    """Those that can help, lowest first."""
    if fault.cause in _BEYOND_HELP:
        return ()
    if fault.check in ("progress", "map") and fault.cause in BARRIERS:
        # Where no other way may be sought, it can only wait.
        return ("replan",) if may_replan else ("fix",)
    return tuple(rung for rung in _RUNGS.get(fault.check, ()) if may_replan or rung == "fix")


class Ladder:
    """The tries of one step, one task or one mission."""

    def __init__(self, level: Scope) -> None:
        self.level = level
        self._used: Counter[Rung] = Counter()

    def pause(self, rung: Rung) -> float:
        """For the try that was last taken on this rung."""
        return _PAUSES[rung][self._used[rung] - 1]

    def climb(self, rungs: tuple[Rung, ...]) -> Rung:
        """Takes a try on the lowest of these rungs that has one left."""
        for rung in rungs:
            if self._used[rung] < TRIES[rung]:
                self._used[rung] += 1
                return rung
        return "block"
