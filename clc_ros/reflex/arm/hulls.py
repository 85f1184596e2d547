"""Convex pieces that enclose a shape. Lengths are metres; triangles have the shape (N, 3, 3)."""

import itertools
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from clc_ros.core.schema import Array

MOST_VERTICES = 48
ROUNDING = 0.002  # Vertices are dropped while growing the hull by this makes up for them.
MOST_CUTS = 4  # In depth, so a mesh has up to 16 pieces.
PRISM_SIDES = 20


@dataclass(frozen=True)
class Hull:
    """The convex hull of (N, 3) vertices, grown by `rounding`."""

    vertices: Array
    rounding: float = 0.0

    @cached_property
    def normals(self) -> Array:
        """(N, 3) of its faces. A capsule has none."""
        if len(self.vertices) == 2:
            return np.empty((0, 3))
        normals: Array = convex(self.vertices).equations[:, :3]
        return normals[np.unique(normals.round(6), axis=0, return_index=True)[1]]

    def moved(self, transform: Array) -> "Hull":
        return Hull(self.vertices @ transform[:3, :3].T + transform[:3, 3], self.rounding)


def box(half: Array) -> Hull:
    return Hull(np.array(list(itertools.product((-1.0, 1.0), repeat=3))) * half)


def capsule(radius: float, half_length: float) -> Hull:
    return Hull(np.array([[0, 0, -half_length], [0, 0, half_length]], dtype=float), radius)


def cylinder(radius: float, half_length: float) -> Hull:
    sides = max(PRISM_SIDES, int(np.pi * np.sqrt(radius / (2 * ROUNDING))) + 1)
    angles = 2 * np.pi * np.arange(sides) / sides
    ring = radius / np.cos(np.pi / sides) * np.column_stack([np.cos(angles), np.sin(angles)])
    return Hull(np.array([[x, y, z] for x, y in ring for z in (-half_length, half_length)]))


def convex(points: Array) -> Any:
    """SciPy's hull. Flat points are thickened by a hundredth of a millimetre."""
    from scipy.spatial import ConvexHull

    if np.linalg.matrix_rank(points - points[0], tol=1e-6) < 3:
        points = (points[:, None] + box(np.full(3, 1e-5)).vertices).reshape(-1, 3)
    return ConvexHull(points, qhull_options="Qt Q12")


def enclose(points: Array, rounding: float = 0.0) -> Hull:
    """A hull of few vertices that holds the points, each grown by `rounding`."""
    full = convex(points)
    corners = full.points[full.vertices]
    if len(corners) <= MOST_VERTICES // 2:
        return Hull(corners, rounding)
    chosen = sorted({*corners.argmin(axis=0), *corners.argmax(axis=0)})
    while True:
        hull = convex(corners[chosen])
        outside = (corners @ hull.equations[:, :3].T + hull.equations[:, 3]).max(axis=1)
        if outside.max() <= ROUNDING or len(chosen) >= MOST_VERTICES:
            break
        chosen.append(outside.argmax())
    left_out = _distances(corners[outside > 1e-9], hull.points[hull.simplices])
    return Hull(hull.points[hull.vertices], rounding + left_out.max(initial=0.0))


def samples(triangles: Array, spacing: float) -> Array:
    """(N, 3) points on the triangles, with one within `spacing` of every place on them."""
    opposite = np.linalg.norm(np.roll(triangles, 1, 1) - np.roll(triangles, 2, 1), axis=2)
    rows, apex = np.arange(len(triangles)), opposite.argmin(axis=1)
    along, across = (
        (each / spacing).astype(int) + 2 for each in (opposite.max(axis=1), opposite.min(axis=1))
    )
    counts = along * across
    owner = np.repeat(rows, counts)
    i, j = np.divmod(np.arange(counts.sum()) - (counts.cumsum() - counts)[owner], across[owner])
    s, t = (i / (along[owner] - 1))[:, None], (j / (across[owner] - 1))[:, None]
    tip, left, right = (triangles[rows, (apex + k) % 3][owner] for k in range(3))
    points: Array = (1 - s) * tip + s * ((1 - t) * left + t * right)
    return points


