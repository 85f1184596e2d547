"""Tells apart the kinds of motion within a family of shapes that are much alike."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from scipy.special import stdtr

from clc_ros.core.schema import Array
from clc_ros.skills.detect.families import tree_of
from clc_ros.skills.detect.shapes import Indices

FEWEST = 3
# In standard deviations. Cutting one evenly filled bunch in two gives 3.5, and by luck more.
_SEPARATION, _LUCK = 3.5, 20.0
_GOAL_GAP = 4.0  # Times the widest gap among either's goals.
_CHANCE = 1e-3


def kinds_of(apart: Array, finest: float, goals: Array | None) -> list[Indices]:
    """From (N, N) distances. Kinds differ by `finest` at least.

    Shapes that overlap are still two kinds if they differ on average, and each has its own goal.
    """
    squares = apart.astype(float) ** 2
    pending, kinds = [np.arange(len(apart))], []
    while pending:
        rows = pending.pop()
        own, parts = squares[np.ix_(rows, rows)], None
        if len(rows) >= 2 * FEWEST:
            parts = None if goals is None else _by_goal(own, finest, goals[rows])
            parts = parts or _by_shape(own, finest)
        if parts:
            pending += [rows[each] for each in parts]
        else:
            kinds.append(rows)
    return kinds


def _by_shape(squares: Array, finest: float) -> list[Indices] | None:
    """The two sides of the highest clear gap. What lies above it joins the nearer."""
    for node, one, other in _forks(np.sqrt(squares), "ward"):
        between, gap, along = _separation(squares, one, other)
        if between > finest and gap > _SEPARATION + _LUCK / node.count:
            return _sides(along > (along[one].max() + along[other].min()) / 2, one, other)
    return None


def _by_goal(squares: Array, finest: float, goals: Array) -> list[Indices] | None:
    """Two bunches of goals whose shapes differ. The rest joins the nearer goal."""
    for node, one, other in _forks(squareform(pdist(goals)), "single"):
        if node.dist > _GOAL_GAP * max(node.left.dist, node.right.dist):
            between, gap, _ = _separation(squares, one, other)
            t = gap * np.sqrt(len(one) * len(other) / node.count)
            if between > finest and stdtr(node.count - 2, -t) < _CHANCE:
                away = [np.linalg.norm(goals - goals[i].mean(axis=0), axis=1) for i in (one, other)]
                return _sides(away[1] < away[0], one, other)
    return None


def _forks(apart: Array, method: str) -> Iterator[tuple[hierarchy.ClusterNode, Indices, Indices]]:
    """From the top, each node of the tree that has enough for a kind on either side."""
    for node in reversed(hierarchy.to_tree(tree_of(apart, method), rd=True)[1][len(apart) :]):
        if min(node.left.count, node.right.count) >= FEWEST:
            yield node, np.array(node.left.pre_order()), np.array(node.right.pre_order())


def _sides(second: NDArray[np.bool_], one: Indices, other: Indices) -> list[Indices]:
    second[one], second[other] = False, True
    return [np.flatnonzero(~second), np.flatnonzero(second)]


def _separation(squares: Array, one: Indices, other: Indices) -> tuple[float, float, Array]:
    """Between two means: the distance, that in standard deviations, and where each shape lies.

    A shape is left out of its own mean, or in many dimensions any two sets would look apart.
    """
    radii = []
    for members in (one, other):
        own = squares[:, members].mean(axis=1) - squares[np.ix_(members, members)].mean() / 2
        own[members] *= (len(members) / (len(members) - 1)) ** 2
        radii.append(own)
    inner = sum(squares[np.ix_(each, each)].mean() for each in (one, other)) / 2
    between = np.sqrt(max(squares[np.ix_(one, other)].mean() - inner, 1e-12))
    along = (radii[0] - radii[1]) / (2 * between)
    variance = sum(len(each) * along[each].var() for each in (one, other))
    spread = np.sqrt(max(variance / (len(one) + len(other) - 2), 1e-12))
    return float(between), float((along[other].mean() - along[one].mean()) / spread), along
