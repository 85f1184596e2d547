"""An arm as both engines take it. Its URDF is read anew, so a fault in the reflex's reading shows.

Each listed joint carries one body. Other joints stay at zero, and their links join that body.
"""

import itertools
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from clc_ros.core.errors import InputError
from clc_ros.core.rotations import from_rpy, rotation
from clc_ros.core.schema import Array
from clc_ros.core.world import Box, Cylinder, Shape
from clc_ros.reflex.arm import ArmEnvelope, files, hulls
from clc_ros.reflex.arm.parts import transform

_MASK_BITS = 16  # Gazebo's


@dataclass(frozen=True)
class Solid:
    link: str
    kind: str  # box, cylinder, sphere or mesh
    size: tuple[float, ...]  # Sides; radius and length; radius.
    pose: Array  # (4, 4) in its body.
    vertices: Array = field(default_factory=lambda: np.empty((0, 3)))

    @classmethod
    def of(cls, link: str, shape: Shape) -> "Solid":
        size: tuple[float, ...]
        if isinstance(shape, Box):
            size = shape.size
        else:
            size = (shape.radius, shape.height) if isinstance(shape, Cylinder) else (shape.radius,)
        yaw = shape.yaw if isinstance(shape, Box) else 0.0
        return cls(link, shape.type, size, transform(shape.center, (0.0, 0.0, yaw)))

    def placed(self, pose: Array) -> "Solid":
        return Solid(self.link, self.kind, self.size, pose, self.vertices)


@dataclass
class Body:
    pose: Array  # (4, 4) in the body before, with its joint at zero; the base's is in the world.
    joint: str = ""
    prismatic: bool = False
    axis: tuple[float, ...] = (0.0, 0.0, 1.0)
    limits: tuple[float, float] | None = None
    solids: list[Solid] = field(default_factory=list)

    def pose_at(self, q: float) -> Array:
        """`pose`, with its joint at this position."""
        motion, axis = np.eye(4), np.array(self.axis) / math.hypot(*self.axis)
        if self.prismatic:
            motion[:3, 3] = q * axis
        else:
            motion[:3, :3] = rotation(np.append(math.cos(q / 2), math.sin(q / 2) * axis))
        return self.pose @ motion


