"""Whether the campaign passes true envelopes and can tell false ones: validation.py [NAME...]

The runs are kept in bench/results, so a second call resumes.
"""

import json
import multiprocessing
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import yaml
from common import HERE, table
from support.bags import manual_flight, messages, stops, write_bag
from support.command import CLC, clc_json

from clc_ros.core import paths
from clc_ros.core.parameters import SECTION
from clc_ros.core.world import World
from clc_ros.reflex.envelope import Envelope
from clc_ros.reflex.robots import load_envelope

FOLDER = HERE / "results" / "validation"
DRONE, ARM = paths.DRONE_CONFIG, paths.ARM_CONFIG


def changed(name, base, **overrides):
    envelope = load_envelope(
        base, overrides={k.replace("__", "."): v for k, v in overrides.items()}
    )
    values = envelope.model_dump(mode="json", exclude_defaults=True)
    path = FOLDER / f"{name}.yaml"
    path.write_text(yaml.safe_dump({"/**/reflex": {SECTION: values}}))
    return path


def fly_by_hand(log):
    from clc_ros.sim.gazebo import Gazebo

    gazebo = Gazebo(Envelope.from_yaml(DRONE), World(), (0, 0, 30))
    write_bag(log, messages(manual_flight(gazebo, stops(5))))
    gazebo.close()


def identified():
    """From six stops in Gazebo. The base's own bounds are wrong, so that none can carry over."""
    log, output = FOLDER / "flight", FOLDER / "identified.yaml"
    if not (log / "metadata.yaml").exists():
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
            pool.submit(fly_by_hand, log).result()
    wrong = {"vehicle__braking": 9, "vehicle__response_time": 0.1, "vehicle__command_delay": 0}
    found = clc_json(
        "identify", log, "--config", changed("guessed", DRONE, **wrong), "--output", output
    )
    print("Identified:", found["vehicle"], *found["warnings"])
    return output


def small_drone():
    camera = {"type": "depth", "topic": "depth", "fov": [1.518, 1.012], "min_range": 0.2}
    vehicle = {"radius": 0.15, "max_speed": 3, "braking": 2.5, "response_time": 0.35}
    return changed(
        "small",
        DRONE,
        vehicle=vehicle | {"command_delay": 0.08, "mass": 0.4},
        geofence={"min": [10, 10, 0.4], "max": [16, 15, 2.6]},
        obstacles={"margin": 0.15, "range": 8, "timeout": 0.3, "sources": {"front": camera}},
    )


def large_drone():
    vehicle = {"radius": 0.8, "max_speed": 10, "braking": 4, "response_time": 0.7}
    return changed(
        "large",
        DRONE,
        vehicle=vehicle | {"command_delay": 0.15, "mass": 12, "wind_drift": 0.3},
        geofence={"min": [-300, -300, 2], "max": [300, 300, 120]},
        obstacles={"margin": 1, "range": 60, "timeout": 0.4, "speed": 1},
    )


def public_arm(name):
    from support.arm_truth import SHARE, truth

    arm = truth(name)
    return changed(
        name,
        ARM,
        arm={
            "urdf": str(arm.urdf),
            "joints": arm.joints,
            "max_acceleration": [10.0] * arm.size,
            "command_delay": 0.02,
            "package_paths": [str(SHARE)],
        },
        tool={"frame": arm.tool, "max_speed": 1.5},
        obstacles={"margin": 0.05, "timeout": 0.5, "body_padding": 0.025},
    )


def weak_drone():
    """A simulated drone has 1.3 times the braking of the envelope that it is built from."""
    return changed("weak_drone", DRONE, vehicle__braking=3.0 / 3 / 1.3)


def weak_arm():
    """And a simulated arm 1.5 times the acceleration."""
    third = np.array(load_envelope(ARM).arm.max_acceleration) / 3 / 1.5
    return changed("weak_arm", ARM, arm__max_acceleration=third.tolist())


# The arguments of each campaign, and whether all of its runs, none, or not all must pass.
CAMPAIGNS = {
    "drone": (lambda: [DRONE, "--seeds", 3], "all"),
    "drone_bypassed": (lambda: [DRONE, "--bypass"], "none"),
    "drone_weak": (lambda: [DRONE, "--vehicle", weak_drone(), "fast"], "none"),
    "drone_overstated": (
        lambda: [changed("overstated", DRONE, vehicle__braking=11.7), "--vehicle", DRONE, "fast"],
        "not all",
    ),
    "drone_identified": (lambda: [identified(), "--vehicle", DRONE], "all"),
    "drone_small": (lambda: [small_drone()], "all"),
    "drone_large": (lambda: [large_drone()], "all"),
    "arm": (lambda: [ARM, "--seeds", 3], "all"),
    "arm_bypassed": (lambda: [ARM, "--bypass"], "none"),
    "arm_weak": (lambda: [ARM, "--vehicle", weak_arm(), "fast"], "not all"),
    "ur5": (lambda: [public_arm("ur5")], "all"),
    "panda": (lambda: [public_arm("panda")], "all"),
}

FOLDER.mkdir(parents=True, exist_ok=True)
rows, wrong = [], False
for name in sys.argv[1:] or CAMPAIGNS:
    arguments, must_pass = CAMPAIGNS[name]
    words = ["validate", "--json", "--output", FOLDER / name, "--config", *arguments()]
    runs = json.loads(subprocess.run([*CLC, *map(str, words)], stdout=subprocess.PIPE).stdout)[
        "runs"
    ]
    passed, failed = (sum(each["verdict"] == v for each in runs) for v in ("passed", "failed"))
    right = {"all": passed == len(runs), "none": failed == len(runs), "not all": failed > 0}
    wrong |= not right[must_pass]
    usual = "passed" if must_pass == "all" else "failed"
    others = [f"{each['scenario']} {each['verdict']}" for each in runs if each["verdict"] != usual]
    rows.append([name, len(runs), passed, failed, ", ".join(others)])
table(["Campaign", "Runs", "Passed", "Failed", "Exceptions"], rows)
sys.exit(int(wrong))
