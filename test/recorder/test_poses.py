import tracemalloc

from clc_ros.recorder.poses import Poses


def test_the_last_hour_is_kept_in_a_few_megabytes():
    tracemalloc.start()
    poses = Poses()
    for step in range(25 * 4000):
        poses.add(step / 25, (float(step), 1.0, 2.0))
    used, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert used < 4e6
    track = poses.between(500, 501)
    assert (track.times[0], track.times[-1], len(track.times)) == (500, 501, 26)
    assert track.positions[-1].tolist() == [501 * 25, 1, 2]
    assert not len(poses.between(0, 200).times)


def test_a_clock_that_is_set_back_forgets_what_came_before():
    poses = Poses()
    for t in (10, 11, 2, 3):
        poses.add(t, (t, -t))
    assert poses.between(0, 20).positions.tolist() == [[2, -2], [3, -3]]
