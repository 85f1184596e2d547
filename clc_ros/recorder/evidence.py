"""What the reflex did in an incident, in a few numbers that outlast the clip."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from clc_ros.core.incident import Event
from clc_ros.core.robot import ReflexReport

AT_REST = 0.15  # m/s or rad/s


def reflex_evidence(reports: Iterable[ReflexReport], triggers: Sequence[Event]) -> dict[str, Any]:
    """`reports` cover the incident's window so far.

    The reflex's response is its first report with one of the incident's causes. That may come after
    the first trigger, or share its time with others, as it does on a simulated clock.
    """
    if not (known := list(reports)):
        return {}
    t, causes = triggers[0].t, {each.cause for each in triggers}
    since = [index for index, each in enumerate(known) if each.t >= t - 1e-6]
    responses = [index for index in since if causes.intersection(known[index].causes)]
    first = (responses or since or [len(known)])[0]
    before, response = known[:first], known[first : first + 5]
    at, after = (response or before[-1:])[0], [known[index] for index in since]
    changes = [math.dist(each.requested, each.sent) for each in after]
    rested = next((each.t - t for each in after if each.speed < AT_REST), None)
    gaps = np.diff([each.t for each in (*before[-5:], *response)])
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
        "latency": max((each.latency for each in response if each.latency >= 0), default=None),
        "longest_gap": round(float(gaps.max(initial=0)), 4),
        "at_rest_after": rested and round(rested, 3),
        "latched": known[-1].latched,
        "still_active": known[-1].interventions,
    }


def _least(values: Iterable[float]) -> float | None:
    return min((round(each, 3) for each in values if math.isfinite(each)), default=None)
