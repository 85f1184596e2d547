"""The recorder's node under a 1 kHz stream, VGA images and clouds: recorder_live.py [MINUTES]

A trigger every 20 s makes clips of a quarter of the time. Each message carries its number.
"""

import array
import os
import struct
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import rclpy
from common import table
from diagnostic_msgs.msg import DiagnosticArray
from mcap.reader import make_reader
from rclpy.qos import QoSProfile
from rclpy.serialization import serialize_message
from rich.progress import track
from sensor_msgs.msg import Image, Imu
from std_srvs.srv import Trigger
from support.command import CLC
from support.recording import incidents
from support.ros_robot import cloud, wait_until

SECONDS = round(60 * float(sys.argv[1])) if sys.argv[1:] else 600
RNG = np.random.default_rng(0)
PIXELS = (
    RNG.integers(0, 16, 640 * 480 * 3, np.uint8) + np.arange(640 * 480 * 3, dtype=int) // 4000 % 200
)
STREAMS = {
    "imu": (1000, Imu()),
    "image": (
        30,
        Image(
            height=480,
            width=640,
            step=1920,
            encoding="rgb8",
            data=array.array("B", PIXELS.astype("u1").tobytes()),
        ),
    ),
    "cloud": (10, cloud(RNG.uniform(-10, 10, (30_000, 3)))),
}


def usage(pid):
    """Seconds of CPU, and megabytes of memory."""
    words = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(words[11]) + int(words[12])) / os.sysconf("SC_CLK_TCK"), int(words[21]) * 4096e-6


def publish(node, pid):
    sources = [
        (
            node.create_publisher(type(message), f"bench/{name}", QoSProfile(depth=2 * rate)),
            rate,
            serialize_message(message),
        )
        for name, (rate, message) in STREAMS.items()
    ]
    trigger = node.create_client(Trigger, "recorder/trigger")
    wait_until(
        lambda: (
            trigger.service_is_ready()
            and all(each.get_subscription_count() for each, *_ in sources)
        ),
        90,
    )
    time.sleep(2)
    began, sent, samples = time.monotonic(), [0] * len(sources), []
    for second in track(range(SECONDS), "publishing"):
        while (elapsed := time.monotonic() - began) < second + 1:
            for index, (publisher, rate, data) in enumerate(sources):
                while sent[index] < rate * elapsed:
                    publisher.publish(data[:4] + struct.pack("<i", sent[index]) + data[8:])
                    sent[index] += 1
            time.sleep(0.001)
        samples.append(usage(pid))
        rclpy.spin_once(node, timeout_sec=0), rclpy.spin_once(node, timeout_sec=0)
        if second % 20 == 10:
            trigger.call_async(Trigger.Request())
    return sum(sent), np.array(samples)


def gaps(clip):
    numbers = defaultdict(list)
    with next(clip.glob("*.mcap")).open("rb") as file:
        for _, channel, message in make_reader(file).iter_messages():
            numbers[channel.topic].append(struct.unpack_from("<i", message.data, 4)[0])
    assert len(numbers) == len(STREAMS)
    return sum(map(len, numbers.values())), sum(
        max(n) - min(n) + 1 - len(set(n)) for n in numbers.values()
    )


os.environ.update(
    ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_DOMAIN_ID="96", ROS_STATIC_PEERS=""
)
rclpy.init()
node, reports = rclpy.create_node("sources"), []
node.create_subscription(DiagnosticArray, "/diagnostics", reports.append, 1)
with tempfile.TemporaryDirectory() as store:
    parameters = ["-p", "topics:=[/bench/*]", "-p", "budget_bytes:=10000000000"]
    child = subprocess.Popen(
        [*CLC, "node", "recorder", "--store", store, "--ros-args", *parameters]
    )
    try:
        sent, samples = publish(node, child.pid)
    finally:
        child.terminate()
        child.wait()
    found = incidents(store)
    stored, missing = np.sum([gaps(each.clip) for each in found], axis=0)
lost = sum(int(each.value) for each in reports[-1].status[0].values)
fifth = SECONDS // 5
table(
    ["Figure", f"{SECONDS / 60:g} minutes"],
    [
        ["Messages sent, and reported lost", f"{sent:,}, {lost}"],
        ["Clips, and partial ones", f"{len(found)}, {sum(each.partial for each in found)}"],
        ["Messages in clips, and numbers missing there", f"{stored:,}, {missing}"],
        ["CPU", f"{np.ptp(samples[:, 0]) / (SECONDS - 1):.2f} cores"],
        [
            "Peak memory in each fifth",
            ", ".join(f"{samples[i * fifth : (i + 1) * fifth, 1].max():.0f}" for i in range(5))
            + " MB",
        ],
    ],
)
sys.exit(int(lost + missing > 0))
