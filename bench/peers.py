"""Breaches and completed tasks, beside a velocity barrier and cbfpy: peers.py [RUNS]

Every contender flies the courses of courses.py with the same vehicle, noise and pilot. The peers
keep the reflex's whole allowance (`position_error` and its soft margin) from points and fence.
Each peer runs with gains of 1, as in the textbook, and with gains from the envelope's bounds:

- Velocity barrier: the gain is at most `braking / max_speed`, so that it never asks for more
  braking than there is, and at most `1 / 4(lag + delay)`, so that the approach does not overshoot.
- cbfpy: a second-order barrier that chooses an acceleration within `braking` on each axis, which
  the configured lag turns into a command. The distance's gain is `braking / max_speed`, at most
  the outer gain of `1 / (lag + delay)`.

All see every point. Given only the nearest, a peer would lose a wall behind a nearby ball.

Two rows have no filter. The hasty pilot shows that the courses are dangerous, and a slow one
that they can be flown.
"""

import sys
from functools import cache, partial

import barriers
import numpy as np
from common import campaign, table
from courses import HIGH, KEEP, LOW, PERIOD, POSITION_ERROR, course, fly

from clc_ros.reflex import DroneReflex

ALLOWANCE = POSITION_ERROR + 0.1  # m
GEOMETRY = LOW + ALLOWANCE, HIGH - ALLOWANCE, KEEP + ALLOWANCE
SLOTS = 128  # JAX compiles for each number of points, so far ones pad it to a multiple of this.


def reflex(task):
    ours = DroneReflex(task.limits)

    def guard(t, position, velocity, request):
        if round(t / PERIOD) % 5 == 0:
            ours.set_obstacles(task.points, t)
        return ours.step(t, position, velocity, request).command

    return fly(task, guard)


def gains(task):
    """1/s: what the braking allows, and what the lag and the delay allow."""
    vehicle = task.limits.vehicle
    sluggishness = vehicle.response_time + vehicle.command_delay + PERIOD
    return vehicle.braking / vehicle.max_speed, 1 / sluggishness


def velocity_barrier(task, tuned):
    by_braking, by_lag = gains(task)
    gain = min(by_braking, by_lag / 4) if tuned else 1.0

    def guard(t, position, velocity, request):
        return barriers.velocity_barrier(task.points, position, request, *GEOMETRY, gain)

    return fly(task, guard)


@cache
def compiled(count):
    return barriers.cbfpy_second_order(count, *GEOMETRY)


def cbfpy(task, tuned):
    by_braking, by_lag = gains(task)
    points = np.vstack([task.points, np.full((-len(task.points) % SLOTS, 3), 1e3)])
    lag, limit = task.limits.vehicle.response_time, task.limits.vehicle.braking
    pair = (min(by_braking, by_lag), by_lag) if tuned else (1.0, 1.0)
    limited, tuning = compiled(len(points)), np.array([limit, *pair])

    def guard(t, position, velocity, request):
        wanted = (request - velocity) / (lag * limit)
        wanted /= max(1.0, np.abs(wanted).max())
        allowed = limited(np.concatenate([position, velocity]), wanted, points, tuning)
        return np.nan_to_num(velocity + lag * limit * np.asarray(allowed))

    return fly(task, guard)


def unfiltered(task, **pilot):
    return fly(task, lambda t, position, velocity, request: request, **pilot)


CONTENDERS = {
    "reflex": ("This reflex", reflex),
    "barrier": ("Velocity barrier, gain 1", partial(velocity_barrier, tuned=False)),
    "barrier_tuned": ("Velocity barrier, gain from bounds", partial(velocity_barrier, tuned=True)),
    f"{barriers.BACKEND}": ("cbfpy, gains 1", partial(cbfpy, tuned=False)),
    f"{barriers.BACKEND}_tuned": ("cbfpy, gains from bounds", partial(cbfpy, tuned=True)),
    "hasty": ("No filter", unfiltered),
    "slow": ("No filter, 0.6 m/s on the path", partial(unfiltered, speed=0.6, look_ahead=0.6)),
}


def row(label, results):
    rooms = np.array([each["room"] for each in results])
    done = np.array([each["seconds"] is not None for each in results])
    times = [each["seconds"] for each in results if each["seconds"]]
    return [
        label,
        len(results),
        (rooms < 0).sum(),
        f"{-rooms.min():.3f} m" if rooms.min() < 0 else "none",
        f"{done.mean():.1%}",
        f"{(done & (rooms >= 0)).mean():.1%}",
        f"{np.median(times):.1f} s" if times else "none",
    ]


def main():
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 200)
    results = {
        name: campaign(f"peers_{name}", seeds, lambda seed, run=run: run(course(seed)))
        for name, (_, run) in CONTENDERS.items()
    }
    headings = "Runs", "Breaches", "Worst", "Completed", "Completed with no breach", "Median time"
    table(["Filter", *headings], [row(CONTENDERS[name][0], each) for name, each in results.items()])
    ours = results["reflex"]
    unfinished = [seed for seed in seeds if ours[seed]["seconds"] is None]
    print(f"\ncbfpy solved with {barriers.BACKEND}. Seeds that we did not complete: {unfinished}")
    return min(each["room"] for each in ours) < 0 or len(unfinished) > 0.05 * len(seeds)


if __name__ == "__main__":
    sys.exit(int(main()))
