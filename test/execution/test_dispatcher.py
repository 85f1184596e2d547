"""Queueing, stopping and going on. Positions are the simulator's own."""

import json
import sys
import threading
from types import SimpleNamespace

import pytest
from support.dispatching import Worker, goto, rungs

from clc_ros.core.errors import InputError, UnavailableError
from clc_ros.core.mission import Mission
from clc_ros.core.policy import Policy
from clc_ros.core.task_type import TaskType
from clc_ros.execution.causes import explained
from clc_ros.routing.decision import Request
from clc_ros.routing.dispatcher import MOST_QUEUED
from clc_ros.routing.job import Job

SURVEY = Request("survey", {"spot": (3, 0, 0), "pad": (3, 4, 0), "height": 1.5})


@pytest.fixture
def drone(tmp_path):
    return Worker(tmp_path)


def mission(*tasks, **fields):
    calls = [{"type": "goto", "arguments": {"to": list(to)}} for to in tasks]
    return Job.of_mission(Mission.model_validate({"tasks": calls} | fields))


def stays(worker):
    worker.wait(2)
    there = worker.position
    worker.wait(1.5)
    return worker.position == pytest.approx(there, abs=0.2) and not worker.dispatcher.busy


def test_a_second_task_is_refused_unless_it_queues(drone):
    first = drone.begin(goto(4))
    with pytest.raises(UnavailableError, match="busy"):
        drone.dispatcher.submit(goto(0))
    dropped, last = (drone.dispatcher.submit(job, queue=True) for job in (goto(-9), goto(4, 2)))
    drone.dispatcher.cancel(dropped)
    drone.finish()
    assert [each.ok for each in (first, dropped, last)] == [True, False, True]
    assert [each.task.arguments["to"][:2] for each in drone.records] == [(4, 0), (4, 2)]
    assert drone.position == pytest.approx((4, 2, 2), abs=0.3)


def test_the_queue_has_a_limit(drone):
    for _ in range(MOST_QUEUED + 1):
        drone.dispatcher.submit(goto(1), queue=True)
    with pytest.raises(UnavailableError, match="full"):
        drone.dispatcher.submit(goto(1), queue=True)
    assert len(drone.dispatcher.cancel_all()) == MOST_QUEUED + 1
    assert not drone.dispatcher.busy


def test_a_preempted_task_waits_to_be_resumed_and_a_bad_task_preempts_nothing(drone):
    first = drone.begin(goto(8))
    with pytest.raises(InputError):
        drone.dispatcher.submit(Job.of(Request("gotoo")), preempt=True)
    assert not first.finished
    assert drone.finish(drone.dispatcher.submit(goto(2, 2), preempt=True)).ok
    assert first.fault.cause == "preempted"
    assert stays(drone)
    assert drone.resume().ok
    assert drone.position == pytest.approx((8, 0, 2), abs=0.3)
    assert drone.records[2].resumes == drone.records[0].id


def emergency_stop(worker):
    worker.loop.reflex.emergency_stop()
    worker.wait(0.1)
    (cause,) = explained(worker.loop.report)
    assert (cause["cause"], "clc reset" in cause["clear"]) == ("emergency_stop", True)
    for attempt in (worker.dispatcher.resume, lambda: worker.dispatcher.submit(goto(0))):
        with pytest.raises(UnavailableError, match="latched emergency_stop"):
            attempt()
    worker.loop.reflex.reset()


@pytest.mark.parametrize(
    ("stop", "cause", "done"),
    [
        (emergency_stop, "emergency_stop", 2),
        (lambda worker: worker.dispatcher.take_over("a pilot"), "takeover", 2),
        (lambda worker: worker.dispatcher.cancel(worker.dispatcher.running), "cancelled", 1),
    ],
)
def test_after_a_stop_neither_the_task_nor_the_queue_starts_by_itself(drone, stop, cause, done):
    job = drone.begin(goto(6))
    drone.dispatcher.submit(goto(4, 1), queue=True)
    stop(drone)
    assert stays(drone)
    assert (job.fault.cause, drone.dispatcher.status()["queue_held"]) == (cause, True)
    assert drone.position[0] < 3.5
    drone.resume()
    assert sum(each.ok for each in drone.records) == done
    assert drone.position == pytest.approx((4, 1, 2), abs=0.3)


def test_a_refused_task_holds_the_queue_behind_it(drone):
    refused = drone.dispatcher.submit(goto(50))
    drone.dispatcher.submit(goto(3), queue=True)
    assert stays(drone)
    assert (refused.result()["mode"], drone.dispatcher.status()["queue"]) == ("refused", ["goto"])


def test_resuming_repeats_no_action_and_takes_off_again_where_the_pilot_has_landed(tmp_path):
    drone = Worker(tmp_path, start=(0, 0, 0))
    drone.begin(Job.of(SURVEY), lambda: drone.position[1] > 0.5)
    drone.dispatcher.take_over("a pilot")
    assert drone.run(Job.of(Request("down", definition=TaskType(steps=["land"])))).ok
    assert drone.position[1] < 3
    assert drone.resume().ok
    assert drone.tools.started == {"photo": 1}
    assert drone.position == pytest.approx((3, 4, 0), abs=0.3)