def area(triangles: Array) -> float:
    edges = triangles[:, 1:] - triangles[:, :1]
    return float(np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=1).sum() / 2)


def decompose(triangles: Array, tolerance: float) -> list[Hull]:
    """Cuts a mesh until no piece's hull stands out from it by more than `tolerance`."""
    from scipy.spatial import KDTree

    spacing = max(tolerance / 2, np.sqrt(area(triangles) / 50_000))
    surface = KDTree(samples(triangles, spacing), balanced_tree=False, compact_nodes=False)

    def pieces(part: Array, cuts: list[tuple[int, float]]) -> list[Hull]:
        hull = convex(part.reshape(-1, 3))
        faces = hull.points[hull.simplices]
        for axis, at in cuts:  # A cut's face lies inside the solid, far from its surface.
            faces = faces[np.abs(faces[:, :, axis] - at).max(axis=1) > 1e-4]
        probes = samples(faces, 2 * spacing)
        gaps = surface.query(probes, distance_upper_bound=max(tolerance, spacing))[0]
        if len(cuts) == MOST_CUTS or np.isfinite(gaps).all():
            return [enclose(hull.points[hull.vertices])]
        cut = _best_cut(part)
        return [each for side in _cut(part, *cut) for each in pieces(side, [*cuts, cut])]

    return pieces(triangles, [])


def _best_cut(triangles: Array) -> tuple[int, float]:
    low, size = triangles.min(axis=(0, 1)), np.ptp(triangles, axis=(0, 1))
    some = triangles[:: len(triangles) // 3000 + 1]
    axes = np.flatnonzero(size > 0.2 * size.max())
    cuts = [
        (int(i), low[i] + share * size[i]) for i in axes for share in (0.5, 0.35, 0.65, 0.2, 0.8)
    ]
    return min(cuts, key=lambda cut: sum(convex(s.reshape(-1, 3)).volume for s in _cut(some, *cut)))


def _cut(triangles: Array, axis: int, at: float) -> list[Array]:
    """The surface on each side of a plane, where there is any."""
    order = triangles[:, :, axis].argsort(axis=1)
    ordered = np.take_along_axis(triangles, order[:, :, None], axis=1)
    below = (ordered[:, :, axis] <= at).sum(axis=1)
    sides = [[ordered[below == 3]], [ordered[below == 0]]]
    for side, crossed in enumerate((ordered[below == 1], ordered[below == 2][:, ::-1])):
        lone, b, c = crossed.transpose(1, 0, 2)
        to_b, to_c = (
            lone + (end - lone) * ((at - lone[:, axis]) / (end - lone)[:, axis])[:, None]
            for end in (b, c)
        )
        sides[side].append(np.stack([lone, to_b, to_c], axis=1))
        sides[1 - side] += [np.stack([b, c, to_c], axis=1), np.stack([b, to_c, to_b], axis=1)]
    return [side for side in map(np.concatenate, sides) if len(side)]


def _distances(points: Array, triangles: Array) -> Array:
    """(N,) from each point to the nearest triangle."""
    nearest = np.full(len(points), np.inf)
    for corners in triangles:
        edges, offsets = np.roll(corners, -1, axis=0) - corners, points[:, None] - corners
        shares = np.clip((offsets * edges).sum(axis=2) / (edges * edges).sum(axis=1), 0, 1)
        distances = np.linalg.norm(offsets - shares[:, :, None] * edges, axis=2).min(axis=1)
        normal = np.cross(edges[0], edges[1])
        over = ((offsets * np.cross(normal, edges)).sum(axis=2) > 0).all(axis=1)
        distances[over] = np.abs(offsets[over, 0] @ normal) / np.linalg.norm(normal)
        nearest = np.minimum(nearest, distances)
    return nearest
