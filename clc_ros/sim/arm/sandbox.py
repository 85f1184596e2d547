"""The arm in MuJoCo."""

from collections.abc import Iterator

import mujoco
import numpy as np

from clc_ros.core.schema import Array
from clc_ros.core.world import Shape, World
from clc_ros.reflex.arm import ArmEnvelope
from clc_ros.sim.arm.cameras import RAYS
from clc_ros.sim.arm.model import Solid, xyz_rpy
from clc_ros.sim.arm.simulator import PERIOD, PHYSICS_STEP, ArmSimulator, kind_of
from clc_ros.sim.scanner import cast
from clc_ros.sim.simulator import attitude_of, only_moved, render

_RANGE_NOISE = 0.001  # m


class ArmSandbox(ArmSimulator):
    def __init__(
        self,
        envelope: ArmEnvelope,
        world: World,
        start: Array | None = None,
        seed: int = 0,
        rays: int = RAYS,
    ) -> None:
        super().__init__(envelope, world, start, seed, rays)
        self._obstacles: dict[str, Shape] = {}
        self._parts = {name: Solid.of(name, shape) for name, shape in world.parts.items()}
        self._loose = dict(self._parts)  # Each at its pose in the world when the model was built.
        self._in_tool: Solid | None = None
        self._build()

    def set_obstacle(self, name: str, shape: Shape | None) -> None:
        old = self._obstacles.pop(name, None)
        self._obstacles |= {name: shape} if shape else {}
        if old and shape and only_moved(old, shape):
            self._move(name, shape)
        elif old or shape:
            self._note_parts()
            self._build()

    def close(self) -> None:
        self._in_flight.clear()

    def _advance(self, velocity: Array) -> Iterator[tuple[int | str, int | str]]:
        model, data, order = self._model, self._data, self.model.order
        data.ctrl[order] = velocity
        for _ in range(round(PERIOD / PHYSICS_STEP)):
            mujoco.mj_step(model, data)
            for a, b in data.contact.geom.tolist() if data.ncon else ():
                yield self._kinds[a], self._kinds[b]
        mujoco.mj_kinematics(model, data)
        self.true_joints, self.true_velocity = data.qpos[order], data.qvel[order]

    def _scan(self, source: str) -> Array:
        camera, pose = self.cameras[source], self.true_camera_pose(source)
        # Each scan is shifted by part of a pixel, so that nothing hides between the rays for long.
        rays = camera.rays(*self._rng.random(2))
        rays = (rays / np.linalg.norm(rays, axis=1, keepdims=True)) @ pose[:3, :3].T
        origin = pose[:3, 3].copy()
        carrier = self._model.body(f"body_{camera.body}").id if camera.body else -1
        ranges = cast(self._model, self._data, origin, rays, carrier)
        noisy = ranges + _RANGE_NOISE * self._rng.standard_normal(len(rays))
        hit = (ranges > camera.min_range) & (ranges <= camera.range)
        cloud: Array = (origin + rays * noisy[:, None])[hit]
        return cloud

    def _tool_pose(self) -> Array:
        return self._pose(self._tool)

    def _part_pose(self, name: str) -> Array:
        if name not in self._loose and self._in_tool:
            return self._tool_pose() @ self._in_tool.pose
        return self._pose(self._model.body(f"part_{name}").id)

    def _place_part(self, name: str, part: Solid | None) -> None:
        self._note_parts()
        self._loose.pop(name, None)
        self._loose |= {name: part} if part else {}
        self._build()

    def _take_hold(self, name: str) -> None:
        self._note_parts()
        part = self._loose.pop(name)
        self._in_tool = part.placed(np.linalg.inv(self._tool_pose()) @ part.pose)
        self._build()

    def _let_go(self, name: str) -> None:
        part, self._in_tool = self._parts[name].placed(self._part_pose(name)), None
        self._place_part(name, part)

    def _note_parts(self) -> None:
        self._loose = {
            name: each.placed(self._part_pose(name)) for name, each in self._loose.items()
        }

    def _pose(self, body: int) -> Array:
        pose = np.eye(4)
        pose[:3, :3], pose[:3, 3] = self._data.xmat[body].reshape(3, 3), self._data.xpos[body]
        return pose

    def _move(self, name: str, shape: Shape) -> None:
        (index,) = self._model.body(f"unmapped_{name}").mocapid
        self._data.mocap_pos[index] = shape.center
        self._data.mocap_quat[index] = attitude_of(shape)

    def _build(self) -> None:
        text = render(
            "arm.xml.j2",
            model=self.model,
            world=self.world,
            parts=self._loose,
            held=self._in_tool,
            obstacles=self._obstacles,
            step=PHYSICS_STEP,
            xyz_rpy=xyz_rpy,
            identity=np.eye(4),
        )
        model = self._model = mujoco.MjModel.from_xml_string(text)
        data = self._data = mujoco.MjData(model)
        self._tool = model.body(f"body_{self.model.tool_body}").id
        self._kinds = [kind_of(model.body(body).name) for body in model.geom_bodyid]
        data.qpos[self.model.order] = self.true_joints
        data.qvel[self.model.order] = self.true_velocity
        for name, shape in self._obstacles.items():
            self._move(name, shape)
        mujoco.mj_forward(model, data)
