"""Made-up whole flights: ground, take-off, a way in, laps of a shape, landing."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter


def _polygon(corners):
    corners = np.array([*corners, corners[0]], dtype=complex)
    along = np.concatenate([[0], np.cumsum(np.abs(np.diff(corners)))])
    return lambda u: (np.interp(u % 1, along / along[-1], corners), 0 * u)


def _turn(u, times=1):
    return np.exp(2j * np.pi * times * u)


LAPS = {
    "circle": lambda u: (_turn(u), 0 * u),
    "square": _polygon([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j]),
    "triangle": _polygon(list(_turn(np.arange(3) / 3))),
    "star": _polygon(list(_turn(np.arange(5) * 2 / 5))),
    "trefoil": lambda u: ((_turn(u) + 2 * _turn(u, -2)) / 3, 0.15 * _turn(u, 3).imag),
    "lissajous": lambda u: (_turn(u, 2).imag + 1j * _turn(u, 3).imag, 0 * u),
    "upright_ring": lambda u: (_turn(u).real + 0j, 0.8 * _turn(u).imag),
    "shuttle": _polygon([-1, 1]),
}
_SURVEY = np.array([0, 2, 2 + 0.7j, 0.7j, 1.4j, 2 + 1.4j])


def flight(shape, rng, noise=0.003):
    """`shape` is one of LAPS, "survey" (flown once) or "wander" (never the same)."""
    size, speed = rng.uniform(0.8, 2.5), rng.uniform(0.5, 1.1)
    if shape == "wander":
        flat = gaussian_filter1d(rng.normal(size=(2, 3000)), 130, axis=1) * 25
        flat, up = flat[0] + 1j * flat[1], np.zeros(3000)
    elif shape == "survey":
        flat, up = _SURVEY, np.zeros(len(_SURVEY))
    else:
        flat, up = LAPS[shape](rng.random() + np.linspace(0, rng.uniform(2.3, 4.0), 3000))
        flat, up = np.append(0, flat), np.append(0, up)
    flat = size * flat * _turn(rng.random()) + complex(*rng.uniform(-30, 30, 2))
    air = np.column_stack([flat.real, flat.imag, 2.5 + size * up])
    corners = np.vstack([air[0] * [1, 1, 0], air, air[-1] * [1, 1, 0]])
    along = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(corners, axis=0), axis=1))])
    times = np.arange(0, along[-1] / speed + 6, 0.02)
    wanted = np.column_stack([np.interp((times - 2) * speed, along, axis) for axis in corners.T])
    flown = wanted - wanted[0]
    for _ in range(2):  # A vehicle lags, and rounds its corners.
        flown = lfilter([0.15], [1, -0.85], flown, axis=0)
    gusts = gaussian_filter1d(rng.normal(size=flown.shape), 40, axis=0) * 0.3
    return times, wanted[0] + flown + gusts * (wanted[:, 2:] > 0.1) + rng.normal(
        0, noise, flown.shape
    )


def save(path, times, positions):
    np.savetxt(
        path, np.column_stack([times, positions]), "%.4f", ",", header="t,x,y,z", comments=""
    )
    return path
