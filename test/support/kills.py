"""A recorder that says what it has promised, and a parent that kills it at a random moment."""

import os
import signal
import time
import uuid

import numpy as np

from clc_ros.core.episode import TaskRecord, Track
from clc_ros.core.task import Task
from clc_ros.core.task_type import TaskType
from clc_ros.core.world import World
from clc_ros.recorder import Recorder
from clc_ros.store import Store
from support import forked
from support.recording import NUMBER, cdr, tenths, values

_TASK = Task.bind("t", TaskType(steps=["land"]), {}, np.zeros(3), World())


def task_record(began, ended):
    values = {"mode": "interpreter", "reason": "", "decision_ms": 1.0, "ok": True}
    return TaskRecord(id=uuid.uuid4().hex, task=_TASK, began=began, ended=ended, **values)


def _record(root, seed, promises):
    rng = np.random.default_rng(seed)
    recorder = Recorder(root, pre=3.0, post=2.0)
    recorder.add_topic("/n", NUMBER)
    for tick in range(10**9):
        t = tick / 10
        recorder.write("/n", t, cdr(t, 3000))
        if tick == 30 or (tick > 30 and rng.random() < 0.02):
            promises.send((recorder.trigger(t, "test", "high"), t))
        if rng.random() < 0.01:
            record = task_record(t - 1, t)
            recorder.keep_episode(Track(np.arange(9.0), rng.random((9, 3))), record)
            recorder.sync()
            promises.send((record.id, None))


def kill_once(root, seed):
    """What was promised and what of it is lost, and whether a clip had to be recovered."""
    ours, theirs = forked.CONTEXT.Pipe(duplex=False)
    child = forked.CONTEXT.Process(target=_record, args=(root, seed, theirs))
    child.start()
    promised = [ours.recv()]
    time.sleep(np.random.default_rng(seed).uniform(0, 0.15))
    os.kill(child.pid, signal.SIGKILL)
    child.join()
    while ours.poll():
        promised.append(ours.recv())

    with Store(root) as store:
        assert store.database.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        found = {each.id: each for each in store.incidents()}
        episodes = {each.record.id for each in store.episodes()}
    kept = {id_: values(each.clip) for id_, each in found.items() if each.clip}
    lost = sum(
        id_ not in episodes
        if t is None
        else not (
            set(tenths(t - 3, t)) <= set(kept.get(id_, ()))
            and t in [e.t for e in found[id_].triggers]
        )
        for id_, t in promised
    )
    return {
        "promised": len(promised),
        "lost": lost,
        "recovered": sum("partial" in each.details for each in found.values()),
    }
