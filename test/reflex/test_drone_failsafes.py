"""Scripted timelines: time is an argument, so nothing here sleeps."""

import numpy as np
import pytest
from support.point_mass import PointMass, envelope, fly

from clc_ros.reflex import DroneReflex

HERE, STILL, AHEAD = (0, 0, 3), (0, 0, 0), (1, 0, 0)
NAN, INF = float("nan"), float("inf")
GROUND = np.array([(x, y, 0) for x in np.arange(-2, 2, 0.1) for y in np.arange(-2, 2, 0.1)])


@pytest.fixture
def reflex():
    made = DroneReflex(envelope(obstacles__max_points=5000))
    made.set_obstacles(np.zeros((0, 3)), 0.0)
    return made


def stops(decision, cause):
    return (decision.mode, decision.cause) == ("stop", cause) and not decision.command.any()


def test_nothing_moves_before_the_first_scan():
    assert stops(DroneReflex(envelope()).step(0.0, HERE, STILL, AHEAD), "sensor_stale")


def test_a_silent_sensor_stops_it_until_scans_return(reflex):
    assert reflex.step(0.5, HERE, STILL, AHEAD).mode == "pass"
    assert stops(reflex.step(0.52, HERE, AHEAD, AHEAD), "sensor_stale")
    reflex.set_obstacles([], 0.54)
    assert reflex.step(0.54, HERE, STILL, AHEAD).mode == "pass"


def test_one_command_then_silence_ends_in_a_stop(reflex):
    reflex.step(0.0, HERE, STILL, AHEAD)
    assert reflex.step(0.2, HERE, AHEAD, None).command.tolist() == [1, 0, 0]
    assert stops(reflex.step(0.3, HERE, AHEAD, None), "command_stale")


@pytest.mark.parametrize(
    "bad", [(NAN, 0, 0), (0, INF, 0), (1, 2), "abc", b"abc", 3.0, np.ones((3, 3)), [1, None, 2], {}]
)
def test_bad_values_stop_it_and_never_raise(reflex, bad):
    assert stops(reflex.step(0.0, HERE, STILL, bad), "command_invalid")
    assert stops(reflex.step(0.02, HERE, STILL, None), "command_invalid")
    assert stops(reflex.step(0.04, bad, STILL, AHEAD), "state_invalid")
    assert stops(reflex.step(0.06, HERE, bad, AHEAD), "state_invalid")
    assert reflex.step(0.08, HERE, STILL, AHEAD).mode == "pass"


def test_any_numbers_give_a_finite_command_within_the_limit():
    lenient = ("position_jump", "controller_unresponsive", "weak_braking")
    reflex = DroneReflex(envelope(**{f"failsafes__{each}__action": "filter" for each in lenient}))
    rng = np.random.default_rng(1)
    odd = [0.0, -0.0, 1e-320, 1e-9, 1.0, -3.0, 19.99, 999.0, 1e150, -1.7e308, NAN, INF]
    followed = 0
    for tick in range(20_000):
        values = np.where(rng.random(13) < 0.15, rng.choice(odd, 13), rng.normal(size=13) + 2)
        t = tick * 0.01 if rng.random() < 0.99 else values[12]
        reflex.set_obstacles(np.vstack([values[9:12], values[:3]])[: 1 + tick % 2], t)
        decision = reflex.step(t, values[:3], values[3:6], values[6:9], values[12])
        assert np.linalg.norm(decision.command) <= 5 + 1e-9
        assert abs(decision.yaw_rate) <= 1.5
        followed += decision.mode != "stop"
    assert followed > 3000


@pytest.mark.parametrize(
    "form",
    [list, tuple, np.array, np.float32, np.int64, lambda v: np.repeat(np.array(v, float), 2)[::2]],
)
def test_vectors_may_come_in_any_usual_form(reflex, form):
    assert reflex.step(0, form(HERE), form(STILL), form(AHEAD)).command.tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        ([[NAN] * 3, [0.6, 0, 3]], "obstacle"),
        ([[NAN] * 3] * 4, "sensor_blind"),
        ([[INF, INF, INF], [NAN] * 3], ""),
        (np.full((5001, 3), 9.0), "sensor_blind"),
    ],
)
def test_bad_points_are_dropped_and_no_reading_is_blind(reflex, points, cause):
    reflex.set_obstacles(points, 0.0)
    assert reflex.step(0.0, HERE, STILL, AHEAD).cause == cause


