"""A flight with the simulator on one host and the stack on another: lossy, cut, and reconnected."""

import json
import math
import os
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from pathlib import Path

from support import two_hosts
from support.command import CLC


def hil_flight(folder, **options):
    """What `_fly` saw. `profile` is px4, ardupilot, or empty for the stack's own topics."""
    words = [sys.executable, "-m", "support.hil_flight", json.dumps([str(folder), options])]
    path = os.pathsep.join([str(Path(__file__).parent.parent), os.environ.get("PYTHONPATH", "")])
    environment = os.environ | {"PYTHONPATH": path, "ROS_HOME": str(folder)}
    return json.loads(subprocess.check_output([*two_hosts.OWN_HOST, *words], env=environment))


def _fly(stack, folder, profile, sim, config, loss, cut, thorough=False):
    from nav_msgs.msg import Odometry
    from std_msgs.msg import String, UInt32

    from clc_ros.nodes import messages
    from support.ros_robot import Peer, wait_until

    hosts = stack.enter_context(closing(two_hosts.TwoHosts()))
    hosts.lose(loss)
    flags = ["--sim", sim, "--config", config, "--store", f"{folder}/store"]
    if profile:
        anchor = "anchor: {latitude: 47.3, longitude: 8.5, altitude: 420}"
        Path(folder, "profile.yaml").write_text(f"extends: {profile}\n{anchor}")
        flags += [
            "--profile",
            f"{folder}/profile.yaml",
            "--autopilot",
            f"udpin:{two_hosts.ROBOT}:14540",
        ]
    for host, side, other in (
        ([], "simulator", two_hosts.ROBOT),
        (hosts.robot, "robot", two_hosts.SIMULATOR),
    ):
        process = subprocess.Popen([*host, *CLC, "up", "--side", side, "--peer", other, *flags])
        stack.callback(process.wait, 30)
        stack.callback(process.terminate)

    # The judge listens on the simulator's host, where it hears the truth through the cut.
    judge, heard = stack.enter_context(closing(Peer("/"))), {}
    truth = "sim/odom" if profile else "odom"
    judge.node.create_subscription(
        Odometry, truth, lambda m: heard.update(state=messages.state(m)), 1
    )
    judge.node.create_subscription(
        UInt32, "sim/contacts", lambda m: heard.update(contacts=m.data), messages.LATCHED
    )
    switch = judge.node.create_publisher(String, "sim/pilot_mode", 1)

    def start(*words):
        environment = os.environ | {"ROS_STATIC_PEERS": two_hosts.SIMULATOR}
        command = [*hosts.robot, *CLC, *words, "--json"]
        return subprocess.Popen(command, stdout=subprocess.PIPE, env=environment)

    def result(process):
        return json.loads(process.communicate(timeout=300)[0] or '{"ok": false}')

    def succeed(*words):
        wait_until(lambda: result(start(*words))["ok"], 180)

    def router_is_up():
        return judge.node.count_publishers("task_records") > 0

    def speed():
        return math.hypot(*heard["state"].velocity)

    seen = {}
    wait_until(lambda: "state" in heard, 120)
    if profile:
        wait_until(lambda: router_is_up() or time.sleep(0.5), 120)
        succeed("engage", "--arm")
    if thorough:
        succeed("task", "takeoff", "height=1.5")
        task = start("task", "goto", "to=-16,-16,1.5")
        wait_until(lambda: speed() > 1.5, 120)
    else:
        task = start("task", "takeoff", "height=9")
        wait_until(lambda: heard["state"].position[2] > 0.8 and speed() > 0.4, 120)

    hosts.plug(False)
    before, began = heard["state"], time.monotonic()
    wait_until(lambda: speed() < 0.2, 60)
    seen["speed"], seen["stop_s"] = math.hypot(*before.velocity), heard["state"].t - before.t
    seen["stop_m"] = math.dist(heard["state"].position, before.position)
    time.sleep(max(0, began + cut - time.monotonic()))
    hosts.plug(True)
    seen["task"] = result(task)["failure"]
    if profile and thorough:
        seen["refusal"] = result(start("task", "land"))["failure"]
    if profile:
        succeed("engage")
    task, height = start("task", "takeoff", "height=9"), heard["state"].position[2]
    wait_until(lambda: heard["state"].position[2] > height + 0.5, 120)
    if profile:
        switch.publish(String(data="POSCTL" if profile == "px4" else "LOITER"))
    seen["last"] = result(task)["failure"]
    return seen | {"contacts": heard["contacts"]}


if __name__ == "__main__":
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    folder, options = json.loads(sys.argv[1])
    with ExitStack() as stack:
        print(json.dumps(_fly(stack, folder, **options)))
