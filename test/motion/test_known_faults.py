"""Faults that users of other motion-primitive libraries have reported."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from clc_ros.motion import paths
from clc_ros.skills import fit_primitive

T = np.linspace(0, 2, 120)
EASE = (1 - np.cos(np.pi * T / 2)) / 2
BUMP = np.sin(np.pi * EASE) ** 2
ARC = np.column_stack([EASE, 0.3 * BUMP])


def noisy(demo, count, size=0.002):
    rng = np.random.default_rng(0)
    return [(T, demo + rng.normal(0, size, demo.shape)) for _ in range(count)]


@pytest.mark.parametrize("count", [1, 7])
def test_a_bump_keeps_its_size_when_its_ends_part(count):
    motion = fit_primitive(noisy(0.2 * BUMP, count, 1e-4)).generate([0], [0.05], 2)
    assert 0.2 < motion.positions.max() < 0.23


@pytest.mark.parametrize("goal", [0.1, 0.001, -1.0])
def test_a_nearer_goal_causes_no_swing_backward(goal):
    motion = fit_primitive([(T, EASE)]).generate([0], [goal], 2)
    assert (np.sign(goal) * np.diff(motion.positions[:, 0])).min() > -1e-5


def test_half_the_duration_gives_the_whole_motion():
    primitive = fit_primitive([(t * (1 + i / 4), x) for i, (t, x) in enumerate(noisy(ARC, 6))])
    whole, quick = (primitive.generate(ARC[0], ARC[-1], each) for each in (2.0, 1.0))
    assert (quick.positions == whole.positions).all()
    assert quick.times[-1] == 1.0
    assert quick.velocities == pytest.approx(2 * whole.velocities)


def test_repeated_and_uneven_stamps_a_nan_and_a_glitch_change_nothing():
    order = np.r_[:50, 49, 49, 50:70:3, 72, 71, 73:120]
    dirty = ARC[order]
    dirty[80], dirty[30] = np.nan, 40.0
    clean, other = (
        fit_primitive([each]).generate(ARC[0], ARC[-1]) for each in [(T, ARC), (T[order], dirty)]
    )
    assert other.positions == pytest.approx(clean.positions, abs=0.002)


@pytest.mark.parametrize("with_position", [False, True])
@pytest.mark.parametrize("order", [[0, 1, 2, 3], [3, 0, 1, 2]])
def test_a_quaternion_that_flips_its_sign_causes_no_spin(with_position, order):
    q = Rotation.from_rotvec(np.outer(EASE, (0.6, 0.0, 0.8))).as_quat()
    flipped = np.where(T[:, None] > 1, -q, q)
    demos = [each[:, order] for each in (flipped, -flipped, q)]
    demos = [np.c_[ARC, EASE, each] if with_position else each for each in demos]
    primitive = fit_primitive([(T, each) for each in demos])
    for demo in demos:
        motion = primitive.generate(demo[0], demo[-1], 2)
        assert (motion.positions[0] == demo[0]).all()
        assert 2 * paths.arc_length(motion.positions[:, -4:])[-1] == pytest.approx(1.0, abs=0.01)


@pytest.mark.parametrize("duration", [1.0, 0.35, 2.05, 1.234])
def test_a_step_of_a_sixtieth_ends_exactly_on_time(duration):
    times = np.arange(120) / 60
    motion = fit_primitive([(times, ARC)]).generate((0, 0), (2, 1), duration, step=1 / 60)
    assert (motion.times[-1], *motion.positions[-1]) == (duration, 2, 1)
    assert len(motion.times) == 1 + np.ceil(round(60 * duration, 6))


@pytest.mark.parametrize("at_rest", [False, True])
def test_identical_demonstrations_reach_a_via_point_or_refuse(at_rest):
    primitive = fit_primitive([(T, ARC)] * 5, at_rest=at_rest)
    motion = primitive.generate(ARC[0], ARC[-1], 2, via={0.5: (0.4, 0.8), 0.75: (0.9, 0.2)})
    assert motion.positions[[0, 100, 150, 200]] == pytest.approx(
        np.array([ARC[0], (0.4, 0.8), (0.9, 0.2), ARC[-1]])
    )
    assert motion.positions[:, 1].max() < 0.85
    for via in ({0.0: (1, 1)}, {1.5: (1, 1)}, {0.5: (1, 1), 0.501: (0, 0)}, {np.nan: (1, 1)}):
        with pytest.raises(ValueError, match="via points must lie"):
            primitive.generate(ARC[0], ARC[-1], via=via)


def test_a_quarter_of_the_duration_is_retimed_within_the_limits():
    primitive = fit_primitive([(T, ARC)], max_speed=1.5, max_acceleration=6.0)
    motion = primitive.generate(ARC[0], ARC[-1], 0.5)
    speed, acceleration = (
        paths.peak(np.diff(motion.positions, n, axis=0)) / motion.times[1] ** n for n in (1, 2)
    )
    assert 0.95 < max(speed / 1.5, acceleration / 6.0) <= 1 + 1e-9
    assert motion.positions[:, 1].max() == pytest.approx(0.3, abs=0.01)


@pytest.mark.parametrize(("left", "right"), [(1, 1), (5, 1), (4, 4), (2, 9)])
@pytest.mark.parametrize("aside", [0.05, 0.4])
def test_paths_on_opposite_sides_of_an_obstacle_are_never_averaged(left, right, aside):
    rng = np.random.default_rng(0)
    sides = rng.permutation([1] * left + [-1] * right) * rng.uniform(1, 1.4, left + right)
    demos = [(T, np.column_stack([EASE, aside * side * BUMP, 0 * T])) for side in sides]
    motion = fit_primitive(demos).generate((0, 0, 0), (1, 0, 0))
    middle = motion.positions[100, 1]
    assert abs(middle) > 0.98 * aside
    assert left == right or (middle > 0) == (left > right)


def test_two_loose_bundles_of_paths_are_not_averaged_either():
    sides = [0.1, 0.28, 0.46, -0.1, -0.28, -0.46]
    primitive = fit_primitive([(T, np.column_stack([EASE, each * BUMP])) for each in sides])
    assert abs(primitive.generate((0, 0), (1, 0)).positions[100, 1]) > 0.09


def test_paths_on_opposite_sides_of_an_obstacle_in_a_bend_are_never_averaged():
    heights = [0.3, 0.31, 0.33, 0.5, 0.52, 0.53]
    primitive = fit_primitive([(T, np.column_stack([EASE, each * BUMP])) for each in heights])
    assert abs(primitive.generate((0, 0), (1, 0)).positions[100, 1] - 0.415) > 0.09
    passing = primitive.generate((0, 0), (1, 0), via={0.5: (0.5, 0.55)})
    assert passing.positions[70, 1] > 0.5 * BUMP[41]
