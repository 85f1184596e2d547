"""Several sensors, their fields of view, and fences of other shapes."""

import numpy as np
import pytest
from support.point_mass import ZONES, PointMass, envelope, fly, wall
from support.sandbox_runs import adversarial_flight

from clc_ros.core.errors import InputError
from clc_ros.core.rotations import from_rpy
from clc_ros.reflex import DroneReflex

HERE, STILL = (0, 0, 3), (0, 0, 0)
CAMERA = [1.518, 1.012]


def pose(yaw=0.0, position=HERE):
    result = np.eye(4)
    result[:3, :3], result[:3, 3] = from_rpy(0, 0, yaw), position
    return result


def test_each_source_has_its_own_timeout():
    sources = {
        "lidar": {"topic": "a", "fov": [6.3, 3.15]},
        "camera": {"topic": "b", "fov": CAMERA, "timeout": 0.1},
    }
    reflex = DroneReflex(envelope(obstacles__sources=sources))
    reflex.set_obstacles([], 0.0, "lidar")
    assert reflex.step(0.0, HERE, STILL, (1, 0, 0)).cause == "sensor_stale"
    reflex.set_obstacles([[0, 0.6, 3]], 0.0, "camera", pose())
    assert reflex.step(0.05, HERE, STILL, (0, -1, 0)).mode == "pass"
    assert reflex.step(0.06, HERE, STILL, (0, 1, 0)).cause == "obstacle"
    assert reflex.step(0.15, HERE, STILL, (0, -1, 0)).cause == "sensor_stale"
    with pytest.raises(ValueError, match=r"choose from \['camera', 'lidar'\]"):
        reflex.set_obstacles([], 0.2)


@pytest.mark.parametrize(
    ("request_", "speed"),
    [((3, 0, 0), 3), ((3, 1, 0), 10**0.5), ((0, 3, 0), 0.5), ((-3, 0, 0), 0.5), ((1, 0, 2), 0.5)],
)
def test_speed_into_unseen_space_is_limited(request_, speed):
    reflex = DroneReflex(envelope(obstacles__fov=CAMERA))
    reflex.set_obstacles([], 0.0, pose=pose())
    decision = reflex.step(0.0, HERE, STILL, request_)
    assert decision.command == pytest.approx(np.array(request_) * speed / np.linalg.norm(request_))
    assert decision.cause == ("unseen" if speed == 0.5 else "")


def test_a_camera_without_a_pose_vouches_for_nothing():
    reflex = DroneReflex(envelope(obstacles__fov=CAMERA))
    reflex.set_obstacles([], 0.0)
    assert reflex.step(0.0, HERE, STILL, (3, 0, 0)).cause == "unseen"


def test_what_leaves_the_view_is_remembered_for_a_while():
    reflex = DroneReflex(
        envelope(
            obstacles__fov=CAMERA,
            obstacles__memory=2.0,
            failsafes__controller_unresponsive__limit=9,
        )
    )
    reflex.set_obstacles([[0.65, 0, 3]], 0.0, pose=pose())
    causes = {}
    for tick in range(1, 30):
        reflex.set_obstacles([], tick / 10, pose=pose(np.pi))
        causes[tick / 10] = reflex.step(tick / 10, HERE, STILL, (2, 0, 0)).cause
    assert (causes[1.9], causes[2.2]) == ("obstacle", "unseen")


def test_what_is_in_view_and_gone_is_forgotten():
    reflex = DroneReflex(envelope(obstacles__fov=CAMERA))
    reflex.set_obstacles([[0.65, 0, 3]], 0.0, pose=pose())
    reflex.set_obstacles([], 0.1, pose=pose())
    assert reflex.step(0.1, HERE, STILL, (2, 0, 0)).mode == "pass"


