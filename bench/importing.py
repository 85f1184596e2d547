"""CPU time and peak memory of importing 1, 10 and 30 times the data, for each kind of file.

    ./run python bench/importing.py [KIND...]

Each import runs in a process of its own. Its time leaves out loading the libraries.
The smallest is the quickest of three.
"""

import importlib
import json
import math
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import table
from support import logs


def csv(path, scale):
    with path.open("w") as file:
        file.write("t,x,y,z\n")
        for step in range(200_000 * scale):
            t = step / 1000
            file.write(f"{t:.3f},{2 * math.cos(t / 2):.5f},{2 * math.sin(t / 2):.5f},3.0\n")


def ulog(path, scale):
    with path.open("wb") as file:
        file.writelines(logs.ulog(600 * scale))


def pcd(path, scale):
    rng, count = np.random.default_rng(0), 1_000_000
    with path.open("wb") as file:
        file.write(
            b"FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nPOINTS %d\nDATA binary\n" % (count * scale)
        )
        for _ in range(scale):
            rays = rng.normal(size=(count, 3))
            file.write((10 * rays / np.linalg.norm(rays, axis=1)[:, None]).astype("<f4").tobytes())


WRITERS = {
    "table": csv,
    "ulog": ulog,
    "mcap": lambda path, scale: logs.ros2_bag(path, logs.flight(300 * scale)),
    "db3": lambda path, scale: logs.ros2_bag(path, logs.flight(300 * scale), "SQLITE3"),
    "ros1": lambda path, scale: logs.ros1_bag(path, logs.flight(300 * scale, types=logs.ROS1)),
    "pcd": pcd,
}


def measure(path):
    from clc_ros.importers.importer import import_file
    from clc_ros.importers.log import Options
    from clc_ros.store import Store

    for reader in ("table", "ulog", "bag_log", "scan"):
        importlib.import_module(f"clc_ros.importers.{reader}")
    with tempfile.TemporaryDirectory() as folder, Store(folder) as store:
        began = time.process_time()
        result = import_file(store, path, Options())
        seconds = time.process_time() - began
    assert not result["partial"] and (result["episodes"] or result["world"]), result
    # Unlike ru_maxrss, this does not begin at the parent's.
    peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    print(json.dumps([seconds, int(peak) / 1e3]))


def run(kind, scale):
    print(f"{kind}, {scale} times", file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, kind)
        WRITERS[kind](path, scale)
        size = sum(each.stat().st_size for each in Path(folder).rglob("*") if each.is_file())
        command = [sys.executable, __file__, "--measure", path]
        runs = [json.loads(subprocess.check_output(command)) for _ in range(3 if scale == 1 else 1)]
    return size / 1e6, *min(runs)


def row(kind):
    sizes, seconds, peaks = zip(*(run(kind, scale) for scale in (1, 10, 30)), strict=True)
    columns = (sizes, ".0f"), (seconds, ".2f"), (peaks, ".0f")
    return kind, *(", ".join(format(each, form) for each in values) for values, form in columns)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        measure(Path(sys.argv[2]))
    else:
        headings = ("Kind", "File (MB)", "CPU time (s)", "Peak memory (MB)")
        table(headings, [row(kind) for kind in sys.argv[1:] or WRITERS])
