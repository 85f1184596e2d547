import random
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from mcap.writer import CompressionType, Writer
from rosbags.typesys import get_types_from_msg
from support import logs
from support.logs import ROS1, ROS2, flight, header, make, ros1_bag, ros2_bag

from clc_ros.core import paths
from clc_ros.core.errors import InputError
from clc_ros.events.rules import Rule
from clc_ros.importers.importer import read_log
from clc_ros.importers.log import Options

ROWS = list(flight(10))
ODOMETRY = "nav_msgs/msg/Odometry"


def read(path, **options):
    return read_log(path, Options(**options))


def mcap_file(path, rows=ROWS, **options):
    with path.open("wb") as file:
        writer = Writer(file, **options)
        writer.start("ros2")
        definition = ROS2.generate_msgdef(ODOMETRY, ros_version=2)[0].encode()
        schema = writer.register_schema(ODOMETRY, "ros2msg", definition)
        channel = writer.register_channel("/odom", "cdr", schema)
        for _, t, message in rows:
            writer.add_message(
                channel, round(t * 1e9), bytes(ROS2.serialize_cdr(message, ODOMETRY)), 0
            )
        writer.finish()
    return path


def split(path):
    path.mkdir()
    for part in range(11):
        mcap_file(path / f"bag_{part}.mcap", ROWS[50 * part : 50 * part + 50])
    return path


def db3_file(path):
    return ros2_bag(path, ROWS, "SQLITE3") / f"{path.name}.db3"


def without_definitions(path):
    with closing(sqlite3.connect(db3_file(path))) as database:
        database.execute("DROP TABLE message_definitions")
    return path


def killed_with_a_write_ahead_log(path):
    with closing(sqlite3.connect(db3_file(path), isolation_level=None)) as database:
        database.executescript(
            "CREATE TEMP TABLE later AS SELECT * FROM messages; DELETE FROM messages;"
            "PRAGMA journal_mode = WAL; INSERT INTO messages SELECT * FROM later"
        )
        return shutil.copytree(path, path.with_name("copy"))


def without_metadata(path):
    (ros2_bag(path, ROWS, "SQLITE3", "FILE") / "metadata.yaml").unlink()
    return path


