"""Jobs for workers, and a real Dask cluster on loopback."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from clc_ros.core.errors import InputError


def draw(seed):
    return float(np.random.default_rng(seed).normal())


def pid_of(_):
    return os.getpid()


def noted(folder, seed):
    """Leaves a mark for each time that it runs. Seed 3 is killed at its first."""
    with Path(folder, str(seed)).open("a") as marks:
        first = marks.tell() == 0
        marks.write("x")
    if seed == 3 and first:
        os.kill(os.getpid(), signal.SIGKILL)
    return draw(seed)


def wrapping(folder, seed):
    """Seed 1 is told to end at its first run, and makes an error of that, as libraries do."""
    if seed == 1 and not (mark := Path(folder, "told")).exists():
        mark.touch()
        try:
            signal.raise_signal(signal.SIGTERM)
        except KeyboardInterrupt as error:
            raise RuntimeError("it cannot be serialized") from error
    return draw(seed)


def hops(count, hover=0.1):
    """Probes of a drone's skill that hovers for so many seconds, in ever more wind."""
    from clc_ros.core import paths
    from clc_ros.core.profile import Profile
    from clc_ros.core.task import Task
    from clc_ros.core.world import World
    from clc_ros.reflex.envelope import Envelope
    from clc_ros.sim.trial import Testbed
    from clc_ros.skills.attempt import Attempt
    from clc_ros.skills.candidate import Case
    from support.cards import hop

    definition = hop().definition.model_dump(exclude_defaults=True, mode="json")
    definition["steps"] = [{"takeoff": {"height": "$height"}}, {"wait": {"seconds": hover}}, "land"]
    card = hop(definition=definition, routes=[[], [], []])
    testbed = Testbed(Envelope.from_yaml(paths.DRONE_CONFIG), Profile())
    task = Task.bind("hop", card.definition, {"height": 1.5}, np.zeros(3), World())
    cases = (Case(task, conditions={"wind": 8.0 * i / count}) for i in range(count))
    return [Attempt(card, testbed, case, "boundary", seed) for seed, case in enumerate(cases)]


def probe(folder, job):
    """Given a folder, seed 3 is killed at its first run."""
    from clc_ros.skills.attempt import attempt

    if folder:
        noted(folder, job.seed)
    return attempt(job)


def ending(how):
    if how == "refuse":
        raise InputError("site.yaml:3: no good")
    if how == "killed":
        os.kill(os.getpid(), signal.SIGKILL)
    if how == "crash":
        os._exit(7)
    return how


def stuck(folder, number):
    """Those from 2 on never end."""
    if number >= 2:
        Path(folder, str(os.getpid())).touch()
        time.sleep(600)
    return number


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def dask_cluster(count, folder):
    """The address, and the workers' processes. No nanny starts a killed one again."""
    import distributed

    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=0, **local, scheduler_kwargs=scheduler) as cluster:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
        command += ["--host=127.0.0.1", "--nthreads=1", "--no-nanny", "--no-dashboard"]
        command += ["--dashboard-address=127.0.0.1:0", f"--local-directory={folder}"]
        workers = [
            subprocess.Popen(command, env=environment(), stderr=subprocess.DEVNULL)
            for _ in range(count)
        ]
        try:
            wait_until(lambda: len(cluster.scheduler.workers) == count)
            yield cluster.scheduler_address, workers
        finally:
            for each in workers:
                each.kill()
                each.wait()


def environment():
    """In which another Python finds these jobs."""
    folders = [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")]
    return os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, folders))}