def test_a_scan_of_the_wrong_shape_raises_and_blinds(reflex):
    with pytest.raises(ValueError, match=r"\(N, 3\).*\(3, 7\)"):
        reflex.set_obstacles(np.zeros((3, 7)), 0.0)
    assert stops(reflex.step(0.0, HERE, STILL, AHEAD), "sensor_blind")


def test_a_clock_that_runs_backward_voids_what_came_before(reflex):
    reflex.step(0.4, HERE, STILL, AHEAD)
    assert stops(reflex.step(0.1, HERE, STILL, AHEAD), "clock")
    assert stops(reflex.step(0.12, HERE, STILL, AHEAD), "sensor_stale")
    reflex.set_obstacles([], 0.14)
    assert reflex.step(0.14, HERE, STILL, AHEAD).mode == "pass"


def test_a_scan_from_the_future_is_a_clock_fault(reflex):
    reflex.set_obstacles([], 1000.0)
    assert stops(reflex.step(0.0, HERE, STILL, AHEAD), "clock")


def test_old_odometry_stops_it(reflex):
    assert stops(reflex.step(0.0, HERE, STILL, AHEAD, state_age=0.3), "state_stale")


def test_the_emergency_stop_latches_and_a_reset_starts_nothing(reflex):
    reflex.emergency_stop()
    decision = reflex.step(0.0, HERE, STILL, AHEAD, yaw_rate=1.0)
    assert stops(decision, "emergency_stop")
    assert decision.yaw_rate == 0
    reflex.reset()
    assert stops(reflex.step(0.02, HERE, STILL, None), "command_stale")
    assert reflex.step(0.04, HERE, STILL, AHEAD).mode == "pass"


def test_speed_and_yaw_rate_are_limited(reflex):
    decision = reflex.step(0.0, (0, 0, 5), STILL, (6e300, 8e300, 0), yaw_rate=-9)
    assert decision.command == pytest.approx([3, 4, 0])
    assert (decision.yaw_rate, decision.mode) == (-1.5, "filter")
    assert decision.causes == ("speed_limit", "yaw_rate_limit")


def test_it_still_turns_while_it_hovers(reflex):
    decision = reflex.step(1.0, HERE, STILL, AHEAD, yaw_rate=0.5)
    assert (decision.mode, decision.yaw_rate) == ("stop", 0.5)


def test_hover_holds_its_place_against_a_drift(reflex):
    vehicle = PointMass(HERE, wind=(0.3, 0, 0))
    run = fly(reflex, vehicle, [], lambda t, _: (0, 2, 0) if t < 2 else None, 30)
    assert np.ptp(run.positions[-4000:], axis=0).max() < 0.02
    assert run.positions[-1, 0] < 2  # A zero command would have drifted 9 m.


def test_on_the_ground_it_never_lifts_off_unasked(reflex):
    for request in (None, STILL, AHEAD, (0, 0, -1)):
        run = fly(reflex, PointMass((0, 0, 0.1)), GROUND, lambda *_, r=request: r, 1)
        assert (run.positions == [0, 0, 0.1]).all()


def test_take_off_is_a_slow_column(reflex):
    reflex.set_phase("takeoff")
    run = fly(reflex, PointMass((0, 0, 0.1)), GROUND, lambda *_: (2, 0, 4), 5)
    assert run.positions[-1, 2] > 3
    assert run.positions[:, 0].max() <= 0.65
    assert np.linalg.norm(run.velocities, axis=1).max() <= 1.0 + 1e-9


def test_only_a_landing_reaches_the_ground(reflex):
    assert (
        fly(reflex, PointMass(HERE), GROUND, lambda *_: (0, 0, -1), 6).positions[:, 2].min() > 0.5
    )
    landing = DroneReflex(envelope())
    landing.set_phase("landing")
    run = fly(landing, PointMass(HERE), GROUND, lambda *_: (0, 0, -3), 3.6)
    assert run.positions[-1, 2] < 0.1
    assert run.decisions[-1].mode == "land"


def test_a_landing_stops_above_something_on_the_ground(reflex):
    reflex.set_phase("landing")
    crate = np.vstack([GROUND, GROUND / 2 + [0, 0, 0.4]])
    assert fly(reflex, PointMass(HERE), crate, lambda *_: (0, 0, -1), 8).positions[:, 2].min() > 0.9
