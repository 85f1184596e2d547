"""Made-up demonstrations: families of one shape, and motions that never repeat."""

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d

RANDOM = ("walk", "wander", "drift", "spline", "waves")


def random_motion(kind, rng, dimension=3, samples=200):
    u = np.linspace(0, 1, samples)
    steps = rng.normal(size=(samples, dimension))
    if kind == "walk":
        positions = steps.cumsum(axis=0)
    elif kind == "wander":
        positions = gaussian_filter1d(steps, samples / 20, axis=0).cumsum(axis=0)
    elif kind == "drift":  # Random acceleration: many of these are almost straight.
        positions = steps.cumsum(axis=0).cumsum(axis=0)
    elif kind == "spline":
        positions = CubicSpline(np.linspace(0, 1, 5), steps[:5])(u)
    else:  # A lap.
        angles = 2 * np.pi * np.outer(u, [1, 2, 3])
        positions = np.hstack([np.sin(angles), np.cos(angles)]) / [1, 2, 3, 1, 2, 3] @ steps[:6]
    return u * rng.uniform(3, 12), positions / np.ptp(positions, axis=0).max()


def moved(demo, rng):
    """At another place, heading, size and speed, which also changes along the way."""
    times, positions = demo
    positions = (positions - positions[0]) * rng.uniform(0.5, 2)
    if positions.shape[1] in (2, 3):
        flat = (positions[:, 0] + 1j * positions[:, 1]) * np.exp(2j * np.pi * rng.random())
        positions[:, 0], positions[:, 1] = flat.real, flat.imag
    u = (times - times[0]) / np.ptp(times)
    times = (u + rng.uniform(-0.1, 0.1) * np.sin(np.pi * u)) * np.ptp(times) * rng.uniform(0.5, 2)
    return times, positions + rng.normal(size=positions.shape[1]) * 3 * np.ptp(positions)


def repeat(demo, rng, error=0.015, noise=0.002):
    """The same motion, with a smooth error and sensor noise as shares of its size."""
    times, positions = demo
    wobble = CubicSpline(np.linspace(0, 1, 6), rng.normal(size=(6, positions.shape[1])))
    errors = error * wobble(np.linspace(0, 1, len(times))) + rng.normal(0, noise, positions.shape)
    return moved((times, positions + errors * np.ptp(positions, axis=0).max()), rng)


def crowd(count, rng, dimension=3, loops=20, random=0.2):
    """Demonstrations and their labels: open motions and laps, and a share of random ones."""
    shapes = [random_motion(RANDOM[3 + i % 2], rng, dimension) for i in range(loops)]
    labels = np.where(rng.random(count) < random, -1, rng.integers(loops, size=count))
    return [
        random_motion(RANDOM[i % len(RANDOM)], rng, dimension)
        if label < 0
        else repeat(shapes[label], rng)
        for i, label in enumerate(labels)
    ], labels


def demonstrations(folder):
    """The positions in each table of `demo,t,x,y[,z,...]`, by the table's name."""
    found = {}
    for path in sorted(folder.glob("*.csv")):
        rows = np.loadtxt(path, delimiter=",", skiprows=1)
        parts = (rows[rows[:, 0] == each] for each in np.unique(rows[:, 0]))
        found[path.stem] = [(part[:, 1], part[:, 2:5]) for part in parts]
    return found
