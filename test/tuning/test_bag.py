from types import SimpleNamespace

import numpy as np
import pytest
from mcap.writer import Writer
from support.bags import edited, manual_flight, messages, point_mass, write_bag

from clc_ros.core.errors import InputError
from clc_ros.core.point_cloud import unpack
from clc_ros.importers.bag import Bag

EAST = np.tile([2.0, 0, 0], (200, 1))
STEPS = list(manual_flight(point_mass(noise=0.0), EAST))
TIMES = np.array([reading.t for reading, _, _ in STEPS])


def rows(namespace=""):
    return list(messages(STEPS, namespace=namespace))


def read(path, **topics):
    with Bag(path, topics) as bag:
        return bag.odometry, bag.commands(bag.require("cmd_vel"))


def test_the_twist_is_turned_from_the_child_frame_into_the_world(tmp_path):
    odometry, commands = read(write_bag(tmp_path / "bag", rows("/fleet/uav1")))
    assert odometry.velocities == pytest.approx(np.array([step[0].velocity for step in STEPS]))
    assert commands.velocities == pytest.approx(EAST)
    assert commands.times == pytest.approx(TIMES)


def in_body(command):
    command.header.frame_id = "base_link"


@pytest.mark.parametrize("edit", [in_body, lambda command: command.twist])
def test_a_command_in_the_body_frame_turns_with_the_heading_alone(tmp_path, edit):
    _, commands = read(write_bag(tmp_path / "bag", edited(rows(), "/cmd_vel", edit)))
    expected = 2 * np.column_stack([np.cos(0.4 * TIMES), np.sin(0.4 * TIMES), 0 * TIMES])
    assert commands.velocities == pytest.approx(expected)


def test_commands_without_stamps_are_put_on_the_odometrys_clock(tmp_path):
    plain = edited(rows(), "/cmd_vel", lambda command: command.twist)
    at_half_speed = [(name, kind, 1.7e9 + 2 * t, data) for name, kind, t, data in plain]
    assert read(write_bag(tmp_path / "bag", at_half_speed))[1].times == pytest.approx(TIMES)


def test_two_robots_need_a_choice_and_are_never_mixed(tmp_path):
    only_odometry = [row for row in rows("/c") if row[0] == "/c/odom"]
    path = write_bag(tmp_path / "bag", rows("/a") + rows("/b") + only_odometry)
    with pytest.raises(InputError, match="/a/odom and /b/odom and /c/odom; choose one with --odom"):
        read(path)
    with Bag(path, {"odom": "/b/odom"}) as bag:
        assert bag.topic("cmd_vel") == "/b/cmd_vel"
    with pytest.raises(InputError, match="has no messages on cmd_vel"):
        read(path, odom="/c/odom")
    with pytest.raises(InputError, match="/a/cmd_vel: is geometry_msgs/msg/TwistStamped, not nav"):
        read(path, odom="/a/cmd_vel")


def in_map(command):
    command.header.frame_id = "map"


def set_back(odometry):
    odometry.header.stamp.sec -= 50 * (odometry.header.stamp.sec > 101)


def no_attitude(odometry):
    odometry.pose.pose.orientation.w = np.nan


@pytest.mark.parametrize(
    ("topic", "edit", "cause"),
    [
        ("/cmd_vel", in_map, "/cmd_vel: is in the frame 'map'"),
        ("/odom", set_back, "/odom: message 100: the stamps run back"),
        ("/odom", no_attitude, "/odom: has no two valid poses"),
    ],
)
def test_unusable_messages_are_named(tmp_path, topic, edit, cause):
    with pytest.raises(InputError, match=cause):
        read(write_bag(tmp_path / "bag", edited(rows(), topic, edit)))


def test_a_file_that_is_no_whole_bag_is_bad_input(tmp_path):
    whole = (write_bag(tmp_path / "bag", rows()) / "bag_0.mcap").read_bytes()
    contents = {"cut.mcap": whole[: len(whole) // 2], "empty.mcap": b"", "notes.txt": b"text"}
    for name, data in contents.items():
        (tmp_path / name).write_bytes(data)
    garbled = write_bag(tmp_path / "garbled", [(*row[:3], row[3][:20]) for row in rows()])
    for path in (*(tmp_path / name for name in contents), tmp_path / "absent", tmp_path, garbled):
        with pytest.raises(InputError, match=f"^{path}: "):
            read(path)


def test_odometry_in_an_encoding_that_cannot_be_read_is_named(tmp_path):
    with (tmp_path / "bag.mcap").open("wb") as file:
        writer = Writer(file)
        writer.start()
        schema = writer.register_schema("nav_msgs/msg/Odometry", "jsonschema", b"{}")
        writer.add_message(writer.register_channel("/odom", "json", schema), 1, b"{}", 1)
        writer.finish()
    with pytest.raises(InputError, match="/odom: cannot be decoded: it is in 'json'"):
        read(tmp_path / "bag.mcap")


def test_a_cloud_is_read_in_any_layout_and_never_beyond_its_data():
    points = np.arange(18.0).reshape(6, 3)
    grid = np.zeros((2, 4), [("i", "u1"), ("z", ">f8"), ("x", ">f4"), ("y", ">f4")])
    for axis, name in enumerate("xyz"):
        grid[name][:, :3] = points[:, axis].reshape(2, 3)
    layout = ("z", 1, 8), ("x", 9, 7), ("y", 13, 7)
    fields = [SimpleNamespace(name=name, offset=at, datatype=kind) for name, at, kind in layout]
    data = np.frombuffer(grid.tobytes(), np.uint8)
    cloud = {"width": 3, "height": 2, "point_step": 17, "row_step": 68, "is_bigendian": True}
    cloud |= {"fields": fields, "data": data}
    assert (unpack(SimpleNamespace(**cloud)) == points).all()
    for flaw in ({"data": data[:100]}, {"fields": fields[:2]}, {"point_step": 16}):
        assert unpack(SimpleNamespace(**cloud | flaw)) is None
