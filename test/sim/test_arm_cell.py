import numpy as np
import pytest
from support import arm_cell, arm_truth
from support.arm_work import CELL, PICK_PLACE, TASKS, own_arm, run

from clc_ros.core.world import World
from clc_ros.planning.robots import rules_of
from clc_ros.sim.arm.cell import Cell
from clc_ros.sim.arm.hazards import ArmHazards, Visit
from clc_ros.sim.arm.sandbox import ArmSandbox
from clc_ros.sim.arm.simulator import PERSON_RADIUS


@pytest.fixture
def cell():
    envelope, _ = own_arm()
    made = Cell(ArmSandbox(envelope, CELL), envelope)
    yield made
    assert made.simulator.contacts.count == 0


def pick_place(cell, **changes):
    return run(cell, own_arm()[1], TASKS["pick_place"], PICK_PLACE | changes)


@pytest.mark.parametrize("name", ["ur5", "panda", "gantry"])
def test_any_urdf_moves_as_pinocchio_says_and_follows_a_plan(name):
    truth, envelope = arm_truth.truth(name), arm_cell.envelope(name)
    cell = Cell(ArmSandbox(envelope, World(ground=-1), truth.home), envelope)
    goal = truth.home + 0.2
    executor = run(cell, rules_of(envelope), [{"move_joints": {"to": tuple(goal)}}])
    assert (executor.failure, executor.interventions, cell.simulator.contacts.count) == ("", [], 0)
    assert cell.simulator.true_joints == pytest.approx(goal, abs=0.003)
    true_tool = truth.tool_position(cell.simulator.true_joints)
    assert cell.simulator.true_tool_point == pytest.approx(true_tool, abs=1e-6)


@pytest.mark.parametrize(
    ("start", "joint"),
    [((-0.7, 0.5, 1.5, 0, 1.14, 0), 1), ((0, -0.5, 2.2, 0, 2.0, 0), 2)],
    ids=["part", "itself"],
)
def test_without_the_reflex_a_collision_is_counted(start, joint):
    arm = ArmSandbox(own_arm()[0], CELL, np.array(start))
    counts = [(arm.step(np.eye(6)[joint]), arm.contacts.count)[1] for _ in range(60)]
    assert (counts[0], counts[-1]) == (0, 1)


def test_a_position_controller_holds_its_last_goal():
    arm = ArmSandbox(own_arm()[0], CELL)
    for step in range(150):
        arm.step_to(np.array(CELL.start) + 0.004 * min(step, 50))
    assert arm.true_joints == pytest.approx(np.array(CELL.start) + 0.2, abs=1e-3)


def test_the_arm_waits_for_a_person_however_long_and_then_puts_the_part_down(cell):
    hazards, log = ArmHazards(cell.simulator), []
    hazards.arm(Visit(type="person", seconds=12, distance=1.0))

    def observe(reading, *_):
        hazards.update(reading)
        if len(reading.people):
            apart = np.linalg.norm(reading.people[0, :2] - cell.simulator.true_tool_point[:2])
            log.append((apart - PERSON_RADIUS, np.abs(cell.simulator.true_velocity).max()))

    cell.observers.append(observe)
    executor = pick_place(cell)
    assert (executor.failure, executor.interventions) == ("", ["person"])
    apart, speed = np.array(log).T
    assert (speed < 0.01).sum() > 1100
    assert apart[speed > 0.01].min() > 0.3
    assert cell.simulator.true_part_position("part") == pytest.approx((0.42, 0.47, 0.02), abs=0.003)
    assert [each.action for each in executor.results] == ["grip", "release"]


def test_the_gripper_holds_through_a_stop_and_the_next_task_knows(cell):
    def press(reading, *_):
        if reading.holding and cell.simulator.true_tool_point[2] > 0.25:
            cell.reflex.emergency_stop()

    cell.observers.append(press)
    assert pick_place(cell).failure == "stopped by the reflex: emergency_stop"
    assert cell.reading.holding
    assert (list(cell.reflex.tool.attached), cell.reflex.tool.contact) == (["part"], None)
    cell.observers.clear()
    cell.reflex.reset()
    cell.idle(0.1)
    assert run(cell, own_arm()[1], TASKS["goto"], {"to": (0.42, 0.47, 0.2)}).failure == ""
    assert list(cell.reflex.tool.attached) == ["part"]
    assert run(cell, own_arm()[1], TASKS["release"]).failure == ""
    assert (cell.reflex.phase, cell.reading.holding) == ("free", False)


def test_a_missed_part_fails_the_task_and_the_arm_can_leave(cell):
    cell.simulator.put_part("part", None)
    assert pick_place(cell).failure == "grip waited 2 s for the simulated gripper"
    assert run(cell, own_arm()[1], TASKS["release"]).failure == ""
    assert run(cell, own_arm()[1], TASKS["goto"], {"to": (0.3, -0.3, 0.4)}).failure == ""
