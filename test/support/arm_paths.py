"""Trajectories for the tests, an arm that follows them, and how far it was from one."""

from collections import deque
from types import SimpleNamespace

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.spatial import cKDTree

from clc_ros.core.tool import ToolState
from clc_ros.reflex.arm.tooling import native_setup
from clc_ros.reflex.arm.trajectory import Trajectory, Waypoint
from support.arm_cell import Cell


class Driven(Cell):
    """With either controller. The one for positions sags by `sag`, and can be `blocked`."""

    def __init__(self, output, name="ur5", **options):
        super().__init__(name, **options)
        self.output, self.sag, self.blocked = output, 0.0, False
        positional = output == "position"
        self.targets = deque([self.q] * len(self.in_flight))
        if positional:
            self.in_flight.clear()
        self.reflex._exchange(
            native_setup(self.envelope.machine, ToolState(), positional=positional)
        )
        self.run(0.1, None)

    def apply(self, decision):
        if self.output == "velocity":
            super().apply(decision)
            return
        self.targets.append(decision._position)
        wanted = (self.targets.popleft() - self.sag - self.q) / self.period
        self.dq = wanted * (not self.blocked)
        super().apply(SimpleNamespace(command=self.dq))
        self.decisions[-1] = decision

    def follow(self, points, **options):
        self.trajectory = Trajectory(self.envelope.machine, self.truth.joints, points)
        self.reflex._follow(self.trajectory.path(**options))

    def finish(self):
        """Why it did not arrive."""
        began = self.t
        while (progress := self.reflex._progress())["outcome"] == "running":
            assert self.t < began + 30
            self.run(self.period, None)
        self.duration = progress["ended"] - progress["began"]
        return self.trajectory.explain(progress)


def spline(corners, seconds, count=40, order=3):
    """A smooth motion through the corners, as points with `order` derivatives from position on."""
    curve = CubicSpline(np.linspace(0, seconds, len(corners)), corners, bc_type="clamped")
    points = [
        Waypoint(t, *(curve(t, nu).tolist() for nu in range(order)))
        for t in np.linspace(0, seconds, count)
    ]
    return points, curve(np.linspace(0, seconds, 40_000))


def polyline(corners, seconds):
    times = np.linspace(0, seconds, len(corners))
    fine = np.linspace(0, seconds, 40_000)
    line = np.column_stack([np.interp(fine, times, each) for each in np.transpose(corners)])
    return [Waypoint(t, list(q)) for t, q in zip(times, corners, strict=True)], line


def farthest(poses, line):
    return cKDTree(line).query(poses)[0].max()
