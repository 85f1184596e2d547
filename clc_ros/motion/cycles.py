"""Cuts periodic demonstrations into cycles that all begin alike."""

import numpy as np
from scipy.signal import correlate

from clc_ros.core.episode import Track
from clc_ros.core.schema import Array
from clc_ros.motion import paths
from clc_ros.motion.spline import PHASE

_SAMPLES = 8192
_REPEATED = 0.1  # The variance of what a period changes, as a share of the most for less time.


def cycles_of(tracks: list[Track]) -> tuple[Array, Array]:
    """(N, 201, D) closed cycles, without their drift; and the (N,) seconds that they took."""
    cycles, periods = [], []
    for track in tracks:
        period = _period(track)
        for index in range(int(track.duration / period + 0.02)):
            cycle = paths.resampled(track, track.times[0] + period * (index + PHASE))
            cycles.append(cycle - np.outer(PHASE, cycle[-1] - cycle[0]))
            periods.append(period)
    return np.array([_begun_like(each, cycles[0]) for each in cycles]), np.array(periods)


def _period(track: Track) -> float:
    """The first time after which it does the same again; or else all of it."""
    times = np.linspace(track.times[0], track.times[-1], _SAMPLES)
    x = paths.resampled(track, times)
    x -= x.mean(axis=0)
    lags = np.arange(int(0.8 * _SAMPLES))
    count = (_SAMPLES - lags)[:, None]
    sums, squares = (np.cumsum(np.vstack([0 * x[0], each]), axis=0) for each in (x, x * x))
    products = np.column_stack([correlate(each, each)[_SAMPLES - 1 + lags] for each in x.T])
    change = (sums[-1] - sums[lags] - sums[_SAMPLES - lags]) / count
    energy = squares[-1] - squares[lags] + squares[_SAMPLES - lags] - 2 * products
    variance = (energy / count - change**2).sum(axis=1)
    repeats = variance < _REPEATED * np.maximum.accumulate(variance)
    repeats &= np.maximum.accumulate(variance) > 0.1 * variance.max()
    if not repeats.any():
        return track.duration
    first = int(repeats.argmax())
    lag = first + int(variance[first : int(1.3 * first) + 1].argmin())
    return track.duration if lag == lags[-1] else float(times[lag] - times[0])


def _begun_like(cycle: Array, first: Array) -> Array:
    own, other = (
        np.fft.rfft(each[:-1] - each[:-1].mean(axis=0), axis=0) for each in (cycle, first)
    )
    shift = int(np.fft.irfft((own * other.conj()).sum(axis=1)).argmax())
    return cycle[(np.arange(len(cycle)) + shift) % (len(cycle) - 1)]
