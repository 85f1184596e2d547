"""From a new cloud of 100,000 points to the braking decision: cloud.py SCAN.pcd..."""

import sys
import time
from pathlib import Path

import numpy as np
from common import table
from pypcd4 import PointCloud
from support.point_mass import envelope

from clc_ros.reflex import DroneReflex

POINTS, ROUNDS = 100_000, 1000


def measure(path):
    """The drone flies at 2 m/s toward the scan's nearest point, from 2 m before it."""
    scan = PointCloud.from_path(path).numpy(("x", "y", "z")).astype(float)
    scan = scan[np.linspace(0, len(scan) - 1, POINTS).astype(int)]
    nearest = scan[np.nanargmin(scan[:, 0])]
    # Several copies, so that no scan is still in the cache when it arrives.
    clouds = [scan - nearest + [2, 0, 5] for _ in range(20)]
    reflex = DroneReflex(envelope(failsafes__controller_unresponsive__action="filter"))
    position, velocity, times = np.array([0, 0, 5.0]), np.array([2.0, 0, 0]), []
    for index in range(ROUNDS):
        began = time.perf_counter()
        reflex.set_obstacles(clouds[index % 20], index / 50)
        decision = reflex.step(index / 50, position, velocity, velocity)
        times.append(time.perf_counter() - began)
        assert "obstacle" in decision.causes
        assert decision.command[0] < 2
    return [Path(path).name, *(f"{1e3 * each:.2f} ms" for each in np.percentile(times, [50, 99]))]


table(["Scan", "Median", "p99"], [measure(path) for path in sys.argv[1:]])
