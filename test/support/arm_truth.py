"""Arms as Pinocchio and coal see them: a judge that shares no numbers with the reflex."""

import itertools
import sys
from functools import cache
from pathlib import Path

import numpy as np

from clc_ros.reflex.arm import libraries

coal, pin = libraries.coal(), libraries.pinocchio()

SHARE = next(
    path
    for entry in sys.path
    if (path := Path(entry, "cmeel.prefix/share")).joinpath("example-robot-data").is_dir()
)
ROBOTS = SHARE / "example-robot-data/robots"
# Each URDF, its number of arm joints, its tool's link and a pose in the open.
ARMS = {
    "ur5": (
        ROBOTS / "ur_description/urdf/ur5_robot.urdf",
        6,
        "tool0",
        [0.0, -1.3, 1.4, -1.7, -1.57, 0.0],
    ),
    "panda": (
        ROBOTS / "panda_description/urdf/panda.urdf",
        7,
        "panda_hand_tcp",
        [0.0, -0.4, 0.0, -2.0, 0.0, 1.8, 0.8],
    ),
    "gantry": (Path(__file__).with_name("arm_gantry.urdf"), 4, "tip", [0.1, 0.3, 0.4, 0.8]),
}


class Truth:
    def __init__(self, urdf, size, tool, home):
        self.urdf, self.size, self.tool, self.home = urdf, size, tool, np.array(home)
        self.model = pin.buildModelFromUrdf(str(urdf))
        self.shapes = pin.buildGeomFromUrdf(
            self.model, str(urdf), pin.COLLISION, package_dirs=[str(SHARE)]
        )
        self.data, self.placed = self.model.createData(), self.shapes.createData()
        self.joints = list(self.model.names)[1 : size + 1]
        bounded = np.array(self.model.nqs[1 : size + 1]) == 1
        at = list(self.model.idx_qs[1 : size + 1])
        self.lower = np.where(bounded, self.model.lowerPositionLimit[at], -np.inf)
        self.upper = np.where(bounded, self.model.upperPositionLimit[at], np.inf)
        self.max_velocity = self.model.velocityLimit[:size]
        self.objects = list(self.shapes.geometryObjects)
        self.bodies = [min(each.parentJoint, size) for each in self.objects]
        for each in self.objects:
            each.geometry.computeLocalAABB()

    def configuration(self, q, fingers=0.04):
        rest = np.full(self.model.nv - self.size, fingers)
        return pin.integrate(self.model, pin.neutral(self.model), np.r_[q, rest])

    def place(self, q):
        """The body, shape and placement of each collision object."""
        pin.updateGeometryPlacements(
            self.model, self.data, self.shapes, self.placed, self.configuration(q)
        )
        return [
            (body, each.geometry, coal.Transform3s(at.rotation, at.translation))
            for body, each, at in zip(self.bodies, self.objects, self.placed.oMg, strict=True)
        ]

    def tool_pose(self, q):
        pin.framesForwardKinematics(self.model, self.data, self.configuration(q))
        return self.data.oMf[self.model.getFrameId(self.tool)].copy()

    def tool_position(self, q):
        return self.tool_pose(q).translation.copy()

    def jacobian(self, q):
        frame, axes = self.model.getFrameId(self.tool), pin.LOCAL_WORLD_ALIGNED
        full = pin.computeFrameJacobian(self.model, self.data, self.configuration(q), frame, axes)
        return full[:3, : self.size]

    def along(self, q, velocity):
        """Joint velocities that give the tool this velocity."""
        jacobian = self.jacobian(q)
        return jacobian.T @ np.linalg.solve(jacobian @ jacobian.T + 1e-3 * np.eye(3), velocity)

    def distance(self, q, others, within=np.inf):
        """From the moving links to (shape, placement) pairs; `within` if it is more than that."""
        moving = [(shape, at) for body, shape, at in self.place(q) if body]
        return nearest(itertools.product(moving, others), within)

    def self_distance(self, q, within=np.inf):
        """Between links that are not neighbours."""
        pairs = itertools.combinations(self.place(q), 2)
        return nearest([(a[1:], b[1:]) for a, b in pairs if abs(a[0] - b[0]) > 1], within)

    def surface(self, q, moving=True):
        """(N, 3) vertices of the meshes, corners of the boxes, and points on the round shapes."""
        return np.vstack(
            [
                _outline(shape) @ at.getRotation().T + at.getTranslation()
                for body, shape, at in self.place(q)
                if body or not moving
            ]
        )


def nearest(pairs, within):
    for (a, a_at), (b, b_at) in pairs:
        centres = a_at.transform(a.aabb_center) - b_at.transform(b.aabb_center)
        if np.sqrt(centres @ centres) - a.aabb_radius - b.aabb_radius < within:
            found = coal.distance(a, a_at, b, b_at, coal.DistanceRequest(), coal.DistanceResult())
            within = min(within, found)
    return within


def _outline(shape):
    if isinstance(shape, coal.Box):
        return np.array(list(itertools.product((-1, 1), repeat=3))) * shape.halfSide
    if isinstance(shape, coal.Cylinder):
        angles, ends = np.linspace(0, 2 * np.pi, 60), (-shape.halfLength, 0, shape.halfLength)
        ring = shape.radius * np.column_stack([np.cos(angles), np.sin(angles)])
        return np.array([[x, y, z] for x, y in ring for z in ends])
    if isinstance(shape, coal.Sphere):
        return shape.radius * directions(300)
    return np.array(shape.vertices())


def directions(count):
    """(count, 3) unit vectors, evenly spread."""
    z, turn = 1 - (2 * np.arange(count) + 1) / count, np.arange(count) * np.pi * (3 - np.sqrt(5))
    return np.column_stack(
        [np.sqrt(1 - z * z) * np.cos(turn), np.sqrt(1 - z * z) * np.sin(turn), z]
    )


def _at(shape, centre):
    shape.computeLocalAABB()
    return shape, coal.Transform3s(np.eye(3), np.array(centre, dtype=float))


def sphere(centre, radius=1e-6):
    return _at(coal.Sphere(radius), centre)


def box(centre, size):
    return _at(coal.Box(*size), centre)


@cache
def truth(name):
    return Truth(*ARMS[name])
