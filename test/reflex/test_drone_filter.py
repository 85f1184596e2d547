"""The filter in closed loop, judged by the vehicle's true path."""

import itertools

import numpy as np
import pytest
from support.point_mass import PointMass, adversarial_run, envelope, fly, wall

from clc_ros.reflex import DroneReflex

NOTHING = np.zeros((0, 3))
BODY = 0.5
every_extreme = pytest.mark.parametrize(
    "vehicle", list(itertools.product((0.45, 0.1), (3.0, 12.0), (0.1, 0.0)))
)


def push(start, vehicle, points, request, seconds=10, wind=(0, 0, 0), **limits):
    reflex = DroneReflex(envelope(**limits))
    return fly(reflex, PointMass(start, *vehicle, wind), points, lambda *_: request, seconds)


def test_steering_at_obstacles_and_the_fence_breaches_no_margin():
    rooms, runs = zip(*map(adversarial_run, range(200)), strict=True)
    assert min(rooms) >= 0
    assert np.median(rooms) < 0.35  # They did get there, and no false alarm held them back.
    causes = {cause for run in runs for each in run.decisions for cause in each.causes}
    assert causes == {"obstacle", "keep_out", "geofence", "speed_limit"}


def test_the_campaign_catches_overstated_braking():
    def boastful(limits):
        vehicle = limits.vehicle.model_copy(
            update={"braking": 4 * limits.vehicle.braking, "response_time": 0.1}
        )
        return DroneReflex(limits.model_copy(update={"vehicle": vehicle}))

    assert min(adversarial_run(seed, boastful)[0] for seed in range(20)) < -0.1


def test_a_safe_command_passes_bit_for_bit():
    rng = np.random.default_rng(0)
    for _ in range(100):
        reflex = DroneReflex(envelope(obstacles__max_points=10))
        reflex.set_obstacles([[18, 18, 5]], 0.0)
        request = rng.uniform(-1, 1, 3) * [3, 3, 1]
        decision = reflex.step(0.0, (0, 0, 5), rng.uniform(-1, 1, 3), request)
        assert (decision.mode, decision.cause) == ("pass", "")
        assert (decision.command == request).all()


@every_extreme
def test_pushed_at_a_wall_it_settles_near_its_margin(vehicle):
    run = push((0, 0, 3), vehicle, wall(10), (5, 0, 0), seconds=15)
    assert 0 <= 10 - BODY - run.positions[:, 0].max() <= 0.35
    assert 10 - BODY - run.positions[-1, 0] <= 0.35
    assert np.abs([each.command for each in run.decisions[-150:]]).max() < 0.01
    assert run.decisions[-1].cause == "obstacle"


@every_extreme
def test_it_passes_a_two_metre_gap_at_full_request(vehicle):
    gap = np.vstack([wall(5, (1, 6)), wall(5, (-6, -1))])
    run = push((0, 0, 3), vehicle, gap, (1.5, 0, 0), seconds=6)
    assert run.positions[-1, 0] > 7
    assert {each.mode for each in run.decisions} == {"pass"}


def test_it_flies_down_a_two_metre_corridor():
    sides = np.vstack([wall(y, (-2, 12), (1, 5))[:, [1, 0, 2]] for y in (-1, 1)])
    run = push((0, 0.1, 3), (0.45, 3, 0.1), sides, (1.5, 0, 0), seconds=7)
    assert run.velocities[150:, 0].min() > 1.45


def test_it_slides_along_a_wall_and_stops_in_the_corner():
    corner = np.vstack([wall(3, (-3, 9)), wall(8, (-3, 4))[:, [1, 0, 2]]])
    run = push((0, 0, 3), (0.45, 3, 0.1), corner, (1, 3, 0), seconds=15)
    assert (run.positions[:, :2].max(axis=0) <= [2.5, 7.5]).all()
    assert (run.positions[-1, :2] > [2.15, 7.15]).all()


@pytest.mark.parametrize("request_", [(9, 0, 0), (0, -9, 0), (0, 0, 9), (0, 0, -9), (9, 9, 9)])
def test_the_fence_holds(request_):
    run = push((10, -10, 5), (0.45, 3, 0.1), NOTHING, request_, seconds=15)
    assert (run.positions >= [-20, -20, 0.5]).all()
    assert (run.positions <= [20, 20, 10]).all()
    assert run.decisions[-1].cause == "geofence"


def test_a_steady_drift_does_not_carry_it_through_the_margin():
    run = push((8, 0, 3), (0.45, 3, 0.1), wall(10), (1, 0, 0), seconds=30, wind=(0.1, 0, 0))
    assert run.positions[:, 0].max() <= 10 - BODY


@pytest.mark.parametrize("points", [wall(1), [[1, 0, 3]]])
def test_too_fast_to_stop_it_brakes_and_names_the_cause(points):
    reflex = DroneReflex(envelope(vehicle__max_speed=10, obstacles__range=50))
    reflex.set_obstacles(points, 0.0)
    decision = reflex.step(0.0, (0, 0, 3), (10, 0, 0), (10, 0, 0))
    assert decision.cause == "obstacle"
    assert decision.mode != "pass"
    assert decision.command[0] <= 0


@every_extreme
def test_inside_the_margin_it_may_retreat_but_not_go_deeper(vehicle):
    away = push((0.7, 0, 3), vehicle, wall(1), (-1, 0, 0), seconds=2)
    assert away.decisions[0].mode == "pass"
    assert away.positions[-1, 0] < -0.5
    for request in [(2, 0, 0), (1, 2, 0), (0, 0, 2)]:
        assert push((0.7, 0, 3), vehicle, wall(1), request, seconds=2).positions[:, 0].max() <= 0.7


def test_squeezed_between_two_points_it_may_still_leave():
    run = push((0, 0, 3), (0.45, 3, 0.1), np.array([[0.1, 0.4, 3], [0.1, -0.4, 3]]), (-1, 0, 0), 3)
    assert run.positions[-1, 0] < -1


def test_from_outside_the_fence_it_may_come_back():
    assert push((23, 0, 3), (0.45, 3, 0.1), NOTHING, (-2, 0, 0), 4).positions[-1, 0] < 19
    assert push((23, 0, 3), (0.45, 3, 0.1), NOTHING, (2, 0, 0), 4).positions[:, 0].max() <= 23


def test_a_short_sensor_range_limits_the_speed():
    limits = envelope(obstacles__range=4.0)
    reflex, vehicle, whole = DroneReflex(limits), PointMass((-10, 0, 3)), wall(10, spacing=0.2)
    farthest = -10
    for tick in range(1000):
        if tick % 25 == 0:  # Each scan is as old as the envelope allows.
            seen = np.linalg.norm(whole - vehicle.position, axis=1) < 4.0
            reflex.set_obstacles(whole[seen], tick * 0.02)
        decision = reflex.step(tick * 0.02, vehicle.position, vehicle.velocity, (5, 0, 0))
        farthest = max(farthest, *(p[0] for p in vehicle.fly(decision.command, 0.02)))
    assert limits.top_speed < 3
    assert 9.1 < farthest <= 10 - BODY


@pytest.mark.parametrize("period", [0.005, 0.1, 0.2])
def test_any_rate_of_stepping_is_safe(period):
    reflex = DroneReflex(envelope(obstacles__timeout=1.0))
    run = fly(
        reflex, PointMass((0, 0, 3), 0.1, 12, 0.1), wall(10), lambda *_: (5, 0, 0), 10, period
    )
    assert 9.1 < run.positions[:, 0].max() <= 10 - BODY
