"""The arm's cell as a Gazebo world. Writing it needs no Gazebo."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from clc_ros.core.schema import Array
from clc_ros.core.world import World
from clc_ros.reflex.arm import hulls
from clc_ros.sim.arm import simulator
from clc_ros.sim.arm.cameras import Camera
from clc_ros.sim.arm.model import ArmModel, xyz_rpy
from clc_ros.sim.simulator import render
from clc_ros.sim.world_file import world_file


def arm_world(
    model: ArmModel,
    world: World,
    start: Array,
    cameras: Mapping[str, Camera],
    folder: Path,
    steps_per_scan: int = simulator.STEPS_PER_SCAN,
) -> str:
    """Meshes go into `folder`. SDFormat has no starting position, so joints count from `start`."""
    in_chain = start[np.argsort(model.order)]
    meshes = {
        (i, j): _write_mesh(folder / f"piece_{i}_{j}.stl", solid.vertices)
        for i, body in enumerate(model.bodies)
        for j, solid in enumerate(body.solids)
        if solid.kind == "mesh"
    }
    robot = render(
        "arm.sdf.j2",
        model=model,
        poses=[body.pose_at(q) for body, q in zip(model.bodies, [0.0, *in_chain], strict=True)],
        start=in_chain.tolist(),
        meshes=meshes,
        cameras=list(cameras.values()),
        scan_rate=1 / (steps_per_scan * simulator.PERIOD),
        xyz_rpy=xyz_rpy,
    )
    return world_file(world, robot, simulator.PHYSICS_STEP, rendering=bool(cameras))


def _write_mesh(path: Path, vertices: Array) -> Path:
    """Binary STL, with each face wound to look outward."""
    hull = hulls.convex(vertices)
    corners, normals = hull.points[hull.simplices], hull.equations[:, :3]
    wound = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    inward = np.einsum("ij,ij->i", wound, normals) < 0
    corners[inward] = corners[inward, ::-1]
    faces = np.zeros(len(corners), [("numbers", "<f4", 12), ("spare", "<u2")])
    faces["numbers"] = np.hstack([normals, corners.reshape(-1, 9)])
    path.write_bytes(bytes(80) + len(faces).to_bytes(4, "little") + faces.tobytes())
    return path.absolute()
