"""Finds the motions that repeat, with no labels and no count given."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import bdtrc

from clc_ros.core.episode import Track
from clc_ros.core.schema import Array
from clc_ros.motion import orientation, paths
from clc_ros.skills.detect.families import families
from clc_ros.skills.detect.kinds import FEWEST, kinds_of
from clc_ros.skills.detect.shapes import Indices, Shape, Spectra

MIN_REPEATS = FEWEST
# Distances between shapes:
WIDEST = 0.22  # No loop's typical member is farther from its mean.
_WIDTHS = (0.36, 0.2, 0.1)  # Of families. What is left at one is tried at the next.
_FINEST = 0.1  # No two loops are nearer, unless they are almost straight.
_STRAIGHT = 0.025
_STEADY = 0.07  # Almost straight motions need more evidence if they lie farther from their mean.
_REACH = 3.0  # A loop takes in shapes up to this many times its typical member's distance.
_EXAMINED = 150  # Members of one family that are all compared with each other.
# Random shapes grow in number at least with this power of the distance.
_DIMENSION = 3
_CHANCE = 0.002


def find_loops(demos: Sequence[tuple[ArrayLike, ArrayLike]]) -> NDArray[np.int64]:
    """Label `[(times, positions), ...]` by shape, whatever their place, heading, size and speed.

    Labels count from 0. A motion gets -1 if it occurs fewer than three times, or if others are
    no more like it than chance would make them.
    """
    tracks = paths.tracks_of(demos)
    usable = {i: each for i, each in enumerate(tracks) if len(each.times) > 1}
    shape_of: Callable[[Track], Shape | None] = Shape.of
    if usable and orientation.has_quaternions(list(usable.values())):
        like = next(iter(usable.values())).positions[0, -4:]
        usable = {i: orientation.unflipped(each, like) for i, each in usable.items()}
        shape_of = Shape.of_poses if tracks[0].positions.shape[1] > 4 else Shape.of
    shapes = {i: shape for i, track in usable.items() if (shape := shape_of(track))}
    indices = np.array(list(shapes), dtype=int)
    goals = np.array([usable[i].positions[-1] for i in shapes])
    labels = np.full(len(tracks), -1)
    for label, members in enumerate(loops_among(list(shapes.values()), goals)):
        labels[indices[members]] = label
    return labels


def loops_among(shapes: list[Shape], goals: Array | None = None) -> list[list[int]]:
    """Indices of the shapes in each loop. `goals` are where their motions ended."""
    if len(shapes) < MIN_REPEATS:
        return []
    spectra, left, loops = Spectra.of(shapes), np.arange(len(shapes)), []
    bends = np.array([each.bend for each in shapes])
    for width in _WIDTHS:
        if len(left) >= MIN_REPEATS:
            own = spectra[left]
            cores = list(_cores(own, width, bends[left], None if goals is None else goals[left]))
            found = [left[each] for each in _beyond_chance(own, cores, width)]
            loops += [sorted(each.tolist()) for each in found]
            left = np.setdiff1d(left, np.concatenate([left[:0], *found]))
    return sorted(loops)


def group(shapes: list[Shape], goals: Array | None = None) -> list[list[int]]:
    """The loops, and then the other shapes, in pairs where they are alike or else alone."""
    loops = loops_among(shapes, goals)
    left = sorted(set(range(len(shapes))).difference(*loops))
    near = families(Spectra.of([shapes[i] for i in left]), 1.5 * _FINEST) if left else []
    return sorted(loops + [sorted(left[i] for i in each) for each in near])


@dataclass(frozen=True)
class _Core:
    members: Indices
    family: int
    radius: float  # The typical distance of a member from the others' mean.
    finest: float
    bend: float


def _cores(spectra: Spectra, width: float, bends: Array, goals: Array | None) -> Iterator[_Core]:
    for number, family in enumerate(families(spectra, width)):
        if len(family) < 2:
            continue
        if len(family) > _EXAMINED:
            family = np.random.default_rng(0).choice(family, _EXAMINED, replace=False)
        own = spectra[family]
        apart = own.distances(own)
        finest = float(np.clip(np.median(bends[family]), _STRAIGHT, _FINEST))
        ends = None if goals is None or own.closed.any() else goals[family]  # A lap has no goal.
        for kind in kinds_of(apart, finest, ends):
            kept, radius = _trimmed(apart[np.ix_(kind, kind)] ** 2, finest)
            if len(kept) > 1 and radius < min(WIDEST, width):
                bend = float(np.median(bends[family[kind[kept]]]))
                yield _Core(family[kind[kept]], number, radius, finest, bend)


def _trimmed(squares: Array, finest: float) -> tuple[Indices, float]:
    """The members without outliers, the most typical first; and their radius."""
    typical = np.sqrt(squares[np.median(squares, axis=1).argmin()])
    kept = typical.argsort(kind="stable")
    kept = kept[typical[kept] <= max(_REACH * typical[kept[len(kept) // 2]], finest)]
    if (count := len(kept)) < 2:
        return kept, 0.0
    inner = squares[np.ix_(kept, kept)]
    radii = np.sqrt(np.maximum(inner.mean(axis=1) - inner.mean() / 2, 0.0))
    return kept, float(np.median(radii)) * (count / (count - 1)) ** 0.5


def _beyond_chance(spectra: Spectra, cores: list[_Core], width: float) -> list[Indices]:
    """The cores that stand out from the shapes round them, each with all that it reaches."""
    if not cores:
        return []
    means = spectra.means([each.members for each in cores])
    most = np.array([100 if len(each.members) < 10 else len(spectra) for each in cores])
    apart = means.distances(spectra, most)
    owner = np.full(len(spectra), -1)
    reaches = np.array([min(max(_REACH * c.radius, c.finest), 0.9 * width) for c in cores])
    nearest = np.full(len(spectra), np.inf)
    sizes = np.array([len(each.members) for each in cores])
    for index in np.argsort(-sizes, kind="stable"):  # A mere pair takes from no larger core.
        taken = (owner >= 0) & (sizes[index] < MIN_REPEATS)
        reached = (apart[index] < np.minimum(nearest, reaches[index])) & ~taken
        owner[reached], nearest[reached] = index, apart[index, reached]
    for index, core in enumerate(cores):
        if len(core.members) >= MIN_REPEATS:
            owner[core.members] = index

    family = np.array([each.family for each in cores] + [-1])[owner]
    members = {i: np.flatnonzero(owner == i) for i in np.unique(owner[owner >= 0]).tolist()}
    pending = {i: each for i, each in members.items() if len(each) >= MIN_REPEATS}
    free, loops = np.ones(len(spectra), dtype=bool), []
    # A loop is no stray to another, so each that is found may let more stand out.
    while found := [
        i
        for i, own in pending.items()
        if _stands_out(apart[i, own], apart[i, free & (family != cores[i].family)], cores[i].bend)
    ]:
        for index in found:
            loops.append(pending.pop(index))
            free[loops[-1]] = False
    return loops


def _stands_out(members: Array, strays: Array, bend: float) -> bool:
    """Whether so many could not lie so near their mean by chance, with so few just beyond."""
    count = len(members)
    radius = float(np.sort(members)[int(np.ceil(0.85 * count)) - 1]) * count / (count - 1)
    if radius > _STEADY and np.median(members) > 0.5 * bend:
        # All that they share is that they go somewhere, as random motions often do.
        alone = np.count_nonzero(strays < 3 * radius) <= count // 10
        return bool(alone and count > MIN_REPEATS and members.max() < 2 * _STEADY)
    for ratio in (1.5, 2.0, 3.0):
        near = int(np.count_nonzero(strays < ratio * radius))
        chance = bdtrc(count - 2, count - 1 + near, ratio**-_DIMENSION)
        if chance < _CHANCE and near <= count * (ratio - 1) ** 2 / 2:
            return True
    return False
