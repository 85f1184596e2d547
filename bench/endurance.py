"""`clc up --sim embedded` for an hour, with random tasks, hazards and killed nodes.

Run nothing else that uses DDS meanwhile.
A restart would hide a leak, so no node is killed in the middle half, over which memory is judged.
"""

import argparse
import os
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections import Counter, defaultdict, namedtuple
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
from clc.srv import ArmHazard
from common import table
from mcap.reader import make_reader
from std_msgs.msg import UInt32
from std_srvs.srv import Trigger
from support.command import CLC

from clc_ros.core.errors import UnavailableError
from clc_ros.demo import arm
from clc_ros.nodes import messages
from clc_ros.nodes.client import connect
from clc_ros.sim.arm.hazards import Visit
from clc_ros.sim.hazards import Hazard
from clc_ros.store import Store

NAMESPACE = "/endurance"
MORTAL = ("router", "recorder", "skill_library")  # The reflex's end is the stack's.
KILL_EVERY, SAMPLE_EVERY = 90.0, 10.0  # s
ABOVE_THE_TABLE = (0.35, -0.15, 0.42), (0.5, 0.15, 0.52)
Last = namedtuple("Last", "type ok")
HAZARDS = [Hazard(type="obstacle", seconds=5), Hazard(type="sensor_silent", seconds=4)]


class Watcher:
    """Samples the nodes, and kills one now and then."""

    def __init__(self, stack, seconds, rng):
        self.stack, self.seconds, self.rng = psutil.Process(stack.pid), seconds, rng
        self.began = self.sampled = self.killed = time.monotonic()
        self.samples, self.kills, self.seen = defaultdict(list), Counter(), set()

    @property
    def share(self):
        return (time.monotonic() - self.began) / self.seconds

    def nodes(self):
        found = {}
        for child in self.stack.children():
            try:
                words = child.cmdline()
                found[words[words.index("node") + 1]] = child
            except (psutil.Error, ValueError):
                continue
        return found

    def __call__(self):
        now = time.monotonic()
        assert self.stack.status() != psutil.STATUS_ZOMBIE, "the stack has ended"
        if now - self.sampled > SAMPLE_EVERY:
            self.sampled = now
            self.seen |= set(self.stack.children(recursive=True))
            for name, node in self.nodes().items() if 0.27 < self.share < 0.75 else ():
                memory = node.memory_info()
                own = memory.rss - memory.shared  # The system drops files' pages as it likes.
                self.samples[name].append((own / 1e6, node.num_threads(), node.num_fds()))
        if now - self.killed > KILL_EVERY and not 0.25 < self.share < 0.75 and self.share < 0.98:
            self.killed, name = now, self.rng.choice(MORTAL)
            if node := self.nodes().get(name):
                node.kill()
                self.kills[str(name)] += 1


def drone_task(rng):
    arguments = {
        "structure": rng.choice(["mast", "tank", "pylon"]),
        "standoff": round(rng.uniform(1.6, 2.8), 2),
        "height": round(rng.uniform(2.0, 4.5), 2),
        "pad": rng.choice(["pad_west", "home", "pad_east"]),
    }
    if rng.random() < 0.1:
        return {"type": "takeoff", "arguments": {"height": rng.uniform(1.5, 6)}}
    if rng.random() < 0.1:  # Refused, unless it is in the air.
        return {"type": "goto", "arguments": {"to": rng.uniform([-8, -8, 2], [8, 8, 6]).tolist()}}
    return {"type": "inspect", "arguments": arguments}


def drone_job(rng, _):
    """The hazards to arm, and the task."""
    hazards = [HAZARDS[rng.integers(len(HAZARDS))]] if rng.random() < 0.25 else []
    return hazards, drone_task(rng)


def arm_job(rng, last):
    """After a failure the arm lets go and moves clear, as its operator would have it do."""
    if not last.ok and last.type != "release":
        return [], {"type": "release"}
    if last.type == "release" or rng.random() < 0.1:
        return [], {"type": "goto", "arguments": {"to": rng.uniform(*ABOVE_THE_TABLE).tolist()}}
    scene = rng.choice(arm.STORY.script(rng)[0])
    visit = Visit(type="person", seconds=rng.uniform(1, 5), bearing=rng.uniform(-0.5, 0.5))
    hazards = [scene.hazards[0], *[visit] * (rng.random() < 0.25)]
    return hazards, {"type": "pick_place", "arguments": scene.arguments}


