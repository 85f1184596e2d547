"""From a new cloud of 100,000 points to the Panda's decision: arm_cloud.py [SCAN.pcd...]

Each scan is moved so that its dense end lies under the tool, which is pushed down at it. A
tenth of the points are on the arm itself. The last scan is a table, in random order, which is
timed again with a thickness.
"""

import sys
import time
from pathlib import Path

import numpy as np
from common import table
from support.arm_cell import Cell
from support.arm_truth import truth

from clc_ros.reflex.arm import libraries

ARM, POINTS, OWN, COPIES, CLOUDS = truth("panda"), 100_000, 10_000, 10, 150
BELOW = ARM.tool_position(ARM.home) - (0, 0, 0.25)
rng = np.random.default_rng(0)


def read(path):
    from pypcd4 import PointCloud

    scan = PointCloud.from_path(path).numpy(("x", "y", "z")).astype(float)
    scan = scan[np.isfinite(scan).all(axis=1)]
    heights = np.percentile(scan[:, 2], [0, 50, 100])
    scan[:, 2] *= 1 if heights[1] >= heights[[0, 2]].mean() - 0.3 else -1
    top = scan[:, 2].max()
    scan += BELOW - [*np.median(scan[scan[:, 2] > top - 0.15, :2], axis=0), top]
    scan = scan[np.linalg.norm(scan[:, :2], axis=1) > 0.25]  # The arm's base stands there.
    return scan[np.linspace(0, len(scan) - 1, POINTS - OWN).astype(int)]


def skin(q):
    """Points all over the arm's meshes, with 2 mm of noise, link by link."""
    faces = [
        shape.vertices()[
            [[shape.tri_indices(i)[k] for k in range(3)] for i in range(shape.num_tris)]
        ]
        @ at.getRotation().T
        + at.getTranslation()
        for _, shape, at in ARM.place(q)
        if isinstance(shape, libraries.coal().BVHModelBase)
    ]
    faces = np.vstack(faces)
    areas = np.linalg.norm(np.cross(faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0]), axis=1)
    chosen = faces[np.sort(rng.choice(len(faces), OWN, p=areas / areas.sum()))]
    points = np.einsum("ij,ijk->ik", rng.dirichlet(np.ones(3), OWN), chosen)
    return points + rng.uniform(-0.002, 0.002, points.shape)


def measure(name, scan, **sections):
    cell = Cell("panda", points=scan, **sections)
    push = cell.toward(BELOW - (0, 0, 0.5), 0.3)
    cell.run(3.0, push)
    # Several copies, so that no scan is still in the cache when it arrives.
    clouds = [np.vstack([scan, skin(cell.q)]) for _ in range(COPIES)]
    times, limited = [[], []], []
    for tick in range(4 * CLOUDS):
        request = push(cell.q)
        start = time.perf_counter()
        if tick % 4 == 0:
            cell.reflex.set_obstacles(clouds[tick // 4 % COPIES], cell.t)
        decision = cell.reflex.step(cell.t, cell.q, cell.dq, request)
        times[tick % 4 > 0].append(time.perf_counter() - start)
        cell.dq = decision.command  # The arm stays where the clouds show it.
        cell.t += cell.period
        limited.append("obstacle" in decision.causes)
    assert np.mean(limited) > 0.9, "the reflex had nothing to do"
    reach = (np.linalg.norm(clouds[0] - (0, 0, 0.33), axis=1) < 1.2).sum()
    figures = (*np.percentile(times[0], [50, 99]), np.median(times[1]))
    return [name, reach, *(f"{1e3 * each:.2f} ms" for each in figures)]


top = BELOW[2]
scans = {Path(path).name: read(path) for path in sys.argv[1:]}
scans["Table"] = rng.uniform([0.25, -0.7, top - 0.004], [1.0, 0.7, top], (POINTS - OWN, 3))
above = {"topic": "points", "mount": {"xyz": [0.5, 0, 2], "rpy": [0, 1.57, 0]}, "thickness": 0.2}
thick = measure("Table, 0.2 m thick", scans["Table"], obstacles={"sources": {"above": above}})
table(
    ["Scan", "Points within 1.2 m", "Median", "p99", "Later steps"],
    [*(measure(*each) for each in scans.items()), thick],
)
