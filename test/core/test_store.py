import sqlite3
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
from support.command import clc
from support.logs import flight, ros2_bag
from support.recording import NUMBER, cdr, incidents, record

from clc_ros.core.episode import Track
from clc_ros.core.errors import InputError
from clc_ros.recorder import Recorder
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


def test_no_name_in_a_card_a_bag_or_an_export_leads_out_of_its_folder(tmp_path):
    up, given, root, out = "../../../up", *(tmp_path / "a/b/c" / x for x in ("in", "store", "out"))
    given.mkdir(parents=True)
    card = "{skill: %s, purpose: %s, task: {steps: [{wait: {seconds: 1}}]}}"
    (given / "bad.yaml").write_text(card % (up, up))
    (given / "good.yaml").write_text(card % ("rest", up))
    bag = ros2_bag(given / "bag", flight(2, topic=f"/{up}/odom"), compression="FILE")
    listed = f"rosbag2_bagfile_information: {{relative_file_paths: [{up}.mcap.zstd]}}"
    (bag / "metadata.yaml").write_text(listed)

    def outside():
        paths = (each for each in tmp_path.rglob("*") if not {root, out} & {each, *each.parents})
        return {each: each.is_file() and each.read_bytes() for each in paths}

    before = outside()
    with Recorder(root) as recorder:
        recorder.add_topic(up, NUMBER)
        recorder.write(up, 1.0, cdr(1.0))
        recorder.trigger(1.0, up)
    for status, *words in (
        (2, "skills", "import", given / "bad.yaml"),
        (0, "skills", "import", given / "good.yaml"),
        (0, "import", bag, "--robot-name", up),
        (0, "incidents", "export", 1, out / "incident"),
        (0, "skills", "export", "rest", "-o", out / "rest.yaml"),
        (0, "report", "--csv", out / "tables"),
    ):
        result = clc(*words, "--store", root)
        assert result.returncode == status, result.stderr
    assert outside() == before
    assert up in (out / "tables" / "incidents.csv").read_text()
