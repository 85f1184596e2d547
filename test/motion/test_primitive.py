import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support import motions

from clc_ros.motion import paths, spline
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


def test_each_joint_keeps_its_own_limits():
    demo = wavy(np.random.default_rng(0), 4)
    speeds, accelerations = np.array([[3, 0.5, 2, 1], [9, 9, 0.8, 9]])
    primitive = fit_primitive([(T, demo)], max_speed=speeds, max_acceleration=accelerations)
    motion = primitive.generate(demo[0], demo[-1] + 0.2, 0.1)
    used = [
        np.abs(np.diff(motion.positions, n, axis=0)).max(axis=0) / motion.times[1] ** n / limits
        for n, limits in ((1, speeds), (2, accelerations))
    ]
    assert 0.95 < np.max(used) <= 1 + 1e-6


def test_dense_noise_is_averaged_away():
    t = np.linspace(0, 2, 5000)
    clean = np.column_stack([t, np.sin(3 * t)])
    noisy = clean + np.random.default_rng(0).normal(0, 0.03, clean.shape)
    motion = fit_primitive([(t, noisy)]).generate(clean[0], clean[-1])
    assert paths.arc_length(motion.positions)[-1] < 1.05 * paths.arc_length(clean)[-1]


def test_what_depends_on_the_start_is_learned_and_not_extrapolated():
    def lap(radius):
        return radius * np.column_stack([np.cos(np.pi * T), np.sin(np.pi * T)])

    primitive = fit_primitive([(T, lap(each)) for each in np.linspace(1, 1.4, 8)])
    for start, radius in [((1.03, 0), 1.03), ((1.37, 0), 1.37), ((50, 7), 1.2)]:
        width = np.ptp(primitive.generate(start, start).positions[:, 0])
        assert width == pytest.approx(2 * radius, abs=0.05)


@pytest.mark.parametrize("dimension", [2, 3, 6])
def test_demonstrations_at_other_places_headings_and_sizes_give_one_shape(dimension):
    rng = np.random.default_rng(dimension)
    arc = np.outer(3 * EASE, np.eye(dimension)[0]) + 0.4 * wavy(rng, dimension)
    *shown, (_, wanted) = (motions.moved((T, arc), rng) for _ in range(6))
    motion = fit_primitive([(T, each) for _, each in shown]).generate(wanted[0], wanted[-1], 2)
    assert motion.positions == pytest.approx(paths.clean(T, wanted).at(motion.times), abs=0.03)


@pytest.mark.parametrize("at_rest", [False, True])
def test_a_periodic_motion_is_learned_from_uncut_cycles_and_repeats_within_limits(at_rest):
    def eight(t):
        return np.column_stack([np.sin(np.pi * t), 0.5 * np.sin(2 * np.pi * t), 0.05 * t])

    times = [np.arange(first, last, 0.01) for first, last in ((0, 6.7), (0.6, 5.3))]
    demos = [(t, eight(t)) for t in times]
    assert fit_primitive(demos, periodic=True).duration == pytest.approx(2.0, rel=0.01)
    limits = {"max_speed": 2.0, "max_acceleration": 5.0}
    primitive = fit_primitive(demos, periodic=True, at_rest=at_rest, **limits)
    motion = primitive.generate((0, 0, 0), (0, 0, 1), 1.0, cycles=5)
    assert (motion.positions[[0, -1]] == [(0, 0, 0), (0, 0, 1)]).all()
    assert np.count_nonzero(np.diff((motion.positions[:, 0] > 0.5) * 1) == 1) == 5
    assert np.ptp(motion.positions, axis=0) == pytest.approx((2, 1, 1), abs=0.05)
    assert (np.array(peaks(motion)) <= [2.0, 5.0]).all()
    speeds = paths.lengths(motion.velocities)
    assert (speeds[[0, -1]].max() < 1e-9) == at_rest
    assert speeds[len(speeds) // 10 : -len(speeds) // 10].min() > 0.3


def test_a_pose_keeps_unit_quaternions_and_its_turn_rate():
    turns = Rotation.from_rotvec(np.outer(EASE, (0.5, 1.0, 2.0)))
    demo = np.column_stack([wavy(np.random.default_rng(0), 3), turns.as_quat()])
    goal = [0, 0, 0, *(Rotation.from_rotvec((0.4, 0, 0)) * turns[-1]).as_quat()]
    motion = fit_primitive([(T, demo)], max_turn_rate=0.5).generate(demo[0], goal, 1.0)
    assert paths.lengths(motion.positions[:, 3:]) == pytest.approx(1.0)
    assert (motion.positions[-1] == goal).all()
    flown = Rotation.from_quat(motion.positions[:, 3:])
    assert 0.48 < (flown[1:] * flown[:-1].inv()).magnitude().max() / motion.times[1] <= 0.5


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"start": [0, 1]}, "start must be 1 finite"),
        ({"goal": np.nan}, "goal must be 1 finite"),
        ({"goal": "there"}, "goal must be 1 finite"),
        ({"duration": 0}, "duration must be positive"),
        ({"step": 1e-12}, "samples"),
        ({"cycles": 2}, "periodic"),
    ],
)
def test_a_bad_request_is_refused(wrong, cause):
    with pytest.raises(ValueError, match=cause):
        fit_primitive([(T, EASE)]).generate(**{"start": 0, "goal": 1, **wrong})


def test_too_many_samples_are_refused_also_where_a_limit_lengthens_the_motion():
    with pytest.raises(ValueError, match="samples"):
        spline.timed(np.linspace(0, 1e9, 23)[:, None], 1.0, spline.on_norms(1.0, 1.0), 0.01)


def test_a_motion_that_stands_still_can_be_fitted():
    motion = fit_primitive([(T, np.ones((120, 3)))] * 5).generate((0, 0, 0), (0, 0, 0))
    assert np.abs(motion.positions).max() < 1e-12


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
