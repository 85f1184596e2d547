"""The life of a failure in escrow, and its three ways out."""

from collections.abc import Sequence

from clc_ros.core.incident import SEVERITIES
from clc_ros.ratchet.records import Residual

SOLVED = 3  # Retries passed in a row, each with other noise.
RECURRING = 3  # Failures after the first.
MOST = 200  # Cases that are kept.
_LONGEST_WAIT = 8  # cycles


def passed(case: Residual, cycle: int) -> Residual:
    update = {"retries": case.retries + 1, "streak": case.streak + 1, "due": cycle + 1}
    case = case.model_copy(update=update)
    if case.streak < SOLVED:
        return case
    return case.model_copy(update={"status": "regression", "reason": f"{SOLVED} passes in a row"})


def failed(case: Residual, cycle: int, detail: str) -> Residual:
    """The wait doubles with each failure, except for a critical one."""
    again = recurred(case, cycle)
    wait = 1 if case.severity == "critical" else min(2**case.recurrences, _LONGEST_WAIT)
    update = {"retries": case.retries + 1, "due": cycle + wait, "detail": detail}
    return again.model_copy(update=update)


def recurred(case: Residual, cycle: int) -> Residual:
    """It has happened again, in a retry or by itself. One that seemed solved is open again."""
    case = case.model_copy(update={"recurrences": case.recurrences + 1, "streak": 0, "due": cycle})
    if case.status == "retired":
        return case
    if case.recurrences < RECURRING:
        return case.model_copy(update={"status": "open", "reason": ""})
    reason = f"it has recurred {case.recurrences} times"
    return case.model_copy(update={"status": "diagnostic", "reason": reason})


def retired(case: Residual, reason: str) -> Residual:
    return case.model_copy(update={"status": "retired", "reason": reason})


def unsolved(cases: Sequence[Residual]) -> list[Residual]:
    return [each for each in cases if each.status in ("open", "diagnostic")]


def due(cases: Sequence[Residual], cycle: int) -> list[Residual]:
    """Those that have waited longest come first, and then the most severe."""
    ready = (each for each in unsolved(cases) if each.due <= cycle)
    return sorted(ready, key=lambda each: (each.due, -SEVERITIES.index(each.severity), each.id))


def bounded(cases: Sequence[Residual]) -> list[Residual]:
    """Past the limit the retired go first, then the solved, then the mildest and oldest."""

    def worth(case: Residual) -> tuple[int, int, int]:
        rank = {"retired": 0, "regression": 1}.get(case.status, 2)
        return rank, SEVERITIES.index(case.severity), case.id

    return sorted(sorted(cases, key=worth)[-MOST:], key=lambda each: each.id)
