import multiprocessing

import numpy as np
import pytest
from support.kills import task_record
from support.recording import (
    NUMBER,
    cdr,
    disk_use,
    incidents,
    record,
    tenths,
    values,
    watching_the_disk,
)

from clc_ros.core.episode import Track
from clc_ros.core.incident import SEVERITIES, Note
from clc_ros.recorder import Recorder
from clc_ros.recorder.thinning import thinned
from clc_ros.store import Store

MB = 1_000_000


def flood(count, given="low"):
    return dict.fromkeys(range(25, 25 + 10 * count, 10), given)


def kept(found):
    return [each.id for each in found if each.clip]


def test_a_flood_evicts_its_own_oldest_before_the_rare_and_never_the_critical(tmp_path):
    triggers = {5: "critical", 15: "low rare"} | flood(12)
    found = record(tmp_path, triggers, 150, padding=2000, budget_bytes=MB)
    assert kept(found) == [1, 2, 13, 14]
    assert [values(each.clip) for each in (found[0], found[-1])] == [tenths(2, 7), tenths(132, 137)]
    log = [note.data for note in Store(tmp_path).timeline.notes() if note.kind == "evicted"]
    assert [each["incident"] for each in log] == list(range(3, 13))


def test_a_minor_incident_gets_no_room_from_more_severe_ones(tmp_path):
    found = record(tmp_path, flood(5, "high") | {95: "low"}, 100, padding=2000, budget_bytes=MB)
    assert (kept(found)[:4], found[-1].partial) == ([2, 3, 4, 5], True)


def test_a_pinned_clip_stays(tmp_path):
    record(tmp_path, {5: "low"}, padding=2000, budget_bytes=MB)
    Store(tmp_path).incident_log.pin(1, True)
    assert kept(record(tmp_path, flood(8, "high"), 110, padding=2000, budget_bytes=MB))[0] == 1


def test_critical_clips_that_fill_the_budget_keep_to_it_and_say_so(tmp_path, caplog):
    with watching_the_disk(tmp_path) as peak:
        found = record(tmp_path, flood(12, "critical"), 150, padding=2000, budget_bytes=MB)
    assert 0.75 * MB < peak[0] <= MB
    assert [each.partial for each in found] == [False] * 6 + [True] * 6
    assert "pinned and critical clips fill the budget" in caplog.text
    assert "budget_full" in [note.kind for note in Store(tmp_path).timeline.notes()]


def test_short_of_room_a_clip_keeps_its_small_messages_and_counts_the_rest(tmp_path):
    with Recorder(tmp_path, MB) as recorder:
        for topic in ("/n", "/image"):
            recorder.add_topic(topic, NUMBER)
        for t in tenths(0, 9):
            recorder.write("/n", t, cdr(t)), recorder.write("/image", t, cdr(t, 50_000))
            if t == 5:
                recorder.trigger(t, "test")
    (incident,) = incidents(tmp_path)
    assert values(incident.clip) == tenths(2, 7)
    assert 0 < len(values(incident.clip, "/image")) == 51 - incident.details["lost"]["/image"]


def test_a_lower_budget_takes_effect_at_once(tmp_path):
    record(tmp_path, flood(20), 230, padding=2000)
    Recorder(tmp_path, MB).close()
    assert MB / 2 < disk_use(tmp_path) <= MB


def churn(root, seed, budget):
    rng, criticals = np.random.default_rng(seed), []
    with Recorder(root, budget) as recorder:
        recorder.add_topic("/n", NUMBER)
        for second in range(900):
            recorder.write("/n", second, cdr(second, int(rng.integers(budget // 100))))
            picture = rng.bytes(int(rng.integers(budget // 500)))
            recorder.note([Note(second, "feature", "keyframe", picture=picture)])
            recorder.note(
                [Note(second, level, "x", {"n": second}) for level in ("event", "outcome")]
            )
            if second % 12 == 11:
                severity = "critical" if second % 300 == 11 else rng.choice(SEVERITIES[:3])
                id_ = recorder.trigger(second, str(rng.integers(3)), severity)
                criticals += [id_] * (severity == "critical")
            if second % 20 == 0:
                track = Track(
                    np.arange(0, 20, 0.04),
                    np.cumsum(rng.normal(size=(500, 3)), axis=0) * 1e-3 + np.arange(500)[:, None],
                )
                recorder.keep_episode(track, task_record(second - 20, second))
    return criticals


@pytest.mark.parametrize("budget", [600_000, 3 * MB])
def test_everything_together_keeps_to_the_budget_at_every_moment(tmp_path, budget):
    with watching_the_disk(tmp_path) as peak:
        criticals = churn(tmp_path, 0, budget)
    assert 0.7 * budget < peak[0] <= budget
    store = Store(tmp_path)
    assert all(len(values(store.incident_log.get(id_).clip)) == 6 for id_ in criticals)
    oldest = {level: store.timeline.notes(level) for level in ("feature", "event", "outcome")}
    assert all(notes[-1].t == 899 for notes in oldest.values())
    assert len(oldest["feature"]) < 500
    assert store.episodes()[-1].record.ended == 880


def test_two_recorders_share_one_budget(tmp_path):
    with (
        watching_the_disk(tmp_path) as peak,
        multiprocessing.get_context("forkserver").Pool(2) as pool,
    ):
        jobs = [
            pool.apply_async(record, (tmp_path, flood(25), 280, 2000), {"budget_bytes": 2 * MB})
            for _ in range(2)
        ]
        [each.get() for each in jobs]
    assert MB < peak[0] <= 2 * MB
    found = incidents(tmp_path)
    assert (len(found), len({each.epoch for each in found})) == (50, 2)
    assert all(len(values(each.clip)) == 51 for each in found if each.clip)


@pytest.mark.parametrize("seed", range(5))
def test_a_thinned_track_says_the_same_with_far_fewer_poses(seed):
    rng, times = np.random.default_rng(seed), np.arange(0, 40, 0.04)
    positions = 5 * np.sin(np.outer(times, rng.uniform(0, 0.5, 3))) + rng.normal(
        0, 0.003, (1000, 3)
    )
    fewer = thinned(Track(times, positions))
    assert np.abs(fewer.at(times) - positions).max() < 0.002 * np.linalg.norm(
        np.ptp(positions, axis=0)
    )
    assert (len(fewer.times) < 200, np.diff(fewer.times).max() < 0.95) == (True, True)
