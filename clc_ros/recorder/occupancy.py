"""A cloud in a few numbers: how much is occupied, how near in each direction, and by what."""

from typing import Any

import numpy as np
from scipy import ndimage

from clc_ros.core.schema import Array

_CELLS = 48  # across the grid, whose side is twice the reach
_SECTORS = 8
_MOST_CLUSTERS = 6


def summary(points: Array, centre: Array, reach: float, floor: float) -> dict[str, Any]:
    """Of the (N, 3) points above `floor`, and within `reach` of `centre` along each axis."""
    cell, offsets = 2 * reach / _CELLS, points - centre
    offsets = offsets[(np.abs(offsets) < reach).all(axis=1) & (points[:, 2] > floor)]
    if not len(offsets):
        return {"cell": round(cell, 3), "occupied": 0}
    cells = np.minimum(((offsets + reach) / cell).astype(int), _CELLS - 1)
    cells -= cells.min(axis=0)
    grid = np.zeros(cells.max(axis=0) + 1, bool)
    grid[tuple(cells.T)] = True
    labels = ndimage.label(grid, np.ones((3, 3, 3)))[0][tuple(cells.T)]
    distances = np.linalg.norm(offsets, axis=1)

    bearings = np.arctan2(offsets[:, 1], offsets[:, 0])
    sectors = np.round(bearings * _SECTORS / (2 * np.pi)).astype(int)
    nearest, to_cluster = np.full(_SECTORS, np.inf), np.full(labels.max() + 1, np.inf)
    np.minimum.at(nearest, sectors % _SECTORS, distances)
    np.minimum.at(to_cluster, labels, distances)
    to_cluster[np.bincount(labels) < 3] = np.inf
    members = (
        offsets[labels == i] + centre
        for i in to_cluster.argsort()[:_MOST_CLUSTERS]
        if to_cluster[i] < np.inf
    )
    return {
        "cell": round(cell, 3),
        "occupied": int(grid.sum()),
        "nearest": nearest.round(2).tolist(),  # From east, anticlockwise.
        "clusters": [
            np.round([each.min(axis=0), each.max(axis=0)], 2).tolist() for each in members
        ],
    }
