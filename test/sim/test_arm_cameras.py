"""Each source of an arm's envelope is a camera at its mount, in both engines."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
from support.arm_work import CELL, PICK_PLACE, TASKS, run

from clc_ros.core import paths
from clc_ros.core.world import Sphere, World
from clc_ros.planning.robots import rules_of
from clc_ros.reflex.arm import ArmEnvelope
from clc_ros.sim.arm.cell import Cell
from clc_ros.sim.arm.sandbox import ArmSandbox

SOURCES = {
    "side": {"topic": "a", "fov": [1.2, 0.7], "mount": {"xyz": [2, 0.1, 0.2], "rpy": [0.3, 0, 3]}},
    "above": {"topic": "b"},
    "hand": {
        "type": "depth",
        "topic": "c",
        "link": "tip",
        "fov": [1.0, 1.5],
        "mount": {"xyz": [0.06, 0, -0.05], "rpy": [0, -1.5, 0]},
    },
}
BALL = Sphere(type="sphere", center=(0.45, 0.05, -0.1), radius=0.2)


def with_cameras(**changes):
    values = ArmEnvelope.from_yaml(paths.ARM_CONFIG).model_dump()
    values["obstacles"]["sources"] = SOURCES
    values["arm"] |= changes
    return ArmEnvelope.model_validate(values)


def scans_while_turning(engine):
    if engine == "gazebo":
        from clc_ros.sim.arm.gazebo import ArmGazebo as Engine
    else:
        Engine = ArmSandbox
    envelope = with_cameras(base={"xyz": (0.05, 0, 0.02), "rpy": (0, 0, -0.2)})
    arm = Engine(envelope, World(ground=-1, shapes={"ball": BALL}), np.array(CELL.start))
    readings = [arm.step(np.array([1.0, 0, 0, 0, 0, 2.0])) for _ in range(30)]
    arm.close()
    return [each.scans for each in readings if each.scans]


@pytest.mark.parametrize("engine", ["embedded", pytest.param("gazebo", marks=pytest.mark.gazebo)])
def test_each_camera_sees_its_own_side_of_a_ball_where_that_is(engine):
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        scans = pool.submit(scans_while_turning, engine).result(300)
    middles = {}
    for name in SOURCES:
        offsets = np.vstack([each[name] for each in scans]) - BALL.center
        gaps = np.linalg.norm(offsets, axis=1) - BALL.radius
        assert (gaps < 0.05).sum() > 50
        assert np.abs(gaps[gaps < 0.05]).max() < 0.008
        middles[name] = offsets[gaps < 0.05].mean(axis=0) / BALL.radius
    assert min(middles["side"][0], middles["above"][2], middles["hand"][2]) > 0.6


def test_an_arm_with_three_cameras_does_its_work():
    envelope = with_cameras()
    cell = Cell(ArmSandbox(envelope, CELL), envelope)
    assert run(cell, rules_of(envelope), TASKS["pick_place"], PICK_PLACE).failure == ""
    assert cell.simulator.contacts.count == 0
