import threading
import tracemalloc

import numpy as np
import pytest
from support.recording import NUMBER, cdr, incidents, messages, record, tenths, values

from clc_ros.recorder import Recorder
from clc_ros.recorder.definitions import definition


@pytest.fixture
def recorder(tmp_path):
    with Recorder(tmp_path, pre=3.0, post=2.0, memory_bytes=20_000_000) as made:
        made.add_topic("/n", NUMBER)
        yield made


def write(recorder, first, last):
    for t in tenths(first, last):
        recorder.write("/n", t, cdr(t))


def closed(recorder, root):
    recorder.close()
    return incidents(root)


def test_a_clip_is_exactly_its_window_byte_for_byte(tmp_path):
    (incident,) = record(tmp_path, {10: "high"}, padding=100)
    assert messages(incident.clip) == [("/n", round(t * 1e9), cdr(t, 100)) for t in tenths(7, 12)]
    assert not incident.partial


def test_what_a_window_lacks_at_either_end_is_flagged(recorder, tmp_path):
    write(recorder, 9, 10)
    recorder.trigger(10, "early")
    write(recorder, 10.1, 11.5)
    (incident,) = closed(recorder, tmp_path)
    assert incident.details["shortfall"] == pytest.approx({"before": 2, "after": 0.5}, abs=1e-5)
    assert (incident.partial, values(incident.clip)) == (True, tenths(9, 11.5))


def test_overlapping_triggers_are_all_listed_and_stored_once(tmp_path):
    first, second = record(tmp_path, {5: "low a", 6: "critical b", 7.5: "low a", 10: "low c"})
    assert [(each.t, each.cause) for each in first.triggers] == [(5, "a"), (6, "b"), (7.5, "a")]
    assert (first.causes, first.severity) == (["a", "b"], "critical")
    assert (values(first.clip), values(second.clip)) == (tenths(2, 9.5), tenths(7, 12))


def test_a_trigger_that_arrives_late_gets_its_own_window(recorder, tmp_path):
    write(recorder, 0, 10.5)
    recorder.trigger(10.3, "later")
    recorder.trigger(10, "earlier")
    write(recorder, 10.6, 15)
    assert values(closed(recorder, tmp_path)[0].clip) == tenths(7, 12.3)


def test_both_latched_publishers_are_in_the_clip_after_the_ring_has_wrapped(recorder, tmp_path):
    recorder.add_topic("/tf_static", NUMBER, latched=True)
    recorder.write("/tf_static", 0.0, cdr(-1))
    for t in range(100):  # The other publisher talks.
        recorder.write("/tf_static", t, cdr(t))
        write(recorder, t, t + 0.9)
    write(recorder, 100, 110)
    recorder.trigger(110, "test")
    latched = values(closed(recorder, tmp_path)[0].clip, "/tf_static")
    assert (latched[0], latched[-1]) == (-1, 99)


def test_a_burst_of_frames_keeps_to_the_memory_and_leaves_small_topics_whole(recorder, tmp_path):
    recorder.add_topic("/image", NUMBER)
    tracemalloc.start()
    for t in tenths(0, 10):
        recorder.write("/n", t, cdr(t))
        for _ in range(10 * (t > 8)):
            recorder.write("/image", t, cdr(t) + bytes(1_000_000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    recorder.trigger(10, "test")
    (incident,) = closed(recorder, tmp_path)
    assert (peak < 23_000_000, values(incident.clip)) == (True, tenths(7, 10))
    assert incident.details["shortfall"]["/image"] > 2.5
    assert values(incident.clip, "/image")[-1] == 10


def test_a_clock_that_rewinds_begins_a_new_epoch(recorder, tmp_path):
    write(recorder, 100, 110)
    recorder.trigger(110, "before")
    write(recorder, 104, 108)
    recorder.trigger(108, "after")
    write(recorder, 108.1, 112)
    first, second = closed(recorder, tmp_path)
    assert first.epoch < second.epoch
    assert (values(first.clip), values(second.clip)) == (tenths(107, 110), tenths(105, 110))
    assert not second.partial


def test_threads_may_write_and_trigger_at_once(recorder, tmp_path):
    together = threading.Barrier(3)

    def work(topic):
        recorder.add_topic(topic, NUMBER)
        for t in tenths(0, 9):
            recorder.write(topic, t, cdr(t))
            if t == 5:
                recorder.trigger(t, topic)
            together.wait()

    threads = [threading.Thread(target=work, args=(f"/{name}",)) for name in "abc"]
    [each.start() for each in threads], [each.join() for each in threads]
    (incident,) = closed(recorder, tmp_path)
    assert [values(incident.clip, f"/{name}") for name in "abc"] == [tenths(2, 7)] * 3


def test_a_buffer_that_is_used_again_does_not_change_what_was_written(recorder, tmp_path):
    recorder.write("/n", 1.0, buffer := bytearray(cdr(1)))
    recorder.write("/n", np.float64(2), np.frombuffer(cdr(2), np.uint8))
    buffer[:] = cdr(9)
    recorder.trigger(2, "test")
    assert values(closed(recorder, tmp_path)[0].clip) == [1, 2]


def test_misuse_is_named(recorder, tmp_path):
    for misuse, message in [
        (lambda: recorder.write("/m", 0, b""), "has not been added"),
        (lambda: recorder.write("/n", float("inf"), b""), "t must be"),
        (lambda: recorder.trigger(0, "x", "critcal"), "did you mean 'critical'"),
        (lambda: recorder.trigger(float("nan"), "x"), "t must be"),
        (lambda: recorder.add_topic("/n", "std_msgs/msg/Bool"), "already recorded as"),
        (lambda: Recorder(tmp_path, budget_bytes=10), "at least 100000"),
        (lambda: recorder.close() or recorder.write("/n", 0, b""), "has been closed"),
    ]:
        with pytest.raises(ValueError, match=message):
            misuse()


def test_no_topic_type_or_cause_leads_it_outside_the_store(tmp_path, monkeypatch):
    root, secret = tmp_path / "a" / "b" / "store", tmp_path / "Secret.msg"
    secret.write_text("int32 hidden")
    (shared := tmp_path / "share").mkdir()
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path))
    monkeypatch.chdir(shared)
    names = ["../../../up", str(tmp_path / "absolute"), "..", "a\0b", "x" * 300]
    with Recorder(root) as recorder:
        for t, name in enumerate(names):
            recorder.add_topic(name, NUMBER)
            recorder.write(name, t, cdr(t))
            recorder.trigger(t, name)
        for index, type_name in enumerate(["../Secret", str(tmp_path / "Secret"), "clc/a\0b"]):
            recorder.add_topic(f"/unknown{index}", type_name)
            assert definition(type_name) == ("", "")
    (incident,) = incidents(root)
    assert [name for name, _, _ in messages(incident.clip)] == names
    assert incident.causes == [name[:200] for name in names]
    outside = {each for each in tmp_path.rglob("*") if not each.is_relative_to(root)}
    assert outside == {secret, shared, root.parent, root.parent.parent}
    assert {each.name for each in incident.clip.iterdir()} == {"000001_0.mcap", "metadata.yaml"}


def test_text_that_cannot_be_stored_costs_no_incident(recorder, tmp_path):
    with pytest.raises(ValueError, match="not valid text"):
        recorder.add_topic("/\udc80", NUMBER)
    write(recorder, 0, 5)
    assert recorder.trigger(5, "caf\udce9") == 1
    (incident,) = closed(recorder, tmp_path)
    assert (incident.causes, values(incident.clip)) == (["caf?"], tenths(2, 5))
