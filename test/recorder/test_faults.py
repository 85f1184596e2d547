import json
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from support.command import clc_json
from support.kills import kill_once
from support.recording import NUMBER, cdr, incidents, record, tenths, values

from clc_ros.recorder import Recorder
from clc_ros.store import clip_index


def test_a_kill_loses_nothing_that_was_promised(tmp_path):
    results = [kill_once(tmp_path / str(seed), seed) for seed in range(8)]
    assert [each["lost"] for each in results] == [0] * 8
    assert sum(each["recovered"] for each in results) > 0


def test_any_command_recovers_a_dead_writers_clip_with_its_later_window(tmp_path):
    script = f"""
import os, time
from support.recording import *
recorder = Recorder({str(tmp_path)!r}, post=9.0)
recorder.add_topic("/n", NUMBER)
for t in tenths(0, 8):
    recorder.write("/n", t, cdr(t))
    if t == 5:
        recorder.trigger(t, "test")
        size = (file := next(Store({str(tmp_path)!r}).root.glob("clips/*/*"))).stat().st_size
while file.stat().st_size == size or recorder._windows[0].pending:
    time.sleep(0.1)
time.sleep(1)
os.kill(os.getpid(), 9)"""
    assert (
        subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[1]).returncode
        == -9
    )
    clc_json("skills", "list", "--store", tmp_path)
    assert values(tmp_path / "clips/000001") == tenths(2, 8)
    assert clc_json("incidents", "list", "--store", tmp_path)["incidents"][0]["partial"]


def test_a_living_writers_clip_is_left_alone(tmp_path):
    with Recorder(tmp_path) as recorder:
        recorder.add_topic("/n", NUMBER)
        for t in tenths(0, 9):
            recorder.write("/n", t, cdr(t))
            if t == 5:
                recorder.trigger(t, "test")
                assert not (incidents(tmp_path)[0].clip / "metadata.yaml").exists()
    assert (incidents(tmp_path)[0].partial, values(incidents(tmp_path)[0].clip)) == (
        False,
        tenths(2, 7),
    )


def test_a_clip_that_is_cut_or_zeroed_anywhere_gives_its_whole_chunks(tmp_path):
    (incident,) = record(tmp_path, {10: "high"}, padding=1000, budget_bytes=500_000)
    file, counts = next(incident.clip.glob("*.mcap")), []
    whole = file.read_bytes()
    for cut in sorted(
        [0, 5, 40, len(whole) - 1, *np.random.default_rng(0).integers(len(whole), size=25)]
    ):
        file.write_bytes(whole[:cut] + bytes(len(whole) - cut if cut % 2 else 0))
        (recovered,) = incidents(tmp_path)
        counts.append(len(found := values(recovered.clip)))
        assert (found, recovered.partial) == (tenths(7, 12)[: len(found)], True)
    assert (counts == sorted(counts), counts[0], counts[-1], len(set(counts)) > 4) == (
        True,
        0,
        51,
        True,
    )


def test_the_database_and_metadata_are_rebuilt_from_the_data_files(tmp_path):
    before = record(tmp_path, {5: "low a", 6: "critical b", 15: "high c"})
    for path in (*tmp_path.glob("store.sqlite*"), *tmp_path.glob("clips/*/metadata.yaml")):
        path.unlink()
    after = incidents(tmp_path)
    assert [(each.id, each.triggers, each.partial) for each in after] == [
        (each.id, each.triggers, False) for each in before
    ]
    assert values(after[1].clip) == tenths(12, 17)
    assert record(tmp_path, {5: "low"})[-1].id == 3
    shutil.rmtree(after[0].clip)
    assert incidents(tmp_path)[0].clip is None


def test_intake_goes_on_while_closing_a_file_stalls_and_counts_what_it_drops(tmp_path, monkeypatch):
    stalled, go_on, finish = threading.Event(), threading.Event(), clip_index.finish

    def slowly(*arguments, **keys):
        stalled.set(), go_on.wait(60), finish(*arguments, **keys)

    monkeypatch.setattr(clip_index, "finish", slowly)
    with Recorder(tmp_path, pre=0.0, post=2.0, memory_bytes=1_000_000) as recorder:
        recorder.add_topic("/n", NUMBER)
        recorder.trigger(0, "first")
        recorder.write("/n", 9, cdr(9))
        assert stalled.wait(60)
        second = threading.Thread(target=recorder.trigger, args=(10, "second"))
        second.start()
        while not recorder._windows:
            second.join(0.01)
        for index in range(2000):
            recorder.write("/n", 10 + index / 1000, cdr(index, 1000))
        assert second.is_alive()  # So the disk has stood still all along.
        go_on.set(), second.join()
    incident = incidents(tmp_path)[1]
    assert 500 < len(values(incident.clip)) == 2000 - incident.details["lost"]["/n"] < 1500


_ON_A_SMALL_DISK = """
import json, shutil, sys
from pathlib import Path
from support.recording import *
disk = Path(sys.argv[1])
with Recorder(disk / "store", 50_000_000) as recorder:
    recorder.add_topic("/n", NUMBER)
    free = []
    for t in tenths(0, 400):
        recorder.write("/n", t, cdr(t, 4000))
        if t % 10 == 5:
            recorder.trigger(t, "test", "critical" if t == 5 else "low")
            free.append(shutil.disk_usage(disk).free)
        if t == 300:
            recorder.sync()
            try:
                (disk / "other").write_bytes(bytes(10_000_000))
            except OSError:
                pass
        if t == 340:
            (disk / "other").unlink()
store = Store(disk / "store")
print(json.dumps({
    "free": free,
    "clips": {each.t: len(values(each.clip)) if each.clip else None for each in store.incidents()},
    "events": [note.kind for note in store.timeline.notes("event")],
}))
"""


def test_on_a_full_disk_a_reserve_is_kept_an_event_is_raised_and_recording_resumes(tmp_path):
    mount = 'mount -t tmpfs -o size=5m tmpfs "$0" && exec "$@" "$0"'
    private = ["unshare", "-m" if os.geteuid() == 0 else "-rm", "sh", "-c", mount, tmp_path]
    if not shutil.which("unshare") or subprocess.run([*private, "true"]).returncode:
        pytest.skip("this system lets no test mount a file system of its own")
    command = [*private, sys.executable, "-c", _ON_A_SMALL_DISK]
    result = json.loads(subprocess.check_output(command, cwd=Path(__file__).parents[1]))
    assert min(result["free"][:30]) > 100_000
    assert "disk_full" in result["events"]
    assert len(result["clips"]) == 40
    assert [result["clips"][t] for t in ("5.0", "385.0", "395.0")] == [51] * 3
