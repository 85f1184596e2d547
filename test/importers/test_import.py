import json
import os
import sqlite3
import tempfile
from pathlib import Path

import numpy as np
import pytest
import zstandard
from mcap.writer import Writer
from support import flights, logs
from support.command import clc_json

from clc_ros.core.errors import InputError
from clc_ros.core.progress import silent
from clc_ros.core.world import World
from clc_ros.importers.importer import import_file
from clc_ros.importers.log import Options
from clc_ros.skills.detect.motion_loops import find_motion_loops
from clc_ros.store import Store


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "store") as opened:
        yield opened


@pytest.fixture
def failed_flight(tmp_path):
    path = tmp_path / "flight.csv"  # The suffix misleads.
    path.write_bytes(b"".join(logs.ulog(4, lambda t, values: values.update(failsafe=1 < t < 2))))
    return path


def contents(store):
    (epochs,) = store.database.execute("SELECT count(*) FROM epochs").fetchone()
    counts = len(store.episodes()), len(store.timeline.notes()), epochs
    return *counts, [each.causes for each in store.incidents()]


def test_any_mix_of_files_imports_once_and_a_bad_one_stops_none(tmp_path, store, failed_flight):
    bad, scan = tmp_path / "bad.mcap", tmp_path / "..; $(my) scan.pcd"
    bad.write_bytes(b"\x89MCAP0\r\n\x01")
    scan.write_text("FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nPOINTS 2\nDATA ascii\n0 0 0\n1 1 1\n")
    paths = bad, failed_flight, logs.ros2_bag(tmp_path / "bag", logs.flight(2)), scan
    result = clc_json("import", *paths, *paths[1:], "--store", store.root, status=2)
    assert [each["path"] for each in result["errors"]] == [str(bad)]
    first, again = result["files"][:3], result["files"][3:]
    assert [(f["duration_s"], f["episodes"], f["incidents"]) for f in first] == [
        (4, 1, 1),
        (2, 1, 0),
        (0, 0, 0),
    ]
    assert [each["warnings"][-1] for each in again] == ["it is already in the store"] * 3
    assert contents(store) == (2, 2, 2, [["failsafe"]])
    (world,) = (store.root / "maps").iterdir()
    assert (Path(first[2]["world"]), world.name[:8]) == (world, "my_scan-")
    assert len(World.from_yaml(world).shapes) == 2


def test_no_name_inside_a_file_leads_outside_the_store(tmp_path, store, monkeypatch):
    folders = bag, scratch, here = [tmp_path / "deep" / name for name in ("bag", "scratch", "here")]
    for each in folders:
        each.mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.chdir(here)
    other = logs.ros2_bag(tmp_path / "other", logs.flight(9)) / "other.mcap"
    names = ["../escaped", "../../escaped", str(tmp_path / "escaped"), "../../other/other.mcap"]

    with (packed := tmp_path / "packed").open("wb") as file:
        writer, kind = Writer(file), "nav_msgs/msg/Odometry"
        writer.start("ros2")
        topic = writer.register_channel(names[0], "cdr", writer.register_schema(kind, "", b""))
        for _, t, message in logs.flight(2):
            data = bytes(logs.ROS2.serialize_cdr(message, kind))
            writer.add_message(topic, round(t * 1e9), data, 0)
        for name in names:
            schema = writer.register_schema(name, "ros2msg", b"bool data")
            writer.add_message(writer.register_channel(name + "2", "cdr", schema), 0, bytes(5), 0)
            writer.add_attachment(0, 0, name, "text/plain", b"text")
        writer.finish()
    (bag / "bag_0.mcap.zstd").write_bytes(zstandard.compress(packed.read_bytes()))
    listed = {"rosbag2_bagfile_information": {"relative_file_paths": [*names, str(other)]}}
    (bag / "metadata.yaml").write_text(json.dumps(listed))
    rows = (f"{t},{t},{index},{name}\n" for index, name in enumerate(names) for t in (0, 1))
    (table := tmp_path / "table").write_text("t,x,y,demo\n" + "".join(rows))

    def outside():
        found = (each for each in tmp_path.rglob("*") if not each.is_relative_to(store.root))
        return {each: each.is_file() and each.read_bytes() for each in found}

    before = outside()
    flown, shown = (import_file(store, each, Options(robot=names[0])) for each in (bag, table))
    assert (flown["duration_s"], flown["episodes"], shown["episodes"]) == (2, 1, 4)
    assert "other.mcap is missing; the rest was read" in flown["warnings"]
    assert outside() == before


