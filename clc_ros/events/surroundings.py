"""The signals that a range scan gives."""

import math
from collections.abc import Iterator

import numpy as np

from clc_ros.core.schema import Array
from clc_ros.core.world import World

_NEAR = 6.0  # m; nothing farther counts
_MOST_POINTS = 2000  # Of those that are compared with the map.
_ABOVE_GROUND = 0.3  # m
_OFF_THE_MAP = 0.5  # m from every mapped surface
_SUPPORT = 3  # points that make an obstacle; fewer are noise
_MOVING = 0.3  # m/s
_LOOK_AHEAD = 2.0  # m along a corridor


class Surroundings:
    """Without a world, the ground is the lowest that the robot has been."""

    def __init__(self, world: World | None, radius: float) -> None:
        self._world, self._radius = world, radius
        self._ground = world.ground if world else math.inf
        self._last: dict[str, tuple[float, float, Array]] = {}  # Time, nearest distance, position.

    def has_been_at(self, position: Array) -> None:
        if not self._world:
            self._ground = min(self._ground, float(position[2]))

    def signals(
        self, t: float, points: Array, position: Array, velocity: Array, source: str
    ) -> Iterator[tuple[str, float]]:
        offsets = points - position
        distances = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
        near = (distances < _NEAR) & (points[:, 2] > self._ground + _ABOVE_GROUND)
        offsets, distances = offsets[near], distances[near]
        nearest = _least(distances)
        yield "near_collision", nearest - self._radius

        if (last := self._last.get(source)) and t - last[0] < 2.0:
            came = min(last[1], _NEAR) - min(nearest, _NEAR) - math.dist(last[2], position)
            yield "obstacle_appeared", came
        self._last[source] = t, nearest, position
        yield from self._ahead(offsets, velocity)

        if self._world and self._world.shapes:
            stride = len(distances) // _MOST_POINTS + 1
            unmapped = self._world.distance(offsets[::stride] + position) > _OFF_THE_MAP
            yield "unexpected_obstacle", _least(distances[::stride][unmapped]) - self._radius
            yield "map_mismatch", float(unmapped.mean()) if len(unmapped) >= 10 * _SUPPORT else 0.0

    def _ahead(self, offsets: Array, velocity: Array) -> Iterator[tuple[str, float]]:
        if (speed := math.hypot(*velocity[:2])) < _MOVING:
            yield "obstacle_approaching", math.inf
            return
        forward = velocity[:2] / speed
        along, left = offsets[:, :2] @ forward, offsets[:, :2] @ (-forward[1], forward[0])
        ahead = (along > 0) & (np.abs(offsets[:, 2]) < self._radius + 0.3)
        in_the_way = ahead & (np.abs(left) < self._radius + 0.2)
        free = _least(along[in_the_way])
        yield "obstacle_approaching", (free - self._radius) / speed
        beside = left[ahead & ~in_the_way & (along < min(_LOOK_AHEAD, free - _OFF_THE_MAP))]
        width = _least(beside[beside > 0]) + _least(-beside[beside < 0])
        yield "corridor_narrowing", width - 2 * self._radius


def _least(values: Array) -> float:
    if len(values) < _SUPPORT:
        return math.inf
    return float(np.partition(values, _SUPPORT - 1)[_SUPPORT - 1])
