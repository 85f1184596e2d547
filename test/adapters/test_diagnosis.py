from types import SimpleNamespace as Message

import numpy as np
import pytest

from clc_ros.adapters.diagnosis import diagnose
from clc_ros.adapters.observation import Observation, Topic, inputs_of


@pytest.fixture
def seen(envelope):
    """A healthy drone."""
    pose = Message(position=Message(x=1, y=2, z=0), orientation=Message(x=0, y=0, z=0, w=1))
    lasts = [
        Message(header=Message(frame_id="odom"), child_frame_id="body", pose=Message(pose=pose)),
        Message(header=Message(frame_id="lidar")),
    ]
    inputs = {
        each: Topic(each.name, each.type, ["/driver"], samples=samples(20, 0.01), last=last)
        for each, last in zip(inputs_of(envelope), lasts, strict=True)
    }
    status = Message(latched="", causes="command_stale")
    return Observation("/", envelope, 1, inputs=inputs, status=status, latencies=[0.001] * 9)


def samples(rate, age):
    return [(t + age, t) for t in 100 + np.arange(40) / rate]


def complaints(seen):
    found = [each for each in diagnose(seen) if each.level != "ok"]
    assert all(each.fix for each in found)
    return [f"{each.level} {each.check}: {each.text}" for each in found]


@pytest.mark.parametrize(
    ("rate", "age", "words"),
    [
        (4, 0.01, "error rates: odom runs at 4.0 Hz"),
        (20, 0.13, "warning rates: odom runs at 20.0 Hz, and gets 0.180 s old"),
        (20, 37, "error clock: odom is 37.000 s old as it arrives"),
        (20, -0.3, "error clock: odom is stamped 0.300 s in the future"),
    ],
)
def test_rates_and_clocks_are_held_against_the_envelope(seen, rate, age, words):
    assert complaints(seen) == []
    next(iter(seen.inputs.values())).samples = samples(rate, age)
    (complaint,) = complaints(seen)
    assert complaint.startswith(words)


@pytest.mark.parametrize(
    ("frame", "words"), [("map", "taken for the sensor's"), ("depth_optical_frame", "z is forward")]
)
def test_a_cloud_that_would_be_misplaced_is_an_error(seen, frame, words):
    list(seen.inputs.values())[1].last.header.frame_id = frame
    (complaint,) = complaints(seen)
    assert words in complaint


def test_half_the_links_round_trip_counts_toward_the_delay(seen):
    for round_trip, levels in (("0.02", []), ("0.12", ["warning"]), ("0.25", ["error"])):
        seen.link = {"round trip (s)": round_trip}
        assert [each.split(" latency")[0] for each in complaints(seen)] == levels
