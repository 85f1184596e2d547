"""A skill's decision beside the built-in planner's, for the same tasks: decision.py drone|arm

The times are the process's CPU time, from the request to a plan that is checked against the map.
"""

import sys
import tempfile
import time
from dataclasses import replace

import numpy as np
from common import table
from learned import Learned
from rich.console import Console
from rich.progress import track

from clc_ros.store import Store

learned = Learned(sys.argv[1])
TASKS = 200 if learned.robot == "drone" else 60


def timed(router, requests, mode):
    times = []
    for request, start in requests:
        began = time.process_time()
        decision = router.decide(request, start)
        times.append(1e3 * (time.process_time() - began) if decision.mode == mode else np.nan)
    return times


def measure(count):
    """All the skills are of one task type, each for its own slice of one argument's range."""
    rng, argument = np.random.default_rng(0), learned.numbers[0]
    with tempfile.TemporaryDirectory() as folder, Store(folder) as store:
        cards = [learned.part(f"s{i}", argument, i / count, (i + 1) / count) for i in range(count)]
        for card in track(cards, f"{count} skills", console=Console(stderr=True)):
            store.shelf.add(card)
        router = learned.router(store)
        began = time.process_time()
        router.refresh()
        loading = time.process_time() - began
        requests = [learned.draw(cards[rng.integers(count)], rng) for _ in range(TASKS)]
        skill, planner = [], []
        for some in np.array_split(np.arange(TASKS), TASKS // 20):  # By turns, under one load.
            chosen = [requests[i] for i in some]
            skill += timed(router, chosen, "skill")
            chosen = [(replace(each, without_skills=True), start) for each, start in chosen]
            planner += timed(router, chosen, "interpreter")
    both = np.array([skill, planner])[:, np.isfinite(np.add(skill, planner))]
    (median, slow), (mean, mean_slow) = np.median(both, axis=1), both.mean(axis=1)
    row = [f"{median:.2f} ms", f"{np.percentile(both[0], 95):.2f} ms", f"{slow:.1f} ms"]
    ratios = f"{slow / median:.0f}", f"{mean_slow / mean:.0f}"
    return [count, both.shape[1], *row, *ratios, f"{loading:.2f} s"]


headings = ["Skills", "Tasks", "Skill, median", "Skill, p95", "Planner, median"]
table([*headings, "Ratio of medians", "Ratio of means", "Loading"], [measure(1), measure(1000)])
