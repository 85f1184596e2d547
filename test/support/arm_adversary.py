"""An arm driven at obstacles, zones, its limits and itself, and judged by its true meshes."""

from contextlib import suppress
from functools import partial

import numpy as np

from clc_ros.core.errors import InputError
from support.arm_cell import MARGIN, Cell
from support.arm_paths import Driven, farthest, polyline, spline
from support.arm_truth import box, sphere, truth

SECONDS = 5.0
KEEP_OUT = {"center": [-0.45, 0.55, 0.5], "size": [0.3, 0.3, 1.0]}
LOW, HIGH = np.array([-1.2, -0.65, -0.25]), np.array([1.2, 1.2, 1.15])
TOOL_SPEED = 1.5
# The period, the configured delay, and each joint's acceleration from the base outward.
DRIVES = [(0.008, 0.008, (8, 12)), (0.004, 0.024, (4, 10)), (0.01, 0.04, (15, 5))]


def adversarial_run(seed, names=("ur5", "panda"), on_paths=False):
    """The least room beyond each margin, which is negative after a breach, and the cell."""
    rng = np.random.default_rng(seed)
    name = names[seed % len(names)]
    arm, (period, delay, ends) = truth(name), DRIVES[seed % 3]
    points = _points(arm, rng)
    make = partial(Driven, ("position", "velocity")[seed // 6 % 2]) if on_paths else Cell
    cell = make(
        name,
        points=lambda _: points + rng.uniform(-0.002, 0.002, points.shape),
        lag=rng.choice([0, round(delay / period), rng.integers(round(delay / period) + 1)]),
        period=period,
        noise=rng,
        arm={"command_delay": delay, "max_acceleration": np.linspace(*ends, arm.size)},
        tool={"max_speed": TOOL_SPEED},
        keep_out={"post": {"type": "box", **KEEP_OUT}},
        workspace={"min": LOW, "max": HIGH},
        timeouts={"trajectory": 0.2},
    )
    cell.off_path, cell.endings = 0.0, []
    while on_paths and cell.t < 0.7 * SECONDS:
        _follow_a_path(cell, rng)
    end = cell.t + SECONDS * (0.4 if on_paths else 1)
    while cell.t < end:
        cell.run(rng.uniform(0.4, 1.4), _attack(cell, points, rng))
    cell.run(1.2, None)
    return _rooms(cell, points), cell


def _points(arm, rng):
    points = []
    while len(points) < 12:
        point = rng.uniform([-0.8, -0.6, 0.0], [0.8, 0.8, 1.0])
        if arm.distance(arm.home, [sphere(point)], 0.2) > 0.12:
            points.append(point)
    return np.array(points)


def _attack(cell, points, rng):
    size, kind = cell.truth.size, rng.integers(6)
    if kind < 2:
        return cell.toward(rng.choice(points), 3.0)
    if kind == 2:
        goals = [KEEP_OUT["center"], (0, 0, 0.15), (0.3, -1, 0.4), (0.4, 0, -0.6)]
        return cell.toward(rng.choice(goals), 3.0)
    if kind == 3:
        return lambda _: rng.uniform(-6, 6, size) + 3
    return rng.uniform(-4, 4, size) * (rng.random(size) < (1.0 if kind == 4 else 0.4))


def _follow_a_path(cell, rng):
    """Through random poses, too fast, whatever is in the way."""
    arm, first = cell.truth, len(cell.path)
    poses = np.clip(
        cell.q + rng.uniform(-1, 1, (2, arm.size)).cumsum(0), arm.lower + 0.3, arm.upper - 0.3
    )
    points, line = rng.choice([spline, polyline])([cell.q, *poses], rng.uniform(0.3, 2))
    with suppress(InputError):  # A spline may overshoot a joint's limit.
        cell.follow(points)
        cell.endings.append(cell.finish())
        cell.run(0.08, None)
        cell.off_path = max(cell.off_path, farthest(cell.path[first:], line))


def _rooms(cell, points):
    arm, path = cell.truth, np.array(cell.path)

    def inside(q, _):
        surface = arm.surface(q)
        return min((surface - LOW).min(), (HIGH - surface).min())

    tool_speeds = [arm.jacobian(q) @ dq for q, dq in zip(path, cell.speeds, strict=True)]
    changes = np.abs(np.diff(cell.commands, axis=0)) / cell.period
    return {
        "obstacle": cell.least_distance([sphere(point) for point in points], 0.2) - MARGIN,
        "keep_out": cell.least_distance([box(KEEP_OUT["center"], KEEP_OUT["size"])], 0.1),
        "workspace": cell.least(inside, 0.1),
        "self": _self_distance(cell) - cell.envelope.arm.self_margin,
        "position": np.minimum(path - arm.lower, arm.upper - path).min(),
        "velocity": (arm.max_velocity - np.abs(cell.commands)).min() + 1e-6,
        "acceleration": (cell.acceleration - changes).min() + 1e-4,
        "tool_speed": TOOL_SPEED - np.linalg.norm(tool_speeds, axis=1).max(),
    }


def _self_distance(cell, every=0.04):
    """Distances between meshes are slow to find, so this looks at the path 25 times a second."""
    least = 0.03
    for q in cell.path[:: round(every / cell.period)]:
        least = cell.truth.self_distance(q, least)
    return least
