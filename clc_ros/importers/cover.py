"""Covers any number of points with a few boxes, none of which reaches far beyond its points."""

import itertools
import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from clc_ros.core.schema import Array

Cells: TypeAlias = NDArray[np.int64]

_FINEST = 0.01  # m
_MOST_CELLS = 200_000
_WIDEST = 2**20  # cells along one axis, so that a cell's three indices fit one integer
_FLOOR_THICKNESS = 0.1  # m
_FLOOR_SHARE = 0.05
_FLOOR_CELLS = 100


class Voxels:
    """The occupied cubes. Their size doubles whenever there are too many."""

    def __init__(self) -> None:
        self.size = _FINEST
        self.cells: Cells = np.empty((0, 3), np.int64)

    def add(self, points: Array) -> None:
        """(N, 3) finite points; N > 0."""
        cells = np.vstack([self.cells, np.floor(points / self.size).astype(np.int64)])
        while np.ptp(cells, axis=0).max() >= _WIDEST or len(cells := _unique(cells)) > _MOST_CELLS:
            cells, self.size = cells // 2, 2 * self.size
        self.cells = cells

    def floor(self) -> float | None:
        """The top of the lowest level layer that holds much of the scan, with little below it."""
        lowest = int(self.cells[:, 2].min())
        counts = np.bincount(self.cells[:, 2] - lowest)
        thickness = math.ceil(_FLOOR_THICKNESS / self.size)
        layers = np.convolve(counts, np.ones(thickness))  # Each ends at its index.
        below = np.cumsum(np.pad(counts, (0, thickness - 1))) - layers
        top = int(np.argmax(np.where(below < _FLOOR_SHARE * counts.sum(), layers, 0)))
        above = counts[top + thickness : top + 4 * thickness].sum() / 3
        if layers[top] < max(_FLOOR_SHARE * counts.sum(), 2 * above, _FLOOR_CELLS):
            return None
        dense = np.flatnonzero(
            counts[: top + 1] > 0.1 * layers[top] / thickness + above / thickness
        )
        return (lowest + int(dense[-1]) + 1) * self.size

    def boxes(self, ground: float, most: int) -> tuple[Array, Array, float]:
        """The lowest and highest corners of boxes round all above the ground, and their grid."""
        origin = np.array([0, 0, math.floor(ground / self.size + 1e-6)])
        cells = self.cells[self.cells[:, 2] >= origin[2]] - origin
        if not len(cells):
            return np.empty((0, 3)), np.empty((0, 3)), self.size
        factor = 1
        while True:
            coarse = _unique(cells // factor)
            orders = itertools.permutations(range(3)) if len(coarse) < 20 * most else [(2, 0, 1)]
            boxes = min((_merged(coarse, order) for order in orders), key=len)
            if len(boxes) <= most:
                low, high = (boxes.reshape(-1, 2, 3).swapaxes(0, 1) * factor + origin) * self.size
                return low, high, factor * self.size
            factor = max(factor + 1, round(factor * 1.15))


def _unique(cells: Cells) -> Cells:
    lowest = cells.min(axis=0)
    shape = tuple(cells.max(axis=0) - lowest + 1)
    keys = np.sort(np.ravel_multi_index(tuple((cells - lowest).T), shape))
    keys = keys[np.diff(keys, prepend=-1) > 0]
    return np.column_stack(np.unravel_index(keys, shape)) + lowest


def _merged(cells: Cells, axes: tuple[int, ...]) -> Cells:
    """(N, 6) corners. Along each axis in turn, boxes that share a whole face become one."""
    boxes = np.hstack([cells, cells + 1])
    for axis in axes:
        face = [column for column in range(6) if column % 3 != axis]
        boxes = boxes[np.lexsort(boxes[:, [axis, *face]].T)]
        joins = (boxes[1:, face] == boxes[:-1, face]).all(axis=1)
        joins &= boxes[1:, axis] == boxes[:-1, axis + 3]
        ends = boxes[np.append(~joins, True), axis + 3]
        boxes = boxes[np.append(True, ~joins)]
        boxes[:, axis + 3] = ends
    return boxes
