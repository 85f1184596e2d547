"""How well and how quickly loops are found, beside HDBSCAN on resampled paths.

python bench/loops.py FOLDER...    # each with tables of demo,t,x,y[,z]
"""

import sys
import time
from pathlib import Path

import numpy as np
from common import table
from sklearn.cluster import HDBSCAN
from sklearn.metrics import adjusted_rand_score
from support import motions

from clc_ros.core.episode import Episode, Track
from clc_ros.core.progress import silent
from clc_ros.motion import paths
from clc_ros.skills import find_loops
from clc_ros.skills.detect.motion_loops import find_motion_loops

SEEDS = range(5)
SIZES = (3, 4, 5, 6, 8)  # HDBSCAN's least cluster


def hdbscan(demos, size):
    rows = [paths.evenly_spaced(Track(*each), 32).positions.ravel() for each in demos]
    return HDBSCAN(min_cluster_size=size, copy=True).fit_predict(np.array(rows))


def index(truth, labels):
    """The adjusted Rand index, with each motion that is in no loop as a group of its own."""
    return adjusted_rand_score(truth, np.where(labels < 0, -1 - np.arange(len(labels)), labels))


def among_random(demos, rng):
    """As many again, of every kind, at the same places and sizes."""
    extra = []
    for number, (_, positions) in enumerate(demos):
        kind = motions.RANDOM[number % len(motions.RANDOM)]
        times, path = motions.random_motion(kind, rng, positions.shape[1])
        extra.append((times, positions[0] + (path - path[0]) * np.ptp(positions, axis=0).max()))
    return demos + extra


def quality(folder):
    """HDBSCAN has the setting that is best for each row."""
    kinds = motions.demonstrations(folder)
    demos = [each for own in kinds.values() for each in own]
    truth = [name for name, own in kinds.items() for _ in own]
    rngs = [np.random.default_rng(seed) for seed in SEEDS]
    trials = {
        "As recorded": [demos],
        "Among random motions": [among_random(demos, rng) for rng in rngs],
        "Each moved": [[motions.moved(each, rng) for each in demos] for rng in rngs],
    }

    def scores(labelled):
        random = np.concatenate([each[len(truth) :] for each in labelled])
        called = f"{(random >= 0).mean():.1%}" if len(random) else ""
        return f"{np.mean([index(truth, each[: len(truth)]) for each in labelled]):.3f}", called

    for name, sets in trials.items():
        peer = max(scores([hdbscan(each, size) for each in sets]) for size in SIZES)
        yield folder.name, name, *scores(list(map(find_loops, sets))), *peer


def in_episodes(demos):
    """As `clc learn` does it, which also cuts each episode into its motions."""
    episodes = [Episode(i, Track(t, 5 * x), source="made up") for i, (t, x) in enumerate(demos)]
    labels = np.full(len(demos), -1)
    for label, loop in enumerate(find_motion_loops(episodes, silent)):
        labels[loop.episodes] = label
    return labels


def growth():
    methods = {
        "find_loops": find_loops,
        "clc learn": in_episodes,
        "HDBSCAN": lambda d: hdbscan(d, 5),
    }
    for count in (1000, 10_000):
        demos, truth = motions.crowd(count, np.random.default_rng(0))
        for name, method in methods.items():
            print(f"{name} on {count} episodes", file=sys.stderr)
            began = time.process_time()
            labels = method(demos)
            seconds, real = time.process_time() - began, truth >= 0
            called = f"{(labels[~real] >= 0).mean():.1%}"
            yield name, count, f"{seconds:.1f}", f"{index(truth[real], labels[real]):.3f}", called


if __name__ == "__main__":
    headings = ("Data", "Trial", "Index", "Random called loops", "HDBSCAN's index", "Its random")
    table(headings, [row for each in sys.argv[1:] for row in quality(Path(each))])
    print()
    table(("Method", "Episodes", "CPU time (s)", "Index", "Random called loops"), list(growth()))
