"""Where a drone's centre may be: a box, narrowed by a polygon and by keep-out zones."""

from typing import Annotated, Any, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from clc_ros.core.schema import Array, Coordinate, Model, Name, Point
from clc_ros.core.world import Bounds

MAX_CORNERS = 64
MAX_ZONES = 16


def _flat(values: Any) -> Any:
    """ROS parameters cannot nest, but a file that only the library reads may have pairs."""
    if isinstance(values, list) and all(isinstance(v, list) and len(v) == 2 for v in values):
        return [number for pair in values for number in pair]
    return values


def _simple(values: list[float]) -> list[float]:
    if not values:
        return values
    if len(values) % 2 or not 6 <= len(values) <= 2 * MAX_CORNERS + 2:
        raise ValueError(f"a polygon is x, y, x, y, ... for 3 to {MAX_CORNERS} corners")
    points = corners(values)
    edges = np.roll(points, -1) - points
    if len(points) < 3 or np.abs(edges).min() < 1e-6:
        raise ValueError("a corner is repeated")
    # [i, j]: whether the ends of edge j lie on different sides of edge i.
    first, second = (
        ((points + s * edges)[None] - points[:, None]) / edges[:, None] for s in (0, 1)
    )
    parted = first.imag * second.imag < -1e-12
    if (parted & parted.T).any() or abs(_area(points)) < 1e-6:
        raise ValueError("the polygon crosses itself or has no area; list its corners in order")
    return values


Polygon = Annotated[list[Coordinate], BeforeValidator(_flat), AfterValidator(_simple)]


def corners(polygon: list[float]) -> Any:
    """As x + iy, anticlockwise, without a last corner that repeats the first."""
    points = np.array(polygon[::2]) + 1j * np.array(polygon[1::2])
    points = points[:-1] if points[0] == points[-1] else points
    return points if _area(points) >= 0 else points[::-1]


def _area(points: Any) -> float:
    offsets = points - points[0]
    return float((offsets.conj() * np.roll(offsets, -1)).imag.sum() / 2)


def _depth(polygon: list[float], points: Array) -> Array:
    """(N,) horizontal distance to the polygon's edge; positive inside."""
    starts = corners(polygon)
    edges = np.roll(starts, -1) - starts
    offsets = (points[:, 0] + 1j * points[:, 1])[:, None] - starts
    distance = np.abs(offsets - np.clip((offsets / edges).real, 0, 1) * edges).min(axis=1)
    winding = np.angle((offsets - edges) * offsets.conj()).sum(axis=1)
    return np.where(np.abs(winding) > np.pi, distance, -distance)


class Zone(Model):
    min: Point | None = Field(default=None, description="A box's lowest corner (m)")
    max: Point | None = Field(default=None, description="Its highest corner (m)")
    polygon: Polygon = Field(default=[], description="Instead: x, y, x, y, ... at any height (m)")

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.min and self.max and not self.polygon:
            Bounds.check(self.min, self.max)
        elif self.min or self.max or not self.polygon:
            raise ValueError("a zone has either `min` and `max`, or `polygon`")
        return self

    def distance(self, points: Array) -> Array:
        if self.min is None or self.max is None:
            return -_depth(self.polygon, points)
        outside = np.maximum(np.maximum(self.min - points, points - self.max), 0.0)
        distance: Array = np.linalg.norm(outside, axis=1)
        return distance


class Geofence(Bounds):
    polygon: Polygon = Field(default=[], description="To stay inside as well: x, y, x, y, ... (m)")
    keep_out: dict[Name, Zone] = Field(default={}, max_length=MAX_ZONES)

    @model_validator(mode="after")
    def _fits(self) -> Self:
        polygons = [self.polygon, *(zone.polygon for zone in self.keep_out.values())]
        if sum(len(corners(each)) for each in polygons if each) > MAX_CORNERS:
            raise ValueError(f"the polygons have more than {MAX_CORNERS} corners together")
        return self

    def room(self, points: Array, floor: bool = True) -> Array:
        """(N,) metres from (N, 3) points to the nearest boundary; zero or less beyond it."""
        (x, y, z), low, high = points.T, self.min, self.max
        room: Array = np.minimum(
            np.minimum(np.minimum(x - low[0], high[0] - x), np.minimum(y - low[1], high[1] - y)),
            np.minimum(z - low[2], high[2] - z) if floor else high[2] - z,
        )
        if self.polygon:
            room = np.minimum(room, _depth(self.polygon, points))
        for zone in self.keep_out.values():
            room = np.minimum(room, zone.distance(points))
        return room