def test_an_action_that_ends_during_the_stop_is_not_sent_again(drone):
    drone.tools.silent = True
    drone.begin(Job.of(SURVEY), lambda: drone.tools.started)
    emergency_stop(drone)
    drone.tools.silent = False
    drone.wait(0.1)
    job = drone.resume()
    assert (job.ok, drone.tools.started) == (True, {"photo": 1})
    assert [each["action"] for each in job.result()["results"]] == ["photo"]


def test_an_orbit_that_is_resumed_is_flown_once_and_whole(drone):
    job = Job.of(Request("circle", {"around": (3, 0, 0)}))
    drone.begin(job, lambda: drone.position[0] > 5)
    drone.dispatcher.take_over("a pilot")
    drone.wait(2)
    north = []
    drone.loop.observers.append(lambda reading, *_: north.append(reading.position[1]))
    assert drone.resume().ok
    assert min(north) > -2
    assert max(north) > 2.5


def test_the_robot_holds_while_the_interpreter_thinks_and_can_be_cancelled(tmp_path, monkeypatch):
    answer = threading.Event()
    planner = SimpleNamespace(think=lambda _: answer.wait(600) and {"moves": []})
    monkeypatch.setitem(sys.modules, "slow_planner", planner)
    drone = Worker(tmp_path, lockstep=False, interpreter="python:slow_planner:think")
    drone.simulator.set_conditions({"wind": 6.0})
    job = drone.dispatcher.submit(goto(5))
    drone.wait(4)
    assert (job.step, "command_stale" in drone.loop.report.causes) == ("deciding", False)
    assert drone.position == pytest.approx((0, 0, 2), abs=0.4)
    drone.dispatcher.cancel(job)
    answer.set()
    assert stays(drone)
    assert job.result()["failure"] == "cancelled"


def test_a_plan_sets_off_from_rest_though_its_first_step_was_slow(tmp_path):
    arm = Worker(tmp_path, "arm")
    job = arm.begin(Job.of(Request("goto", {"to": (0.4, 0.1, 0.45)})), lambda: arm.executor)
    arm.loop.idle(0.4)
    assert arm.finish(job).records[-1].worst_error < 0.005


def test_an_urgent_task_without_a_skill_gets_the_reflex_and_stops_the_running_one(drone):
    drone.begin(goto(9))
    urgent = drone.finish(drone.dispatcher.submit(goto(-5, latency="L3"), preempt=True))
    assert (urgent.ok, urgent.result()["mode"]) == (False, "reflex")
    assert stays(drone)


def test_a_mission_goes_on_from_its_present_task_and_is_judged_at_its_end(drone):
    home = [{"near": {"to": "$start", "within": 0.5}}]
    job = mission((2, 0, 2), (2, 4, 2), name="round", postconditions=home)
    drone.begin(job, lambda: drone.position[1] > 0.5)
    emergency_stop(drone)
    drone.wait(0.1)
    assert drone.dispatcher.status()["suspended"]["step"] == "task 2 of 2 (goto), goto"
    job = drone.resume()
    assert [(each.mission, each.ok) for each in drone.records[:2]] == [("round", 1), ("round", 0)]
    assert rungs(job) == [("block", "unachievable")]
    assert job.records[0].corrections[0].level == "mission"
    assert "from $start" in job.fault.message


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"tasks": ["climb", "goto"]}, "task 2 of the mission: goto needs to"),
        ({"tasks": ["climb", {"skill": "hop"}]}, "task 2 of the mission: there is no skill"),
        ({"tasks": ["climb"], "postconditions": [{"near": {"to": "moon", "within": 1}}]}, "moon"),
    ],
)
def test_no_part_of_a_bad_mission_begins(drone, fields, cause):
    with pytest.raises(InputError, match=cause):
        drone.dispatcher.submit(Job.of_mission(Mission.model_validate(fields)))
    assert not drone.dispatcher.busy


def test_the_audit_record_says_what_ran_on_whose_word_and_how_well(tmp_path):
    drone = Worker(tmp_path, policy=Policy(unasked_risk="none"))
    drone.router.registry.approve(
        drone.teach("goto", expects={"payload": 0.1}).label, by="the operator"
    )
    drone.dispatcher.declare({"payload": 0.1})
    (audit,) = json.loads(json.dumps(drone.run(goto(3)).result()))["audit"]
    routing = audit["routing"]
    assert (audit["skill"], audit["arguments"], audit["ok"]) == ("goto@1", {"to": [3, 0, 2]}, True)
    assert (audit["world"], audit["conditions"]) == ("open", {"payload": 0.1})
    assert all(each["passed"] for each in routing["candidates"][0]["checks"])
    assert (routing["permissions"], routing["fallback"]) == (["move"], "interpreter")
    assert routing["envelope"] == drone.envelope.digest()
    assert routing["skill_approved_by"] == "the operator"
    assert 0 < audit["residual"] < 0.2
