"""Results are the same wherever they ran, and whatever was killed on the way."""

import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from support import jobs
from support.command import clc, clc_json, processes_naming

from clc_ros.core import paths
from clc_ros.core.errors import InputError, UnavailableError
from clc_ros.core.evidence import Probe
from clc_ros.core.workers import Workers
from clc_ros.core.workers.fingerprint import fingerprint
from clc_ros.core.workers.journal import Journal
from clc_ros.store import Store

SEEDS = range(8)
EXPECTED = list(map(jobs.draw, SEEDS))
CAMPAIGN = """
import sys
from functools import partial
from pathlib import Path
from clc_ros.core.workers import Workers
from support import jobs

with Workers(2, journal=Path(sys.argv[2])) as workers:
    list(workers.map(partial(jobs.stuck, sys.argv[1]), range(6), keep=int))
"""


def test_a_killed_local_worker_costs_only_its_own_job(tmp_path):
    shown = []
    with Workers(2, progress=lambda *each: shown.append(each)) as workers:
        assert list(workers.map(partial(jobs.noted, str(tmp_path)), SEEDS, "Drawing")) == EXPECTED
    assert [len((tmp_path / str(seed)).read_text()) for seed in SEEDS] == [1, 1, 1, 2, 1, 1, 1, 1]
    assert shown == [("Drawing", done, 8) for done in range(9)]


def test_an_interrupt_that_a_library_wraps_is_not_taken_for_the_jobs_error(tmp_path):
    with Workers(2) as workers:
        assert list(workers.map(partial(jobs.wrapping, str(tmp_path)), SEEDS)) == EXPECTED


def test_one_job_starts_no_process_and_later_ones_reuse_those_that_there_are():
    with Workers(2) as workers:
        assert list(workers.map(jobs.pid_of, [0])) == [os.getpid()]
        pids = {pid for _ in range(3) for pid in workers.map(jobs.pid_of, SEEDS)}
    assert len(pids - {os.getpid()}) == 2
    assert not any(Path(f"/proc/{pid}").exists() for pid in pids)


@pytest.mark.parametrize("count", [1, 2])
def test_an_error_comes_in_its_turn(count):
    with Workers(count) as workers:
        results = workers.map(jobs.ending, ["a", "refuse", "b"])
        assert next(results) == "a"
        with pytest.raises(InputError, match=r"site\.yaml:3"):
            next(results)
        assert list(workers.map(jobs.ending, "cd")) == ["c", "d"]


