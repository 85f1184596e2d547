"""A world file for a Gazebo that the user runs."""

from pathlib import Path

from clc_ros.core import paths
from clc_ros.core.errors import InputError
from clc_ros.core.setup import spawn_point
from clc_ros.core.text import write_text
from clc_ros.core.world import World
from clc_ros.reflex.envelope import Envelope
from clc_ros.reflex.robots import load_envelope
from clc_ros.sim.world_file import drone_world


def export_world(config: Path, world_file: Path | None, output: Path) -> None:
    """By default in the demo's world. An arm's meshes go into a folder beside `output`."""
    envelope = load_envelope(config)
    if output.suffix != ".sdf":
        raise InputError(f"{output}: the name of a world file ends in .sdf")
    try:
        if isinstance(envelope, Envelope):
            world = World.from_yaml(world_file or paths.DEMO_WORLD)
            text = drone_world(envelope, world, spawn_point(world), speed=1.0)
        else:
            from clc_ros.sim.arm.cameras import cameras_of
            from clc_ros.sim.arm.model import ArmModel
            from clc_ros.sim.arm.simulator import start_pose
            from clc_ros.sim.arm.world_file import arm_world

            world, model = World.from_yaml(world_file or paths.ARM_WORLD), ArmModel(envelope)
            cameras = cameras_of(envelope, model)
            meshes = output.with_name(f"{output.stem}_meshes")
            if any(solid.kind == "mesh" for body in model.bodies for solid in body.solids):
                meshes.mkdir(exist_ok=True)
            text = arm_world(model, world, start_pose(envelope, world), cameras, meshes)
        write_text(output, text)
    except OSError as error:
        raise InputError(f"{output}: cannot be written: {error.strerror}") from None