FORMS = {
    "mcap": lambda path: ros2_bag(path, ROWS),
    "compressed messages": lambda path: ros2_bag(path, ROWS, "SQLITE3", "MESSAGE"),
    "compressed files": lambda path: ros2_bag(path, ROWS, "MCAP", "FILE"),
    "no suffix": lambda path: db3_file(path).rename(path / "what? 100%"),
    "split": split,
    "old": without_definitions,
    "killed": killed_with_a_write_ahead_log,
    "no metadata": without_metadata,
    "ros1 bz2": lambda path: ros1_bag(path, flight(10, types=ROS1), "BZ2"),
    "ros1 lz4": lambda path: ros1_bag(path, flight(10, types=ROS1), "LZ4"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_flight_reads_alike_however_it_is_stored(tmp_path, form):
    log = read(FORMS[form](tmp_path / "bag"))
    (track,) = log.tracks
    expected = [(*logs.circle(step / logs.RATE)[0], 0, 0, 0, 1) for step in range(501)]
    assert track.positions == pytest.approx(np.array(expected))
    assert (log.duration, log.length) == pytest.approx((10, 10), abs=1e-3)
    assert (log.events, log.warnings, log.partial) == ([], [], False)
    assert form.startswith("ros1") or log.key == read(mcap_file(tmp_path / "plain")).key


CUT = {
    "one chunk": lambda path: mcap_file(path, compression=CompressionType.NONE),
    "no chunks": lambda path: mcap_file(path, use_chunking=False),
    "zstd": lambda path: mcap_file(path, chunk_size=20_000),
    "lz4": lambda path: mcap_file(path, compression=CompressionType.LZ4),
    "ros1": lambda path: ros1_bag(path, flight(10, types=ROS1)),
    "db3": db3_file,
}


@pytest.mark.parametrize("form", CUT)
def test_a_bag_cut_anywhere_gives_a_true_beginning_and_says_so(tmp_path, form):
    path, rng = CUT[form](tmp_path / "bag"), random.Random(1)
    whole, data = read(path).tracks[0].positions, path.read_bytes()
    last_byte = [] if form == "db3" else [len(data) - 1]
    for size in [*(round(rng.uniform(0.35, 0.9) * len(data)) for _ in range(4)), *last_byte]:
        path.write_bytes(data[:size])
        log = read(path)
        positions = log.tracks[0].positions
        assert log.partial
        assert "cut off" in log.warnings[0]
        assert (positions == whole[: len(positions)]).all()
        assert len(positions) / len(whole) > size / len(data) - 0.3
    path.write_bytes(data[:40])
    with pytest.raises(InputError, match="has no readable message"):
        read(path)


def test_a_damaged_chunk_or_a_missing_part_costs_only_itself(tmp_path):
    path = mcap_file(tmp_path / "one", chunk_size=20_000, compression=CompressionType.NONE)
    data = path.read_bytes()
    path.write_bytes(data[:100_000] + b"\x7f" * 50 + data[100_050:])
    log = read(path)
    assert (log.partial, log.duration) == (True, 10)
    assert 450 < len(log.tracks[0].times) < 501

    folder = split(tmp_path / "bag")
    listed = "rosbag2_bagfile_information: {relative_file_paths: [bag_0.mcap, bag_11.mcap]}"
    (folder / "metadata.yaml").write_text(listed)
    assert read(folder).warnings == ["bag_11.mcap is missing; the rest was read"]
    shutil.copy(path, folder / "other.mcap")
    with pytest.raises(InputError, match="holds several bags"):
        read(folder)


def test_stamps_on_another_clock_give_the_times_and_no_false_event(tmp_path):
    rows = [(topic, 1.7e9 + 3 * t, message) for topic, t, message in ROWS]
    log = read(mcap_file(tmp_path / "bag", rows))
    assert (log.duration, log.events) == (pytest.approx(10), [])
    assert "another clock" in log.warnings[0]


def test_without_stamps_the_log_times_count(tmp_path):
    rows = [("", t, logs.odometry(0, *logs.circle(t))) for _, t, _ in ROWS]
    assert read(mcap_file(tmp_path / "bag", rows)).duration == pytest.approx(10)


def test_a_clock_that_is_set_back_starts_another_episode(tmp_path):
    log = read(mcap_file(tmp_path / "bag", ROWS + ROWS))
    assert (len(log.tracks), log.events) == (2, [])
    assert (log.duration, log.length) == pytest.approx((20, 20), abs=1e-3)


def test_two_robots_need_the_flag(tmp_path):
    path = ros2_bag(tmp_path / "bag", [*flight(1, "/a/odom"), *flight(2, "/b/odom")])
    with pytest.raises(InputError, match="has /a/odom and /b/odom; choose one with --topic"):
        read(path)
    with pytest.raises(InputError, match="did you mean '/b/odom'"):
        read(path, topic="/b/odo")
    a, b = read(path, topic="/a/odom"), read(path, topic="b/odom")
    assert (a.duration, b.duration, a.key == b.key) == (1, 2, False)


def test_joints_from_two_publishers_are_joined_by_name(tmp_path):
    def state(t, **joints):
        positions, none = np.array([*joints.values()], float), np.empty(0)
        return (
            "/joint_states",
            t,
            make("sensor_msgs/JointState", header(t), [*joints], positions, none, none),
        )

    rows = [state(1, a=1, b=2), state(2, finger=3), state(3, b=5, a=4)]
    log = read(ros2_bag(tmp_path / "bag", rows))
    assert log.names == ("a", "b", "finger")
    assert log.tracks[0].positions.tolist() == [[1, 2, 3], [4, 5, 3]]


def test_a_sensor_is_placed_by_tf_static_and_a_users_rule_is_applied(tmp_path):
    vector, turn = (
        make("geometry_msgs/Vector3", -1, 0, 0),
        make("geometry_msgs/Quaternion", 0, 0, 0, 1),
    )
    link = header(100, "base_link"), "laser", make("geometry_msgs/Transform", vector, turn)
    static = (
        "/tf_static",
        100,
        make("tf2_msgs/TFMessage", [make("geometry_msgs/TransformStamped", *link)]),
    )
    ranges = np.ones(5, np.float32)
    scan = make(
        "sensor_msgs/LaserScan", header(102, "laser"), 0, 0.04, 0.01, 0, 0, 0.1, 9, ranges, ranges
    )
    rows = [(topic, t, logs.odometry(t, (0, 0, 0), (0, 0, 0))) for topic, t, _ in ROWS[:5]]
    rows += [("/scan", 100.1, scan), *ROWS[60:100], ("/scan", 102, scan)]
    rows += [("/heat", 102.5, make("std_msgs/Float32", 90))]
    rules = {"hot": Rule(topic="heat", above=80)}
    placed = read(ros2_bag(tmp_path / "placed", [static, *rows]), rules=rules)
    assert [each.cause for each in placed.events if each.trigger] == ["near_collision", "hot"]
    unplaced = read(ros2_bag(tmp_path / "unplaced", rows))
    assert not any(each.trigger for each in unplaced.events)
    assert "tf_static lacks 'laser'" in unplaced.warnings[0]


def test_the_reflexs_interventions_are_incidents(tmp_path):
    definition = (paths.SHARE / "interfaces/msg/ReflexStatus.msg").read_text()
    ROS2.register(get_types_from_msg(definition, "clc/msg/ReflexStatus"))

    def status(t, cause):
        texts = "stop" if cause else "pass", cause, cause, "", "", "flight"
        commands = [make("geometry_msgs/Vector3", x, 0, 0) for x in (1, 0 if cause else 1)]
        rest = 1, 1, 1, 0, np.empty(0), np.empty(0)
        return "/reflex/status", t, make("clc/ReflexStatus", header(t), *texts, *commands, *rest)

    rows = [status(100 + i / 10, "emergency_stop" * (20 <= i < 30)) for i in range(40)]
    (event,) = read(ros2_bag(tmp_path / "bag", rows)).events
    assert (event.t, event.cause, event.severity) == (102, "emergency_stop", "critical")