def test_a_job_that_always_takes_its_process_down_is_named_and_the_rest_go_on():
    with Workers(2) as workers:
        results = workers.map(jobs.ending, ["killed", "crash", "a"], lost=lambda _, x: x.cause)
        assert list(results) == [
            "its process ended on SIGKILL",
            "its process ended with status 7",
            "a",
        ]
        with pytest.raises(UnavailableError, match="status 7"):
            list(workers.map(jobs.ending, ["crash", "a"]))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_no_child_outlives_an_interrupt_and_what_had_finished_is_not_done_again(tmp_path, number):
    marks, journal = tmp_path / "marks", tmp_path / "journal"
    marks.mkdir()
    with subprocess.Popen(
        [sys.executable, "-c", CAMPAIGN, marks, journal],
        env=jobs.environment(),
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as campaign:
        try:
            jobs.wait_until(lambda: len([*marks.iterdir(), *journal.glob("*.json")]) == 4)
        finally:
            campaign.send_signal(number)
    jobs.wait_until(lambda: not processes_naming(str(marks)))

    with Workers(journal=journal) as workers:
        assert list(workers.map(partial(jobs.stuck, str(marks)), range(2), keep=int)) == [0, 1]
    assert (workers.resumed, list(journal.iterdir())) == (2, [])


def test_the_journal_is_bounded_and_takes_only_what_reads_back_equal(tmp_path):
    journal = Journal(tmp_path, most_bytes=50_000)
    journal.write(journal.place("nan"), float, float("nan"))
    journal.write(journal.place(lambda: 0), float, 1.0)
    assert list(tmp_path.iterdir()) == []
    for job in range(30):
        journal.write(journal.place(job), str, "x" * 5000)
    assert len(list(tmp_path.iterdir())) == 5
    journal.place(0).write_text('"cut sho')
    with pytest.raises(LookupError):
        journal.read(journal.place(0), str)

    later = Journal(tmp_path, most_bytes=50_000)  # Room is made for another campaign.
    later.write(later.place("new"), str, "y" * 5000)
    assert later.read(later.place("new"), str) == "y" * 5000


def test_jobs_that_differ_have_different_digests(envelope, tmp_path):
    (tmp_path / "log").write_text("a")
    faster = envelope.model_copy(update={"rate": envelope.rate + 1})
    found = [1, 1.0, True, "1", b"1", [1], (1,), {1}, {1: 1}, [[1], 2], [[1, 2]], envelope, faster]
    found += [np.zeros(2), np.zeros((2, 1)), partial(jobs.draw, 1), partial(jobs.draw, 2)]
    digests = {*map(fingerprint, found), fingerprint(tmp_path / "log")}
    assert fingerprint(envelope.model_copy()) in digests
    (tmp_path / "log").write_text("ab")
    assert len(digests | {fingerprint(tmp_path / "log")}) == len(found) + 2


def test_an_interrupted_verification_flies_no_probe_twice(tmp_path):
    fly = partial(jobs.probe, "")
    with pytest.raises(KeyboardInterrupt), Workers(journal=tmp_path) as workers:
        first = next(workers.map(fly, jobs.hops(2), keep=Probe))
        raise KeyboardInterrupt
    with Workers(journal=tmp_path) as workers:
        assert next(workers.map(fly, jobs.hops(2), keep=Probe)) == first
    assert workers.resumed == 1


def tables(folder, count):
    for number in range(count):
        rows = (f"{t / 10},{t * (number + 1) / 50},{number},2\n" for t in range(60))
        (folder / f"{number}.csv").write_text("t,x,y,z\n" + "".join(rows))
    return sorted(folder.glob("*.csv"))


def contents(root):
    with Store(root) as store:
        return [(e.id, e.source, e.robot, e.track.positions.tolist()) for e in store.episodes()]


def test_an_interrupted_import_reads_only_the_files_that_are_left(tmp_path):
    from clc_ros.importers.importer import import_files
    from clc_ros.importers.log import Options

    files, read = tables(tmp_path, 3), []
    options = Options(robot="kite")
    with Store(tmp_path / "store") as store:
        with pytest.raises(KeyboardInterrupt), Workers(journal=tmp_path / "j") as workers:
            read.append(next(import_files(store, files, options, workers)))
            raise KeyboardInterrupt
        with Workers(journal=tmp_path / "j") as workers:
            entries = list(import_files(store, files, options, workers))
    assert entries[:1] == read  # A second reading would warn that the store has it.
    assert [each["episodes"] for each in entries] == [1, 1, 1]
    assert [robot for _, _, robot, _ in contents(tmp_path / "store")] == ["kite"] * 3


def test_a_real_cluster_gives_the_same_results_with_a_worker_killed(tmp_path):
    if not os.environ.get("CLC_REQUIRE_ALL"):
        pytest.importorskip("distributed")
    files = [*tables(tmp_path, 3), tmp_path / "absent.csv"]
    words = "import", *files, "--robot-name", "kite", "--store"
    here = clc_json(*words, tmp_path / "here", "--jobs", 1, status=2)
    alone = [jobs.probe("", each) for each in jobs.hops(5)]
    assert len({each.worst_error for each in alone}) == 5
    with jobs.dask_cluster(2, tmp_path) as (address, processes):
        with Workers(scheduler=address) as workers:
            assert list(workers.map(partial(jobs.probe, str(tmp_path)), jobs.hops(5))) == alone
            with pytest.raises(InputError, match="no good"):
                list(workers.map(jobs.ending, ["refuse"]))
        jobs.wait_until(lambda: [each.poll() for each in processes].count(-signal.SIGKILL) == 1)
        there = clc_json(*words, tmp_path / "there", "--scheduler", address, status=2)
        words = "validate", "ceiling", "--config", paths.DRONE_CONFIG, "--sim", "embedded"
        assert clc_json(*words, "--output", tmp_path, "--scheduler", address)["ok"]
    assert (there, len(there["errors"])) == (here, 1)
    assert contents(tmp_path / "there") == contents(tmp_path / "here")


@pytest.mark.parametrize("address", ["", "127.0.0.1:port", "127.0.0.1:70000", "tls://127.0.0.1:1"])
def test_an_unusable_address_is_refused_before_any_connection(address):
    pytest.importorskip("distributed")
    with pytest.raises(InputError, match=r"is no address|needs certificates"):
        Workers(scheduler=address)


def test_what_a_cluster_lacks_is_said(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(UnavailableError, match=r"pip install 'clc-ros\[cluster\]'"):
        Workers(scheduler="tcp://127.0.0.1:8786")
    refused = clc("import", "a.csv", "--robot-name", "a\nb", "--store", tmp_path)
    assert (refused.returncode, "--robot-name" in refused.stderr) == (2, True)
