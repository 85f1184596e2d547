import signal
import subprocess
import time
from contextlib import closing, contextmanager

import pytest
from rclpy.qos import qos_profile_sensor_data
from rclpy.serialization import serialize_message
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image, Temperature
from std_msgs.msg import Float64
from support.command import CLC
from support.recording import incidents, messages, values
from support.ros_robot import Peer, new_namespace, wait_until

from clc_ros.nodes.messages import LATCHED, to_stamp
from clc_ros.store import Store

pytestmark = pytest.mark.ros

CONFIG = """
/**/recorder:
  ros__parameters:
    pre: 200.0
    post: 200.0
    topics: ["sensors/*"]
    exclude: ["*/private"]
    rules:
      motor_hot: {topic: motor, field: temperature, above: 80, severity: high}
      typo: {topic: motor, field: temprature, above: 80}
"""


@contextmanager
def recorder(folder, *arguments):
    (config := folder / "my.yaml").write_text(CONFIG)
    with closing(Peer(new_namespace())) as peer:
        words = [
            "--store",
            folder,
            "--ros-args",
            "-r",
            f"__ns:={peer.namespace}",
            "--params-file",
            config,
        ]
        peer.process = subprocess.Popen([*CLC, "node", "recorder", *words, *arguments])
        try:
            wait_until(lambda: peer.node.count_subscribers("task_records"), 90)
            yield peer
        finally:
            peer.process.send_signal(signal.SIGCONT), peer.process.terminate()
            assert peer.process.wait(60) == 0


def heard(peer, kind, topic, qos):
    publisher = peer.node.create_publisher(kind, topic, qos)
    wait_until(publisher.get_subscription_count)
    return publisher


def test_late_publishers_are_recorded_and_sent_equals_stored_plus_lost(tmp_path):
    with recorder(tmp_path) as peer:
        home = peer.namespace
        peer.node.create_publisher(Float64, "sensors/map", LATCHED).publish(Float64(data=7.0))
        private = peer.node.create_publisher(Float64, "sensors/private", 1)
        numbers = heard(peer, Float64, "sensors/n", qos_profile_sensor_data)
        images, motor = heard(peer, Image, "sensors/image", 5), heard(peer, Temperature, "motor", 5)
        picture = Image(height=48, width=64, step=64, encoding="mono8", data=bytes(range(256)) * 12)
        time.sleep(1)  # Until the recorder has matched them too.
        motor.publish(Temperature(temperature=90.0))
        wait_until(lambda: incidents(tmp_path))
        for index in range(6000):
            numbers.publish(Float64(data=float(index)))
            if index % 500 == 0:
                images.publish(picture)
            if index in (500, 5000):  # For longer than any queue lasts.
                peer.process.send_signal(signal.SIGSTOP if index == 500 else signal.SIGCONT)
            time.sleep(0.0002 if index < 5990 else 0.1)
        assert peer.call("recorder/trigger").message == "incident 1"
        assert private.get_subscription_count() == 0
    (incident,) = incidents(tmp_path)
    assert (incident.causes, incident.triggers[0].data["value"]) == (["motor_hot", "manual"], 90)
    stored = values(incident.clip, f"{home}/sensors/n")
    assert stored == sorted(set(stored))
    assert 500 < len(stored) == 6000 - incident.details["lost"][f"{home}/sensors/n"] < 6000
    assert values(incident.clip, f"{home}/sensors/map") == [7]
    frames = [data for topic, _, data in messages(incident.clip) if topic.endswith("image")]
    assert {frame[-3072:] for frame in frames} == {serialize_message(picture)[-3072:]}
    assert {"keyframe", "rule_unusable"} <= {note.kind for note in Store(tmp_path).timeline.notes()}


def test_what_comes_before_the_clock_gets_its_first_time_and_a_rewind_begins_an_epoch(tmp_path):
    with recorder(tmp_path, "-p", "use_sim_time:=true", "-r", "/clock:=clock") as peer:
        numbers, clock = heard(peer, Float64, "sensors/n", 10), heard(peer, Clock, "clock", 10)
        for t in (5000, 300):
            if t == 5000:
                numbers.publish(Float64(data=1.0))
            for _ in range(50):
                clock.publish(Clock(clock=to_stamp(t))), time.sleep(0.02)
            assert peer.call("recorder/trigger").success
    first, second = incidents(tmp_path)
    assert (first.t, second.t, first.epoch < second.epoch) == (5000, 300, True)
    assert [[t for _, t, _ in messages(each.clip)] for each in (first, second)] == [
        [5000 * 10**9],
        [],
    ]
    assert "sensor_dropout" not in [note.kind for note in Store(tmp_path).timeline.notes()]
