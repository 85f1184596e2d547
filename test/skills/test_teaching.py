import numpy as np
import pytest

from clc_ros.skills.teaching import Cutter, strays

RNG = np.random.default_rng(0)
U = np.linspace(0, 1, 200)[:, None]
EASED = U * U * (3 - 2 * U)
ARCH = np.hstack([3 * EASED, 0 * U, 1.5 * np.sin(np.pi * EASED)])
HOOK = np.hstack([-3 * EASED, 4 * EASED**3 * (1 - EASED) * 3, 0 * U])


def lesson(*parts):
    """Each part begins where the last ended; a number is seconds of hovering. At 50 Hz."""
    rows = [np.zeros((1, 3))]
    for part in parts:
        rows.append(rows[-1][-1] + (np.zeros((int(50 * part), 3)) if np.isscalar(part) else part))
    positions = np.vstack(rows)
    return np.arange(len(positions)) / 50, positions + RNG.normal(0, 0.015, positions.shape)


def cut(cutter, times, positions):
    tracks = [cutter.add(*each) for each in zip(times, positions, strict=True)]
    return [each for each in (*tracks, cutter.finish()) if each]


def test_rests_cut_demonstrations_and_what_is_unlike_the_rest_is_told_apart():
    tracks = cut(Cutter(0.15, 2.0), *lesson(5, ARCH, 3, HOOK, 3, ARCH, 3, 0.08 * ARCH, 3, ARCH))
    assert len(tracks) == 4 and strays(tracks) == [1]
    for track in (tracks[0], tracks[2], tracks[3]):
        assert track.positions[-1] - track.positions[0] == pytest.approx(ARCH[-1], abs=0.1)
        assert track.duration == pytest.approx(4, abs=0.7)
    assert strays(tracks[:2]) == strays([]) == []


def test_a_short_rest_is_part_of_a_demonstration_and_no_pause_means_no_cut():
    assert len(cut(Cutter(0.15, 2.0), *lesson(1, ARCH, 0.5, HOOK, 3))) == 1
    assert len(cut(Cutter(0.15, 0.0), *lesson(1, ARCH, 9, HOOK, 3))) == 1
    assert cut(Cutter(0.15, 2.0), *lesson(30)) == []


@pytest.mark.parametrize("jump", [5.0, -50.0])
def test_a_demonstration_with_a_gap_is_lost_whole(jump):
    times, positions = lesson(1, ARCH, 3, ARCH, 3)
    times[150:] += jump
    positions[500] = np.nan
    tracks = cut(cutter := Cutter(0.15, 2.0), times, positions)
    assert (len(tracks), cutter.lost) == (1, 1)
    assert np.isfinite(tracks[0].positions).all() and (np.diff(tracks[0].times) > 0).all()
