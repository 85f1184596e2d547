import struct

import numpy as np
import pytest
from mcap.reader import make_reader
from rosbags.highlevel import AnyReader

from clc_ros.core.robot import ReflexReport
from clc_ros.events.reflex import ReflexEvents
from clc_ros.recorder import Recorder
from clc_ros.store import Store

NUMBER = "std_msgs/msg/Float64"


def cdr(value):
    return b"\0\1\0\0" + struct.pack("<d", value)


def record(root, triggers, seconds=20, latch=False, padding=0, **settings):
    """Ten messages a second, each holding its own time. `triggers` maps a time to a severity."""
    with Recorder(root, **{"pre": 3.0, "post": 2.0} | settings) as recorder:
        recorder.add_topic("/n", NUMBER)
        if latch:
            recorder.add_topic("/map", NUMBER, latched=True)
            recorder.write("/map", 0.0, cdr(-1))
        for tick in range(10 * seconds):
            recorder.write(
                "/n", tick / 10, cdr(tick / 10) + np.random.default_rng(tick).bytes(padding)
            )
            if tick / 10 in triggers:
                recorder.trigger(tick / 10, f"at {tick / 10}", triggers[tick / 10])
    return Store(root).incidents()


def values(clip, topic="/n"):
    with AnyReader([clip]) as bag:
        return [
            bag.deserialize(data, c.msgtype).data
            for c, _, data in bag.messages()
            if c.topic == topic
        ]


def tenths(first, last):
    return [tick / 10 for tick in range(10 * first, 10 * last + 1)]


def test_a_clip_is_exactly_its_window_and_both_readers_open_it(tmp_path):
    (incident,) = record(tmp_path, {10: "high"})
    assert values(incident.clip) == tenths(7, 12)
    with next(incident.clip.glob("*.mcap")).open("rb") as file:
        stored = [
            (message.log_time, message.data) for *_, message in make_reader(file).iter_messages()
        ]
    assert stored == [(round(t * 1e9), cdr(t)) for t in tenths(7, 12)]


def test_a_trigger_extends_an_open_clip_and_a_later_one_gets_its_own(tmp_path):
    first, second = record(tmp_path, {5: "low", 6: "critical", 9: "low"})
    assert (first.causes, first.severity) == (["at 5.0", "at 6.0"], "critical")
    assert (values(first.clip), values(second.clip)) == (tenths(2, 8), tenths(6, 11))


def test_an_old_latched_message_is_in_the_clip(tmp_path):
    assert values(record(tmp_path, {15: "low"}, latch=True)[0].clip, "/map") == [-1]


def test_closing_in_mid_clip_leaves_a_readable_one(tmp_path):
    assert values(record(tmp_path, {19: "low"})[0].clip)[-1] == 19.9


def test_minor_incidents_never_evict_a_critical_one(tmp_path):
    triggers = {5: "critical"} | dict.fromkeys(range(15, 100, 10), "low")
    incidents = record(tmp_path, triggers, 100, padding=2000, budget_bytes=350_000)
    assert [each.clip is not None for each in incidents] == [True] + [False] * 7 + [True] * 2
    assert sum(path.stat().st_size for path in tmp_path.glob("clips/*/*")) <= 350_000


def test_a_clip_larger_than_the_budget_is_cut_and_says_so(tmp_path, caplog):
    record(tmp_path, {5: "critical"}, padding=10_000, budget_bytes=100_000)
    assert 50_000 < sum(path.stat().st_size for path in tmp_path.glob("clips/*/*")) <= 100_000
    assert "incident 1 lacks" in caplog.text


def test_misuse_is_named(tmp_path):
    with Recorder(tmp_path) as recorder:
        with pytest.raises(ValueError, match="has not been added"):
            recorder.write("/n", 0, b"")
        with pytest.raises(ValueError, match="did you mean 'critical'"):
            recorder.trigger(0, "x", "critcal")
        with pytest.raises(ValueError, match="t must be"):
            recorder.trigger(float("nan"), "x")


def events(*timeline):
    """Each entry is half a second of (causes, requested, sent, speed) along x."""
    rules, found = ReflexEvents(), []
    for index, (causes, requested, sent, speed) in enumerate(timeline):
        vectors = np.array([requested, 0, 0]), np.array([sent, 0, 0])
        found += rules.update(
            ReflexReport(index / 2, "", tuple(causes.split()), "flight", *vectors, speed, 0)
        )
    return [(each.t, each.cause) for each in found]


FLYING, IDLE = ("", 2, 2, 2), ("command_stale", 0, 0, 0)


def test_starting_idling_and_a_light_touch_are_no_incidents():
    starting = ("state_stale sensor_stale command_stale", 0, 0, 0)
    assert events(starting, IDLE, FLYING, ("obstacle", 2, 1.8, 2), ("", 0, 0, 0.2), IDLE) == []


def test_each_intervention_is_one_event():
    braking = ("obstacle", 2, 0, 2)
    assert events(FLYING, braking, FLYING, braking, *[FLYING] * 3, braking) == [
        (0.5, "obstacle"),
        (3.5, "obstacle"),
    ]


def test_a_commander_that_dies_in_flight_is_an_incident():
    assert events(FLYING, *[("command_stale", 0, 0, 2)] * 6) == [(0.5, "command_stale")]
