import struct

import lzf
import numpy as np
import pytest
from scipy.spatial import KDTree

from clc_ros.core import yaml_file
from clc_ros.core.errors import InputError
from clc_ros.core.moves import expand
from clc_ros.core.task import Task
from clc_ros.core.world import World
from clc_ros.importers import cover, scan
from clc_ros.importers.kinds import kind_of
from clc_ros.importers.log import Log, Options
from clc_ros.importers.scan_files import point_blocks
from clc_ros.planning.planner import plan
from clc_ros.sim.sandbox import Sandbox

RNG = np.random.default_rng(0)
POINTS = RNG.uniform(-5, 5, (200, 3)).astype("f4")


def encoded(points, form):
    """Each point has another field before its coordinates."""
    kind, encoding = form.split()
    rows = np.column_stack([np.full(len(points), 7), points])
    if kind == "pcd":
        head = "# .PCD v0.7\nVERSION 0.7\nFIELDS i x y z\nSIZE 4 4 4 4\nTYPE F F F F\n"
        head += f"WIDTH {len(rows)}\nHEIGHT 1\nPOINTS {len(rows)}\nDATA {encoding}\n"
    else:
        head = f"ply\nformat {encoding} 1.0\nelement vertex {len(rows)}\n"
        head += "".join(f"property float {name}\n" for name in "ixyz")
        head += "element face 0\nproperty list uchar int vertex_indices\nend_header\n"
    if encoding == "ascii":
        return (head + "".join(" ".join(map(str, row)) + "\r\n" for row in rows)).encode()
    if encoding == "binary_compressed":
        packed = lzf.compress(rows.T.astype("<f4").tobytes())
        return head.encode() + struct.pack("<II", len(packed), 4 * rows.size) + packed
    return head.encode() + rows.astype(">f4" if "big" in encoding else "<f4").tobytes()


def points_of(path, data):
    path.write_bytes(data)
    log = Log()
    return np.vstack(list(point_blocks(path, kind_of(path), log, Options().progress))), log


def world_of(path, points, **options):
    path.write_bytes(encoded(points, "pcd binary"))
    log, text = scan.read_scan(path, "pcd", Options(**options))
    return yaml_file.parse(text, "world").validate(World), log


FORMS = [
    "pcd ascii",
    "pcd binary",
    "ply ascii",
    "ply binary_little_endian",
    "ply binary_big_endian",
]


@pytest.mark.parametrize("form", [*FORMS, "pcd binary_compressed"])
def test_each_encoding_gives_the_points(tmp_path, form):
    points, log = points_of(tmp_path / "scan", encoded(POINTS, form))
    assert (points == POINTS).all()
    assert not log.partial


@pytest.mark.parametrize("form", FORMS)
def test_a_cut_scan_gives_its_whole_points_and_says_so(tmp_path, form):
    points, log = points_of(tmp_path / "scan", encoded(POINTS, form)[:-1001])
    assert (points == POINTS[: len(points)]).all()
    assert log.warnings == [f"the file is cut off: the map lacks {200 - len(points)} of its points"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (encoded(POINTS, "pcd binary_compressed")[:-9], "cut off or damaged"),
        (encoded(POINTS, "ply ascii").replace(b"face 0", b"face 2"), "it is a mesh"),
        (encoded(POINTS, "pcd ascii").replace(b"y z", b"y w"), "has no field z"),
        (encoded(POINTS, "pcd binary").replace(b"WIDTH", b"COUNT 99999 1 1 1\nW"), "10000 bytes"),
        (b"ply\n" + b"comment\n" * 5000, "does not end within"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_bad_scan_is_refused_with_its_cause(tmp_path, data, cause):
    with pytest.raises(InputError, match=cause):
        points_of(tmp_path / "scan", data)


@pytest.mark.parametrize(("size", "offset"), [(0.3, 0), (20, -7), (3000, 4e5)])
def test_the_cover_holds_every_point_and_stays_near_them(tmp_path, monkeypatch, size, offset):
    monkeypatch.setattr(scan, "MOST_BOXES", 210)
    monkeypatch.setattr(cover, "_MOST_CELLS", 3000)
    shell = RNG.normal(size=(5000, 3))
    points = (size * shell / np.linalg.norm(shell, axis=1, keepdims=True) + offset).astype("f4")
    world, log = world_of(tmp_path / "ball", np.vstack([points, [np.nan] * 3]))
    assert 50 < len(world.shapes) <= 210
    assert world.distance(points.astype(float), ground=False).max() < 1e-6
    grid = float(log.warnings[0].partition("grid of ")[2].split()[0])
    probes = RNG.uniform(-size, size, (2000, 3)) + offset
    true, covered = KDTree(points).query(probes)[0], world.distance(probes, ground=False)
    assert (covered <= true + 1e-6).all()
    assert (covered >= true - 3**0.5 * grid - 1e-6).all()
    assert grid < size / 3


def yard(floor):
    """A rough floor, and a round tower at the origin."""
    ground = RNG.uniform([-9, -9, floor - 0.03], [9, 9, floor], (6000, 3))
    angles, heights = RNG.uniform(0, 2 * np.pi, 20_000), RNG.uniform(0, 12, 20_000)
    tower = np.column_stack([2 * np.cos(angles), 2 * np.sin(angles), floor + heights])
    return np.vstack([ground, tower]).astype("f4").astype(float)


def test_the_floor_becomes_the_ground_unless_one_is_given(tmp_path, monkeypatch):
    monkeypatch.setattr(scan, "MOST_BOXES", 100)
    points = yard(-1.4)
    world, _ = world_of(tmp_path / "yard", points)
    assert world.ground == pytest.approx(-1.4, abs=0.021)
    assert world.distance(points).max() < 1e-6
    assert world.distance(np.array([[6, 6, -1.3]]), ground=False) > 3
    given, _ = world_of(tmp_path / "yard", points, ground=-1.333)
    assert (given.ground, given.distance(points).max() < 1e-6) == (-1.333, True)


def test_a_plan_keeps_clear_of_a_scan_and_the_sandbox_collides_with_it(
    tmp_path, envelope, task_types, rules
):
    points = yard(0.0)
    world, _ = world_of(tmp_path / "yard", points, ground=0.0)
    task = Task.bind("goto", task_types["goto"], {"to": (7, 0, 3)}, np.array([-7, 0, 3.0]), world)
    path = plan(expand(task, rules), world, rules)[0].trajectory.positions
    assert KDTree(points).query(path)[0].min() > rules.body
    assert world.distance(path).tolist() == [world.distance(each[None])[0] for each in path]

    sandbox = Sandbox(envelope, world, (-3.5, 0, 3), columns=8)
    sandbox.sensor_on = False
    farthest = max(sandbox.step(np.array([1.0, 0, 0]), 0.0).position[0] for _ in range(150))
    assert -2.8 < farthest < -2