def work(client, watcher, rng, job):
    """Returns how the tasks ended, and the simulator's count of contacts."""
    outcomes, contacts, last = Counter(), [], Last("", ok=True)
    node = client.node
    node.create_subscription(
        UInt32, "sim/contacts", lambda count: contacts.append(count.data), messages.LATCHED
    )
    hazards = node.create_client(ArmHazard, "sim/arm_hazard")
    client.wait(hazards.service_is_ready, 300, "the simulator did not start")
    while watcher.share < 1:
        armed, task = job(rng, last)
        last = Last(task["type"], ok=False)
        try:
            client.wait_for_router(300)
            for hazard in armed:
                request = ArmHazard.Request(hazard=hazard.model_dump_json())
                if client.result(hazards.call_async(request), 60, "hazard").success:
                    outcomes[f"armed: {hazard.type}"] += 1
            result = client.run_task(task)
            last = Last(task["type"], result["ok"])
            outcome = f"{result['mode']}: {'ok' if result['ok'] else result['failure']}"
            if not result["ok"]:
                client.call(Trigger, "router/cancel", 60)
        except UnavailableError as error:
            outcome = str(error)
        outcomes[outcome] += 1
        print(f"{watcher.share:.0%} {last.type} {outcome}", file=sys.stderr, flush=True)
    return outcomes, contacts[-1]


def judge_store(root):
    with closing(sqlite3.connect(root / "store.sqlite")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    clips = list(root.rglob("*.mcap"))
    for path in clips:
        with path.open("rb") as file:
            assert sum(1 for _ in make_reader(file, validate_crcs=True).iter_messages()), path
    with Store(root) as store:
        skills = [f"{card.label} ({card.state})" for card in store.cards()]
        tracemalloc.start()
        episodes = store.episodes()
        loaded, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        print(f"A loaded episode takes {loaded / len(episodes) / 1e3:.0f} kB")
        flown = sum(each.track.duration for each in episodes) / 60
        print(f"{store.episode_count()} episodes of {flown:.0f} min, {len(clips)} clips,", *skills)


def main(robot, minutes, speed):
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_DOMAIN_ID="77")
    root, rng = Path(tempfile.mkdtemp(prefix="endurance-")), np.random.default_rng(0)
    print(f"The store and the nodes' log are in {root}", file=sys.stderr)
    shared = set(Path("/dev/shm").iterdir())
    words = ["up", "--robot", robot, "--sim", "embedded", "--speed", str(speed)]
    words += ["--namespace", NAMESPACE, "--store", root / "store"]
    job = arm_job if robot == "arm" else drone_job
    with (root / "log").open("w") as log:
        stack = subprocess.Popen([*CLC, *words], stderr=log)
    watcher = Watcher(stack, 60 * minutes, rng)
    try:
        with connect(NAMESPACE, watcher) as client:
            outcomes, contacts = work(client, watcher, rng, job)
    finally:
        stack.send_signal(signal.SIGTERM)
        stack.wait()
    table(["Outcome", "Count"], outcomes.most_common())
    rows = []
    for name, samples in watcher.samples.items():
        thirds = (np.median(each, axis=0) for each in np.array_split(samples, 3))
        rows.append(
            [name, *(", ".join(f"{x:.0f}" for x in xs) for xs in zip(*thirds, strict=True))]
        )
    table(["Node, by thirds", "MB", "Threads", "Open files"], rows)
    print(f"Contacts: {contacts}. Kills: {dict(watcher.kills)}.")
    faults = {
        "Tracebacks": (root / "log").read_text().count("Traceback"),
        "Processes left": [each.pid for each in watcher.seen if each.is_running()],
        "Shared memory left": sorted(p.name for p in set(Path("/dev/shm").iterdir()) - shared),
    }
    print(*(f"{name}: {found}" for name, found in faults.items()), sep="\n")
    judge_store(root / "store")
    sys.exit(bool(contacts or any(faults.values())))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--robot", choices=["drone", "arm"], default="drone")
    parser.add_argument("--minutes", type=float, default=60.0)
    parser.add_argument("--speed", type=float, default=1.0, help="at most, of simulated time")
    main(**vars(parser.parse_args()))
