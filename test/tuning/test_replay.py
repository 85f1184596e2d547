from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.bags import manual_flight, messages, point_mass, write_bag
from support.command import clc, clc_json
from support.point_mass import envelope, wall

from clc_ros.core import paths
from clc_ros.core.robot import Command
from clc_ros.core.world import Box, World
from clc_ros.importers.bag import Bag, Cloud
from clc_ros.recorder.flight_recorder import TOPICS
from clc_ros.sim.flight import Flight
from clc_ros.sim.sandbox import Sandbox
from clc_ros.tuning.replay import replay
from clc_ros.tuning.scans import place

MOUNT = {"obstacles__mount__xyz": [0.4, -0.2, 0.1], "obstacles__mount__rpy": [0.3, 0.5, 2.0]}
WALL = wall(14, (-1, 1), (4, 6), 0.25)


def replayed(path, **overrides):
    with Bag(path) as bag:
        return replay(bag, envelope(**overrides))


def toward_the_wall():
    """At 4 m/s, with a turned sensor and no reflex. It stops some 0.9 m short of the margin."""
    body_from_sensor = Rotation.from_euler("xyz", MOUNT["obstacles__mount__rpy"])
    commands = np.array([[4.0, 0, 0]] * 158 + [[0, 0, 0]] * 150)
    for index, (reading, *rest) in enumerate(manual_flight(point_mass(noise=0.0), commands)):
        in_body = (WALL - reading.position) @ reading.world_from_body
        scan = body_from_sensor.inv().apply(in_body - MOUNT["obstacles__mount__xyz"])
        yield replace(reading, scans={"points": scan} if index % 5 == 2 else {}), *rest


@pytest.fixture(scope="module")
def rows():
    return list(messages(toward_the_wall(), ("odom", "cmd_vel", "points"), "/uav1"))


@pytest.fixture(scope="module")
def manual(rows, tmp_path_factory):
    return write_bag(tmp_path_factory.mktemp("manual") / "flight", rows)


def test_a_weaker_envelope_steps_in_sooner_and_shows_the_margin_lost(manual):
    [true] = replayed(manual, **MOUNT).interventions
    [weak] = replayed(manual, vehicle__braking=1.5, **MOUNT).interventions
    assert true.cause == weak.cause == "obstacle"
    assert 1 < weak.start_s < true.start_s - 0.3 < 3
    assert weak.position[0] < true.position[0] < 9
    assert weak.largest_change > true.largest_change > 0.5
    assert weak.least_clearance < 0 < true.least_clearance


def test_clouds_are_placed_by_pose_and_mount(manual):
    with Bag(manual) as bag:
        clouds = list(bag.clouds())
        for cloud in clouds[::10]:
            assert place(cloud, bag.odometry, envelope(**MOUNT)) == pytest.approx(WALL, abs=1e-4)
            assert abs(place(cloud, bag.odometry, envelope()) - WALL).max() > 1
        assert place(replace(clouds[0], stamp=5.0), bag.odometry, envelope()) is None


def test_a_cloud_between_two_poses_gets_the_pose_between(manual):
    with Bag(manual) as bag:
        odometry = bag.odometry
        stamp = odometry.times[100:102].mean()
        cloud = Cloud(stamp, stamp, "base_link", np.array([[10.0, 0, 0]]))
        ends = odometry.world_from_body[100:102].apply([10.0, 0, 0]) + odometry.positions[100:102]
        assert place(cloud, odometry, envelope())[0] == pytest.approx(ends.mean(axis=0), abs=1e-3)


@pytest.mark.parametrize(
    ("points", "blind"),
    [
        (np.empty((0, 3)), True),
        (None, True),
        (np.zeros((4, 3)), True),
        (np.full((1, 3), np.inf), False),
    ],
)
def test_only_rays_that_met_nothing_are_all_clear(manual, points, blind):
    with Bag(manual) as bag:
        placed = place(Cloud(101, 101, "lidar", points), bag.odometry, envelope())
    assert np.isnan(placed).any() if blind else len(placed) == 0


@pytest.mark.parametrize(
    ("topic", "cause", "timeout"),
    [
        ("points", "sensor_stale", 0.45),
        ("odom", "state_stale", 0.2),
        ("cmd_vel", "command_stale", 0.25),
    ],
)
def test_an_input_that_drops_out_is_an_intervention(rows, tmp_path, topic, cause, timeout):
    kept = [row for row in rows if not (row[0] == f"/uav1/{topic}" and 100.5 < row[2] < 101.5)]
    first = replayed(write_bag(tmp_path / "gap", kept), **MOUNT).interventions[0]
    assert first.cause == cause
    assert (first.start_s, first.end_s) == pytest.approx((0.5 + timeout, 1.5), abs=0.07)


def test_without_points_the_fence_is_still_replayed(rows, tmp_path):
    log = write_bag(tmp_path / "bare", [row for row in rows if row[0] != "/uav1/points"])
    assert replayed(log).interventions == []
    result = replayed(log, geofence__max=[13.2, 20, 10], vehicle__max_speed=3.5)
    assert [each.cause for each in result.interventions] == ["speed_limit", "geofence"]
    assert "no points" in result.warnings[0]


def test_a_flight_replayed_under_its_own_envelope_shows_what_the_reflex_did(tmp_path):
    world = World(shapes={"wall": Box(type="box", center=(10, 0, 4), size=(1, 20, 10))})
    flight, steps = Flight(Sandbox(envelope(), world, (0, 0, 0)), envelope()), []
    flight.observers.append(lambda *step: steps.append(step))
    takeoff = [Command(np.array([0, 0, 0.9]), phase="takeoff")] * 200
    for command in takeoff + [Command(np.array([3.0, 0, 0]))] * 250:
        flight.step(command)
    reports = [report for _, _, report in steps]
    changes = np.array([np.linalg.norm(each.requested - each.sent) for each in reports])

    result = replayed(write_bag(tmp_path / "clip", messages(steps, TOPICS)))
    [span] = result.interventions
    assert span.cause == "obstacle"
    assert span.start_s == pytest.approx(0.02 * np.argmax(changes > 0.1), abs=0.05)
    assert span.largest_change == pytest.approx(changes.max(), abs=0.05)


def test_the_command_prints_a_table_or_one_document(rows, tmp_path):
    renamed = [(name.replace("/uav1/odom", "/ekf/out"), *rest) for name, *rest in rows]
    log = write_bag(tmp_path / "renamed", [row for row in renamed if "points" not in row[0]])
    config = tmp_path / "tight.yaml"
    config.write_text(paths.DRONE_CONFIG.read_text().replace("max: [20.0", "max: [13.2"))
    words = "replay", log / "renamed_0.mcap", "--config", config
    [span] = clc_json(*words, "--odom", "/ekf/out")["interventions"]
    assert span["cause"] == "geofence"
    assert f"{span['start_s']:.2f} to" in clc(*words, "--odom", "out").stdout
    refused = clc(*words)
    assert refused.returncode == 2
    assert "with --odom: choose from /ekf/out" in refused.stderr
