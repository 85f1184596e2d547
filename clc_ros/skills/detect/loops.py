"""Finds the motions that repeat, with no labels and no count given."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from clc_ros.core.errors import InputError
from clc_ros.core.schema import Array
from clc_ros.motion import paths
from clc_ros.skills.detect.shapes import Shape, distances

MIN_REPEATS = 3
# Distances between shapes, in units of their root mean square radius.
WIDEST = 0.19  # No group is looser than this.
_FINEST = 0.07  # No two groups are nearer than this.
_GAP = 2.2  # In between, groups part if they are this many times farther apart than they are wide.


def find_loops(demos: Sequence[tuple[ArrayLike, ArrayLike]]) -> NDArray[np.int64]:
    """Label `[(times, positions), ...]` by shape, whatever their place, heading, size and speed.

    Labels count from 0. A motion that occurs fewer than three times gets -1.
    """
    tracks = [paths.clean(*demo) for demo in demos]
    if len({track.positions.shape[1] for track in tracks}) > 1:
        raise InputError("the demonstrations differ in dimension")
    shapes = {i: shape for i, track in enumerate(tracks) if (shape := Shape.of(track))}
    indices = np.array(list(shapes), dtype=int)
    labels = np.full(len(tracks), -1)
    repeated = [each for each in group(list(shapes.values())) if len(each) >= MIN_REPEATS]
    for label, members in enumerate(repeated):
        labels[indices[members]] = label
    return labels


def group(shapes: list[Shape]) -> list[list[int]]:
    """Indices of shapes that are alike; each shape is in exactly one group."""
    if len(shapes) < 2:
        return [[0]] if shapes else []
    apart = distances(shapes)
    tree = hierarchy.linkage(squareform(apart, checks=False), "average")
    pending, groups = [hierarchy.to_tree(tree)], []
    while pending:
        node = pending.pop()
        if node.dist > WIDEST or _holds_two(node, apart):
            pending += [node.left, node.right]
        else:
            groups.append(sorted(node.pre_order()))
    return sorted(groups)


def _holds_two(node: hierarchy.ClusterNode, apart: Array) -> bool:
    """Whether two tight groups lie below, perhaps beneath some stragglers."""
    while node.dist > _FINEST:
        small, large = sorted((node.left, node.right), key=lambda child: child.count)
        if small.count >= MIN_REPEATS:
            distinct = node.dist > _GAP * max(_width(small, apart), _width(large, apart))
            return distinct or _holds_two(small, apart) or _holds_two(large, apart)
        node = large
    return False


def _width(node: hierarchy.ClusterNode, apart: Array) -> float:
    members = node.pre_order()
    return float(np.median(squareform(apart[np.ix_(members, members)], checks=False)))
