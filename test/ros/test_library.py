"""The skill library's node, and `clc teach`, over real DDS."""

import json
import signal
import subprocess
from contextlib import closing, contextmanager

import numpy as np
import pytest
from clc.srv import ChangeSkill
from nav_msgs.msg import Odometry
from support.cards import hop, verified
from support.command import CLC
from support.ros_robot import Peer, new_namespace, wait_until

from clc_ros.core import paths
from clc_ros.core.policy import Policy
from clc_ros.nodes import messages
from clc_ros.skills.registry import Registry
from clc_ros.store import Store

pytestmark = pytest.mark.ros


@contextmanager
def running(*words):
    with subprocess.Popen([*CLC, *map(str, words)], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)
            process.wait(60)


@pytest.mark.parametrize("allowed", [True, False])
def test_services_answer_while_it_verifies_and_approval_can_be_switched_off(
    tmp_path, envelope, allowed
):
    registry = Registry(Store(tmp_path), Policy())
    registry.enter(verified(hop(risk="high"), envelope))
    slow = {"steps": [{"wait": {"seconds": 3000}}]}  # Its verification outlasts the test.
    registry.enter(hop("slow", definition=slow, variables={}, routes=[[]]))
    with closing(Peer(new_namespace())) as peer:
        values = [f"config:={paths.DRONE_CONFIG}", f"approval_over_ros:={str(allowed).lower()}"]
        arguments = ["-r", f"__ns:={peer.namespace}", "-p", values[0], "-p", values[1]]
        with running(
            "node", "skill_library", "--store", tmp_path, "--ros-args", *arguments
        ) as node:

            def call(service, name="hop", by="ada"):
                return peer.call(f"skill_library/{service}", ChangeSkill, name=name, by=by)

            assert "approval of hop@1" in json.loads(call("show").message)["blockers"][0]
            assert not call("approve", by="").success and not call("approve", "../x").success
            assert call("approve").success == call("probation").success == allowed
            assert call("retire", by="").message.startswith("hop@1 is retired")
            assert call("rollback").success == registry.find("hop").in_force == allowed
            listed = json.loads(peer.call("skill_library/list").message)["skills"]
            assert (listed[1]["name"], listed[1]["grade"]) == ("slow", "unverified")
    assert node.returncode == 0 and registry.find("slow").state == "proposed"


def test_teaching_stores_each_demonstration_as_it_ends(tmp_path):
    with closing(Peer(new_namespace())) as peer:
        odometry = peer.node.create_publisher(Odometry, "odom", 1000)
        flags = ("--store", tmp_path, "--config", paths.DRONE_CONFIG, "--namespace", peer.namespace)
        with running("teach", "arch", *flags, "--json") as teacher:
            wait_until(odometry.get_subscription_count, 90)
            store, lap = Store(tmp_path), iter(range(1000))

            def demonstrate():
                """Until two whole circles are stored, since messages may be lost."""
                began = 6 * next(lap)
                for t in np.arange(0, 6, 0.1):
                    message, angle = Odometry(), 2 * np.pi * np.clip((t - 0.5) / 3, 0, 1)
                    message.header.stamp = messages.to_stamp(1 + began + t)
                    position = np.array([np.cos(angle), np.sin(angle), 2])
                    messages.assign(message.pose.pose.position, position)
                    odometry.publish(message)
                return (
                    sum(abs(each.track.length - 2 * np.pi) < 0.1 for each in store.episodes()) >= 2
                )

            wait_until(demonstrate, 60)
            teacher.send_signal(signal.SIGINT)
            result = json.loads(teacher.communicate(timeout=60)[0])
    marked = [each for each in store.episodes() if each.mark == "arch"]
    assert result["episodes"] == [each.id for each in marked] != []
