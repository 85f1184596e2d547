"""The built-in interpreter: search, round the corners, retime, and check the timed result."""

import time
from collections.abc import Iterator

import numpy as np
from scipy.ndimage import gaussian_filter1d

from clc_ros.core.episode import Track
from clc_ros.core.plan import Move, Plan, PlanningError, Segment, Trajectory
from clc_ros.core.schema import Array
from clc_ros.core.world import World
from clc_ros.motion import paths
from clc_ros.planning.robots import Rules, space_of
from clc_ros.planning.search import search
from clc_ros.planning.space import Space, Terrain

TIME_LIMIT = 10.0  # s for a whole task
_SEARCH_LIMIT = 1.0  # s for one search


def plan(moves: list[Move], world: World, rules: Rules, seed: int = 0) -> Plan:
    """Raises PlanningError with the reason."""
    deadline, space = time.monotonic() + TIME_LIMIT, space_of(rules)
    return [Segment(move, _plan_move(move, world, space, deadline, seed)) for move in moves]


def _plan_move(move: Move, world: World, space: Space, deadline: float, seed: int) -> Trajectory:
    if move.still:
        return Trajectory.still(move.start, move.seconds)
    for end in (move.goal, move.start):
        if objection := space.objection(move, Trajectory.still(end, 0.0), world):
            raise PlanningError(objection)

    if move.kind in ("transit", "joints"):
        candidates = _routes(move, space.terrain(move, world), deadline, seed)
    else:
        candidates = iter([np.array([move.start, move.goal]) if move.via is None else move.via])
    objection = f"{move.label} has no clear path"
    for waypoints in candidates:
        quickest = space.retime(move, waypoints, world)
        for slowdown in (1.0, 1.4, 2.0, 4.0):  # A slower pass needs less room.
            trajectory = quickest.slowed(slowdown)
            objection = space.objection(move, trajectory, world)
            if objection is None:
                return trajectory
    raise PlanningError(objection)


def _routes(move: Move, terrain: Terrain, deadline: float, seed: int) -> Iterator[Array]:
    """Ever tighter paths: first with room to spare at full speed, last with room to creep."""
    scale = terrain.scale
    ends = np.array([move.start, move.goal]) * scale
    low = np.minimum(terrain.low * scale, ends.min(axis=0))
    high = np.maximum(terrain.high * scale, ends.max(axis=0))
    room_at_ends = terrain.room(ends / scale) - terrain.resolution / 10
    for wanted, rounding in terrain.attempts:

        def is_free(points: Array, wanted: float = wanted) -> bool:
            # The ends are where they are, so less is asked near them.
            away = np.linalg.norm(points[:, None] - ends, axis=2)
            needed = np.minimum(wanted, (room_at_ends + 0.2 * away).min(axis=1))
            return bool((terrain.room(points / scale) >= needed).all())

        # RRT-Connect returns any route. The shortest of a few is seldom a silly one.
        found = []
        for attempt in range(3 * seed, 3 * seed + 3):
            until = min(deadline, time.monotonic() + _SEARCH_LIMIT)
            corners = search(
                ends[0], ends[1], low, high, is_free, terrain.resolution, until, attempt
            )
            if corners is not None:
                found.append(corners)
            if corners is None or len(corners) == 2:
                break
        for corners in sorted(found, key=lambda each: paths.arc_length(each)[-1]):
            yield _rounded(corners, rounding, 2.5 * terrain.resolution) / scale


def _rounded(corners: Array, radius: float, spacing: float) -> Array:
    if len(corners) == 2:
        return corners
    along = paths.arc_length(corners)
    count = max(8, int(along[-1] / spacing))
    points = paths.evenly_spaced(Track(along, corners), count).positions
    # Smoothing the offset from the chord, mirrored about the ends, leaves the ends in place.
    chord = np.linspace(points[0], points[-1], count)
    offset = points - chord
    mirrored = np.vstack([offset[:-1], -offset[:0:-1]])
    sigma = radius * count / along[-1]
    rounded: Array = chord + gaussian_filter1d(mirrored, sigma, axis=0, mode="wrap")[:count]
    return rounded
