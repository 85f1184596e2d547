"""Point-mass vehicles steered at obstacles and the fence, judged by their own true positions."""

from collections import deque
from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from clc_ros.core.parameters import flatten
from clc_ros.reflex import DroneReflex
from clc_ros.reflex.envelope import Envelope

SUBSTEP = 0.005
ZONES = {
    "geofence__polygon": [-9, -11, 9, -8, 11, 9, 2, 9, 0, 3, -2, 9, -11, 8],
    "geofence__keep_out__box": {"min": [3, -5, 0], "max": [6, -2, 4]},
    "geofence__keep_out__wedge": {"polygon": [-7, -5, -3, -4, -6, 0]},
}


def envelope(**overrides):
    """The smallest valid envelope. `vehicle__braking=2` overrides `vehicle.braking`."""
    values = {
        "robot": "drone",
        "vehicle.radius": 0.3,
        "vehicle.max_speed": 5.0,
        "vehicle.braking": 3.0,
        "vehicle.response_time": 0.45,
        "vehicle.command_delay": 0.1,
        "geofence.min": [-20, -20, 0.5],
        "geofence.max": [20, 20, 10],
        "obstacles.margin": 0.2,
        "obstacles.range": 20.0,
        "obstacles.timeout": 0.5,
    }
    overrides = {name.replace("__", "."): value for name, value in overrides.items()}
    return Envelope.from_yaml(None, overrides=dict(flatten(values | overrides)))


class PointMass:
    """Integrated in small steps, so it shares no formula with the reflex."""

    def __init__(
        self, position, lag=0.45, acceleration=3.0, delay=0.1, wind=(0, 0, 0), attitude_lag=0.0
    ):
        self.position = np.array(position, dtype=float)
        self.velocity = np.zeros(3)
        self.lag, self.acceleration, self.wind = lag, acceleration, np.array(wind)
        self.attitude_lag, self.thrust = attitude_lag, np.zeros(3)
        self.in_flight = deque([np.zeros(3)] * round(delay / SUBSTEP))

    def fly(self, command, duration):
        for _ in range(round(duration / SUBSTEP)):
            self.in_flight.append(command)
            wanted = (self.in_flight.popleft() + self.wind - self.velocity) / self.lag
            size = np.sqrt(wanted @ wanted)
            wanted *= min(1.0, self.acceleration / max(size, 1e-12))
            self.thrust += (wanted - self.thrust) * SUBSTEP / max(self.attitude_lag, SUBSTEP)
            change = self.thrust * SUBSTEP
            self.position = self.position + (self.velocity + change / 2) * SUBSTEP
            self.velocity = self.velocity + change
            yield self.position


@dataclass
class Run:
    positions: np.ndarray  # At every substep.
    velocities: np.ndarray  # At every tick, as are the decisions.
    decisions: list


def fly(reflex, vehicle, points, steer, seconds, period=0.02, noise=None):
    """`noise` is a random generator, for errors of up to 2 cm and 3 cm/s along each axis."""
    positions, velocities, decisions = [], [], []
    for tick in range(round(seconds / period)):
        t = tick * period
        if tick % 4 == 0:
            reflex.set_obstacles(points, t)
        error = noise.uniform(-1, 1, (2, 3)) if noise else np.zeros((2, 3))
        state = vehicle.position + 0.02 * error[0], vehicle.velocity + 0.03 * error[1]
        decisions.append(reflex.step(t, *state, steer(t, vehicle)))
        positions += vehicle.fly(decisions[-1].command, period)
        velocities.append(vehicle.velocity)
    return Run(np.array(positions), np.array(velocities), decisions)


def wall(x, ys=(-6, 6), zs=(0, 8), spacing=0.1):
    y, z = np.meshgrid(*(np.arange(low, high + 1e-9, spacing) for low, high in (ys, zs)))
    return np.column_stack([np.full(y.size, float(x)), y.ravel(), z.ravel()])


def _clutter(rng):
    parts = [rng.uniform([-9, -9, 0], [9, 9, 8], (rng.integers(1, 15), 3))]
    for _ in range(rng.integers(0, 4)):
        ball = rng.normal(size=(200, 3))
        ball *= rng.uniform(0.3, 1.5) / np.linalg.norm(ball, axis=1, keepdims=True)
        parts.append(ball + rng.uniform([-8, -8, 1], [8, 8, 7]))
    for _ in range(rng.integers(0, 3)):
        angle = rng.uniform(0, 2 * np.pi)
        cos, sin = np.cos(angle), np.sin(angle)
        panel = wall(rng.uniform(2, 8), (-3, 3), (0, 7), 0.25)
        parts.append(panel @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]))
    return np.vstack(parts)


def adversarial_run(seed, make_reflex=DroneReflex, seconds=10.0):
    """Returns the least room left to any margin (negative is a breach), and the run."""
    rng = np.random.default_rng(seed)
    braking, lag, delay, speed = 3.0, 0.45, 0.1, 5.0
    if seed % 2:
        braking, lag = rng.uniform(1.5, 6), rng.uniform(0.2, 0.8)
        delay, speed = SUBSTEP * rng.integers(0, 50), rng.uniform(2, 10)
    low, high = np.array([-10, -10, 0.5]), np.array([10, 10, 8])
    rough, zoned = seed % 4 >= 2, seed % 3 == 2
    wind = rng.uniform(0, 0.6) * rough
    limits = envelope(
        **ZONES if zoned else {},
        vehicle__wind_drift=wind,
        vehicle__braking=braking,
        vehicle__response_time=lag,
        vehicle__command_delay=delay,
        vehicle__max_speed=speed,
        geofence__min=list(low),
        geofence__max=list(high),
        obstacles__range=60.0,
        obstacles__max_points=5000,
    )

    def between(slowest, quickest):
        return rng.choice([slowest, quickest, rng.uniform(*sorted((slowest, quickest)))])

    points = _clutter(rng)
    tree = cKDTree(points)
    while (
        tree.query(start := rng.uniform(low + 0.3, high - 0.3))[0] < 0.8 + 2 * wind
        or limits.geofence.room(start[None])[0] < 0.3 + 2 * wind
    ):
        pass
    # Tilting from one side to the other takes two attitude lags, which the delay has to cover.
    attitude_lag = rng.uniform(0, delay / 2) * rough
    gust = rng.normal(size=3)
    response = between(lag, 0.1), between(braking, 12.0), between(delay - 2 * attitude_lag, 0.0)
    vehicle = PointMass(start, *response, wind * gust / np.linalg.norm(gust), attitude_lag)
    aim = {"until": 0.0}

    def steer(t, vehicle):
        if t >= aim["until"]:
            at_point = rng.random() < 0.65
            target = points[rng.integers(len(points))] if at_point else rng.normal(size=3) * 40
            aim.update(target=target, until=t + rng.choice([0.1, 0.6, 2.0, 4.0]))
        direction = aim["target"] - vehicle.position
        return direction / np.linalg.norm(direction) * speed * 1.2

    period = rng.choice([0.01, 0.02, 0.02, 0.05])
    run = fly(make_reflex(limits), vehicle, points, steer, seconds, period, rng if rough else None)
    to_points = tree.query(run.positions)[0].min() - 0.5
    to_fence = limits.geofence.room(run.positions).min() - 1e-9
    return min(to_points, to_fence), run
