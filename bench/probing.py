"""Hidden dependences: probing, beside passive analysis and random probes.

Each family's robot has one planted weakness. Its skill is learned from eight runs in which no
condition varied. The truth is a sweep of each condition over eight levels, with another seed.
"""

import tempfile
from pathlib import Path

import numpy as np
from common import HERE, campaign, table
from scipy.stats import spearmanr
from support.planted import Planted

from clc_ros.core import paths
from clc_ros.core.progress import silent
from clc_ros.core.setup import Setup
from clc_ros.core.workers import Workers
from clc_ros.demo.embedded import EmbeddedStack
from clc_ros.reflex.robots import load_envelope
from clc_ros.routing.decision import Request
from clc_ros.skills import cases, probing
from clc_ros.skills.boundary import RESOLUTION
from clc_ros.skills.candidate import Case
from clc_ros.skills.detect import task_loops
from clc_ros.skills.examiner import Examiner
from clc_ros.skills.verify import verify
from clc_ros.store import Store

# The robot, the argument with its range, the weakness and its gain.
FAMILIES = {
    "lift": ("drone", "top", 4.0, 5.0, "payload", 2.0),
    "ferry": ("drone", "to", (2, -1, 2.5), (4, 1, 3.5), "payload", 3.0),
    "watch": ("drone", "seconds", 2.0, 4.0, "wind", 5.0),
    "ring": ("drone", "standoff", 1.2, 1.8, "wind", 4.0),
    "drop_off": ("drone", "to", (1, -1, 1.5), (2, 1, 2.0), "noise", 3.0),
    "slalom": ("drone", "size", 0.8, 1.2, "delay", 3.0),
    "stairs": ("drone", "size", 0.8, 1.2, "battery", 2.5),
    "dash": ("drone", "to", (6, -1, 3), (8, 1, 3), "clearance", 0.8),
    "corner": ("drone", "size", 0.9, 1.3, "clearance", 0.6),
    "reach": ("arm", "to", (0.3, -0.5, 0.2), (0.45, -0.3, 0.3), "payload", 3.0),
    "swing": ("arm", "angle", 1.0, 1.5, "delay", 3.0),
    "dip": ("arm", "to", (0.3, -0.5, 0.15), (0.45, -0.3, 0.2), "noise", 30.0),
}
LEVELS = np.arange(1, 1 / RESOLUTION + 1) * RESOLUTION
LOGGED_RUNS, EVERYDAY = 30, 0.2  # The passive peer's runs, and their share of each span.


def candidate_of(name, store):
    robot, argument, low, high, *_ = FAMILIES[name]
    tasks = HERE / "families" / f"{robot}_tasks.yaml"
    arm = {"config": paths.ARM_CONFIG, "world": paths.ARM_WORLD} if robot == "arm" else {}
    setup = Setup(tasks=tasks, store=store, **arm)
    with EmbeddedStack(setup) as stack:
        if robot == "drone":
            stack.run(Request("climb", {}))
        for value in np.random.default_rng(0).permuted(np.linspace(low, high, 8), axis=0).tolist():
            record = stack.run(Request(name, {argument: np.array(value).tolist()}))
            assert record.ok, record.failure
    testbed = Planted(load_envelope(setup.config), setup.load_profile(), *FAMILIES[name][4:])
    loops = task_loops.find(Store(store).episodes(), [], testbed.rules)
    return next(each for each in loops if each.name.startswith(name)).draft(), testbed


def sweep(examiner, task, spans):
    """For each condition, whether each level fails."""
    return {
        name: [
            probe.outcome == "failed"
            for probe in examiner.run(
                "boundary", [Case(task, conditions={name: span.at(u)}) for u in LEVELS], 1000
            )
        ]
        for name, span in spans.items()
    }


def passive(examiner, task, spans):
    """The conditions that go with the tracking error in everyday runs (Spearman, Bonferroni)."""
    shares = np.random.default_rng(1).uniform(0, EVERYDAY, (LOGGED_RUNS, len(spans)))
    runs = [{n: spans[n].at(u) for n, u in zip(spans, row, strict=True)} for row in shares]
    probes = examiner.run("boundary", [Case(task, conditions=each) for each in runs])
    errors = [each.worst_error + (each.outcome == "failed") for each in probes]
    tests = (spearmanr(column, errors, alternative="greater") for column in shares.T)
    return [
        name for name, each in zip(spans, tests, strict=True) if each.pvalue < 0.05 / len(spans)
    ]


def random_probes(truth, weakness):
    """The mean number of cells of the sweep, drawn without repeats, that bracket the boundary."""
    if True not in truth[weakness]:
        return None
    first = truth[weakness].index(True)
    cells = [(name, level) for name in truth for level in range(len(LEVELS))]
    needed = [cells.index((weakness, level)) for level in range(max(first - 1, 0), first + 1)]
    rng = np.random.default_rng(2)
    return float(np.mean([rng.permutation(len(cells))[needed].max() + 1 for _ in range(2000)]))


def run(name):
    with tempfile.TemporaryDirectory() as folder:
        candidate, testbed = candidate_of(name, Path(folder))
    card = verify(candidate, testbed)
    alone = [
        p for p in card.verification.probes if p.stage == "boundary" and len(p.conditions) == 1
    ]
    examiner = Examiner(candidate.card, testbed, Workers(), silent)
    task = cases.case_of(alone[0], candidate.held_out[0].task).task
    spans = probing.spans_on(examiner, task)
    truth = sweep(examiner, task, spans)
    return {
        "true": [each for each, fails in truth.items() if any(fails)],
        "found": [each for each in spans if card.variables[each].role == "precondition"],
        "passive": passive(examiner, task, spans),
        "probes": len(alone),
        "random": random_probes(truth, testbed.weakness),
        "grade": card.grade,
        "bound": str(card.variables[testbed.weakness]),
    }


def main():
    results = dict(zip(FAMILIES, campaign("probing", list(FAMILIES), run), strict=True))
    columns = list(next(iter(results.values())))
    table(
        ["Family", "planted", *columns],
        [(n, FAMILIES[n][4], *r.values()) for n, r in results.items()],
    )
    for method in ("found", "passive"):
        found = sum(FAMILIES[n][4] in set(r[method]) & set(r["true"]) for n, r in results.items())
        false = sum(len(set(r[method]) - set(r["true"])) for r in results.values())
        print(f"{method}: {found} of {len(results)} planted, {false} false")
    both = np.array([(r["probes"], r["random"]) for r in results.values() if r["random"]])
    print("probes for each family: {:.1f}, against {:.1f} at random".format(*both.mean(axis=0)))


if __name__ == "__main__":
    main()
