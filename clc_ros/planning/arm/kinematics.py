"""Where the tool is for some joint positions, and the joint positions that put it somewhere."""

import math
from collections.abc import Iterator

import _clc_arm as native
import numpy as np

from clc_ros.core.schema import Array
from clc_ros.reflex.arm.machine import Machine

_RESTARTS = 60
_LINE_STEP = 0.015, 0.05  # m and rad between the waypoints of a straight line
_LONGEST_JUMP = 0.35  # rad between them; more means a singularity
_INSIDE_LIMITS = 0.02  # rad or m


class Kinematics:
    """An orientation is (3, 3), from the tool's frame to the world. None leaves it free."""

    def __init__(self, machine: Machine) -> None:
        self._geometry = native.Geometry(machine.native, machine.cover([]))
        self._body_from_tool = machine.tool.body_from_frame[:3, :3]
        self._point = np.array(machine.settings.tool.point)
        inside = np.minimum(_INSIDE_LIMITS, (machine.upper - machine.lower) / 4)
        self.lower, self.upper = machine.lower + inside, machine.upper - inside
        joints, order = machine.native["joints"], machine.native["order"]
        self._turns = np.array([not joints[i].prismatic for i in order])

    def tool(self, q: Array) -> tuple[Array, Array]:
        """The tool point and the orientation."""
        rotation, point, _ = self._geometry.tool(q)
        return point, rotation @ self._body_from_tool

    def frame(self, q: Array) -> Array:
        """(4, 4) from the tool's frame to the world."""
        point, orientation = self.tool(q)
        pose = np.eye(4)
        pose[:3, :3], pose[:3, 3] = orientation, point - orientation @ self._point
        return pose

    def solutions(self, near: Array, point: Array, orientation: Array | None) -> Iterator[Array]:
        """First the one that is reached from `near`, if any, and then others, nearest first."""
        if (direct := self._descend(near, point, orientation)) is not None:
            yield direct
        low, high = np.maximum(self.lower, near - math.pi), np.minimum(self.upper, near + math.pi)
        guesses = np.random.default_rng(0).uniform(
            low, np.maximum(low, high), (_RESTARTS, len(near))
        )
        found = (self._descend(guess, point, orientation) for guess in guesses)
        others = [self._unwound(each, near) for each in found if each is not None]
        yield from sorted(others, key=lambda each: math.dist(each, near))

    def line(self, start: Array, point: Array, orientation: Array | None) -> Array | None:
        """(N, D) joint positions along a straight line of the tool; None if it cannot go so."""
        origin, first = self.tool(start)
        cosine = 1.0 if orientation is None else (float(np.vdot(orientation, first)) - 1) / 2
        turn = math.acos(min(max(cosine, -1.0), 1.0))
        steps = max(math.dist(origin, point) / _LINE_STEP[0], turn / _LINE_STEP[1])
        path = self._along(start, point, orientation, int(steps) + 2, 15) if steps <= 2000 else None
        return None if path is None or np.abs(path[1:] - path[:-1]).max() > _LONGEST_JUMP else path

    def _descend(self, q: Array, point: Array, orientation: Array | None) -> Array | None:
        path = self._along(q, point, orientation, 1, 60)
        return None if path is None else path[-1]

    def _along(
        self, q: Array, point: Array, orientation: Array | None, count: int, most_steps: int
    ) -> Array | None:
        body = None if orientation is None else orientation @ self._body_from_tool.T
        return self._geometry.line(q, point, body, count, self.lower, self.upper, most_steps)

    def _unwound(self, q: Array, near: Array) -> Array:
        shorter = near + (q - near + math.pi) % math.tau - math.pi
        return np.where(self._turns & (shorter >= self.lower) & (shorter <= self.upper), shorter, q)
