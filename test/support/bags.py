"""Real bags of simulated flights, written by the recorder's own writer."""

import numpy as np
from scipy.spatial.transform import Rotation

from clc_ros.core.robot import Command, ReflexReport
from clc_ros.demo import wire
from clc_ros.recorder.definitions import definition, register, typestore
from clc_ros.recorder.flight_recorder import TOPICS
from clc_ros.sim.simulator import PERIOD, Reading
from clc_ros.store import clip_index
from clc_ros.store.clip import Clip, Topic
from support.point_mass import PointMass

AXES = np.vstack([np.eye(3), -np.eye(3)])[[0, 3, 1, 4, 2, 5]]


class PointMassSimulator:
    """A point mass that turns as it flies, so that a mistake of frames shows."""

    def __init__(self, vehicle, noise=0.02, drift=0.0, seed=0):
        self.vehicle, self.noise, self.drift = vehicle, noise, drift
        self.rng, self.t = np.random.default_rng(seed), 100.0

    def step(self, velocity, yaw_rate):
        vehicle = self.vehicle
        list(vehicle.fly(velocity, PERIOD))
        if not velocity.any():
            vehicle.position += self.drift * PERIOD * np.cross([0, 0, 1], vehicle.velocity)
        self.t += PERIOD
        attitude = Rotation.from_euler("xyz", [0.1, -0.2, 0.4 * self.t])
        return Reading(
            self.t,
            vehicle.position + self.rng.normal(0, self.noise / 4, 3),
            attitude.as_matrix(),
            np.roll(attitude.as_quat(), 1),
            vehicle.velocity + self.rng.normal(0, self.noise, 3),
            {},
        )


def point_mass(lag=0.45, acceleration=3.0, delay=0.1, **conditions):
    return PointMassSimulator(PointMass((0, 0, 5), lag, acceleration, delay), **conditions)


def stops(speed, directions=AXES, run=3.0, rest=4.0):
    """The commands of a flight that stops once from each direction."""
    legs = [
        [speed * each] * round(run / PERIOD) + [0 * each] * round(rest / PERIOD)
        for each in directions
    ]
    return np.vstack(legs)


def manual_flight(simulator, commands):
    """Steps for `write_bag`, with no reflex between the pilot and the drone."""
    reading = simulator.step(np.zeros(3), 0.0)
    for velocity in commands:
        report = ReflexReport(reading.t, "pass", (), "flight", velocity, velocity, 0.0, 0.0)
        yield reading, Command(velocity), report
        reading = simulator.step(velocity, 0.0)


def messages(steps, roles=("odom", "cmd_vel"), namespace=""):
    """(topic, type, time, data) for each message of the steps."""
    register(TOPICS["reflex/status"])
    for step in steps:
        for role, data in wire.encode(*step):
            if role in roles:
                yield f"{namespace}/{role}", TOPICS[role], step[0].t, data


def edited(rows, topic, edit):
    """The rows, with `edit(message)` applied on one topic. It may return another message."""
    for name, kind, t, data in rows:
        if name == topic:
            message = typestore().deserialize_cdr(data, kind)
            message = edit(message) or message
            kind = message.__msgtype__
            data = bytes(typestore().serialize_cdr(message, kind))
        yield name, kind, t, data


def write_bag(directory, rows):
    rows = sorted(rows, key=lambda row: row[2])
    kinds = {name: kind for name, kind, *_ in rows}
    topics = {name: Topic(name, kind, False, *definition(kind)) for name, kind in kinds.items()}
    clip = Clip(directory)
    for start in range(0, len(rows), 500):
        batch = [(t, name, data) for name, _, t, data in rows[start : start + 500]]
        clip.append(clip.chunk(batch, topics))
    clip_index.finish(directory, trusted=True)
    clip.release()
    return directory
