import numpy as np
import pytest

from clc_ros.core import paths
from clc_ros.core.moves import expand
from clc_ros.core.task import Task
from clc_ros.core.task_type import TaskType
from clc_ros.core.world import World
from clc_ros.execution.executor import Executor
from clc_ros.planning.planner import plan
from clc_ros.reflex.envelope import Envelope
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


@pytest.mark.parametrize("seed", range(8))
def test_a_landing_ends_on_the_ground_though_the_velocity_is_noisy(envelope, rules, seed):
    sandbox = Sandbox(envelope, World(), (0, 0, 1.5), seed)
    sandbox.set_conditions({"noise": 4.5})
    flight = Flight(sandbox, envelope)
    steps = {"steps": [{"land": {}}], "postconditions": ["landed"]}
    task = Task.bind("t", TaskType.model_validate(steps), {}, flight.state.position, World())
    executor = Executor(task, plan(expand(task, rules), World(), rules), rules)
    flight.execute(executor)
    assert (executor.failure, sandbox.contacts.count) == ("", 0)
    assert abs(sandbox.true_velocity[2]) < 0.02


@pytest.mark.parametrize("response_time", [0.45, 2.0])
def test_a_landing_goes_on_where_the_ground_is_lower_than_on_the_map(response_time):
    overrides = {"vehicle.response_time": response_time, "vehicle.max_speed": 3.0}
    envelope = Envelope.from_yaml(paths.DRONE_CONFIG, overrides=overrides)
    rules, mapped = envelope.flight_rules(), World(ground=0.3)
    flight = Flight(sandbox := Sandbox(envelope, World(), (0, 0, 2)), envelope)
    task = Task.bind("t", TaskType(steps=[{"land": {}}]), {}, flight.state.position, mapped)
    executor = Executor(task, plan(expand(task, rules), mapped, rules), rules)
    flight.execute(executor)
    height = sandbox.true_position[2]
    hold = [sandbox.step(np.array([0, 0, -0.3]), 0.0) for _ in range(150)]
    assert (executor.failure, height) == ("", pytest.approx(hold[-1].position[2], abs=0.03))
