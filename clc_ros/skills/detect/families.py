"""Groups shapes that lie near each other, in time that grows with their number."""

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from clc_ros.skills.detect.shapes import Indices, Spectra

_BLOCK = 200  # Shapes that are all compared with each other.


def families(spectra: Spectra, width: float) -> list[Indices]:
    """Each shape is in exactly one. Within one, shapes are on average nearer than `width`."""
    blocks = _blocks(spectra)
    pieces = [block[each] for block in blocks for each in _linked(spectra[block], width)]
    large = [each for each in pieces if len(each) > 2]
    if len(blocks) < 2 or len(large) < 2:
        return pieces
    joined = families(spectra.means(large), width / 2)
    small = [each for each in pieces if len(each) <= 2]
    return [np.concatenate([large[i] for i in each]) for each in joined] + small


def tree_of(apart: np.ndarray, method: str) -> np.ndarray:
    return np.asarray(hierarchy.linkage(squareform(apart, checks=False), method))


def _linked(spectra: Spectra, width: float) -> list[Indices]:
    """The most typical member of each comes first."""
    if len(spectra) < 2:
        return [np.arange(len(spectra))]
    apart = spectra.distances(spectra)
    labels = hierarchy.fcluster(tree_of(apart, "average"), width, "distance")
    groups = (np.flatnonzero(labels == each) for each in np.unique(labels))
    return [each[apart[np.ix_(each, each)].sum(axis=1).argsort()] for each in groups]


def _blocks(spectra: Spectra) -> list[Indices]:
    """Halves the shapes again and again, where few lie."""
    if len(spectra) <= 2 * _BLOCK:
        return [np.arange(len(spectra))] if len(spectra) else []
    profiles, pending, blocks = spectra.profiles, [np.arange(len(spectra))], []
    while pending:
        if len(rows := pending.pop()) <= _BLOCK:
            blocks.append(rows)
            continue
        centred = profiles[rows] - profiles[rows].mean(axis=0)
        along = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1]
        order, margin = along.argsort(), len(rows) // 4
        ranked, reach = along[order], 3
        gaps = ranked[margin + reach : -margin + reach] - ranked[margin - reach : -margin - reach]
        pending += np.split(rows[order], [margin + int(gaps.argmax())])
    return blocks