def test_a_failure_while_saving_leaves_nothing(store, failed_flight):
    store.database.execute(
        "CREATE TEMP TRIGGER full BEFORE INSERT ON incidents BEGIN SELECT RAISE(FAIL, 'full'); END"
    )
    with pytest.raises(InputError, match=f"flight.csv: .*{sqlite3.IntegrityError.__name__}: full"):
        import_file(store, failed_flight, Options())
    assert contents(store) == (0, 0, 0, [])
    store.database.execute("DROP TRIGGER full")
    assert import_file(store, failed_flight, Options())["incidents"] == 1


@pytest.mark.parametrize(
    "head", [b"t,x,y,z\n", b"ULog\x01\x12\x35", b"ply\n", b"\x89MCAP0\r\n"], ids=range(4)
)
def test_a_file_beyond_the_limit_is_refused_unread(tmp_path, store, head):
    (tmp_path / "huge").write_bytes(head)
    os.truncate(tmp_path / "huge", 101 * 10**9)  # Sparse.
    with pytest.raises(InputError, match="is larger than the limit of"):
        import_file(store, tmp_path / "huge", Options())
    (tmp_path / "huge").unlink()


def test_the_drone_learns_from_poses_and_leaves_other_tracks_alone(tmp_path, store):
    rng = np.random.default_rng(0)
    for index, names in enumerate(["x,y,z,qw,qx,qy,qz"] * 3 + ["x,y", "q1,q2,q3"]):
        times, positions = flights.flight("star", rng)
        rows = np.column_stack([times, positions, np.tile([1, 0, 0, 0], (len(times), 1))])
        path = tmp_path / f"{index}.csv"
        np.savetxt(path, rows[:, : names.count(",") + 2], delimiter=",", header=f"t,{names}")
        assert import_file(store, path, Options())["episodes"] == 1
    loops = find_motion_loops(store.episodes(), silent)
    assert {episode for loop in loops for episode in loop.episodes} == {1, 2, 3}


PUBLIC = {
    "ulog/flight_90m.ulg": (44.0, 90.2, []),
    "ulog/invalid_xy.ulg": (92.5, 0, ["failsafe"]),
    "ulog/stationary_dropouts.ulg": (69.0, 0, []),
    "bags/husky_odom.bag": (395.3, 358.8, []),
    "bags/vlp16": (0.3, 0, []),
    "bags/split_mcap": (0, 0, []),
    "bags/db3_zstd": (0, 0, []),
    "tables/eth_real_arm_poses.csv": (56.3, 4.3, []),
}


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_log_has_its_duration_and_length_or_says_why_not(public_data, store, name):
    result = import_file(store, public_data / name, Options())
    found = round(result["duration_s"], 1), round(result["path_length_m"], 1)
    assert (*found, [each.causes[0] for each in store.incidents()]) == PUBLIC[name]
    assert any("holds no motion: " in each for each in result["warnings"]) == (found[1] == 0)
    assert not result["partial"]
    dropouts = [each for each in store.timeline.notes("event") if each.kind == "log_dropout"]
    assert len(dropouts) == 4 * ("dropouts" in name)


def test_a_public_crash_shows_its_causes(public_data, store):
    result = import_file(store, public_data / "ulog/ekf_failure.ulg", Options())
    assert round(result["duration_s"], 1) == 79.6
    assert {"estimator_failure", "failsafe"} <= set(store.incidents()[-1].causes)


def test_public_demonstrations_and_joints_keep_their_columns(public_data, store):
    for path in (*public_data.glob("demos/*/*.csv"), *public_data.glob("bags/reem*")):
        import_file(store, path, Options())
    widths = [len(each.names) for each in store.episodes()]
    assert (widths.count(7), widths.count(42), set(widths)) == (81, 1, {2, 3, 7, 42})
