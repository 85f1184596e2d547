import numpy as np
import pytest
from scipy.interpolate import CubicSpline

from clc_ros.motion.hurrying import hurried
from clc_ros.motion.retiming import excess, retime


def within(points, speed, acceleration):
    return hurried(points, lambda _: speed, acceleration, lambda t: excess(t, speed, acceleration))


@pytest.mark.parametrize("seed", range(12))
def test_it_keeps_the_limits_and_is_about_as_quick_as_toppra(seed):
    rng = np.random.default_rng(seed)
    corners = np.cumsum(rng.uniform([2, -2, -1], [4, 2, 1], (4, 3)), axis=0)
    points = CubicSpline(range(4), corners)(np.linspace(0, 3, 201))
    speed, acceleration = rng.uniform(0.5, 3), rng.uniform(1, 3)
    found = within(points, speed, acceleration)
    assert (found.positions[[0, -1]] == points[[0, -1]]).all()
    assert not found.velocities[[0, -1]].any()
    moved = np.gradient(found.positions, found.times, axis=0)
    assert np.abs(moved - found.velocities)[1:-1].max() < 0.1 * speed
    assert np.linalg.norm(moved, axis=1).max() < 1.01 * speed
    changes = np.diff(found.velocities, axis=0) / found.times[1]
    assert np.linalg.norm(changes, axis=1).max() < 1.001 * acceleration
    assert found.duration < 1.08 * retime(points, speed, acceleration).duration


def test_a_path_that_goes_nowhere_is_left_to_others():
    assert within(np.ones((50, 3)), 1.0, 1.0) is None
