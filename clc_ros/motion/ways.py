"""Sorts demonstrations into the ways that they go, so that no two ways are averaged."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

from clc_ros.core.schema import Array
from clc_ros.motion import paths

_SAMPLES = 40
# Shares of the motion's extent:
_ASIDE = 0.025  # Nearer to the straight line than this, a path is on neither side of it.
_NARROW = 0.05  # No obstacle is assumed in a smaller gap between two bundles of paths.
_WIDE = 0.08  # One is assumed in a wider gap on the straight line, however loose the bundles.
_FAR = 0.5  # Paths farther apart than this are never one way.
_GAP = 2.5  # Times the widest gap within either bundle.


@dataclass(frozen=True)
class Frame:
    """What the line from start to goal does to a motion. By default nothing: the ends only move."""

    reference: Array  # That line, in the frame.
    turns: bool = False  # About the vertical.
    scaled: int = 0  # How many columns grow with it.

    def world_from_frame(self, chord: Array) -> Array:
        """(D, D)"""
        matrix = np.eye(len(chord))
        if self.turns and (ratio := complex(*chord[:2]) / complex(*self.reference[:2])):
            turn = ratio / abs(ratio)
            matrix[:2, :2] = [[turn.real, -turn.imag], [turn.imag, turn.real]]
        if self.scaled:
            own, usual = (np.linalg.norm(each[: self.scaled]) for each in (chord, self.reference))
            matrix[: self.scaled] *= own / usual
        return matrix

    def within(self, path: Array) -> Array:
        """A path from the origin, in the frame."""
        return np.linalg.solve(self.world_from_frame(path[-1] - path[0]), (path - path[0]).T).T


def frame_of(demos: Array) -> Frame | None:
    """In which (N, S, D) demonstrations are far more alike than they are in the world, if any."""
    chords, dimension = demos[:, -1] - demos[:, 0], demos.shape[2]
    extents = np.array([paths.extent(each) for each in demos])
    lengths = np.linalg.norm(chords, axis=1)
    if len(demos) < 2 or (lengths <= 0.2 * extents).any():
        return None
    reference = chords[np.argsort(lengths)[len(lengths) // 2]]
    frames = [Frame(reference, scaled=dimension)]
    if dimension in (2, 3) and (np.hypot(*chords.T[:2]) > 0.2 * extents).all():
        frames += [Frame(reference, True, scaled) for scaled in sorted({0, 2, dimension})]

    def unlikeness(group: Array) -> float:
        """The typical distance to the nearest other, which several ways do not raise."""
        offsets = _offsets(group)[0].reshape(len(group), -1)
        nearest = squareform(pdist(offsets)) + np.diag([np.inf] * len(group))
        return float(nearest.min(axis=1).mean())

    spreads = [unlikeness(np.array([frame.within(each) for each in demos])) for frame in frames]
    plain = unlikeness(demos)
    varied = np.linalg.norm(chords - reference, axis=1).max() > 0.2 * np.linalg.norm(reference)
    return frames[int(np.argmin(spreads))] if varied and min(spreads) < 0.6 * plain else None


def ways_of(demos: Array) -> list[NDArray[np.intp]]:
    """Indices of (N, S, D) demonstrations, the commonest way first.

    Two ways pass on opposite sides of the straight line, or leave a clear gap between them.
    """
    if len(demos) < 2:
        return [np.arange(len(demos))]
    offsets, aside = _offsets(demos)
    extent = float(np.median([paths.extent(each) for each in demos])) or 1.0
    apart = np.array([np.linalg.norm(offsets - each, axis=2).max(axis=1) for each in offsets])
    tree = hierarchy.to_tree(hierarchy.linkage(squareform(apart / extent, checks=False), "single"))

    def split(node: hierarchy.ClusterNode) -> list[list[int]]:
        if node.dist < _NARROW:
            return [node.pre_order()]
        below = split(node.left) + split(node.right)
        one, other = (aside[each.pre_order()].mean(axis=0) for each in (node.left, node.right))
        widest = max(node.left.dist, node.right.dist)
        gap = min(node.left.count, node.right.count) > 1 and node.dist > _GAP * widest
        opposite = _opposite(one / extent, other / extent) and node.dist > min(1.5 * widest, _WIDE)
        return (
            below if len(below) > 2 or gap or opposite or node.dist > _FAR else [node.pre_order()]
        )

    return [np.sort(each) for each in sorted(split(tree), key=lambda way: (-len(way), min(way)))]


def _offsets(demos: Array) -> tuple[Array, Array]:
    """From the straight line, at equal distances along each path: whole, and across that line."""
    points = np.array([paths.even_points(each, _SAMPLES) for each in demos])
    offsets = points - np.linspace(points[:, 0], points[:, -1], _SAMPLES, axis=1)
    chords = points[:, -1] - points[:, 0]
    along = chords / np.maximum(np.linalg.norm(chords, axis=1, keepdims=True), 1e-300)
    return offsets, offsets - (offsets @ along[:, :, None]) * along[:, None]


def _opposite(one: Array, other: Array) -> bool:
    """Somewhere both are near their farthest from the line, and on different sides of it."""
    sizes = np.linalg.norm([one, other], axis=2)
    far = (sizes > np.maximum(_ASIDE, 0.5 * sizes.max(axis=1, keepdims=True))).all(axis=0)
    return bool(((one * other).sum(axis=1) < 0.2 * sizes.prod(axis=0))[far].any())
