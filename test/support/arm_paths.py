"""Trajectories for the tests, and how far an arm was from one."""

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.spatial import cKDTree

from clc_ros.reflex.arm.trajectory import Waypoint


def spline(corners, seconds, count=40, order=3):
    """A smooth motion through the corners, as points with `order` derivatives from position on."""
    curve = CubicSpline(np.linspace(0, seconds, len(corners)), corners, bc_type="clamped")
    points = [
        Waypoint(t, *(curve(t, nu).tolist() for nu in range(order)))
        for t in np.linspace(0, seconds, count)
    ]
    return points, curve(np.linspace(0, seconds, 40_000))


def polyline(corners, seconds):
    times = np.linspace(0, seconds, len(corners))
    fine = np.linspace(0, seconds, 40_000)
    line = np.column_stack([np.interp(fine, times, each) for each in np.transpose(corners)])
    return [Waypoint(t, list(q)) for t, q in zip(times, corners, strict=True)], line


def farthest(poses, line):
    return cKDTree(line).query(poses)[0].max()
