"""A URDF, read with Pinocchio into a chain, frames and convex pieces."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import _clc_arm as native
import numpy as np

from clc_ros.core.errors import choices
from clc_ros.core.schema import Array
from clc_ros.reflex.arm import hulls, libraries
from clc_ros.reflex.arm.files import read_xml
from clc_ros.reflex.arm.hulls import Hull
from clc_ros.reflex.arm.parts import Frame, Joint, Part, transform
from clc_ros.reflex.arm.settings import Arm, SettingError

LARGEST_SHAPE = 20.0  # m
CONCAVITY = 0.6  # Of the cover's tolerance: how far a hull may stand out from its mesh.
SWEEP_STEP = 0.25  # rad


class Urdf:
    """The joints that `arm` lists, from the base outward. Any other joint may be anywhere."""

    def __init__(self, path: Path, packages: list[Path], arm: Arm) -> None:
        self._pin, self._path = libraries.pinocchio(), path
        declared = len(read_xml("arm.urdf", path).findall("link/collision"))
        folders = [str(each) for each in (*path.parents, *packages)]
        try:
            self._model = self._pin.buildModelFromUrdf(str(path))
            self._shapes = self._pin.buildGeomFromUrdf(
                self._model, str(path), self._pin.COLLISION, package_dirs=folders
            ).geometryObjects
        except (ValueError, RuntimeError) as error:
            raise SettingError("arm.urdf", f"{path}: {' '.join(str(error).split())}") from None
        # The parser skips a shape that it cannot read, which would leave a link unguarded.
        if len(self._shapes) < declared:
            raise SettingError("arm.urdf", f"{path} has a <collision> that cannot be read")

        listed = [self._joint_id(name) for name in arm.joints]
        self._chain = sorted(listed)
        self._check_serial()
        self.order = [self._chain.index(each) for each in listed]
        self._body_from_joint = {0: transform(arm.base.xyz, arm.base.rpy)}
        self._body_from_joint |= {each: self._z_along_axis(each) for each in self._chain}
        self.lower, self.upper = np.array([self._range(each) for each in listed]).T
        self.max_velocity = self._model.velocityLimit[[self._model.idx_vs[i] for i in listed]]
        self.links = [each.name for each in self._model.frames if each.type == self._pin.BODY]

    def joints(self) -> list[Joint]:
        result = []
        for each in self._chain:
            placed = self._body_from_joint[self._model.parents[each]]
            placed = placed @ self._model.jointPlacements[each].homogeneous
            placed = placed @ self._body_from_joint[each].T
            prismatic = self._motion(each)[0]
            stroke = float(np.abs(self._range(each)).max()) if prismatic else 0.0
            result.append(Joint(placed[:3, :3], placed[:3, 3], prismatic, stroke))
        return result

    def frame(self, key: str, link: str | None) -> Frame:
        """That of a link, or of the last joint. Joints that are not listed count as at zero."""
        if link is None:
            joint, placed = self._chain[-1], np.eye(4)
        elif link in self.links:
            frame = self._model.frames[self._model.getFrameId(link, self._pin.BODY)]
            joint = frame.parentJoint if hasattr(frame, "parentJoint") else frame.parent
            placed = frame.placement.homogeneous
        else:
            raise SettingError(key, f"no link is {link!r}; {choices(link, self.links)}")
        while joint not in self._body_from_joint:
            placed = self._model.jointPlacements[joint].homogeneous @ placed
            joint = self._model.parents[joint]
        return Frame(self._body(joint), self._body_from_joint[joint] @ placed)

    def parts(self, tolerance: float) -> Iterator[Part]:
        loose: dict[tuple[str, int], list[Hull]] = {}
        for shape in self._shapes:
            link, joint = self._model.frames[shape.parentFrame].name, shape.parentJoint
            for piece in self._pieces(link, shape.geometry, CONCAVITY * tolerance):
                hull = piece.moved(shape.placement.homogeneous)
                if joint in self._body_from_joint:
                    yield self._part(link, joint, hull, tolerance)
                else:
                    loose.setdefault((link, joint), []).append(hull)
        for (link, joint), pieces in loose.items():
            vertices = np.vstack([piece.vertices for piece in pieces])
            hull = Hull(vertices, max(piece.rounding for piece in pieces))
            while joint not in self._body_from_joint:
                hull, joint = self._swept(hull, joint), self._model.parents[joint]
            yield self._part(link, joint, hull, tolerance)

    def _part(self, link: str, joint: int, hull: Hull, tolerance: float) -> Part:
        placed = hull.moved(self._body_from_joint[joint])
        return Part.covered(link, self._body(joint), placed, tolerance)

    def _body(self, joint: int) -> int:
        return self._chain.index(joint) + 1 if joint else 0

    def _joint_id(self, name: str) -> int:
        movable = list(self._model.names)[1:]
        if name not in movable:
            cause = f"{self._path} has no movable joint {name!r}; {choices(name, movable)}"
            raise SettingError("arm.joints", cause)
        return movable.index(name) + 1

    def _check_serial(self) -> None:
        if len(self._chain) > native.MAX_JOINTS:
            raise SettingError("arm.joints", f"an arm has up to {native.MAX_JOINTS} joints")
        names = self._model.names
        for before, joint in zip([0, *self._chain], self._chain, strict=False):
            parent = self._model.parents[joint]
            if parent and parent not in self._chain:
                cause = f"{names[parent]!r} moves {names[joint]!r}, so it must be listed too"
                raise SettingError("arm.joints", cause)
            if parent != before:
                cause = (
                    f"{names[before]!r} and {names[joint]!r} are on two branches; list one chain"
                )
                raise SettingError("arm.joints", cause)

    def _motion(self, joint: int) -> tuple[bool, Array]:
        """Whether it slides, and its unit axis."""
        model, pin = self._model, self._pin
        columns = pin.computeJointJacobian(model, model.createData(), pin.neutral(model), joint)
        twist = columns.reshape(6, -1)[:, model.idx_vs[joint]]
        if model.nvs[joint] != 1 or not np.isclose(np.linalg.norm(twist), 1):
            cause = (
                f"{model.names[joint]!r} must be revolute, continuous or prismatic, with an axis"
            )
            raise SettingError("arm.urdf", f"{self._path}: {cause}")
        prismatic = bool(np.linalg.norm(twist[:3]) > 0.5)
        return prismatic, twist[:3] if prismatic else twist[3:]

    def _z_along_axis(self, joint: int) -> Array:
        z = self._motion(joint)[1]
        x = np.cross(np.eye(3)[np.abs(z).argmin()], z)
        x /= np.linalg.norm(x)
        result = np.eye(4)
        result[:3, :3] = x, np.cross(z, x), z
        return result

    def _range(self, joint: int) -> tuple[float, float]:
        if self._model.nqs[joint] == 2:  # Continuous: Pinocchio keeps a cosine and a sine.
            return -np.inf, np.inf
        at = self._model.idx_qs[joint]
        return self._model.lowerPositionLimit[at], self._model.upperPositionLimit[at]

    def _swept(self, hull: Hull, joint: int) -> Hull:
        """All that the hull can reach through a joint, in the frame of the joint before."""
        prismatic, axis = self._motion(joint)
        low, high = self._range(joint)
        bulge = 0.0
        if prismatic:
            twists = [np.r_[axis * at, 0, 0, 0] for at in (low, high)]
        else:
            low, high = (low, high) if high - low < 2 * np.pi else (-np.pi, np.pi)
            angles = np.linspace(low, high, int(abs(high - low) / SWEEP_STEP) + 2)
            twists = [np.r_[0, 0, 0, axis * at] for at in angles]
            lever = np.linalg.norm(np.cross(hull.vertices, axis), axis=1).max()
            bulge = lever * (1 - np.cos(SWEEP_STEP / 2))
        vertices = np.vstack([hull.moved(self._pin.exp6(t).homogeneous).vertices for t in twists])
        swept = hulls.enclose(vertices, hull.rounding + bulge)
        return swept.moved(self._model.jointPlacements[joint].homogeneous)

    def _pieces(self, link: str, shape: Any, tolerance: float) -> list[Hull]:
        shape.computeLocalAABB()
        if not 0 < shape.aabb_radius < LARGEST_SHAPE / 2:
            cause = f"a shape of {link!r} is {2 * shape.aabb_radius:g} m across; check its scale"
            raise SettingError("arm.urdf", f"{self._path}: {cause}")
        kind = type(shape).__name__
        if kind == "Box":
            return [hulls.box(shape.halfSide)]
        if kind == "Cylinder":
            return [hulls.cylinder(shape.radius, shape.halfLength)]
        if kind in ("Sphere", "Capsule"):
            return [hulls.capsule(shape.radius, getattr(shape, "halfLength", 0.0))]
        if kind.startswith("Convex"):
            return [hulls.enclose(np.array(shape.points()))]
        corners = [[shape.tri_indices(i)[k] for k in range(3)] for i in range(shape.num_tris)]
        return _decomposed(np.array(shape.vertices(), dtype=float)[corners].tobytes(), tolerance)


@lru_cache(maxsize=64)
def _decomposed(triangles: bytes, tolerance: float) -> list[Hull]:
    return hulls.decompose(np.frombuffer(triangles).reshape(-1, 3, 3), tolerance)
