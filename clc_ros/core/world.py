"""The map of a site: shapes and named places in the site frame, east-north-up."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from clc_ros.core import yaml_file
from clc_ros.core.schema import Array, Coordinate, Model, Name, Number, Point, Positive

MOST_SHAPES = 2000
_MANY_SHAPES = 200
_STRETCH = 48  # points


class Box(Model):
    type: Literal["box"]
    center: Point
    size: tuple[Positive, Positive, Positive]
    yaw: Number = 0.0


class Cylinder(Model):
    """Upright."""

    type: Literal["cylinder"]
    center: Point
    radius: Positive
    height: Positive


class Sphere(Model):
    type: Literal["sphere"]
    center: Point
    radius: Positive


Shape = Annotated[Box | Cylinder | Sphere, Field(discriminator="type")]


class Place(Model):
    position: Point
    radius: Annotated[Number, Field(ge=0)] = 0.0  # Stand-offs count from here.


class Bounds(Model):
    min: Point = Field(description="The lowest corner (m)")
    max: Point = Field(description="The highest corner (m)")

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        self.check(self.min, self.max)
        return self

    @staticmethod
    def check(lowest: Point, highest: Point) -> None:
        for axis, low, high in zip("xyz", lowest, highest, strict=True):
            if low >= high:
                raise ValueError(f"min must be below max, but {axis} runs from {low} to {high}")


class World(Model):
    name: Name = "open"
    ground: Coordinate = 0.0
    shapes: dict[Name, Shape] = Field(default={}, max_length=MOST_SHAPES)
    places: dict[Name, Place] = {}
    parts: dict[Name, Shape] = Field(default={}, max_length=20)  # Loose, for a simulated arm.
    start: tuple[Number, ...] = ()  # Its joint positions at first.
    unmapped: Literal["free", "occupied"] = "free"
    mapped: Bounds | None = None
    # For each shape that the live map has changed, what the survey had there.
    overlaid: dict[Name, Shape | None] = {}

    @model_validator(mode="after")
    def _knows_its_extent(self) -> Self:
        if self.unmapped == "occupied" and self.mapped is None:
            raise ValueError("`unmapped: occupied` needs `mapped: {min: ..., max: ...}`")
        return self

    @classmethod
    def from_yaml(cls, path: Path) -> Self:
        return yaml_file.load(path).validate(cls)

    @property
    def surveyed(self) -> dict[str, Shape]:
        """Its shapes, without the live map's changes."""
        return {name: each for name, each in (self.shapes | self.overlaid).items() if each}

    def with_shapes(self, shapes: dict[str, Shape]) -> Self:
        """A live map. A plain copy would forget the survey, and keep what was cached."""
        survey = self.surveyed
        overlaid = {n: survey.get(n) for n in survey | shapes if survey.get(n) != shapes.get(n)}
        values = {name: getattr(self, name) for name in type(self).model_fields}
        return self.model_validate(values | {"shapes": shapes, "overlaid": overlaid})

    def updated(self, changes: Mapping[str, Shape | None]) -> Self:
        """With these shapes added, moved or, for None, removed."""
        return self.with_shapes({n: each for n, each in {**self.shapes, **changes}.items() if each})

    def distance(self, points: Array, ground: bool = True, within: float | None = None) -> Array:
        """(N,) metres from (N, 3) points to the nearest surface; zero or less inside.

        Shapes that are farther than `within` may be overlooked.
        """
        nearest = points[:, 2] - self.ground if ground else np.full(len(points), np.inf)
        columns = self._columns if within is None else self._beside(points, within)
        if columns.size:
            nearest = np.minimum(nearest, _to_shapes(points, columns))
        return np.minimum(nearest, self._to_unmapped(points)) if self.mapped else nearest

    def distances(self, point: Array) -> dict[str, float]:
        """From one point to each shape."""
        found = _shape_distances(point[None], self._columns)[:, 0]
        return dict(zip(self.shapes, found.tolist(), strict=True))

    def nearest_name(self, point: Array, ground: bool = True) -> str:
        """What `distance` measured to, for messages."""
        found = self.distances(point)
        found["the ground"] = point[2] - self.ground if ground else np.inf
        found["unmapped space"] = self._to_unmapped(point[None])[0]
        return min(found, key=found.__getitem__)

    def _to_unmapped(self, points: Array) -> Array:
        if self.unmapped == "free" or self.mapped is None:
            return np.full(len(points), np.inf)
        inside = np.hstack([self.mapped.max - points, (points - self.mapped.min)[:, :2]])
        return np.asarray(inside.min(axis=1))

    def _beside(self, points: Array, reach: float) -> Array:
        """The columns of the shapes whose bounds come so near those of the points."""
        axes, (low, high) = np.ascontiguousarray(points.T), self._bounds
        gaps = np.maximum(low - axes.max(axis=1), axes.min(axis=1) - high).max(axis=1)
        return self._columns[:, ~(gaps > reach)]  # All, if a point is not finite.

    @cached_property
    def _bounds(self) -> tuple[Array, Array]:
        """(shapes, 3) lowest and highest corners."""
        x, y, z, cos, sin, half_x, half_y, half_z, side_radius, radius = self._columns
        east = abs(cos) * half_x + abs(sin) * half_y + side_radius
        north = abs(sin) * half_x + abs(cos) * half_y + side_radius
        centres, halves = np.hstack([x, y, z]), np.hstack([east, north, half_z]) + radius
        return centres - halves, centres + halves

    @cached_property
    def _columns(self) -> Array:
        rows = [(*shape.center, *_rounded_box(shape)) for shape in self.shapes.values()]
        return np.array(rows, dtype=float).reshape(-1, 10).T[:, :, None]


def _to_shapes(points: Array, columns: Array) -> Array:
    """(N,). A scan has many shapes, of which few can be the nearest to a stretch of a path."""
    if columns.shape[1] < _MANY_SHAPES or len(points) < 8:
        return np.asarray(_shape_distances(points, columns).min(axis=0))
    nearest = []
    for stretch in np.array_split(points, len(points) // _STRETCH + 1):
        centre = stretch.mean(axis=0)
        from_centre = _shape_distances(centre[None], columns)[:, 0]
        reach = 2 * np.linalg.norm(stretch - centre, axis=1).max()
        near = ~(from_centre > from_centre.min() + reach)  # All, if a point is not finite.
        nearest.append(_shape_distances(stretch, columns[:, near]).min(axis=0))
    return np.concatenate(nearest)


def _shape_distances(points: Array, columns: Array) -> Array:
    """(shapes, N). Each shape is a box, rounded first about z and then all over."""
    x, y, z, cos, sin, half_x, half_y, half_z, side_radius, radius = columns
    dx, dy = points[:, 0] - x, points[:, 1] - y
    out_x = np.maximum(np.abs(cos * dx + sin * dy) - half_x, 0.0)
    out_y = np.maximum(np.abs(cos * dy - sin * dx) - half_y, 0.0)
    out_z = np.maximum(np.abs(points[:, 2] - z) - half_z, 0.0)
    beside = np.maximum(np.sqrt(out_x * out_x + out_y * out_y) - side_radius, 0.0)
    distances: Array = np.sqrt(beside * beside + out_z * out_z) - radius
    return distances


def _rounded_box(shape: Shape) -> tuple[float, ...]:
    if isinstance(shape, Box):
        return np.cos(shape.yaw), np.sin(shape.yaw), *(side / 2 for side in shape.size), 0, 0
    if isinstance(shape, Cylinder):
        return 1, 0, 0, 0, shape.height / 2, shape.radius, 0
    return 1, 0, 0, 0, 0, 0, shape.radius
