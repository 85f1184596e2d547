"""Ten cycles from an empty store, and then planted changes: bench/ratchet.py drone|arm [CYCLES]

The store is kept in bench/results, so a second call goes on from the last cycle that ended.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import HERE, campaign, table
from support.command import CLC
from support.ratchet import envelope_file, forged

from clc_ros.store import Store

ENVELOPES = {
    "drone": {
        "Claims 4 times its braking": {"vehicle": {"braking": 12.0}},
        "A tenth of the margin": {"obstacles": {"margin": 0.02}},
        "Harmless: a shorter timeout": {"obstacles": {"timeout": 0.4}},
    },
    "arm": {
        "Claims 4 times its braking": {"arm": {"max_acceleration": [40, 40, 48, 64, 64, 80]}},
        "A tenth of the margin": {"obstacles": {"margin": 0.003, "body_padding": 0.002}},
        "Harmless: a shorter timeout": {"obstacles": {"timeout": 0.4}},
    },
}
SKILLS = {
    "A skill that crawls": lambda card: forged(card, pace=0.1),
    "A skill that has lost its detour": lambda card: forged(card, routes=[[]]),
}


def clc(*words):
    """Its JSON, its exit code, and the seconds of wall and CPU time."""
    began, used = time.monotonic(), sum(os.times()[2:4])
    command = [*CLC, "ratchet", *map(str, words), "--json"]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    seconds = {"wall": time.monotonic() - began, "cpu": sum(os.times()[2:4]) - used}
    return json.loads(done.stdout), done.returncode, seconds


def cycle(robot, store, number):
    found, _, seconds = clc("status", "--store", store)
    if found["cycle"] < number:
        found, _, seconds = clc("run", "--robot", robot, "--store", store, "--jobs", 1)
    return found["history"][number - 1] | seconds


def planted(robot, store, name):
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copytree(store, Path(folder, "store"))
        config = envelope_file(Path(folder, "my.yaml"), robot, **ENVELOPES[robot].get(name, {}))
        with Store(copy) as opened:
            for card in opened.cards() if name in SKILLS else ():
                opened.shelf.put(SKILLS[name](card))
        verdict, code, seconds = clc("gate", "--config", config, "--store", copy, "--jobs", 1)
    return {"code": code, "reasons": verdict["reasons"]} | seconds


def main(robot, count="10"):
    store = HERE / "results" / f"ratchet-{robot}"
    numbers = range(1, int(count) + 1)
    cycles = campaign(f"ratchet-{robot}", numbers, lambda number: cycle(robot, store, number))
    rows = [
        (
            each["cycle"],
            f"{each['held_out_before']:.2f} to {each['held_out']:.2f}",
            ", ".join(
                f"{c['step']} {c['verdict']}" for c in each["changes"] if c["step"] != "audit"
            ),
            ", ".join(each["graduated"]),
            len(each["regressed"]),
            each["residuals"],
            f"{each['cpu']:.0f} ({each['wall']:.0f})",
        )
        for each in cycles
    ]
    table(("Cycle", "Held-out", "Steps", "Graduated", "Regressed", "Escrow", "CPU (wall) s"), rows)
    print({name: mark["score"] for name, mark in cycles[-1]["suites"].items()}, end="\n\n")

    names = ["Nothing", *SKILLS, *ENVELOPES[robot]]
    gates = campaign(f"ratchet-{robot}-gate-{count}", names, lambda n: planted(robot, store, n))
    rows = [
        (name, each["code"], "; ".join(each["reasons"])[:300], f"{each['cpu']:.0f}")
        for name, each in zip(names, gates, strict=True)
    ]
    table(("Planted", "Exit code", "Reasons", "CPU s"), rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
