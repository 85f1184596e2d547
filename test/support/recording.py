"""Numbered messages into a recorder, and back out of its clips."""

import os
import struct
import threading
from contextlib import contextmanager, suppress

import numpy as np
from mcap.reader import make_reader
from rosbags.highlevel import AnyReader

from clc_ros.recorder import Recorder
from clc_ros.store import Store

NUMBER = "std_msgs/msg/Float64"


def cdr(value, padding=0):
    noise = np.random.default_rng(round(abs(1000 * value))).bytes(padding) if padding else b""
    return b"\0\1\0\0" + struct.pack("<d", value) + noise


def record(root, triggers, seconds=20, padding=0, **settings):
    """Ten messages a second, each holding its own time. `triggers` maps a time to a severity."""
    with Recorder(root, **{"pre": 3.0, "post": 2.0} | settings) as recorder:
        recorder.add_topic("/n", NUMBER)
        for tick in range(10 * seconds):
            recorder.write("/n", tick / 10, cdr(tick / 10, padding))
            if given := triggers.get(tick / 10):
                severity, _, cause = given.partition(" ")
                recorder.trigger(tick / 10, cause or "test", severity)
    return incidents(root)


def incidents(root):
    with Store(root) as store:
        return store.incidents()


def messages(clip):
    """Topic, log time and bytes. Both readers must agree on them."""
    with next(clip.glob("*.mcap")).open("rb") as file:
        reader = make_reader(file, validate_crcs=True)
        found = [(channel.topic, m.log_time, m.data) for _, channel, m in reader.iter_messages()]
    with AnyReader([clip]) as bag:
        assert sorted((c.topic, t, bytes(data)) for c, t, data in bag.messages()) == sorted(found)
        assert bag.message_count == len(found)
    return found


def values(clip, topic="/n"):
    return [
        struct.unpack_from("<d", data, 4)[0] for name, _, data in messages(clip) if name == topic
    ]


def tenths(first, last):
    return [tick / 10 for tick in range(round(10 * first), round(10 * last) + 1)]


def disk_use(root):
    """As `du` counts it."""
    total = 0
    for folder, names, files in os.walk(root):
        for name in (*names, *files):
            with suppress(FileNotFoundError):
                found = os.stat(f"{folder}/{name}")  # noqa: PTH116 - It runs in a tight loop.
                total += max(found.st_size, 512 * found.st_blocks)
    return total


@contextmanager
def watching_the_disk(root, period=0.001):
    """The list holds the most that the folder has taken.

    A count that is spread over an eviction may see both what went and what came, so a new peak is
    counted again, and the lesser count holds.
    """
    peak, done = [0], threading.Event()

    def watch():
        while not done.wait(period):
            if (first := disk_use(root)) > peak[0]:
                peak[0] = max(peak[0], min(first, disk_use(root)))

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield peak
    finally:
        done.set()
        thread.join()
