"""Nearly the quickest timing of a smooth path, in closed form, for a fraction of TOPP-RA's cost.

The squared speed is the lower envelope of its cap and of the ramps to and from each point of that.
"""

from collections.abc import Callable

import numpy as np

from clc_ros.core.plan import Trajectory
from clc_ros.core.schema import Array
from clc_ros.motion import paths

_TURNING = 0.95  # The most of the acceleration that a bend may take.
_ROUGH = 1.1
_SHORTEST = 1e-3
_TINY = 1e-12


def hurried(
    points: Array,
    top_speed: Callable[[Array], Array | float],
    acceleration: Array | float,
    excess: Callable[[Trajectory], float],
) -> Trajectory | None:
    """From rest to rest through (N, D) close points. None for a path that is too short or rough.

    `top_speed` is given the (N, D) unit tangents. `acceleration` limits the norm, or each axis.
    `excess` is the factor by which a trajectory is too quick, and has the last word.
    """
    chords = points[1:] - points[:-1]
    lengths = paths.lengths(chords) + _TINY
    if not lengths.sum() > _SHORTEST:
        return None
    chords /= lengths[:, None]
    tangents = np.concatenate([chords[:1], (chords[1:] + chords[:-1]) / 2, chords[-1:]])
    bends = np.zeros_like(points)
    bends[1:-1] = 2 * (chords[1:] - chords[:-1]) / (lengths[1:] + lengths[:-1])[:, None]
    if by_axis := np.ndim(acceleration) > 0:
        load = np.abs(bends) / acceleration
        demand = np.abs(chords) / acceleration + _TINY
    else:
        load = paths.lengths(bends)[:, None] / acceleration
        demand = np.full((1, 1), 1 / acceleration)
    cap = np.minimum(np.square(top_speed(tangents)), _TURNING / (load.max(axis=1) + _TINY))
    cap[0] = cap[-1] = 0.0

    # What the bends take at a speed that cannot be exceeded leaves enough for the ramps.
    taken = load * _envelope(cap, lengths / demand.max(axis=1))[:, None]
    taken = np.maximum(taken[1:], taken[:-1])
    left = 1 - taken if by_axis else np.sqrt(1 - taken * taken)
    speeds = np.sqrt(_envelope(cap, lengths * (left / demand).min(axis=1)))
    found = _sampled(points, tangents, lengths, speeds)
    factor = excess(found)
    return found.slowed(max(factor, 1.0)) if factor < _ROUGH else None


def _envelope(cap: Array, gains: Array) -> Array:
    """`gains` is each stretch's length times the acceleration along it."""
    ramp = np.concatenate([[0.0], np.cumsum(2 * gains)])
    forward = ramp + np.minimum.accumulate(cap - ramp)
    backward = np.minimum.accumulate((cap + ramp)[::-1])[::-1] - ramp
    return np.maximum(np.minimum(forward, backward), 0.0)


def _sampled(points: Array, tangents: Array, lengths: Array, speeds: Array) -> Trajectory:
    knots = np.concatenate([[0.0], np.cumsum(2 * lengths / (speeds[1:] + speeds[:-1] + _TINY))])
    times = np.arange(len(points)) * (knots[-1] / (len(points) - 1))
    cell = np.minimum(np.searchsorted(knots, times, side="right") - 1, len(lengths) - 1)
    speed = np.interp(times, knots, speeds)
    share = ((speeds[cell] + speed) / 2 * (times - knots[cell]) / lengths[cell])[:, None]
    positions, directions = (
        each[cell] + share * (each[cell + 1] - each[cell]) for each in (points, tangents)
    )
    positions[-1], speed[-1] = points[-1], 0.0
    return Trajectory(times, positions, directions * speed[:, None])
