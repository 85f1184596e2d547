"""Drift, caught and imagined: drift.py drone|arm STORE, with the store of a `clc demo`.

The demo's first skill flies tasks drawn from its range in the sandbox. The robot is not the one
that it was verified on: its noise differs, and a drone's wind changes from run to run. Each life
of a skill is a new order of those runs, and begins with three on probation.
"""

import itertools
import sys

import numpy as np
from common import campaign, table

from clc_ros.core.workers import Workers
from clc_ros.nodes.options import find_setup, for_simulation
from clc_ros.reflex.robots import load_envelope
from clc_ros.sim.trial import Testbed
from clc_ros.skills import cases
from clc_ros.skills.attempt import Attempt, attempt
from clc_ros.skills.candidate import Case
from clc_ros.skills.diagnosis import Repeat, diagnose
from clc_ros.skills.drift import BASELINE, LONGEST_WINDOW, Run, find_drift
from clc_ros.store import Store

SLOW, CHANGED = 30, 20  # Runs that are flown.
LIVES, LONG, PACE = 100, 200, 0.8
CHANGES = {
    "drone": [
        ("payload", 0.15),
        ("payload", 0.25),
        ("payload", 0.45),
        ("wind", 8.0),
        ("noise", 5.0),
        ("delay", 0.05),
    ],
    "arm": [("payload", 0.5), ("payload", 2.0), ("noise", 4.0), ("delay", 0.02)],
}

robot, root = sys.argv[1:3]
USUAL = {"drone": 400, "arm": 220}[robot]
setup = for_simulation(find_setup(robot), robot)
testbed = Testbed(load_envelope(setup.config), setup.load_profile())
with Store(root) as store:
    card = store.shelf.versions(store.cards()[0].name)[0]
example = cases.recalled(card, setup.load_world(), [], testbed).example
tasks = list(itertools.islice(cases.drawn(card, example, testbed, seed=7), 4, 4 + USUAL))


def flown(name, count, first, change):
    def run(seed):
        rng = np.random.default_rng(first + seed)
        site = {"noise": 1.3} | ({"wind": rng.uniform(0, 4)} if robot == "drone" else {})
        case = Case(tasks[seed], conditions=site | change)
        return attempt(Attempt(card, testbed, case, "boundary", first + seed)).model_dump()

    probes = campaign(f"drift_{robot}_{name}", range(count), run)
    return [
        Run(seed, each["errors"], each["worst_error"], change.get("pace", 1.0), {})
        for seed, each in enumerate(probes)
        if each["outcome"] != "declined"
    ]


def shuffled(runs, count, rng):
    return [runs[each] for each in rng.permutation(len(runs))[:count]]


def drift_after(runs):
    kept = [*runs[:BASELINE], *runs[BASELINE:][-LONGEST_WINDOW:]]
    return find_drift(card, kept, testbed.rules.tracking.negligible)


def life(length, rng):
    return shuffled(slow, 3, rng) + shuffled(usual, length - 3, rng)


def alarms(runs):
    """After each run. Those in a row count as one."""
    states = [drift_after(runs[:count]) is not None for count in range(len(runs) + 1)]
    return sum(now and not before for before, now in itertools.pairwise(states))


def caught(before, after):
    counts = range(1, LONGEST_WINDOW + 1)
    return next(((n, d) for n in counts if (d := drift_after(before + after[:n]))), (np.inf, None))


usual, slow = flown("usual", USUAL, 1000, {}), flown("slow", SLOW, 2000, {"pace": PACE})
rng, rows = np.random.default_rng(0), []
for length, lives in ((LONG, LIVES // 2), (20, 2 * LIVES)):
    found = [alarms(life(length, rng)) for _ in range(lives)]
    rate = 200 * sum(found) / (length * lives)
    rows.append([f"{lives} of {length} runs", sum(found), f"{rate:.3f}", max(found)])
print(f"{len(usual) + len(slow)} different runs")
table(["Lives", "False alarms", "In 200 runs", "Most in one life"], rows)

rows = []
for index, (name, value) in enumerate(CHANGES[robot]):
    changed = flown(f"{name}_{value}", CHANGED, 3000 + 100 * index, {name: value})
    row = [f"{name} {value:g}"]
    for length in (3, 30):
        tries = [caught(life(length, rng), shuffled(changed, CHANGED, rng)) for _ in range(LIVES)]
        counts = np.array([count for count, _ in tries])
        row.append(f"{np.mean(counts <= 5):.0%}, median {np.median(counts):g}")
    blamed = []
    for drift in [each for _, each in tries if each][:2]:
        repeat = Repeat(card, drift, tasks[drift.runs[-1].episode], testbed, Workers())
        causes = diagnose(repeat, lambda *_: None)
        blamed.append(" or ".join(f"{c.condition} {c.value:g}" for c in causes) or "nothing")
    rows.append([*row, "; ".join(blamed)])
print()
table(["Change", "Caught in 5 runs, after 3 usual ones", "After 30", "Diagnosed, twice"], rows)
