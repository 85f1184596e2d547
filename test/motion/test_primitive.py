import numpy as np
import pytest

from clc_ros.motion import paths
from clc_ros.motion.retiming import retime
from clc_ros.skills import fit_primitive

T = np.linspace(0, 2, 120)
EASE = (1 - np.cos(np.pi * T / 2)) / 2


def wavy(rng, dimension):
    return np.sin(np.outer(EASE, rng.uniform(1, 7, dimension)) + rng.uniform(0, 6, dimension))


def peaks(motion):
    step = motion.times[1]
    return [paths.peak(np.diff(motion.positions, n, axis=0)) / step**n for n in (1, 2)]


@pytest.mark.parametrize("seed", range(12))
def test_any_dimension_and_scale_is_reproduced_with_exact_ends(seed):
    rng = np.random.default_rng(seed)
    dimension, scale = rng.integers(1, 8), 10.0 ** rng.integers(-4, 5)
    demo = wavy(rng, dimension) * scale
    primitive = fit_primitive([(T + 1e9, demo + rng.normal(0, 1e-3 * scale, demo.shape))] * 3)
    same = primitive.generate(demo[0], demo[-1], 2.0)
    expected = paths.clean(T, demo).at(same.times)
    assert np.abs(same.positions - expected).max() < 0.02 * scale
    start, goal = rng.normal(size=(2, dimension)) * scale
    moved = primitive.generate(start, goal, 0.7)
    assert (moved.positions[[0, -1]] == [start, goal]).all()
    assert moved.times[[0, -1]].tolist() == [0, 0.7]


@pytest.mark.parametrize("seed", range(6))
def test_limits_hold_for_any_goal_and_duration(seed):
    rng = np.random.default_rng(seed)
    demo = wavy(rng, 3)
    primitive = fit_primitive([(T, demo)], max_speed=1.5, max_acceleration=2.0, at_rest=True)
    motion = primitive.generate(demo[0], demo[-1] + rng.normal(size=3), 0.1)
    assert (np.array(peaks(motion)) <= [1.5 + 1e-6, 2.0 + 1e-6]).all()
    assert np.abs(motion.velocities[[0, -1]]).max() < 1e-9
    same = primitive.generate(demo[0], demo[-1])
    assert (
        np.linalg.norm(
            same.positions - paths.clean(T, demo).at(np.linspace(0, 2, 201)), axis=1
        ).mean()
        < 0.05
    )


def test_the_qp_smooths_a_jolt_where_retiming_would_slow_everything():
    demo = np.column_stack([4 * EASE, 0.02 * np.exp(-(((T - 1) / 0.08) ** 2)) * 4])
    limited = fit_primitive([(T, demo)], max_acceleration=6.0)
    free = fit_primitive([(T, demo)]).generate(demo[0], demo[-1])
    assert peaks(free)[1] > 12
    assert limited.duration < 2.05


def test_a_bump_keeps_its_size_when_its_ends_part():
    bump = 0.2 * np.sin(np.pi * EASE) ** 2
    assert fit_primitive([(T, bump)]).generate([0], [0.05], 2).positions.max() < 0.23


def test_a_nearer_goal_causes_no_swing_backward():
    motion = fit_primitive([(T, EASE)]).generate([0], [0.1], 2)
    assert np.diff(motion.positions[:, 0]).min() > -1e-5


def test_repeated_stamps_and_a_nan_change_nothing():
    demo = wavy(np.random.default_rng(0), 2)
    order = np.r_[:50, 49, 49, 50:120]
    dirty = demo[order]
    dirty[70] = np.nan
    assert fit_primitive([(T[order], dirty)]).control == pytest.approx(
        fit_primitive([(T, demo)]).control, abs=0.002
    )


@pytest.mark.parametrize(
    "demos", [[], [([0], [[1, 2]])], [(T, EASE), (T, np.ones((120, 2)))], [(T, EASE[1:])]]
)
def test_unusable_demonstrations_are_refused(demos):
    with pytest.raises(ValueError, match=r"demonstration|times must"):
        fit_primitive(demos)


@pytest.mark.parametrize("seed", range(10))
def test_retiming_keeps_the_limits_and_uses_them(seed):
    rng = np.random.default_rng(seed)
    waypoints = np.cumsum(rng.normal(size=(rng.integers(2, 9), 3)) * 3, axis=0)
    motion = retime(waypoints, 2.5, 1.5)
    speed, acceleration = peaks(motion)
    assert speed <= 2.5 * 1.01
    assert 1.0 < acceleration <= 1.5 * 1.05
    assert motion.positions[[0, -1]] == pytest.approx(waypoints[[0, -1]], abs=1e-6)
    assert np.abs(motion.velocities[[0, -1]]).max() < 1e-6
