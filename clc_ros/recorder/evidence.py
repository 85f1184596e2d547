"""What the reflex did in an incident, in a few numbers that outlast the clip."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from clc_ros.core.robot import ReflexReport

_AT_REST = 0.15  # m/s or rad/s


def reflex_evidence(reports: Iterable[ReflexReport], t: float) -> dict[str, Any]:
    """`reports` cover the incident's window so far, and `t` is its first trigger's time."""
    known = list(reports)
    after = [each for each in known if each.t >= t - 1e-6]
    if not (at := after[0] if after else known[-1] if known else None):
        return {}
    before = known[: len(known) - len(after)]
    changes = [math.dist(each.requested, each.sent) for each in after]
    rested = next((each.t - t for each in after if each.speed < _AT_REST), None)
    return {
        "mode": at.mode,
        "causes": at.causes,
        "speed": round(at.speed, 3),
        "requested": at.requested.round(3).tolist(),
        "sent": at.sent.round(3).tolist(),
        "largest_change": round(max(changes, default=0.0), 3),
        "clearance_before": _least(each.obstacle_clearance for each in before[-1:]),
        "clearance": _least([at.obstacle_clearance]),
        "least_clearance": _least(each.obstacle_clearance for each in after),
        "least_fence_clearance": _least(each.fence_clearance for each in after),
        "latency": max((each.latency for each in after[:5] if each.latency >= 0), default=None),
        "longest_gap": round(
            float(np.diff([each.t for each in (*before[-5:], *after[:5])]).max(initial=0)), 4
        ),
        "at_rest_after": rested and round(rested, 3),
        "latched": known[-1].latched,
        "still_active": known[-1].interventions,
    }


def _least(values: Iterable[float]) -> float | None:
    return min((round(each, 3) for each in values if math.isfinite(each)), default=None)
