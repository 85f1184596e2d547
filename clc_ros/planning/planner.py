"""The built-in interpreter: search, round the corners, retime, and check the timed result."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np
from scipy.ndimage import gaussian_filter1d

from clc_ros.core.episode import Track
from clc_ros.core.plan import Move, Plan, PlanningError, Segment, Trajectory
from clc_ros.core.schema import Array
from clc_ros.core.world import Shape, World
from clc_ros.motion import paths
from clc_ros.planning.robots import Rules, space_of
from clc_ros.planning.search import search
from clc_ros.planning.space import Space, Terrain

TIME_LIMIT = 10.0  # s for a whole task, unless the caller keeps the time
_CHECKS = 2000  # Of a motion, in one search at the least effort.


def plan(
    moves: list[Move],
    world: World,
    rules: Rules,
    seed: int = 0,
    *,
    effort: int = 1,
    seconds_left: Callable[[], float] | None = None,
    avoid: Sequence[Shape] = (),
    given: Sequence[Array | None] = (),
) -> Plan:
    """Raises PlanningError with the reason.

    It keeps out of the regions to `avoid` wherever it finds another way. A move that is `given`
    its waypoints is only timed and checked.
    """
    deadline = time.monotonic() + TIME_LIMIT
    seconds_left = seconds_left or (lambda: max(deadline - time.monotonic(), 0.0))
    job = _Job(world, space_of(rules), seed, effort * _CHECKS, seconds_left, avoid)
    return [Segment(move, job.trajectory(move, via)) for move, via in zip_longest(moves, given)]


@dataclass(frozen=True)
class _Job:
    world: World
    space: Space
    seed: int
    most_checks: int
    seconds_left: Callable[[], float]
    avoid: Sequence[Shape]

    def trajectory(self, move: Move, given: Array | None) -> Trajectory:
        space, world = self.space, self.world
        if move.still:
            return Trajectory.still(move.start, move.seconds)
        for end in (move.goal, move.start):
            if objection := space.objection(move, Trajectory.still(end, 0.0), world):
                raise PlanningError(objection)

        objection = f"{move.label} has no clear path"
        for waypoints in self._candidates(move) if given is None else [given]:
            quickest = space.retime(move, waypoints, world)
            for slowdown in (1.0, 1.4, 2.0, 4.0):  # A slower pass needs less room.
                trajectory = quickest.slowed(slowdown)
                objection = space.objection(move, trajectory, world)
                if objection is None:
                    return trajectory
        late = not self.seconds_left()
        raise PlanningError(f"{move.label} found no path by the deadline" if late else objection)

    def _candidates(self, move: Move) -> Iterator[Array]:
        if not move.free:
            yield np.array([move.start, move.goal]) if move.via is None else move.via
            return
        if self.avoid:
            yield from self._wary_routes(move)
        yield from self._routes(move, self.space.terrain(move, self.world))

    def _wary_routes(self, move: Move) -> Iterator[Array]:
        """Advice must never cost the plan, so it gets only a third of the time that is left."""
        regions = {f"avoid {index}": each for index, each in enumerate(self.avoid)}
        fields = {name: getattr(self.world, name) for name in World.model_fields}
        fields["shapes"] = self.world.shapes | regions  # Which may be more than a map takes.
        terrain = self.space.terrain(move, World.model_construct(**fields))
        if terrain.room(move.goal[None])[0] > 0:
            kept = 2 / 3 * self.seconds_left()
            brief = replace(self, seconds_left=lambda: max(self.seconds_left() - kept, 0.0))
            yield from brief._routes(move, terrain)

    def _routes(self, move: Move, terrain: Terrain) -> Iterator[Array]:
        """Ever tighter paths: first with room to spare at full speed, last with room to creep."""
        scale = terrain.scale
        ends = np.array([move.start, move.goal]) * scale
        low = np.minimum(terrain.low * scale, ends.min(axis=0))
        high = np.maximum(terrain.high * scale, ends.max(axis=0))
        room_at_ends = terrain.room(ends / scale) - terrain.resolution / 10
        limits = terrain.resolution, self.most_checks, self.seconds_left
        for wanted, rounding in terrain.attempts:

            def is_free(points: Array, wanted: float = wanted) -> bool:
                # The ends are where they are, so less is asked near them.
                away = np.linalg.norm(points[:, None] - ends, axis=2)
                needed = np.minimum(wanted, (room_at_ends + 0.2 * away).min(axis=1))
                return bool((terrain.room(points / scale) >= needed).all())

            # RRT-Connect returns any route. The shortest of a few is seldom a silly one.
            found = []
            for attempt in range(3 * self.seed, 3 * self.seed + 3):
                corners = search(ends[0], ends[1], low, high, is_free, *limits, attempt)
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
