"""A velocity-controlled arm with delay, limited acceleration and noise, behind a reflex."""

import json
from collections import deque
from functools import cache

import numpy as np

from clc_ros.reflex import ArmReflex
from clc_ros.reflex.arm import ArmEnvelope
from support.arm_truth import truth

MARGIN, PERIOD, ACCELERATION = 0.05, 0.008, 8.0
NOTHING = np.empty((0, 3))


def settings(name, **sections):
    arm = truth(name)
    values = {
        "robot": "arm",
        "arm": {
            "urdf": str(arm.urdf),
            "joints": arm.joints,
            "max_acceleration": [ACCELERATION] * arm.size,
            "command_delay": PERIOD,
        },
        "obstacles": {"margin": MARGIN, "timeout": 0.5},
        "tool": {"frame": arm.tool},
    }
    return values | {
        key: values.get(key, {}) | each if isinstance(each, dict) else each
        for key, each in sections.items()
    }


def envelope(name, **sections):
    return _envelope(json.dumps(settings(name, **sections), default=np.ndarray.tolist))


@cache
def _envelope(text):
    return ArmEnvelope.model_validate(json.loads(text))


class Cell:
    """`lag` is the true delay in ticks. `points` and `people` may be functions of the cell."""

    def __init__(self, name, q=None, points=NOTHING, lag=1, period=PERIOD, noise=None, **sections):
        self.truth, self.envelope = truth(name), envelope(name, **sections)
        self.reflex = ArmReflex(self.envelope)
        self.q = np.array(self.truth.home if q is None else q, dtype=float)
        self.dq = np.zeros_like(self.q)
        self.points, self.people, self.period, self.noise = points, None, period, noise
        self.acceleration = np.array(self.envelope.arm.max_acceleration)
        self.in_flight = deque([self.dq] * lag)
        self.t, self.path, self.speeds, self.decisions = 0.0, [], [], []

    def run(self, seconds, request):
        """`request` is a command, None, or a function of q. Returns the last decision."""
        for _ in range(round(seconds / self.period)):
            self._sense()
            q, dq = self.q, self.dq
            if self.noise:
                q = q + self.noise.uniform(-3e-4, 3e-4, len(q))
                dq = dq + self.noise.uniform(-0.02, 0.02, len(q))
            self.apply(
                self.reflex.step(self.t, q, dq, request(q) if callable(request) else request)
            )
        return self.decisions[-1]

    def apply(self, decision):
        self.in_flight.append(decision.command)
        most = self.acceleration * self.period
        self.dq = self.dq + np.clip(self.in_flight.popleft() - self.dq, -most, most)
        self.q = self.q + self.period * self.dq
        self.t += self.period
        self.path.append(self.q)
        self.speeds.append(self.dq)
        self.decisions.append(decision)

    def toward(self, goal, speed=1.0):
        def request(q):
            error = 8 * (goal - self.truth.tool_position(q))
            return self.truth.along(q, error * min(1, speed / max(np.linalg.norm(error), 1e-9)))

        return request

    @property
    def commands(self):
        return np.array([each.command for each in self.decisions])

    @property
    def causes(self):
        return {cause for each in self.decisions for cause in each.causes}

    @property
    def tool(self):
        return self.truth.tool_position(self.q)

    def least(self, distance, within, lever=1.5):
        """The least of `distance(q, within)` on the path, up to `within`.

        A pose is skipped only if the arm cannot have come nearer than the least so far, since no
        point of it is more than `lever` metres from a joint.
        """
        least, slack, before = within, 0.0, self.path[0]
        for q in self.path:
            slack -= lever * np.abs(q - before).sum()
            before = q
            if slack <= 0:
                found = distance(q, least + 0.1)
                least = min(least, found)
                slack = found - least + 1e-4
        return least

    def least_distance(self, others, within=0.3):
        return self.least(lambda q, limit: self.truth.distance(q, others, limit), within)

    def _sense(self):
        if len(self.path) % 4:
            return
        if self.points is not None:
            points = self.points(self) if callable(self.points) else self.points
            self.reflex.set_obstacles(points, self.t)
        if self.people:
            self.reflex.set_people(*self.people(self), self.t)
