"""One whole step from Python, beside a velocity barrier in NumPy with DAQP, and in cbfpy."""

import time

import barriers
import numpy as np
from common import table
from support.point_mass import envelope

from clc_ros.reflex import DroneReflex

LIMITS = envelope()
LOW, HIGH = np.array(LIMITS.geofence.min), np.array(LIMITS.geofence.max)
STEPS, ROUNDS = 200, 25


def peers(count):
    """Each takes points, a position and a request, and returns a NumPy command, as ours does."""
    jitted = barriers.cbfpy_first_order(count, LOW, HIGH, 0.5)
    return {
        "daqp": lambda points, at, request: barriers.velocity_barrier(
            points, at, request, LOW, HIGH, 0.5
        ),
        "cbfpy": lambda points, at, request: np.asarray(jitted(at, request, points)),
    }


def scene(count, rng):
    """Points 2 to 8 m away, one of them straight ahead, and a drone that is heading for it."""
    directions = rng.normal(size=(count, 3))
    directions *= rng.uniform(2, 8, (count, 1)) / np.linalg.norm(directions, axis=1, keepdims=True)
    directions[0] = 2, 0, 0
    centre = np.array([0, 0, 5.0])
    states = [mean + rng.normal(0, 0.05, (STEPS, 3)) for mean in (centre, (1.5, 0, 0), (3, 0, 0))]
    return centre + directions, list(zip(*states, strict=True))


def measure(count):
    """Microseconds for each contender. They take turns, so that load falls on all alike."""
    rng, reflex = np.random.default_rng(count), DroneReflex(LIMITS)
    others, t, filtered = peers(count), 0.0, 0
    times = {name: [] for name in ("step", "with scan", *others)}
    clock = time.perf_counter_ns
    for _ in range(ROUNDS):
        points, states = scene(count, rng)
        for position, velocity, request in states:
            t += 0.02
            a = clock()
            reflex.set_obstacles(points, t)
            b = clock()
            decision = reflex.step(t, position, velocity, request)
            command = decision.command
            c = clock()
            times["step"].append(c - b)
            times["with scan"].append(c - a)
            filtered += decision.cause == "obstacle" and command[0] < request[0]
        position, _, request = states[0]
        # Untimed: this compiles cbfpy's filter, and shows that both peers solve the same problem.
        answers = [peer(points, position, request) for peer in others.values()]
        assert np.allclose(*answers, atol=0.05), answers
        for name, peer in others.items():
            for position, _, request in states:
                a = clock()
                peer(points, position, request)
                times[name].append(clock() - a)
    assert filtered == STEPS * ROUNDS, "the reflex had nothing to do"
    return {name: np.median(each) / 1e3 for name, each in times.items()}


results = {count: measure(count) for count in (1, 10, 100, 1000)}
table(
    [
        "Points",
        "`step`",
        "`set_obstacles` and `step`",
        "NumPy rows and DAQP",
        f"cbfpy ({barriers.BACKEND})",
        "DAQP over `step`",
        "Best peer over `step`",
    ],
    [
        [
            count,
            *(f"{us:.1f} µs" for us in each.values()),
            f"{each['daqp'] / each['step']:.1f}",
            f"{min(each['daqp'], each['cbfpy']) / each['step']:.1f}",
        ]
        for count, each in results.items()
    ],
)
