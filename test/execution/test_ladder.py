"""Faults, and the rungs that answer them. bench/ladder.py has the campaign."""

import numpy as np
import pytest
from support.arm_work import PICK_PLACE
from support.dispatching import Worker, goto, rungs

from clc_ros.core.errors import InputError
from clc_ros.core.policy import Policy
from clc_ros.core.task_type import TaskType
from clc_ros.core.world import Box, Sphere, World
from clc_ros.execution.ladder import TRIES
from clc_ros.routing.decision import Request
from clc_ros.routing.job import Job

WALL = Box(type="box", center=(4, 0, 2), size=(0.3, 4, 4))
PHOTO = Request("photo", definition=TaskType(steps=[{"action": {"name": "photo"}}]))


@pytest.fixture
def drone(tmp_path):
    return Worker(tmp_path)


@pytest.fixture
def arm(tmp_path):
    return Worker(tmp_path, "arm")


def test_an_unmapped_wall_is_mapped_flown_round_and_forgotten_once_it_is_seen_gone(drone):
    drone.teach("goto")
    drone.simulator.set_obstacle("wall", WALL)
    job = drone.run(goto(8))
    (record,) = job.records
    assert (job.ok, rungs(job)[0], record.fallback) == (True, ("replan", "obstacle"), "interpreter")
    assert (record.skill_fault, record.smooth) == ("", False)
    assert drone.position == pytest.approx((8, 0, 2), abs=0.3)
    sensed = np.array([each.center for each in drone.router.world.shapes.values()])
    assert World(shapes={"wall": WALL}).distance(sensed, False).max() < 0.1

    drone.dispatcher.tidy()
    assert drone.router.world.distance(np.array([WALL.center], float), False) < 0.5
    drone.simulator.set_obstacle("wall", None)
    drone.wait(2.5)
    drone.dispatcher.tidy()
    assert not drone.router.world.shapes


def test_a_taken_goal_blocks_with_its_cause_after_few_tries_and_can_be_resumed(drone):
    drone.simulator.set_obstacle("ball", Sphere(type="sphere", center=(4, 0, 2), radius=0.6))
    job = drone.run(goto(4))
    assert rungs(job) == [("replan", "obstacle")] * TRIES["replan"] + [("block", "obstacle")]
    assert (job.fault.check, job.fault.step) == ("progress", "goto")
    assert job.fault.position == pytest.approx(drone.position, abs=0.5)
    drone.simulator.set_obstacle("ball", None)
    drone.wait(2.5)
    assert drone.resume().ok


def test_a_change_of_the_map_stops_only_a_plan_that_it_crosses(drone):
    job = drone.begin(goto(9))
    drone.dispatcher.update_map("far", WALL.model_copy(update={"center": (4, 9, 2)}))
    drone.wait(0.1)
    assert not job.run.corrections
    drone.simulator.set_obstacle("wall", wall := WALL.model_copy(update={"center": (5, 0, 2)}))
    drone.dispatcher.update_map("wall", wall)
    assert (drone.finish(job).ok, rungs(job)) == (True, [("replan", "map_changed")])
    for name, shape in (("none", None), ("sensed-1", WALL)):
        with pytest.raises(InputError):
            drone.dispatcher.update_map(name, shape)


@pytest.mark.parametrize(("failures", "ok"), [(2, True), (3, False)])
def test_a_failed_action_is_sent_again_twice(drone, failures, ok):
    drone.tools.failures = failures
    job = drone.run(Job.of(PHOTO))
    assert (job.ok, drone.tools.started["photo"]) == (ok, 3)
    assert rungs(job) == [("fix", "action")] * 2 + [("block", "action")] * (not ok)


def test_an_action_that_may_have_been_done_is_never_sent_again(drone):
    drone.tools.silent = True
    assert rungs(drone.run(Job.of(PHOTO))) == [("block", "action_unconfirmed")]
    assert (drone.resume().ok, drone.tools.started["photo"]) == (False, 1)


def test_a_step_is_not_done_away_from_its_place(drone):
    drone.tools.silent = True
    job = drone.begin(Job.of(PHOTO), lambda: drone.tools.started)
    for _ in range(130):
        drone.simulator._data.qpos[0] += 0.01 + 0.02 * drone.position[0]
        drone.wait(0.01)
        if drone.position[0] > 1.3:
            break
    drone.tools.silent = False
    assert (drone.finish(job).ok, rungs(job)) == (True, [("fix", "displaced")])
    assert drone.tools.started["photo"] == 1
    assert drone.position == pytest.approx((0, 0, 2), abs=0.3)


