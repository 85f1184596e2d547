"""The arm as the native core takes it. Body 0 is the base, and joint j carries body j + 1."""

from dataclasses import dataclass

import numpy as np

from clc_ros.core.rotations import from_rpy
from clc_ros.core.schema import Array
from clc_ros.core.world import Box, Cylinder, Shape
from clc_ros.reflex.arm import balls, hulls
from clc_ros.reflex.arm.hulls import Hull


@dataclass(frozen=True)
class Joint:
    """It turns about, or slides along, the z axis of a frame that is given in the body before."""

    rotation: Array
    origin: Array
    prismatic: bool
    stroke: float  # m; the farthest that it slides from zero.


@dataclass(frozen=True)
class Part:
    """A convex piece of a link, in the frame of its body, with the (N, 4) spheres that cover it."""

    link: str
    body: int
    hull: Hull
    balls: Array

    @classmethod
    def covered(cls, link: str, body: int, hull: Hull, tolerance: float) -> "Part":
        return cls(link, body, hull, balls.cover(hull, tolerance) if body else np.empty((0, 4)))


@dataclass(frozen=True)
class Frame:
    body: int
    body_from_frame: Array

    def part(self, name: str, shape: Shape, tolerance: float) -> Part:
        """A shape that is given in this frame."""
        yaw = 0.0
        if isinstance(shape, Box):
            hull, yaw = hulls.box(np.array(shape.size) / 2), shape.yaw
        elif isinstance(shape, Cylinder):
            hull = hulls.cylinder(shape.radius, shape.height / 2)
        else:
            hull = hulls.capsule(shape.radius, 0.0)
        body_from_shape = self.body_from_frame @ transform(shape.center, (0.0, 0.0, yaw))
        return Part.covered(name, self.body, hull.moved(body_from_shape), tolerance)


def transform(xyz: tuple[float, ...], rpy: tuple[float, ...]) -> Array:
    """(4, 4) from an origin and a roll, pitch and yaw, as a URDF gives them."""
    result = np.eye(4)
    result[:3, :3], result[:3, 3] = from_rpy(*rpy), xyz
    return result
