"""Where an arm begins its practice. It follows from the envelope, so a scenario suits any arm."""

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from clc_ros.core.rotations import from_rpy
from clc_ros.core.schema import Array
from clc_ros.core.world import World
from clc_ros.planning.arm.kinematics import Kinematics
from clc_ros.planning.arm.scene import Scene
from clc_ros.ratchet.stack import restored
from clc_ros.reflex.arm import ArmEnvelope
from clc_ros.sim.arm.model import ArmModel
from clc_ros.sim.arm.simulator import start_pose
from clc_ros.tuning.validation.harness import Frame

_OUT, _UP = 0.42, 0.25  # From the base to the tool point, in units of the reach.


@lru_cache(maxsize=4)
def ready_pose(envelope_json: str) -> tuple[Array, Frame]:
    """Its joints, and a frame at its tool point with x away from the base."""
    envelope = restored(envelope_json)
    assert isinstance(envelope, ArmEnvelope)
    kinematics, world = Kinematics(envelope.machine), World(shapes=envelope.obstacles.static)
    pose = next(_before_the_base(envelope, kinematics, world), None)
    pose = start_pose(envelope, world) if pose is None else pose
    point = kinematics.tool(pose)[0].round(4)
    x, y, _ = point - envelope.arm.base.xyz
    return pose, Frame(point, round(math.atan2(y, x), 4))


def _before_the_base(envelope: ArmEnvelope, arm: Kinematics, world: World) -> Iterator[Array]:
    """With the tool's z pointing down if it can, and far from the joints' limits."""
    scene = Scene(envelope.machine, world, {})
    base, reach = envelope.arm.base, ArmModel(envelope).reach
    middle = np.clip(0.0, arm.lower, arm.upper)
    for downward in (True, False):
        for bearing in base.rpy[2] + np.array([0.0, 0.5, -0.5, 1.0]) * math.pi:
            offset = reach * np.array([_OUT * math.cos(bearing), _OUT * math.sin(bearing), _UP])
            orientation = from_rpy(0.0, math.pi, bearing) if downward else None
            poses = np.array(list(arm.solutions(middle, base.xyz + offset, orientation)))
            if len(poses):
                poses = poses[(scene.room(poses, None) >= scene.slack).all(axis=1)]
                inside = np.minimum(poses - arm.lower, arm.upper - poses).min(axis=1, initial=0.5)
                order = np.lexsort((np.abs(poses - middle).sum(axis=1), -inside.round(1)))
                yield from poses[order]