def test_a_skill_on_probation_is_slower_and_only_a_counted_run_ends_that(tmp_path):
    drone = Worker(tmp_path, policy=Policy(probation={"runs": 1, "pace": 0.5}))
    drone.teach("goto")
    drone.dispatcher.counts_runs = False
    drone.run(goto(3))
    drone.dispatcher.counts_runs = True
    drone.run(goto(0)), drone.run(goto(3))
    assert [(each.routing.pace, each.rehearsal) for each in drone.records] == [
        (0.5, True),
        (0.5, False),
        (1.0, False),
    ]
    _, slow, fast = (each.moves[0].ended - each.moves[0].began for each in drone.records)
    assert slow / fast == pytest.approx(2, rel=0.15)


def late(worker):
    for _ in range(3):
        worker.loop.idle(0.3)
        worker.wait(0.1)


@pytest.mark.parametrize(
    ("violate", "check", "fallback"),
    [
        (lambda w: w.dispatcher.declare({"wind": 7}), "condition", "interpreter"),
        (lambda w: w.dispatcher.declare({"payload": 0.4}), "assumption", "interpreter"),
        (lambda w: w.router.registry.retire("goto", "not wanted"), "condition", "interpreter"),
        (lambda w: setattr(w.simulator, "push", np.array([0, 3.0, 0])), "residual", "interpreter"),
        (late, "latency", ""),
    ],
)
def test_the_monitor_aborts_a_skill_to_a_hold_before_anything_goes_on(
    drone, violate, check, fallback
):
    wind = {"role": "precondition", "low": [0], "high": [5]}
    variables = {"wind": wind, "payload": {"role": "unknown"}}
    fields = {"expects": {"payload": 0.2}, "monitoring": {"worst_error": 0.2}}
    drone.teach("goto", variables=variables, **fields)
    drone.dispatcher.declare({"wind": 2, "payload": 0.2})
    job = drone.begin(goto(7))
    violate(drone)
    drone.until(lambda: job.finished or job.run.executor.fault)
    drone.simulator.push = np.zeros(3)
    drone.until(lambda: job.finished or job.run.corrections)
    assert drone.speed < 0.55
    (record,) = drone.finish(job).records
    assert (record.ok, record.corrections[0].fault.check, record.fallback) == (1, check, fallback)
    assert bool(record.skill_fault) == (check == "residual")


def test_a_fence_that_holds_a_skill_back_aborts_it(drone):
    drone.teach("goto")
    job = drone.begin(Job.of(Request(skill="goto", arguments={"to": (9, 0, 2)})))
    fence = drone.envelope.geofence.model_copy(update={"max": (5, 20, 10)})
    drone.loop.reflex = type(drone.loop.reflex)(
        drone.envelope.model_copy(update={"geofence": fence})
    )
    drone.finish(job)
    assert (job.fault.check, rungs(job)) == ("intervention", [("block", "geofence")])


@pytest.mark.parametrize("called", [True, False])
def test_a_correction_gives_a_skill_no_permission_that_it_lacks(drone, called):
    drone.teach("climb")
    drone.begin(
        Job.of(Request(skill="climb") if called else Request("climb")),
        lambda: drone.position[2] > 2.3,
    )
    drone.finish(drone.dispatcher.submit(goto(2, 0, 3), preempt=True))
    job = drone.resume()
    assert rungs(job) == [("block" if called else "replan", "permission")]
    assert drone.position == pytest.approx((2, 0, 3) if called else (0, 0, 6), abs=0.3)


def test_an_arm_grips_again_goes_round_a_box_and_resumes_with_its_part(arm):
    arm.tools.failures = 1
    job = arm.begin(Job.of(Request("pick_place", PICK_PLACE)), lambda: arm.tools.done["grip"])
    arm.until(lambda: arm.executor.left.count == 5)
    path = arm.executor.left.ahead[0].trajectory.positions
    x, y, z = arm.router.rules.kinematics.tool(path[len(path) // 2])[0]
    arm.simulator.set_obstacle(
        "box", Box(type="box", center=(x, y, z - 0.1), size=(0.1, 0.1, 0.35))
    )
    arm.tools.silent = True
    arm.until(lambda: arm.tools.started["release"] or job.finished)
    arm.loop.reflex.emergency_stop()
    arm.wait(0.1)
    assert rungs(job)[:2] == [("fix", "action"), ("replan", "obstacle")]
    arm.tools.silent = False  # It lets go during the stop.
    arm.wait(0.1)
    arm.loop.reflex.reset()
    arm.simulator.set_obstacle("box", None)
    arm.wait(0.1)
    assert (arm.resume().ok, arm.tools.started) == (True, {"grip": 2, "release": 1})
    assert arm.simulator.true_part_position("part") == pytest.approx((0.42, 0.47, 0.02), abs=0.01)


def test_a_dropped_part_blocks_the_task_and_its_resumption(arm):
    job = arm.begin(Job.of(Request("pick_place", PICK_PLACE)), lambda: arm.tools.done["grip"])
    arm.simulator.suck(False)
    assert rungs(arm.finish(job)) == rungs(arm.resume()) == [("block", "dropped")]
    assert arm.tools.started == {"grip": 1}
