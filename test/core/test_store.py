import sqlite3
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
from support.recording import incidents, record

from clc_ros.core.episode import Track
from clc_ros.core.errors import InputError
from clc_ros.store import Store


def track(seed):
    return Track(np.arange(9.0), np.random.default_rng(seed).normal(size=(9, 3)))


def add(root, seed):
    with Store(root) as store:
        return store.add_episode(track(seed), source="a'; DROP TABLE episodes; --")


def test_a_track_comes_back_exactly_and_only_once(tmp_path):
    assert [add(tmp_path, 1), add(tmp_path, 1)] == [True, False]
    (episode,) = Store(tmp_path).episodes()
    assert (episode.track.positions == track(1).positions).all()
    assert episode.source == "a'; DROP TABLE episodes; --"


def test_processes_can_create_and_fill_one_store_at_once(tmp_path):
    with ProcessPoolExecutor(6) as pool:
        assert all(pool.map(add, [tmp_path / str(i // 6) for i in range(60)], range(60)))
    assert [Store(tmp_path / str(i)).episode_count() for i in range(10)] == [6] * 10


def test_a_newer_format_is_refused(tmp_path):
    sqlite3.connect(tmp_path / "store.sqlite").execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="format 99"):
        Store(tmp_path)


def test_what_is_no_store_is_refused_and_left_alone(tmp_path):
    (tmp_path / "store.sqlite").write_text("my notes" * 100)
    for root in (tmp_path, tmp_path / "store.sqlite"):
        with pytest.raises(InputError, match="cannot be"):
            Store(root)
    assert (tmp_path / "store.sqlite").read_text() == "my notes" * 100


@pytest.mark.parametrize(
    ("sound", "damaged"), [(b"ros2msg", b"ros2ms\xff"), (b'"cause"', b'"cauze"')]
)
def test_a_damaged_clip_keeps_neither_the_store_shut_nor_others_out(
    tmp_path, caplog, sound, damaged
):
    first, second = record(tmp_path, {5: "high", 15: "low"})
    (file,) = first.clip.glob("*.mcap")
    file.write_bytes(file.read_bytes().replace(sound, damaged))
    for path in tmp_path.glob("store.sqlite*"):
        path.unlink()
    assert [each.clip for each in incidents(tmp_path)] == [second.clip]
    assert file.exists() and f"{first.clip} is not recovered" in caplog.text
