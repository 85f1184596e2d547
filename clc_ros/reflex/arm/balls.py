"""Few spheres that hold the whole surface of a hull, and stand out from it only a little."""

import numpy as np

from clc_ros.core.schema import Array
from clc_ros.reflex.arm.hulls import Hull, area, convex, samples

CANDIDATES = 1500
TRIED = 60
JUDGES = 1500  # A candidate is scored on about this many of the points that are left.


def cover(hull: Hull, tolerance: float) -> Array:
    """(N, 4) centres and radii, in metres."""
    if len(hull.vertices) == 2:
        return _along_segment(hull, tolerance)
    solid = convex(hull.vertices)
    faces = solid.points[solid.simplices]
    spacing = float(np.clip(np.sqrt(area(faces) / 10_000), tolerance / 5, tolerance / 2))
    left = samples(faces, spacing)
    # The farthest first: they have the fewest spheres to choose from.
    left = left[np.argsort(-np.linalg.norm(left - hull.vertices.mean(axis=0), axis=1))]
    centres, depths = _inside(solid.points[solid.vertices], solid.equations)
    balls = []
    while len(left):
        centre, radius = _best(left, centres, depths + tolerance - spacing, tolerance - spacing)
        distances = np.linalg.norm(left - centre, axis=1)
        held = distances <= radius
        balls.append([*centre, distances[held].max() + spacing + hull.rounding])
        left = left[~held]
    return np.array(balls)


def _along_segment(hull: Hull, tolerance: float) -> Array:
    start, end = hull.vertices
    length = float(np.linalg.norm(end - start))
    count = int(length / (2 * np.sqrt(tolerance * (2 * hull.rounding + tolerance)))) + 1
    shares = (np.arange(count) + 0.5) / count
    centres = start + shares[:, None] * (end - start)
    # Each holds a stretch of the segment with its rounding; only the ends need the whole sum.
    half = length / (2 * count)
    inner = np.column_stack([centres, np.full(count, np.hypot(hull.rounding, half))])
    return (
        inner if length == 0 else np.vstack([inner, [*start, hull.rounding], [*end, hull.rounding]])
    )


def _inside(vertices: Array, planes: Array) -> tuple[Array, Array]:
    """Points throughout the hull, and the depth of each."""
    random = np.random.default_rng(0)
    corners = vertices[random.integers(len(vertices), size=(CANDIDATES, 4))]
    centres = (random.dirichlet(np.ones(4), CANDIDATES)[:, :, None] * corners).sum(axis=1)
    for _ in range(6):  # A step away from the nearest face that is as long as the lead it has.
        depths = -(centres @ planes[:, :3].T + planes[:, 3])
        nearest = planes[depths.argmin(axis=1), :3]
        opposed = np.maximum(1 - nearest @ planes[:, :3].T, 1e-9)
        lead = (depths - depths.min(axis=1, keepdims=True)) / opposed
        steps = np.where(opposed > 0.5, lead, np.inf).min(axis=1)
        centres[::2] -= (steps[:, None] * nearest)[::2]
    return centres, -(centres @ planes[:, :3].T + planes[:, 3]).max(axis=1)


def _best(left: Array, centres: Array, radii: Array, least: float) -> tuple[Array, float]:
    """Of the spheres that hold the first point, the one that holds most of the others."""
    able = np.flatnonzero(np.linalg.norm(centres - left[0], axis=1) < radii - 1e-9)
    if not len(able):
        return left[0], least
    able = able[:: len(able) // TRIED + 1]
    judges = left[:: len(left) // JUDGES + 1]
    squared = (judges**2).sum(axis=1) - 2 * centres[able] @ judges.T
    held = squared <= (radii[able] ** 2 - (centres[able] ** 2).sum(axis=1))[:, None]
    best = able[held.sum(axis=1).argmax()]
    return centres[best], radii[best]