@pytest.mark.parametrize(("declared", "safe"), [(1.0, True), (0.0, False)])
def test_it_is_at_rest_before_a_moving_obstacle_arrives(declared, safe):
    reflex, vehicle = DroneReflex(envelope(obstacles__speed=declared)), PointMass((-10, 0, 3))
    panel, speeds_at_margin = wall(0, (-8, 8), (0.2, 10), 0.25), []
    for tick in range(500):
        t = tick / 50
        if tick % 10 == 0:
            reflex.set_obstacles(panel + np.array([8 - t, 0, 0]), t)
        list(
            vehicle.fly(reflex.step(t, vehicle.position, vehicle.velocity, (5, 0, 0)).command, 0.02)
        )
        if 8 - t - vehicle.position[0] < 0.5:
            speeds_at_margin.append(vehicle.velocity[0])
    assert (speeds_at_margin[0] < 0.1) == safe


@pytest.mark.parametrize("vehicle", [(0.45, 3, 0.1), (0.1, 12, 0.1), (0.1, 3, 0)])
@pytest.mark.parametrize("silent_from", [2.5, 12])
def test_a_declared_wind_is_allowed_for_in_flight_and_in_hover(vehicle, silent_from):
    reflex = DroneReflex(envelope(vehicle__wind_drift=0.8))
    run = fly(
        reflex,
        PointMass(HERE, *vehicle, wind=(0.8, 0, 0)),
        wall(10),
        lambda t, _: (5, 0, 0) if t < silent_from else None,
        20,
    )
    assert 8 < run.positions[:, 0].max() <= 9.5


@pytest.mark.parametrize(
    ("start", "request_", "end", "cause"),
    [
        ((0, -3.5, 2), (3, 0, 0), (2.85, -3.5, 2), "keep_out"),
        ((4.5, -3.5, 7), (0, 0, -3), (4.5, -3.5, 4.15), "keep_out"),
        ((0, -3.5, 6), (0, 3, 0), (0, 2.85, 6), "geofence"),
        ((-1, -3.5, 6), (1, 0, 0), (7.5, -3.5, 6), ""),
    ],
)
def test_zones_and_a_polygon_stop_it_where_they_are(start, request_, end, cause):
    run = fly(DroneReflex(envelope(**ZONES)), PointMass(start), [], lambda *_: request_, 9.05)
    assert run.positions[-1] == pytest.approx(end, abs=0.1)
    assert run.decisions[-1].cause == cause


@pytest.mark.parametrize(
    ("start", "out"),
    [((3.5, -3.5, 2), (-1, 0, 0)), ((-5, -4, 2), (0, -1, 0)), ((12, 0, 2), (-1, 0, 0))],
)
def test_from_the_wrong_side_only_the_way_back_is_open(start, out):
    limits = envelope(**ZONES)
    assert limits.geofence.room(np.array([start]))[0] <= 0
    back = fly(DroneReflex(limits), PointMass(start), [], lambda *_: out, 3.5)
    assert limits.geofence.room(back.positions[-1:])[0] > 0.5
    deeper = fly(DroneReflex(limits), PointMass(start), [], lambda *_: -np.array(out), 2)
    assert ((deeper.positions - start) @ out).min() > -0.01


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"geofence__polygon": [0, 0, 4, 4, 4, 0, 0, 5]}, "crosses itself"),
        ({"geofence__polygon": [0, 0, 4, 4, 4]}, "x, y, x, y"),
        ({"geofence__keep_out__a__min": [0, 0, 0]}, "either `min` and `max`, or `polygon`"),
        ({"obstacles__fov": [87, 58]}, "less than or equal to 6.3"),
        ({"obstacles__sources__a__topic": "a"}, "sources.a.fov: is missing"),
    ],
)
def test_a_shape_that_cannot_be_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        envelope(**change)


def test_the_sandboxs_quadrotor_breaches_no_margin():
    rooms, contacts, causes = zip(*map(adversarial_flight, range(15)), strict=True)
    assert 0 <= min(rooms) < 0.25
    assert not any(contacts)
    assert set().union(*causes) == {"obstacle", "geofence"}
