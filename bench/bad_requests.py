"""Wrong, empty, huge and malformed text in each field of each service and goal of a live stack.

Usage: bad_requests.py STORE, with a drone's store as `clc demo` left it. It works on a copy.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from clc import srv
from clc.action import RunTask
from common import table
from rclpy.action import ActionClient
from std_srvs.srv import Trigger
from support.command import CLC

from clc_ros.nodes.client import connect
from clc_ros.store import Store

NAMESPACE = "/bad_requests"
TEXTS = {
    "empty": "",
    "huge": "x" * 3_000_000,
    "deep": "[" * 100_000,
    "escape": "../../escaped@-1",
    "control": "\x1b[2J\n%s {0} ' \" ;--",
    "list": "[1, &a [*a]]",
    "numbers": "{height: .nan, to: [1e999, 0], type: sphere, radius: -1, seconds: .inf}",
    "tag": "!!python/object:os.getcwd {}",
}
USUAL = {  # Of the fields that are not under test.
    "ChangeSkill": {"name": "absent", "by": "me"},
    "RouteTask": {"type": "goto"},
    "UpdateWorld": {"name": "ball", "shape": "{type: sphere, center: [9, 9, 9], radius: 0.1}"},
    "RunTask": {"type": "goto"},
}


def requests(kind, message):
    for field, holds in message.get_fields_and_field_types().items():
        for label, text in TEXTS.items() if holds == "string" else ():
            alone = field in ("skill", "text", "mission")
            usual = {} if alone else USUAL.get(kind.__name__, {})
            yield f"{field} {label}", message(**usual | {field: text})


def answers(client):
    """For each request: where it went, whether it was taken, and what was said."""
    while json.loads(client.call(Trigger, "router/status", 60).message)["unready"]:
        time.sleep(0.2)  # Until then it would hold, whatever it was asked.
    for name, (kind,) in client.node.get_service_names_and_types():
        if kind.startswith("clc/srv/"):
            kind = getattr(srv, kind.rpartition("/")[2])
            service = client.node.create_client(kind, name)
            client.wait(service.service_is_ready, 60, name)
            for label, request in requests(kind, kind.Request):
                answer = client.result(service.call_async(request), 60, f"{name} {label}: silent")
                yield f"{name} {label}", answer.success, answer.message
    tasks = ActionClient(client.node, RunTask, "run_task")
    client.wait(tasks.server_is_ready, 60, "run_task")
    for label, goal in requests(RunTask, RunTask.Goal):
        handle = client.result(tasks.send_goal_async(goal), 60, f"run_task {label}: silent")
        assert handle.accepted, label
        result = client.result(handle.get_result_async(), 120, f"run_task {label}: endless").result
        yield f"run_task {label}", result.ok, result.failure or result.reason
    tasks.destroy()


def main(store):
    os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_DOMAIN_ID="78")
    root = Path(tempfile.mkdtemp(prefix="bad-requests-"))
    shutil.copytree(store, root / "store")
    words = ["up", "--sim", "embedded", "--namespace", NAMESPACE, "--store", root / "store"]
    with (root / "log").open("w") as log:
        stack = subprocess.Popen([*CLC, *words], stderr=log)
    counts = Counter()
    try:
        with connect(NAMESPACE) as client:
            client.wait(lambda: (root / "log").read_text().count("ready") >= 5, 300, "no start")
            client.wait_for_router(60)
            for label, taken, said in answers(client):
                clear = taken or 0 < len(said) < 2000
                counts["taken" if taken else "refused" if clear else "FAULT"] += 1
                print(f"{'' if clear else 'FAULT '}{label}: {taken}, {said[:110]!r}", flush=True)
    finally:
        stack.terminate()
        stack.wait()
        text = (root / "log").read_text()
        print(f"Tracebacks: {text.count('Traceback')}. Nodes ended: {text.count('node ended')}.")
        table(["Answer", "Count"], counts.items())
        print(f"The nodes' log is {root / 'log'}.")
    with Store(Path(store)) as before, Store(root / "store") as after:
        print("The skills are unchanged:", before.cards() == after.cards())


if __name__ == "__main__":
    main(*sys.argv[1:])
