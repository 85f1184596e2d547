"""From demonstrations to a primitive."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from clc_ros.core.episode import Track
from clc_ros.core.errors import InputError
from clc_ros.core.schema import Array
from clc_ros.motion import orientation, paths
from clc_ros.motion.cycles import cycles_of
from clc_ros.motion.fitting import fit_curve
from clc_ros.motion.primitive import Primitive, Way
from clc_ros.motion.spline import AT_REST, MOVING, PERIODIC, PHASE, Limit, fitter
from clc_ros.motion.variation import Variation
from clc_ros.motion.ways import frame_of, ways_of

_MOST_FITTED = 200


def fit_primitive(
    demos: Sequence[tuple[ArrayLike, ArrayLike]],
    *,
    max_speed: ArrayLike | None = None,
    max_acceleration: ArrayLike | None = None,
    max_turn_rate: float | None = None,
    at_rest: bool = False,
    periodic: bool = False,
) -> Primitive:
    """Fit `[(times, positions), ...]`, of any dimension and scale, that show one motion.

    One number bounds the norm of velocity or acceleration, and one for each column bounds that
    column. `at_rest` makes it begin and end without velocity. A `periodic` demonstration holds
    one cycle or more. Four or seven columns that end in a unit quaternion are an orientation or a
    pose, and `max_turn_rate` is its limit in rad/s.
    """
    tracks, turn_weight = _weighted(_usable(demos))
    dimension = tracks[0].positions.shape[1]
    moving = 3 if turn_weight and dimension == 7 else dimension
    limits = _limits("max_speed", max_speed, 1, moving)
    limits += _limits("max_acceleration", max_acceleration, 2, moving)
    if _limits("max_turn_rate", max_turn_rate, 1, 1) and not turn_weight:
        raise InputError("max_turn_rate needs demonstrations that end in a unit quaternion")

    if periodic:
        shown, durations = (each[_some(len(each))] for each in cycles_of(tracks))
    else:
        shown = np.array([paths.resampled(t, t.times[0] + PHASE * t.duration) for t in tracks])
        durations = np.array([each.duration for each in tracks])
    frame = None if periodic or turn_weight else frame_of(shown)
    local = np.array([frame.within(each) if frame else each - each[0] for each in shown])
    ends = np.hstack([shown[:, 0], shown[:, -1]])
    ending = PERIODIC if periodic else AT_REST if at_rest else MOVING
    ways = [_way(local[i], ends[i], durations[i], ending, limits) for i in ways_of(local)]
    return Primitive(ways, frame, limits, at_rest, periodic, turn_weight, max_turn_rate)


def _way(demos: Array, ends: Array, durations: Array, ending: int, limits: list[Limit]) -> Way:
    mean = demos.mean(axis=0)
    curve = fit_curve(mean, float(durations.mean()), ending, limits)
    if limits:  # What a demonstration adds has not been fitted under them.
        return Way(curve, ends, None)
    differences = fitter(len(curve.control), ending) @ (demos - mean)
    differences -= curve.progress[:, None] * differences[:, -1:]
    return Way(curve, ends, Variation.fit(ends, differences))


def _usable(demos: Sequence[tuple[ArrayLike, ArrayLike]]) -> list[Track]:
    tracks = paths.tracks_of(demos)
    if not tracks:
        raise InputError("there are no demonstrations to fit")
    for index, track in enumerate(tracks):
        if len(track.times) < 2:
            raise InputError(f"demonstration {index} has fewer than two usable samples")
    return [tracks[i] for i in _some(len(tracks))]


def _some(count: int) -> list[int]:
    return list(map(round, np.linspace(0, count - 1, min(count, _MOST_FITTED))))


def _weighted(tracks: list[Track]) -> tuple[list[Track], float | None]:
    """Without glitches, and with any quaternion free of flips and as large as the path."""
    if not orientation.has_quaternions(tracks):
        return [paths.despiked(each) for each in tracks], None
    first = tracks[0].positions
    weight = (first.shape[1] > 4 and paths.extent(first[:, :3])) or 1.0
    weights = [1.0] * (first.shape[1] - 4) + [weight] * 4
    smooth = (orientation.unflipped(each, first[0, -4:]) for each in tracks)
    return [paths.despiked(Track(t.times, t.positions * weights)) for t in smooth], weight


def _limits(name: str, given: ArrayLike | None, order: int, columns: int) -> list[Limit]:
    if given is None:
        return []
    bounds = np.asarray(given, dtype=float)
    if bounds.shape not in ((), (columns,)) or not ((bounds > 0) & (bounds < np.inf)).all():
        raise InputError(
            f"{name} must be positive and finite: one number or {columns}, not {given}"
        )
    if bounds.ndim == 0:
        return [Limit(order, slice(columns), float(bounds))]
    return [Limit(order, slice(i, i + 1), bound) for i, bound in enumerate(bounds.tolist())]
