"""The arm in Gazebo. Its joints are read and driven inside each physics step."""

import importlib
import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from clc_ros.core.errors import UnavailableError
from clc_ros.core.rotations import rotation
from clc_ros.core.schema import Array
from clc_ros.core.world import Shape, World
from clc_ros.reflex.arm import ArmEnvelope
from clc_ros.sim.arm.cameras import RAYS
from clc_ros.sim.arm.model import Solid, xyz_rpy
from clc_ros.sim.arm.simulator import HELD, PERIOD, PHYSICS_STEP, ArmSimulator, kind_of
from clc_ros.sim.arm.world_file import arm_world
from clc_ros.sim.gazebo_server import GazeboServer, message_type, sim
from clc_ros.sim.simulator import render

importlib.import_module("gz.math")  # It gives Python the type of a link's pose.


class ArmGazebo(ArmSimulator):
    """A detachable joint knows its child by name, so a gripped part becomes the model `held`."""

    def __init__(
        self,
        envelope: ArmEnvelope,
        world: World,
        start: Array | None = None,
        seed: int = 0,
        rays: int = RAYS,
    ) -> None:
        super().__init__(envelope, world, start, seed, rays)
        self._names, self._start = envelope.arm.joints, self.true_joints.copy()
        self._velocity = np.zeros(len(self._names))
        self._joints: list[Any] = []
        self._models: dict[str, str] = {}  # Of each part.
        self._poses: dict[str, Array] = {}
        self._attached = False
        self._letting_go: str | None = None
        self._meshes = tempfile.TemporaryDirectory()
        folder, steps = Path(self._meshes.name), self._steps_per_scan
        text = arm_world(self.model, world, self._start, self.cameras, folder, steps)
        server = self._server = GazeboServer(text, self._drive, self._read)
        self._touches = server.inbox("Contacts", "/arm/contacts", "contacts")
        missing = "depth image; is Mesa's EGL driver installed?"
        self._images = {
            name: server.inbox("Image", f"/arm/depth{index}", missing)
            for index, name in enumerate(self.cameras)
        }
        self._grips = server.inbox("StringMsg", "/arm/grip", "state of the gripper")
        self._attach, self._detach = (
            server.advertise("Empty", f"/arm/{x}") for x in ("attach", "detach")
        )
        server.run(round(steps * PERIOD / PHYSICS_STEP))
        self._steps = steps
        for name, shape in world.parts.items():
            self.put_part(name, Solid.of(name, shape))

    def set_obstacle(self, name: str, shape: Shape | None) -> None:
        self._server.set_obstacle(name, shape)

    def close(self) -> None:
        self._server.close()
        self._meshes.cleanup()

    def _advance(self, velocity: Array) -> Iterator[tuple[int | str, int | str]]:
        self._velocity = velocity
        self._server.run(round(PERIOD / PHYSICS_STEP))
        self._follow_grip()
        for message in self._touches.drain():
            for contact in message.contact:
                yield _kind(contact.collision1.name), _kind(contact.collision2.name)

    def _drive(self, _: Any, entities: Any) -> None:
        if not self._joints:
            arm = _model(entities, "arm")
            self._joints = [sim.Joint(arm.joint_by_name(entities, name)) for name in self._names]
            self._tool = sim.Link(arm.link_by_name(entities, f"body_{self.model.tool_body}"))
            for joint in self._joints:
                joint.enable_position_check(entities, True)
                joint.enable_velocity_check(entities, True)
        for joint, speed in zip(self._joints, self._velocity.tolist(), strict=True):
            joint.set_velocity(entities, [speed])

    def _read(self, info: Any, entities: Any) -> None:
        if info.iterations % round(PERIOD / PHYSICS_STEP):
            return
        rows = np.array(
            [(each.position(entities), each.velocity(entities)) for each in self._joints]
        )
        if rows.size:
            self.true_joints, self.true_velocity = self._start + rows[:, 0, 0], rows[:, 1, 0]
        self._tool_at = _matrix(self._tool.world_pose(entities))
        for name, model in self._models.items():
            if (found := _model(entities, model)).valid(entities):
                self._poses[name] = _matrix(
                    sim.Link(found.canonical_link(entities)).world_pose(entities)
                )

    def _scan(self, source: str) -> Array:
        image = self._images[source].next(after=(self._steps - 1) * PERIOD)
        depth = np.frombuffer(image.data, "<f4").astype(float)
        rays, pose = self.cameras[source].rays(), self.true_camera_pose(source)
        hit = np.isfinite(depth)
        cloud: Array = (rays[hit] * depth[hit, None]) @ pose[:3, :3].T + pose[:3, 3]
        return cloud

    def _tool_pose(self) -> Array:
        return self._tool_at

    def _part_pose(self, name: str) -> Array:
        return self._poses[name]

    def _place_part(self, name: str, part: Solid | None, model: str = "") -> None:
        if old := self._models.pop(name, None):
            self._server.remove(old)
        if part:
            model = self._models[name] = model or f"part_{uuid.uuid4().hex}"
            self._poses[name] = part.pose
            pose = xyz_rpy(part.pose)
            self._server.create(
                render("part.sdf.j2", name=model, part=part, pose=pose, held=model == HELD)
            )

    def _work_gripper(self) -> None:
        if not self._letting_go:
            super()._work_gripper()

    def _take_hold(self, name: str) -> None:
        self._place_part(name, self._parts[name].placed(self._poses[name]), HELD)

    def _let_go(self, name: str) -> None:
        self._letting_go = name

    def _follow_grip(self) -> None:
        """Requests to the joint arrive on another thread, so they are repeated until it answers."""
        for message in self._grips.drain():
            self._attached = message.data == "attached"
        if self._letting_go and not self._attached:
            name, self._letting_go = self._letting_go, None
            self._place_part(name, self._parts[name].placed(self._poses[name]))
        elif self._letting_go or (self._held and not self._attached):
            (self._detach if self._letting_go else self._attach).publish(message_type("Empty")())

    @property
    def holding(self) -> bool:
        return self._attached


def _model(entities: Any, name: str) -> Any:
    return sim.Model(sim.World(sim.world_entity(entities)).model_by_name(entities, name))


def _matrix(pose: Any) -> Array:
    if pose is None:
        raise UnavailableError("Gazebo has lost a link of the arm's cell")
    p, q, matrix = pose.pos(), pose.rot(), np.eye(4)
    matrix[:3, :3] = rotation(np.array([q.w(), q.x(), q.y(), q.z()]))
    matrix[:3, 3] = p.x(), p.y(), p.z()
    return matrix


def _kind(collision: str) -> int | str:
    model, link, *_ = collision.split("::")
    return kind_of(link if model == "arm" else model)
