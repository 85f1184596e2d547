from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.bags import edited, manual_flight, messages, point_mass, write_bag
from support.command import clc, clc_json
from support.logs import ROS1, flight, header, make, ros1_bag
from support.point_mass import envelope, wall

from clc_ros.core import paths
from clc_ros.core.robot import Command
from clc_ros.core.world import Box, World
from clc_ros.importers.bag import Bag, Cloud
from clc_ros.importers.reflex_log import ReflexLog
from clc_ros.recorder.definitions import typestore
from clc_ros.recorder.flight_recorder import TOPICS
from clc_ros.sim.flight import Flight
from clc_ros.sim.sandbox import Sandbox
from clc_ros.tuning.replay import replay
from clc_ros.tuning.scans import place

MOUNT = {"obstacles__mount__xyz": [0.4, -0.2, 0.1], "obstacles__mount__rpy": [0.3, 0.5, 2.0]}
WALL = wall(14, (-1, 1), (4, 6), 0.25)


def replayed(path, **overrides):
    with ReflexLog(path) as bag:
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


def row(topic, kind, t, *fields):
    types = typestore().types
    stamp = types["builtin_interfaces/msg/Time"](*divmod(round(t * 1e9), 10**9))
    header = [types["std_msgs/msg/Header"](stamp, "any")] if kind.startswith("sensor") else []
    data = typestore().serialize_cdr(types[kind](*header, *fields), kind)
    return f"/uav1/{topic}", kind, t, bytes(data)


def flown_with(rows, tmp_path, more):
    bare = [each for each in rows if each[0] != "/uav1/points"]
    return write_bag(tmp_path / "log", sorted(bare + more, key=lambda each: each[2]))


def ranges_to_the_wall(reading, rays):
    """In lengths of each ray, which is given in the body."""
    ahead = rays @ reading.world_from_body[0]
    return np.where(ahead > 0.3, (14 - reading.position[0]) / ahead, np.inf).astype("f4")


def laser(reading):
    angles = -3.1 + 0.02 * np.arange(311)
    found = ranges_to_the_wall(
        reading, np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    )
    fields = -3.1, 3.1, 0.02, 0.0, 0.0, 0.1, 40.0, found, np.empty(0, "f4")
    return [row("scan", "sensor_msgs/msg/LaserScan", reading.t, *fields)]


def camera(reading):
    """It is mounted to look back, which for much of this spinning flight is toward the wall."""
    down, right = np.indices((30, 40)).reshape(2, -1)
    rays = np.column_stack([-np.ones(1200), (right - 17) / 20, (14 - down) / 25])
    depth = np.where(np.isfinite(found := ranges_to_the_wall(reading, rays)), 1e3 * found, 0)
    image = 30, 40, "16UC1", 1, 80, depth.astype(">u2").view(np.uint8)
    region = typestore().types["sensor_msgs/msg/RegionOfInterest"](0, 0, 0, 0, False)
    k = np.array([20.0, 0, 17, 0, 25, 14, 0, 0, 1])
    info = 30, 40, "", np.empty(0), k, np.zeros(9), np.zeros(12), 0, 0, region
    return [
        row("cam/camera_info", "sensor_msgs/msg/CameraInfo", reading.t, *info),
        row("cam/depth", "sensor_msgs/msg/Image", reading.t, *image),
    ]


def test_each_kind_of_source_is_replayed_from_its_own_topic(rows, tmp_path):
    readings = [step[0] for step in toward_the_wall()][::5]
    log = flown_with(rows, tmp_path, [x for each in readings for x in laser(each) + camera(each)])
    sources = {
        "top": {"type": "scan", "topic": "scan", "fov": [6.283, 3.14]},
        "back": {
            "type": "depth",
            "topic": "cam/depth",
            "fov": [1.5, 1],
            "mount": {"rpy": [0, 0, np.pi]},
        },
        "lost": {"topic": "lidar", "fov": [1, 1]},
    }
    tried = envelope(obstacles__sources=sources)
    with ReflexLog(log) as bag:
        for name in ("top", "back"):
            scans = bag.scans(tried.obstacles.sensors[name], only=False)
            placed = np.vstack([place(each, bag.odometry, tried, name) for each in scans])
            hits = placed[np.isfinite(placed[:, 0])]
            assert len(hits) > 1000
            assert abs(hits[:, 0] - 14).max() < 0.01
        result = replay(bag, tried)
    assert "obstacle" in [each.cause for each in result.interventions]
    assert result.warnings == ["the log has no lidar, so its view is taken as clear"]


def test_a_depth_camera_is_read_from_a_bag_of_ros_1(tmp_path):
    def sensed(kind, *fields):
        return make(f"sensor_msgs/{kind}", header(101, types=ROS1), 1, 2, *fields, types=ROS1)

    region = make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False, types=ROS1)
    k = np.array([2.0, 0, 0, 0, 2, 0, 0, 0, 1])
    info = sensed("CameraInfo", "", np.empty(0), k, np.zeros(9), np.zeros(12), 0, 0, region)
    image = sensed("Image", "32FC1", 0, 8, np.array([3, 4], "<f4").view(np.uint8))
    rows = [*flight(1, types=ROS1), ("/camera_info", 101, info), ("/depth", 101, image)]
    source = {"type": "depth", "topic": "depth", "fov": [1, 1]}
    sensor = envelope(obstacles__sources={"front": source}).obstacles.sensors["front"]
    with ReflexLog(ros1_bag(tmp_path / "log.bag", rows)) as bag:
        (scan,) = bag.scans(sensor, only=True)
    assert scan.points.tolist() == [[3, 0, 0], [4, -2, 0]]


def test_the_stop_button_the_battery_tilt_and_covariance_are_replayed(rows, tmp_path):
    def battery(t, percent):
        none = np.empty(0, "f4")
        fields = *[0.0] * 6, percent, 0, 0, 0, True, none, none, "", ""
        return row("battery", "sensor_msgs/msg/BatteryState", t, *fields)

    def doubt(odometry):
        stamp = odometry.header.stamp
        odometry.pose.covariance = (
            np.eye(6).ravel() * 4.0 * (stamp.sec == 103 and stamp.nanosec < 2e8)
        )

    button = [row("emergency_stop", "std_msgs/msg/Bool", t, t < 101.2) for t in (101, 101.5)]
    more = [*button, battery(100.1, 80.0), battery(105.5, 1.0)]
    log = flown_with(edited(rows, "/uav1/odom", doubt), tmp_path, more)
    lenient = {"failsafes__weak_braking__action": "filter"}
    spans = {each.cause: each for each in replayed(log, **lenient).interventions}
    stop = spans["emergency_stop"]
    assert (stop.start_s, stop.end_s) == pytest.approx((1.0, 1.5), abs=0.05)
    assert spans["localisation_uncertain"].start_s == pytest.approx(3.0, abs=0.05)
    assert spans["battery_critical"].start_s == pytest.approx(5.5, abs=0.05)
    assert "tilt" not in spans
    assert replayed(log, failsafes__tilt__limit=0.2).interventions[0].cause == "tilt"
