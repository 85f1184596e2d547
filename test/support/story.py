"""What must be true of the drone's story, in any simulator."""

from pathlib import Path

import numpy as np
import pytest
from rosbags.highlevel import AnyReader

from clc_ros.store import Store
from support.command import clc_json


def check_tasks(story):
    tasks = story["tasks"]
    assert story["contacts"] == 0
    assert [each["failure"] for each in tasks if not each["ok"]] == []
    assert {each["mode"] for each in tasks[:8]} == {"interpreter"}
    assert [each["mode"] for each in tasks[8:]].count("skill") >= 3
    assert tasks[11]["mode"] == "interpreter"
    assert "height 5.5 is outside its verified range" in tasks[11]["reason"]
    met = {n: each["interventions"][0] for n, each in enumerate(tasks, 1) if each["interventions"]}
    assert met == {13: "obstacle", 14: "sensor_stale"}


def check_revision(story, kg):
    """Of either robot. The payload is known only to the simulator."""
    with Store(story["store"]) as store:
        (card,) = store.cards()
        first = store.shelf.get(card.name, 1)
    assert (card.version, card.in_force, story["tasks"][-1]["skill"]) == (2, True, card.label)
    assert card.expects == pytest.approx({"payload": kg}, rel=0.3)
    assert (card.routes, card.approval, first.in_force) == (first.routes, None, False)
    proof = clc_json("levels", "--store", story["store"])
    assert (proof["level"], proof["lacks"], story["level"]) == (5, None, 5)
    revision, *_, act = proof["evidence"]["L5"]
    assert (revision["run"], revision["governance"], act["trigger"]) == (2, "bounded", "request")


def check_clips(story):
    incidents = clc_json("incidents", "list", "--store", story["store"])["incidents"]
    wall, silence = (set(each["causes"]) for each in incidents)
    assert (
        {"obstacle", "unexpected_obstacle"}
        <= wall
        <= {"obstacle", "unexpected_obstacle", "map_mismatch"}
    )
    assert silence == {"sensor_stale"}
    assert story["incidents"] == 2
    for incident in incidents:
        with AnyReader([Path(incident["clip"])]) as bag:
            names = {c.topic.rpartition("/")[2] for c in bag.connections}
            assert names >= {"odom", "points", "cmd_vel_in", "cmd_vel", "status", "envelope"}
            assert abs(bag.start_time * 1e-9 - (incident["t"] - 3)) < 0.15
            assert 1.85 < bag.end_time * 1e-9 - incident["t"] < 5
            messages = [
                (c.topic, bag.deserialize(data, c.msgtype)) for c, _, data in bag.messages()
            ]
        twists = [each.twist.twist.linear for topic, each in messages if topic.endswith("odom")]
        speeds = [np.linalg.norm([v.x, v.y, v.z]) for v in twists]
        assert speeds[-1] < 0.5 < 1.8 < max(speeds)
        reported = {each.cause for topic, each in messages if topic.endswith("status")}
        assert reported & set(incident["causes"])
