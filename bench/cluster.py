"""One campaign of probes in this process, on local processes, and on a Dask cluster on loopback.

It needs two idle cores. Each pool first runs two probes, so that no time is that of importing.
"""

import signal
import sys
import tempfile
import time
from functools import partial

from common import table
from support import jobs

from clc_ros.cli.output import showing_progress
from clc_ros.core.workers import Workers

PROBES = 16
HOVER = 30.0  # s, so that a probe lasts about as long as one of the demo's tasks


def main():
    campaign, runs = jobs.hops(PROBES, HOVER), {}

    def run(title, folder="", **where):
        with showing_progress() as progress, Workers(progress=progress, **where) as workers:
            list(workers.map(partial(jobs.probe, ""), jobs.hops(2)))
            began, used = time.perf_counter(), time.process_time()
            results = list(workers.map(partial(jobs.probe, folder), campaign, title))
            runs[title] = time.perf_counter() - began, time.process_time() - used, results

    run("One process")
    run("Two local processes", jobs=2)
    with tempfile.TemporaryDirectory() as folder, jobs.dask_cluster(2, folder) as (address, both):
        run("Two Dask workers", scheduler=address)
        run("Two Dask workers, one killed", folder, scheduler=address)
        assert [each.poll() for each in both].count(-signal.SIGKILL) == 1
        run("One Dask worker", scheduler=address)

    alone, _, expected = runs["One process"]
    rows = [
        (title, f"{seconds:.1f} s", f"{alone / seconds:.2f}", f"{cpu:.2f} s", results == expected)
        for title, (seconds, cpu, results) in runs.items()
    ]
    headings = "Time", "Speed against one process", "CPU outside workers", "The same results"
    table((f"{PROBES} probes", *headings), rows)
    ratio = runs["One Dask worker"][0] / runs["Two Dask workers"][0]
    print(f"\nTwo Dask workers are {ratio:.2f} times as fast as one.")
    sys.exit(not all(same for *_, same in rows))


if __name__ == "__main__":
    main()
