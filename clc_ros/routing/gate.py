"""Before each call of an interpreter: is the robot going in circles?

The gate adds at most one hint. It never blocks a request and never changes one.
"""

import itertools
import math
from collections.abc import Callable, Iterator

import numpy as np

from clc_ros.core.episode import Track
from clc_ros.core.plan import Move
from clc_ros.core.routing import Attempt, Hint, Sign
from clc_ros.core.schema import Array, as_point
from clc_ros.core.world import Box, Shape
from clc_ros.motion import paths
from clc_ros.planning.robots import Rules, point_of, reach_of

# In units of the robot's reach.
_ONE_PLACE = 8.0
_HALF_WIDTH = 4.0  # Of a region, for each failure at its place.
_MOST_REGIONS = 8


def hint_for(recent: list[Attempt], moves: list[Move], world: str, rules: Rules) -> Hint | None:
    attempts = [each for each in recent if each.world == world and each.outcome != "interrupted"]
    if sum(each.outcome in ("failed", "no_plan") for each in attempts) < 2:
        return None
    reach = reach_of(rules)
    failures = [each for each in attempts if each.place and _concerns(each, moves, rules)]
    signs: dict[Sign, Callable[[], str | None]] = {
        "oscillation": lambda: _oscillation(failures, reach),
        "repeated_stops": lambda: _repeated_stops(failures, reach),
        "same_plan": lambda: _same_plan(failures, rules.tracking.stray),
        "no_motion": lambda: _no_motion(attempts),
    }
    for sign, look in signs.items():
        if text := look():
            return Hint(sign=sign, text=text, avoid=list(_regions(failures, reach)))
    return None


def _oscillation(failures: list[Attempt], reach: float) -> str | None:
    for first, other, again in zip(failures, failures[1:], failures[2:], strict=False):
        if _together(first, again, reach) and not _together(other, again, reach):
            return f"It goes to and fro between {_at(first)} and {_at(other)}. Go round both."
    return None


def _repeated_stops(failures: list[Attempt], reach: float) -> str | None:
    stops = [each for each in failures if each.stopped]
    for stop in reversed(stops):
        if (count := sum(_together(stop, each, reach) for each in stops)) > 1:
            return (
                f"The reflex has stopped it {count} times near {_at(stop)}. Keep away from there."
            )
    return None


def _same_plan(failures: list[Attempt], stray: float) -> str | None:
    """A plan from where the last one failed is the same plan if it goes on along the same way."""
    for later, earlier in itertools.combinations(reversed(failures), 2):
        along = paths.progress(way := np.array(earlier.way))
        dense = Track(along, way).at(np.linspace(0.0, 1.0, 200))
        apart = np.linalg.norm(np.array(later.way)[:, None] - dense, axis=2).min(axis=1)
        if apart.max() < stray + paths.arc_length(way)[-1] / 200:
            return f"The same path has failed twice, last at {_at(later)}. Take another."
    return None


def _no_motion(attempts: list[Attempt]) -> str | None:
    def idle(attempt: Attempt) -> bool:
        return attempt.outcome in ("failed", "no_plan") and not attempt.moved

    count = len(list(itertools.takewhile(idle, reversed(attempts))))
    if count < 2:
        return None
    return (
        f"The last {count} attempts moved nothing ({attempts[-1].failure[:100]}). Begin otherwise."
    )


def _regions(failures: list[Attempt], reach: float) -> Iterator[Shape]:
    """A slab across the way ahead of each failure, the larger the more have happened there."""
    for failure in failures[-_MOST_REGIONS:]:
        place, ahead = np.array(failure.place), np.array(failure.ahead)
        count = sum(_together(failure, each, reach) for each in failures)
        side = round(2 * _HALF_WIDTH * reach * min(count, 4), 3)
        steep = abs(ahead[2]) > 0.7
        normal = np.sign(ahead) * (0, 0, 1) if steep else ahead * (1, 1, 0) / math.hypot(*ahead[:2])
        yield Box(
            type="box",
            center=as_point((place + 2 * reach * normal).round(3)),
            size=(side, side, reach) if steep else (reach, side, side),
            yaw=round(math.atan2(ahead[1], ahead[0]), 3),
        )


def _concerns(failure: Attempt, moves: list[Move], rules: Rules) -> bool:
    """Whether a sensible path of one of these moves could lead past it."""

    def near(ends: Array) -> bool:
        round_about = np.linalg.norm(ends - np.array(failure.place), axis=1).sum()
        return bool(round_about < 1.5 * math.dist(*ends) + 2 * _ONE_PLACE * reach_of(rules))

    return any(
        near(np.array([point_of(move.start, rules), point_of(move.goal, rules)]))
        for move in moves
        if move.free
    )


def _together(one: Attempt, other: Attempt, reach: float) -> bool:
    assert one.place and other.place
    return math.dist(one.place, other.place) < _ONE_PLACE * reach


def _at(failure: Attempt) -> str:
    assert failure.place
    return "({:.2f}, {:.2f}, {:.2f})".format(*failure.place)
