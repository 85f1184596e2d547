"""Leave-one-out error of `fit_primitive`, and its time to generate, beside movement_primitives.

python bench/primitives.py FOLDER...    # each with tables of demo,t,x,y[,z]
"""

import sys
import time
from pathlib import Path

import numpy as np
from common import campaign, table
from movement_primitives.dmp import DMP
from movement_primitives.promp import ProMP
from support.motions import demonstrations

from clc_ros.core.episode import Track
from clc_ros.skills import fit_primitive

PHASE = np.linspace(0, 1, 200)


def sampled(times, positions):
    return Track(times, positions).at(times[0] + PHASE * (times[-1] - times[0]))


def ours(demos):
    primitive = fit_primitive(demos)
    return lambda start, goal, duration: primitive.generate(start, goal, duration).positions


def promp(weights, doubt):
    """Its ends are conditioned on with a standard deviation of `doubt` times the motion's size."""

    def fit(demos):
        shown = np.array([sampled(*each) for each in demos])
        origin, size = shown.mean(axis=(0, 1)), np.ptp(shown, axis=(0, 1)).max()
        model = ProMP(shown.shape[2], weights)
        own = np.array([model.weights(PHASE, (each - origin) / size) for each in shown])
        model.from_weight_distribution(
            own.mean(axis=0), np.cov(own.T) + 1e-6 * np.eye(own.shape[1])
        )
        covariance = doubt**2 * np.eye(shown.shape[2])

        def generate(start, goal, _):
            first = model.condition_position((start - origin) / size, covariance, t=0)
            both = first.condition_position((goal - origin) / size, covariance, t=1)
            return origin + size * both.mean_trajectory(PHASE)

        return generate

    return fit


def dmp(weights, smooth_scaling):
    def fit(demos):
        mean = np.mean([sampled(*each) for each in demos], axis=0)
        model = DMP(mean.shape[1], 1.0, PHASE[1], weights, smooth_scaling=smooth_scaling)
        model.imitate(PHASE, mean)

        def generate(start, goal, _):
            model.configure(start_y=start, goal_y=goal)
            return model.open_loop()[1]

        return generate

    return fit


DOUBTS = (0.001, 0.005, 0.01, 0.02, 0.03)
PEERS = {
    "ProMP": {f"{n} {doubt}": promp(n, doubt) for n in (10, 20, 30) for doubt in DOUBTS},
    "DMP": {f"{n} {smooth}": dmp(n, smooth) for n in (20, 50) for smooth in (False, True)},
}


def left_out(fit, kinds):
    """The mean of each demonstration's root mean square distance, at equal shares of time."""
    errors = []
    for demos in kinds.values():
        for index, (times, positions) in enumerate(demos):
            generate = fit(demos[:index] + demos[index + 1 :])
            made = generate(positions[0], positions[-1], times[-1] - times[0])
            miss = sampled(np.arange(len(made), dtype=float), made) - sampled(times, positions)
            errors.append(np.sqrt((miss**2).sum(axis=1).mean()))
    return float(np.mean(errors))


def milliseconds(fit, demos, count):
    generate, (times, positions) = fit(demos[1:]), demos[0]
    began = time.process_time()
    for _ in range(count):
        generate(positions[0], positions[-1], times[-1] - times[0])
    return 1e3 * (time.process_time() - began) / count


def compared(folder):
    """Each peer has the settings that are best for this folder."""
    kinds = demonstrations(folder)
    best = {"clc": (left_out(ours, kinds), ours, 1000)}
    for name, fits in PEERS.items():
        errors = campaign(
            f"primitives-{folder.name}-{name}",
            list(fits),
            lambda key, fits=fits: left_out(fits[key], kinds),
        )
        best[name] = min(errors), list(fits.values())[np.argmin(errors)], 30
    for name, (error, fit, count) in best.items():
        spent = np.mean([milliseconds(fit, demos, count) for demos in kinds.values()])
        yield folder.name, name, f"{error:.4g}", f"{spent:.3f}"


if __name__ == "__main__":
    rows = [row for each in sys.argv[1:] for row in compared(Path(each))]
    table(("Data", "Method", "RMSE, in its units", "Generating (ms of CPU)"), rows)
