"""The built-in interpreter: search, round the corners, retime, and check the timed result."""

import time
from collections.abc import Iterator

import numpy as np
from scipy.ndimage import gaussian_filter1d

from clc_ros.core.episode import Track
from clc_ros.core.plan import Move, Plan, PlanningError, Segment, Trajectory
from clc_ros.core.rules import FlightRules
from clc_ros.core.schema import Array
from clc_ros.core.world import World
from clc_ros.motion import paths
from clc_ros.motion.retiming import retime
from clc_ros.planning import check
from clc_ros.planning.search import search

TIME_LIMIT = 10.0  # s for a whole task
_SEARCH_LIMIT = 1.0  # s for one search
_SPACING = 0.25  # m between the waypoints of a rounded path


def plan(moves: list[Move], world: World, rules: FlightRules, seed: int = 0) -> Plan:
    """Raises PlanningError with the reason."""
    deadline = time.monotonic() + TIME_LIMIT
    return [Segment(move, _plan_move(move, world, rules, deadline, seed)) for move in moves]


def _plan_move(
    move: Move, world: World, rules: FlightRules, deadline: float, seed: int
) -> Trajectory:
    if move.kind == "wait":
        return Trajectory.still(move.start, move.seconds)
    for end in (move.goal, move.start):
        if objection := check.objection(move, Trajectory.still(end, 0.0), world, rules):
            raise PlanningError(objection)

    if move.kind == "transit":
        candidates = _routes(move, world, rules, deadline, seed)
    else:
        candidates = iter([np.array([move.start, move.goal]) if move.via is None else move.via])
    objection = f"{move.label} has no clear path"
    for waypoints in candidates:
        quickest = retime(waypoints, move.speed, rules.acceleration)
        for slowdown in (1.0, 1.4, 2.0, 4.0):  # A slower pass needs less room.
            trajectory = quickest.slowed(slowdown)
            objection = check.objection(move, trajectory, world, rules)
            if objection is None:
                return trajectory
    raise PlanningError(objection)


def _routes(
    move: Move, world: World, rules: FlightRules, deadline: float, seed: int
) -> Iterator[Array]:
    """Ever tighter paths: first with room to spare at full speed, last with room to creep."""

    def room(points: Array) -> Array:
        return np.minimum(check.room_to_shapes(points, world, rules), rules.fence.room(points))

    ends = np.array([move.start, move.goal])
    room_at_ends = room(ends) - 0.01
    at_speed = float(rules.room(move.speed))
    for wanted, rounding in (
        (at_speed + 0.5, 0.7),
        (at_speed + 0.1, 0.4),
        (rules.slack + 0.15, 0.15),
    ):

        def is_free(points: Array, wanted: float = wanted) -> bool:
            # The ends are where they are, so less is asked near them.
            away = np.linalg.norm(points[:, None] - ends, axis=2)
            return bool(
                (room(points) >= np.minimum(wanted, (room_at_ends + 0.2 * away).min(axis=1))).all()
            )

        # RRT-Connect returns any route. The shortest of a few is seldom a silly one.
        found = []
        for attempt in range(3):
            until = min(deadline, time.monotonic() + _SEARCH_LIMIT)
            corners = search(
                move.start,
                move.goal,
                rules.fence.min,
                rules.fence.max,
                is_free,
                until,
                3 * seed + attempt,
            )
            if corners is not None:
                found.append(corners)
            if corners is None or len(corners) == 2:
                break
        for corners in sorted(found, key=lambda each: paths.arc_length(each)[-1]):
            yield _rounded(corners, rounding)


def _rounded(corners: Array, radius: float) -> Array:
    if len(corners) == 2:
        return corners
    along = paths.arc_length(corners)
    count = max(8, int(along[-1] / _SPACING))
    points = paths.evenly_spaced(Track(along, corners), count).positions
    # Smoothing the offset from the chord, mirrored about the ends, leaves the ends in place.
    chord = np.linspace(points[0], points[-1], count)
    offset = points - chord
    mirrored = np.vstack([offset[:-1], -offset[:0:-1]])
    sigma = radius * count / along[-1]
    rounded: Array = chord + gaussian_filter1d(mirrored, sigma, axis=0, mode="wrap")[:count]
    return rounded
