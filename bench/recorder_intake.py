"""`Recorder.write` beside writing everything with the mcap library, in turns."""

import tempfile
import time
from pathlib import Path

import numpy as np
from common import table
from mcap.writer import CompressionType, Writer

from clc_ros.recorder import Recorder

ROUNDS = 5


def library(folder, payloads, rate, compression):
    with (folder / "all.mcap").open("wb") as file:
        writer = Writer(file, compression=compression)
        writer.start()
        channel = writer.register_channel("/x", "cdr", 0)
        for index, data in enumerate(payloads):
            t = index * 10**9 // rate
            writer.add_message(channel, t, data, t)
        writer.finish()


def recorder(folder, payloads, rate, always):
    """With `always`, one clip holds every message, and the time includes making it durable."""
    with Recorder(folder, 10**10, post=300.0 * always, memory_bytes=10**9) as ours:
        ours.add_topic("/x", "std_msgs/msg/ByteMultiArray")
        if always:
            ours.trigger(0.0, "bench")
        for index, data in enumerate(payloads):
            ours.write("/x", index / rate, data)


CONTENDERS = {
    "Recorder": lambda *given: recorder(*given, always=False),
    "Recorder, all in a clip": lambda *given: recorder(*given, always=True),
    "`mcap`": lambda *given: library(*given, CompressionType.ZSTD),
    "`mcap`, uncompressed": lambda *given: library(*given, CompressionType.NONE),
}


def measure(size, count, rate):
    rng = np.random.default_rng(0)
    kinds = [rng.integers(0, 64, size, np.uint8).tobytes() for _ in range(50)]
    payloads, seconds = [kinds[i % 50] for i in range(count)], {name: [] for name in CONTENDERS}
    for _ in range(ROUNDS):
        for name, run in CONTENDERS.items():
            with tempfile.TemporaryDirectory() as folder:
                began = time.perf_counter()
                run(Path(folder), payloads, rate)
                seconds[name].append(time.perf_counter() - began)
    return [f"{size:,} B", *(f"{count / np.median(each):,.0f}/s" for each in seconds.values())]


table(["Message", *CONTENDERS], [measure(200, 200_000, 1000), measure(1_000_000, 300, 30)])
