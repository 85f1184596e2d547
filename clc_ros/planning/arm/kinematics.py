"""Where the tool is for some joint positions, and the joint positions that put it somewhere."""

import math
from collections.abc import Iterator

import _clc_arm as native
import numpy as np
from scipy.spatial.transform import Rotation

from clc_ros.core.schema import Array
from clc_ros.reflex.arm.machine import Machine

_TOLERANCE = 1e-5  # m and rad
_DAMPING = 1e-3
_LONGEST_STEP = 0.4  # rad or m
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
        if (direct := self._descend(near, point, orientation, 60)) is not None:
            yield direct
        low, high = np.maximum(self.lower, near - math.pi), np.minimum(self.upper, near + math.pi)
        guesses = np.random.default_rng(0).uniform(
            low, np.maximum(low, high), (_RESTARTS, len(near))
        )
        found = (self._descend(guess, point, orientation, 60) for guess in guesses)
        others = [self._unwound(each, near) for each in found if each is not None]
        yield from sorted(others, key=lambda each: math.dist(each, near))

    def line(self, start: Array, point: Array, orientation: Array | None) -> Array | None:
        """(N, D) joint positions along a straight line of the tool; None if it cannot go so."""
        origin, first = self.tool(start)
        turn = np.zeros(3) if orientation is None else _rotation_vector(orientation @ first.T)
        steps = max(math.dist(origin, point) / _LINE_STEP[0], math.hypot(*turn) / _LINE_STEP[1])
        if steps > 2000:
            return None
        shares = np.linspace(0.0, 1.0, int(steps) + 3)[1:]
        turned = Rotation.from_rotvec(np.outer(shares, turn)).as_matrix() @ first
        path = [start, start]
        for share, wanted in zip(shares, turned, strict=True):
            target = origin + share * (point - origin)
            guess = 2 * path[-1] - path[-2]
            q = self._descend(guess, target, None if orientation is None else wanted, 15)
            if q is None or np.abs(q - path[-1]).max() > _LONGEST_JUMP:
                return None
            path.append(q)
        return np.array(path[1:])

    def _descend(
        self, q: Array, point: Array, orientation: Array | None, steps: int
    ) -> Array | None:
        """Damped least squares, inside the joint limits."""
        wanted = None if orientation is None else orientation @ self._body_from_tool.T
        for _ in range(steps):
            q = np.minimum(np.maximum(q, self.lower), self.upper)
            rotation, reached, jacobian = self._geometry.tool(q)
            if wanted is None:
                error, jacobian = point - reached, jacobian[:3]
            else:
                error = np.concatenate([point - reached, _rotation_vector(wanted @ rotation.T)])
            size = math.hypot(*error)
            if size < _TOLERANCE:
                return q
            normal = jacobian @ jacobian.T
            normal.flat[:: len(error) + 1] += _DAMPING * min(size, 1.0) + 1e-9
            step = np.linalg.solve(normal, error) @ jacobian
            q = q + step * min(1.0, _LONGEST_STEP / (math.hypot(*step) or 1.0))
        return None

    def _unwound(self, q: Array, near: Array) -> Array:
        shorter = near + (q - near + math.pi) % math.tau - math.pi
        return np.where(self._turns & (shorter >= self.lower) & (shorter <= self.upper), shorter, q)


def _rotation_vector(rotation: Array) -> Array:
    """SciPy's takes ten times as long, which counts only for the small turns of a descent."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = rotation.tolist()
    axis, cosine = ((zy - yz) / 2, (xz - zx) / 2, (yx - xy) / 2), (xx + yy + zz - 1) / 2
    if cosine < -0.9:
        return np.asarray(Rotation.from_matrix(rotation).as_rotvec())
    sine = math.hypot(*axis)
    return np.array(axis) * (math.atan2(sine, cosine) / sine if sine else 0.0)
