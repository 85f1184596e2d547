"""Seeded tasks: a path that is known to be safe, with obstacles close by, and a hasty pilot."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.spatial import cKDTree
from support.point_mass import SUBSTEP, PointMass, envelope, wall

from clc_ros.reflex.envelope import Envelope

LOW, HIGH = np.array([-10, -10, 0.5]), np.array([10, 10, 8.0])
KEEP = 0.5  # m, radius and margin
POSITION_ERROR = 0.1  # m, configured for the noise and the wind below
POSITION_NOISE, VELOCITY_NOISE = 0.01, 0.02  # Standard deviations, cut off at twice that.
WIND = 0.1  # m/s, at most, by which the wind moves the vehicle off its command
PERIOD = 0.02  # s
SPACING = 0.05  # m between the points of a path
ARRIVED = 0.3  # m from the goal
LEAST_PACE = 0.5  # m/s; a slower flight has not completed its task


@dataclass(frozen=True)
class Course:
    seed: int
    limits: Envelope
    vehicle: dict  # The true values, which no filter is told.
    path: np.ndarray
    points: np.ndarray
    room: float  # m from the path to the nearest margin
    look_ahead: float  # m


def course(seed):
    """Odd seeds have bounds of their own. The vehicle is at either extreme, or in between."""
    rng = np.random.default_rng(seed)
    braking, lag, delay, speed = 3.0, 0.45, 0.1, 5.0
    if seed % 2:
        braking, lag = rng.uniform(1.5, 6), rng.uniform(0.2, 0.8)
        delay, speed = SUBSTEP * rng.integers(0, 50), rng.uniform(2, 10)
    limits = envelope(
        vehicle__braking=braking,
        vehicle__response_time=lag,
        vehicle__command_delay=delay,
        vehicle__max_speed=speed,
        vehicle__position_error=POSITION_ERROR,
        geofence__min=list(LOW),
        geofence__max=list(HIGH),
        obstacles__range=60.0,
        obstacles__max_points=5000,
    )

    def between(slowest, quickest):
        return rng.choice([slowest, quickest, rng.uniform(*sorted((slowest, quickest)))])

    vehicle = {
        "lag": between(lag, limits.vehicle.min_response_time),
        "acceleration": between(braking, limits.vehicle.max_acceleration),
        "delay": between(delay, 0.0),
        "wind": _unit(rng.normal(size=3) * [1, 1, 0]) * rng.uniform(0, WIND),
    }
    room, look_ahead = rng.uniform(0.3, 0.8), rng.uniform(1.0, 2.5)
    corners = _corners(rng, room)
    legs = pairwise(corners)
    path = np.vstack([np.linspace(a, b, round(np.linalg.norm(b - a) / SPACING)) for a, b in legs])
    points = _obstacles(rng, corners, path, KEEP + room)
    return Course(seed, limits, vehicle, path, points, room, look_ahead)


def fly(course, guard, speed=None, look_ahead=None):
    """`guard(t, position, velocity, request)` gives the command. Only true positions are judged.

    The pilot aims at full speed for the point `look_ahead` further along the path, so it cuts
    every corner and brakes for none.
    """
    rng, path = np.random.default_rng([course.seed, 1]), course.path
    vehicle = PointMass(path[0], **course.vehicle)
    speed = speed or course.limits.vehicle.max_speed
    ahead = round((look_ahead or course.look_ahead) / SPACING)
    reached, positions, seconds = 0, [], None
    for tick in range(round(len(path) * SPACING / LEAST_PACE / PERIOD)):
        noise = rng.normal(size=(2, 3)).clip(-2, 2)
        position = vehicle.position + POSITION_NOISE * noise[0]
        velocity = vehicle.velocity + VELOCITY_NOISE * noise[1]
        reached += np.square(path[reached : reached + ahead] - position).sum(axis=1).argmin()
        request = speed * _unit(path[min(reached + ahead, len(path) - 1)] - position)
        if reached + ahead >= len(path):  # Else it would circle the goal.
            request *= min(1.0, np.linalg.norm(path[-1] - position) / speed)
        positions += vehicle.fly(guard(tick * PERIOD, position, velocity, request), PERIOD)
        if reached + ahead >= len(path) and np.linalg.norm(path[-1] - vehicle.position) < ARRIVED:
            seconds = (tick + 1) * PERIOD
            break
    positions = np.array(positions)
    to_points = cKDTree(course.points).query(positions)[0].min() - KEEP
    room = min(to_points, (positions - LOW).min(), (HIGH - positions).min())
    return {"room": room, "seconds": seconds, "share": reached / len(path)}


def _unit(vector):
    return vector / np.sqrt(vector @ vector)


def _corners(rng, room):
    """Four legs of 4 to 9 m, with turns of up to 120 degrees."""
    low, high = LOW + room, HIGH - room
    corners = [rng.uniform(low, high)]
    while len(corners) < 5:
        leg = _unit(rng.normal(size=3) * [1, 1, 0.3]) * rng.uniform(4, 9)
        gentle = len(corners) < 2 or _unit(leg) @ _unit(corners[-1] - corners[-2]) > -0.5
        if gentle and (low <= corners[-1] + leg).all() and (corners[-1] + leg <= high).all():
            corners.append(corners[-1] + leg)
        elif rng.random() < 0.01:  # It may be in a corner of the fence with no way on.
            corners = [rng.uniform(low, high)]
    return np.array(corners)


def _obstacles(rng, corners, path, clear):
    """A ball inside each turn, a wall beyond it, and a window on one leg: all up to `clear`."""
    parts = [rng.uniform(LOW, HIGH, (20, 3))]
    for before, corner, after in zip(corners, corners[1:], corners[2:], strict=False):
        coming, going = _unit(corner - before), _unit(after - corner)
        radius, sine = rng.uniform(0.3, 1.0), np.linalg.norm(coming + going) / 2
        centre = corner + _unit(going - coming) * (clear + radius + 0.01) / sine
        ball = rng.normal(size=(120, 3))
        parts.append(centre + radius * ball / np.linalg.norm(ball, axis=1, keepdims=True))
        parts.append(_panel(corner + coming * (clear + 0.01), coming, 2.0))
    leg = rng.integers(len(corners) - 1)
    start, end = corners[leg : leg + 2]
    parts.append(_panel((start + end) / 2, _unit(end - start), 2.5))
    points = np.vstack(parts)
    return points[cKDTree(path).query(points)[0] >= clear]


def _panel(centre, normal, half):
    across = _unit(np.cross(normal, [0, 0, 1]))
    axes = np.array([normal, across, np.cross(normal, across)])
    return centre + wall(0, (-half, half), (-half, half), 0.3) @ axes
