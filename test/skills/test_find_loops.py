import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support import motions

from clc_ros.skills import find_loops

U = np.linspace(0, 1, 80)


def agree(labels, truth):
    """One label for each kind, and none shared."""
    pairs = set(zip(np.asarray(labels).tolist(), np.asarray(truth).tolist(), strict=True))
    return len(pairs) == len(set(labels)) == len(set(truth)) and -1 not in labels


@pytest.mark.parametrize("dimension", [1, 2, 3, 7])
def test_any_dimension_and_scale(dimension):
    rng = np.random.default_rng(dimension)
    kinds = [
        np.sin(np.outer(U, rng.uniform(2, 4, dimension) * k) + rng.uniform(0, 6, dimension))
        for k in (1, 3, 6)
    ]
    demos = [motions.repeat((U, kinds[k]), rng, error=0.0) for k in [0, 1] * 4 + [2]]
    demos = [(t + 1e9, x * 10.0 ** rng.integers(-6, 7)) for t, x in demos]
    unusable = [
        (U, np.ones((80, dimension))),
        ([], np.empty((0, dimension))),
        (U, kinds[0] * np.nan),
    ]
    assert find_loops(demos + unusable).tolist() == [0, 1] * 4 + [-1] * 4
    assert find_loops([]).tolist() == []


@pytest.mark.parametrize(
    ("count", "dimension"), [(250, 2), pytest.param(700, 3, marks=pytest.mark.long)]
)
def test_loops_are_found_among_random_motions(count, dimension):
    demos, truth = motions.crowd(count, np.random.default_rng(count), dimension, loops=8)
    labels = find_loops(demos)
    found = (truth >= 0) & (labels >= 0)
    assert agree(labels[found], truth[found])
    assert found.sum() >= 0.98 * (truth >= 0).sum()
    assert (labels[truth < 0] >= 0).mean() < 0.05


@pytest.mark.parametrize("kind", motions.RANDOM)
@pytest.mark.parametrize("dimension", [2, 3])
def test_noise_is_no_loop(kind, dimension):
    rng = np.random.default_rng(0)
    demos = [motions.random_motion(kind, rng, dimension, 100) for _ in range(80)]
    assert (find_loops(demos) >= 0).mean() < 0.05


def test_standing_still_with_a_noisy_sensor_is_no_loop():
    rng = np.random.default_rng(0)
    assert set(find_loops([(U, rng.normal(size=(80, 3))) for _ in range(30)])) == {-1}


@pytest.mark.parametrize("aside", [0.05, 0.3])
def test_each_route_round_an_obstacle_is_a_loop(aside):
    rng, bump = np.random.default_rng(0), aside * np.sin(np.pi * U)
    routes = [np.c_[U, bump, 0 * U], np.c_[U, -bump, 0 * U], np.c_[U, 0 * U, bump]]
    truth = [0, 1, 2] * 5
    assert agree(find_loops([motions.repeat((U, routes[k]), rng, 0.004) for k in truth]), truth)


def test_rests_glitches_and_the_beginning_of_a_lap_do_not_matter():
    rng, demos = np.random.default_rng(0), []
    for index in range(8):
        u = np.r_[np.zeros(40 * index), np.linspace(0, 1, 200), np.ones(100)] + rng.random()
        lap = np.c_[np.sin(2 * np.pi * u), 0.5 * np.sin(4 * np.pi * u)]
        lap[rng.integers(5, len(u) - 5)] += 30
        demos.append((np.arange(len(u)), lap + rng.normal(0, 0.01, lap.shape)))
    assert find_loops(demos).tolist() == [0] * 8


def test_one_shape_at_two_places_is_one_loop():
    rng = np.random.default_rng(0)
    arc = np.c_[U, 0.3 * np.sin(np.pi * U)]
    demos = [(U, arc * rng.normal(1, 0.04, 2) + 5 * (i % 2)) for i in range(20)]
    assert set(find_loops(demos)) == {0}


def test_a_pose_that_turns_differs_from_one_that_does_not_whatever_its_signs():
    rng, truth = np.random.default_rng(0), [0, 1] * 4

    def pose(angle):
        q = (Rotation.random(rng=rng) * Rotation.from_rotvec(np.outer(U, (angle, 0, 0)))).as_quat()
        path = motions.repeat((U, np.c_[U, np.sin(3 * U), 0 * U]), rng, 0.005)[1]
        return U, np.c_[path, np.where(U[:, None] > rng.random(), -q, q)]

    assert agree(find_loops([pose(2.0 * each) for each in truth]), truth)


@pytest.mark.parametrize(
    "demos", [[(U, U), (U, np.c_[U, U])], [(U, U[1:])], [U], [(U, ["a"] * 80)]]
)
def test_bad_input_names_the_demonstration(demos):
    with pytest.raises(ValueError, match=f"demonstration {len(demos) - 1}"):
        find_loops(demos)


@pytest.mark.parametrize("folder", ["robottasks", "drone_laps"])
def test_the_public_demonstrations_are_told_apart(public_data, folder):
    kinds = motions.demonstrations(public_data / "demos" / folder)
    truth = [name for name, demos in kinds.items() for _ in demos]
    assert agree(find_loops([each for demos in kinds.values() for each in demos]), truth)