class ArmModel:
    """`bodies` run from the base outward, and `order` gives each listed joint's place in them."""

    def __init__(self, envelope: ArmEnvelope) -> None:
        self._envelope, arm = envelope, envelope.arm
        self._urdf = files.read_xml("arm.urdf", Path(arm.urdf))
        self.bodies = [Body(transform(arm.base.xyz, arm.base.rpy))]
        self.links: dict[str, tuple[int, Array]] = {}  # Each one's body, and its pose in that.
        children = {each.attrib["link"] for each in self._urdf.findall("joint/child")}
        (root,) = {each.attrib["name"] for each in self._urdf.findall("link")} - children
        self._add_link(root, 0, np.eye(4))
        self.order = [[each.joint for each in self.bodies[1:]].index(name) for name in arm.joints]

        last = len(self.bodies) - 1, np.eye(4)
        tool = envelope.tool
        self.tool_body, self.body_from_tool = self.links[tool.frame] if tool.frame else last
        self.tool_point = (self.body_from_tool @ [*tool.point, 1.0])[:3]
        for name, shape in tool.shapes.items():
            solid = Solid.of(name, shape)
            self.bodies[self.tool_body].solids.append(
                solid.placed(self.body_from_tool @ solid.pose)
            )
        self._add_meshes()
        self.masks = self._masks()

    @property
    def reach(self) -> float:
        """About the farthest that the tool gets from the first joint."""
        lengths = [np.linalg.norm(each.pose[:3, 3]) for each in self.bodies[2:]]
        strokes = [
            np.abs(each.limits).max() for each in self.bodies if each.prismatic and each.limits
        ]
        return float(sum(lengths) + sum(strokes) + np.linalg.norm(self.tool_point))

    def world_from_body(self, body: int, joints: Array) -> Array:
        """(4, 4), with the listed joints at these positions."""
        pose = self.bodies[0].pose
        for each, q in zip(self.bodies[1 : body + 1], joints[np.argsort(self.order)], strict=False):
            pose = pose @ each.pose_at(q)
        return pose

    def _add_link(self, name: str, body: int, pose: Array) -> None:
        self.links[name] = body, pose
        link = next(each for each in self._urdf.findall("link") if each.get("name") == name)
        for collision in link.findall("collision"):
            shape = collision.findall("geometry/*")[0]
            keys = {"box": ["size"], "cylinder": ["radius", "length"], "sphere": ["radius"]}
            size = tuple(
                float(x) for key in keys.get(shape.tag, ()) for x in shape.attrib[key].split()
            )
            kind = shape.tag if size else "mesh"
            self.bodies[body].solids.append(Solid(name, kind, size, pose @ _origin(collision)))
        for joint in self._urdf.findall("joint"):
            if joint.findall("parent")[0].get("link") != name:
                continue
            child, placed = joint.findall("child")[0].attrib["link"], pose @ _origin(joint)
            if joint.get("name") in self._envelope.arm.joints:
                self.bodies.append(_body(joint, placed))
                self._add_link(child, len(self.bodies) - 1, np.eye(4))
            else:
                self._add_link(child, body, placed)

    def _add_meshes(self) -> None:
        """Neither engine collides concave meshes well, so such a link gets its convex pieces."""
        machine = self._envelope.machine
        ours, theirs = self.bodies[0].pose, np.eye(4)
        for index, body in enumerate(self.bodies):
            if index:
                joint, step = machine.native["joints"][index - 1], np.eye(4)
                step[:3, :3], step[:3, 3] = joint.rotation, joint.origin
                ours, theirs = ours @ body.pose, theirs @ step
            meshed = {each.link for each in body.solids if each.kind == "mesh"}
            body.solids = [each for each in body.solids if each.link not in meshed]
            for part in (each for each in machine.parts if each.link in meshed):
                spikes = max(part.hull.rounding, 1e-4) * np.vstack([np.eye(3), -np.eye(3)])
                hull = hulls.convex((part.hull.vertices[:, None] + spikes).reshape(-1, 3))
                pose = np.linalg.inv(ours) @ theirs
                body.solids.append(Solid(part.link, "mesh", (), pose, hull.points[hull.vertices]))

    def _masks(self) -> dict[str, int]:
        """Two links collide if they share a bit. All do but those that the envelope lets touch."""
        arm = self._envelope.arm
        waived = {frozenset(pair) for pair in self._envelope.machine.always_touching}
        waived |= {frozenset((a, b)) for a, others in arm.allowed_pairs.items() for b in others}
        waived |= files.disabled_collisions(Path(arm.srdf)) if arm.srdf else set()
        body_of = {solid.link: i for i, body in enumerate(self.bodies) for solid in body.solids}
        # The engines never collide neighbours.
        apart = [
            p for p in itertools.product(body_of, body_of) if abs(body_of[p[0]] - body_of[p[1]]) > 1
        ]
        barred = {pair for pair in apart if frozenset(pair) in waived}
        groups: list[list[str]] = []
        for pair in [
            *(each for each in apart if each not in barred),
            *zip(body_of, body_of, strict=True),
        ]:
            if not any(set(pair) <= set(group) for group in groups):
                groups.append(list(pair))
                for link in body_of:
                    if not any((link, other) in barred for other in groups[-1]):
                        groups[-1].append(link)
        if len(groups) > _MASK_BITS:
            raise InputError("the arm has too many allowed pairs to be simulated")
        return {link: sum(1 << i for i, g in enumerate(groups) if link in g) for link in body_of}


def xyz_rpy(pose: Array) -> list[float]:
    """Exact at a pitch of 90° too, where SciPy warns."""
    r = pose[:3, :3]
    yaw = np.arctan2(r[1, 0], r[0, 0]) if np.hypot(r[0, 0], r[1, 0]) > 1e-9 else 0.0
    rest = from_rpy(0.0, 0.0, -yaw) @ r
    angles = np.arctan2(-rest[1, 2], rest[1, 1]), np.arctan2(-rest[2, 0], rest[0, 0]), yaw
    return [float(each) for each in (*pose[:3, 3], *angles)]


def _numbers(element: Any, key: str, default: str = "0 0 0") -> tuple[float, ...]:
    return tuple(map(float, (default if element is None else element.get(key, default)).split()))


def _origin(element: ElementTree.Element) -> Array:
    origin = element.find("origin")
    return transform(_numbers(origin, "xyz"), _numbers(origin, "rpy"))


def _body(joint: ElementTree.Element, pose: Array) -> Body:
    kind, limit = joint.get("type"), joint.find("limit")
    (low,), (high,) = _numbers(limit, "lower", "0"), _numbers(limit, "upper", "0")
    axis = _numbers(joint.find("axis"), "xyz", "1 0 0")
    limits = None if kind == "continuous" else (low, high)
    return Body(pose, joint.attrib["name"], kind == "prismatic", axis, limits)
