"""How often the simulated arm creeps into a box that is on no map, and that it is pushed at.

Usage: pressing.py [SEEDS]
"""

import sys

import numpy as np
from blind_side import THICKNESS, mounted
from common import table
from rich.progress import track
from support.arm_work import CELL

from clc_ros.core import paths
from clc_ros.core.robot import Command
from clc_ros.core.world import Box
from clc_ros.planning.robots import rules_of
from clc_ros.reflex.arm import ArmEnvelope
from clc_ros.sim.arm.cell import Cell
from clc_ros.sim.arm.sandbox import ArmSandbox

SECONDS = 30
WORLD = CELL.model_copy(update={"parts": {}})
CAMERAS = {"Mount and thickness": mounted(THICKNESS), "Mount alone": mounted(0.0), "No mount": {}}


def touches(envelope, kinematics, seed):
    """The request leads the tool into a box on the table, at 0.2 to 1 rad/s."""
    rng, simulator = np.random.default_rng(seed), ArmSandbox(envelope, WORLD, seed=seed)
    size, speed = rng.uniform(0.05, 0.2, 3), rng.uniform(0.2, 1)
    centre = (rng.uniform(0.35, 0.6), rng.uniform(-0.5, -0.2), size[2] / 2)
    box = Box(type="box", center=centre, size=tuple(size), yaw=rng.uniform(0, np.pi))
    simulator.set_obstacle("box", box)
    cell, start = Cell(simulator, envelope), simulator.true_joints
    inside = np.add(centre, (0, 0, size[2] / 4))
    goal = next(kinematics.solutions(start, inside, kinematics.tool(start)[1]))
    while cell.state.t < SECONDS and not simulator.contacts.count:
        request = 4 * (goal - cell.state.position)
        cell.step(Command(request * min(1, speed / np.linalg.norm(request))))
    return simulator.contacts.count > 0


def contacts(camera, memory, seeds):
    values = ArmEnvelope.from_yaml(paths.ARM_CONFIG).model_dump()
    values["obstacles"] |= {"sources": CAMERAS[camera], "memory": memory}
    envelope = ArmEnvelope.model_validate(values)
    kinematics = rules_of(envelope).kinematics
    count = sum(touches(envelope, kinematics, seed) for seed in track(range(seeds)))
    return camera, memory, count


if __name__ == "__main__":
    seeds = int(sys.argv[1]) if len(sys.argv) > 1 else 50
    rows = [contacts(camera, memory, seeds) for camera in CAMERAS for memory in (0.3, 5.0)]
    table(["Camera", "Memory", f"Contacts in {seeds}"], rows)
