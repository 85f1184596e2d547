"""Every figure of the docs: all.py [NAME ...]. It takes many hours, and resumes.

Each benchmark's output is kept in bench/results/NAME.txt. $CLC_DATA names the public data, and
those that need more than that are given it by $CLC_HARMONIC and by $CLC_MODEL ("URL NAME").
"""

import os
import re
import shlex
import subprocess
import sys

from common import HERE

RESULTS = HERE / "results"
DEMOS = "$CLC_DATA/demos/robottasks $CLC_DATA/demos/drone_laps"
SCANS = "$CLC_DATA/scans/room_scan1.pcd $CLC_DATA/scans/table_mug.pcd"
ROBOTS = ["drone", "arm"]
DRONE, ARM = (shlex.quote(str(RESULTS / f"{robot}-store")) for robot in ROBOTS)

# For each script, the arguments of each of its runs.
RUNS = {
    "safety": [""],
    "peers": [""],
    "step": [""],
    "cloud": [SCANS],
    "latency": [""],
    "solver": ["34000"],
    "sanitize": [""],
    "arm_safety": [""],
    "arm_paths": [""],
    "blind_side": [""],
    "pressing": [""],
    "arm_step": [""],
    "arm_cloud": [f"{SCANS} $CLC_DATA/scans/source.ply"],
    "arm_node": [""],
    "story": ["drone embedded 3", "drone gazebo 1", "arm embedded 2", "arm gazebo 1"],
    "validation": [""],
    "engines": ["stops", *ROBOTS],
    "harmonic": ["$CLC_HARMONIC"],
    "ros_gz": [""],
    "hil": [""],
    "recorder_hours": [""],
    "recorder_kills": [""],
    "recorder_intake": [""],
    "recorder_live": ["5"],
    "importing": [""],
    "primitives": [DEMOS],
    "loops": [DEMOS],
    "flights": ["$CLC_DATA"],
    "probing": [""],
    "fresh_cases": [f"{DRONE} {ARM}"],
    "broken_skills": [""],
    "library_kills": [""],
    "routing": [""],
    "decision": ROBOTS,
    "gate": [""],
    "language_model": ["$CLC_MODEL"],
    "ladder": ROBOTS,
    "drift": [f"drone {DRONE}", f"arm {ARM}"],
    "ratchet": ROBOTS,
    "cluster": [""],
    "report": [DRONE],
    "install": [""],
    "endurance": ["--speed 3", "--robot arm"],
    "bad_input": [DRONE],
    "bad_requests": [DRONE],
}


def run(name, command):
    """False if it fails."""
    kept = RESULTS / f"{name}.txt"
    if missing := [each for each in re.findall(r"\$(CLC_\w+)", command) if each not in os.environ]:
        print(f"== {name}: left out, since ${missing[0]} is not set", flush=True)
        return True
    print(f"== {name}: {command}", flush=True)
    if not kept.exists():
        result = subprocess.run(command, shell=True, stdout=subprocess.PIPE, text=True, cwd=HERE)
        if result.returncode:
            print(result.stdout, f"== {name}: failed with status {result.returncode}")
            return False
        kept.write_text(result.stdout)
    print(kept.read_text(), flush=True)
    return True


def commands(names):
    for robot, store in zip(ROBOTS, (DRONE, ARM), strict=True):
        if any(store in arguments for name in names for arguments in RUNS[name]):
            yield f"demo-{robot}", f"rm -rf {store} && clc demo --robot {robot} --store {store}"
    for name in names:
        program = f"python {name}.py" if (HERE / f"{name}.py").exists() else f"sh {name}.sh"
        for index, arguments in enumerate(RUNS[name]):
            yield f"{name}-{index}" if index else name, f"{program} {arguments}".strip()


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(RUNS):
        sys.exit(f"no benchmark is called {unknown.pop()}; there are {', '.join(RUNS)}")
    RESULTS.mkdir(exist_ok=True)
    passed = [run(*each) for each in commands(sys.argv[1:] or list(RUNS))]
    sys.exit(not all(passed))
