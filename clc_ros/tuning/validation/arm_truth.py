"""Distances of a simulated arm, by coal, from the model that the physics engine was given."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np

from clc_ros.core.schema import Array
from clc_ros.core.world import Shape
from clc_ros.reflex.arm import ArmEnvelope, libraries
from clc_ros.sim.arm.model import ArmModel, Solid
from clc_ros.tuning.validation.harness import FAR

coal = libraries.coal()


class ArmTruth:
    """`move` sets the pose to which the distances refer."""

    def __init__(self, envelope: ArmEnvelope) -> None:
        self.model = model = ArmModel(envelope)
        found = [(i, solid) for i, body in enumerate(model.bodies) for solid in body.solids]
        self._bodies = np.array([body for body, _ in found])
        self._local = np.array([solid.pose for _, solid in found])
        self._shapes = [_geometry(solid) for _, solid in found]
        self._middles = np.array([np.append(each.aabb_center, 1.0) for each in self._shapes])
        self._radii = np.array([each.aabb_radius for each in self._shapes])
        mounted = envelope.arm.mounted_links
        self._moving = np.array(
            [i for i, (b, s) in enumerate(found) if b and s.link not in mounted]
        )
        self._pairs = np.array(
            [
                (i, j)
                for (i, (a, first)), (j, (b, second)) in itertools.combinations(enumerate(found), 2)
                if abs(a - b) > 1 and model.masks[first.link] & model.masks[second.link]
            ],
            dtype=int,
        ).reshape(-1, 2)
        limits = [model.bodies[1 + each].limits or (-FAR, FAR) for each in model.order]
        self.lower = np.maximum(np.array(limits)[:, 0], envelope.arm.min_position or -FAR)
        self.upper = np.minimum(np.array(limits)[:, 1], envelope.arm.max_position or FAR)

    def move(self, q: Array) -> Array:
        """Returns the tool point."""
        model = self.model
        frames = [model.bodies[0].pose]
        for body, value in zip(model.bodies[1:], q[np.argsort(model.order)], strict=True):
            frames.append(frames[-1] @ body.pose_at(value))
        self._poses = np.array(frames)[self._bodies] @ self._local
        self._centres = np.einsum("nij,nj->ni", self._poses, self._middles)[:, :3]
        tool: Array = (frames[model.tool_body] @ np.append(model.tool_point, 1.0))[:3]
        return tool

    def clearance(self, shapes: Iterable[Shape]) -> float:
        """From the moving links."""
        least = FAR
        for solid in (Solid.of("", each) for each in shapes):
            other = _geometry(solid), _placement(solid.pose)
            centres = self._centres[self._moving] - solid.pose[:3, 3]
            bounds = (
                np.linalg.norm(centres, axis=1) - self._radii[self._moving] - other[0].aabb_radius
            )
            for index in np.argsort(bounds):
                if bounds[index] >= least:
                    break
                least = min(least, _distance(self._placed(self._moving[index]), other))
        return least

    def self_clearance(self) -> float:
        """Between the links that the engine lets collide."""
        (first, second), least = self._pairs.T, FAR
        bounds = np.linalg.norm(self._centres[first] - self._centres[second], axis=1)
        bounds -= self._radii[first] + self._radii[second]
        for index in np.argsort(bounds):
            if bounds[index] >= least:
                break
            least = min(least, _distance(self._placed(first[index]), self._placed(second[index])))
        return least

    def _placed(self, index: int) -> tuple[Any, Any]:
        return self._shapes[index], _placement(self._poses[index])


def _placement(pose: Array) -> Any:
    return coal.Transform3s(pose[:3, :3].copy(), pose[:3, 3].copy())


def _distance(a: tuple[Any, Any], b: tuple[Any, Any]) -> float:
    return float(coal.distance(*a, *b, coal.DistanceRequest(), coal.DistanceResult()))


def _geometry(solid: Solid) -> Any:
    if solid.kind == "mesh":
        points = coal.StdVec_Vec3s()
        points.extend(list(solid.vertices))
        shape = coal.Convex.convexHull(points, True, "Qt")
    else:
        shape = {"box": coal.Box, "cylinder": coal.Cylinder, "sphere": coal.Sphere}[solid.kind](
            *solid.size
        )
    shape.computeLocalAABB()
    return shape
