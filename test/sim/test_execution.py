import numpy as np
import pytest

from clc_ros.core.moves import expand
from clc_ros.core.task import Task
from clc_ros.core.task_type import TaskType
from clc_ros.core.world import World
from clc_ros.execution.executor import Executor
from clc_ros.planning.planner import plan
from clc_ros.sim.flight import Flight
from clc_ros.sim.hazards import Hazard, Hazards
from clc_ros.sim.sandbox import Sandbox

ACROSS = [{"goto": {"to": (14, 0, 3)}}]


@pytest.fixture
def fly(envelope, rules):
    def flown(steps, hazard=None, observe=None, postconditions=(), start=(0, 0, 3)):
        definition = TaskType.model_validate(
            {"steps": steps, "postconditions": list(postconditions)}
        )
        sandbox = Sandbox(envelope, World(), start)
        flight, hazards, log = Flight(sandbox, envelope), Hazards(sandbox), []
        if hazard:
            hazards.arm(hazard)
        flight.observers += [
            lambda reading, *_: (hazards.update(reading), log.append(reading.state))
        ]
        flight.observers += [lambda *_: observe(flight)] if observe else []
        task = Task.bind("t", definition, {}, flight.state.position, World())
        executor = Executor(task, plan(expand(task, rules), World(), rules), rules)
        flight.execute(executor)
        flight.idle(3)
        assert sandbox.contacts.count == 0
        return executor, log

    return flown


@pytest.mark.parametrize(
    ("kind", "cause"), [("obstacle", "obstacle"), ("sensor_silent", "sensor_stale")]
)
def test_it_hovers_through_a_hazard_and_then_goes_on(fly, kind, cause):
    executor, log = fly(ACROSS, Hazard(type=kind, seconds=6))
    assert (executor.failure, executor.interventions) == ("", [cause])
    hovering = np.array([each.position for each in log if 5.5 < each.t < 7.3])
    assert np.ptp(hovering, axis=0).max() < 0.25
    assert 1 < hovering[0, 0] < 6
    assert min(each.velocity[0] for each in log) > -0.4  # It never flies back to where it stopped.
    assert log[-1].position == pytest.approx((14, 0, 3), abs=0.3)


def test_a_hazard_that_stays_fails_the_task_with_its_cause(fly):
    executor, _ = fly(ACROSS, Hazard(type="obstacle", seconds=100))
    assert executor.failure == "goto made no progress for 10 s: obstacle"


def test_a_reset_does_not_resume_a_task(fly):
    def press(flight):
        (flight.reflex.emergency_stop if 2 < flight.state.t < 2.1 else flight.reflex.reset)()

    executor, log = fly(ACROSS, observe=press)
    assert executor.failure == "stopped by the reflex: emergency_stop"
    assert log[-1].position[0] < 5


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ({"near": {"to": "$start", "within": 1}}, "m from $start"),
        ({"circled": {"around": (7, 3, 0)}}, "round"),
        ("landed", "not on the ground"),
    ],
)
def test_a_postcondition_is_judged_on_what_was_sensed(fly, condition, message):
    assert message in fly(ACROSS, postconditions=[condition])[0].failure


@pytest.mark.parametrize(
    ("heading", "yaw"),
    [("travel", np.pi / 2), ("keep", 0), (-2.0, -2), ({"face": (-30, 6, 0)}, np.pi)],
)
def test_a_step_sets_the_heading(fly, heading, yaw):
    _, log = fly([{"goto": {"to": (0, 6, 3), "heading": heading}}])
    assert abs(np.angle(np.exp(1j * (log[-1].yaw - yaw)))) < 0.15


def test_steps_that_go_nowhere_finish(fly):
    steps = [{"wait": {"seconds": 1}}, {"takeoff": {"height": 2}}, {"takeoff": {"height": 2}}]
    steps += [{"goto": {"to": "$start", "height": 2}}, {"wait": {"seconds": 2}}, "land", "land"]
    executor, _ = fly(steps, postconditions=["landed"], start=(0, 0, 0))
    assert (executor.failure, executor.interventions, len(executor.moves)) == ("", [], 7)
