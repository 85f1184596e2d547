"""How often the shipped arm hits the side of a sudden obstacle that its one camera cannot see.

Usage: blind_side.py [SEEDS]
"""

import json
import math
import sys
from collections import Counter

import yaml
from common import HERE, table
from support.command import clc

from clc_ros.core import paths
from clc_ros.reflex.arm import ArmEnvelope
from clc_ros.sim.arm.cameras import cameras_of
from clc_ros.sim.arm.model import ArmModel

THICKNESS = 0.2  # m; the ball is 0.24 m across


def mounted(thickness):
    """The simulator's own camera above the base, now known to the reflex."""
    shipped = ArmEnvelope.from_yaml(paths.ARM_CONFIG)
    (camera,) = cameras_of(shipped, ArmModel(shipped)).values()
    mount = {"xyz": camera.pose[:3, 3].tolist(), "rpy": [0.0, math.pi / 2, 0.0]}
    fov = [camera.horizontal_fov] * 2
    return {"points": {"topic": "points", "mount": mount, "fov": fov, "thickness": thickness}}


def outcomes(response, thickness, seeds):
    content = yaml.safe_load(paths.ARM_CONFIG.read_text())
    values = content["/**/reflex"]["ros__parameters"]
    values["arm"]["urdf"] = str(paths.ARM_CONFIG.parent / values["arm"]["urdf"])
    values["obstacles"] |= {
        "response": response,
        "sources": mounted(thickness) if thickness else {},
    }
    folder = HERE / "results" / f"blind_side_{response}_{thickness}"
    folder.mkdir(parents=True, exist_ok=True)
    (config := folder / "arm.yaml").write_text(yaml.safe_dump(content))
    flags = "--config", config, "--sim", "embedded", "--seeds", seeds, "--output", folder
    done = clc("validate", "sudden_obstacle", *flags, "--json", timeout=7200)
    runs = json.loads(done.stdout)["runs"]
    counts = Counter(each["verdict"] for each in runs)
    touched = sum("contacts == 0" in each["reason"] for each in runs)
    return response, thickness, counts["passed"], counts["inconclusive"], counts["failed"], touched


if __name__ == "__main__":
    seeds = int(sys.argv[1]) if len(sys.argv) > 1 else 100
    table(
        ["Response", "Thickness", "Passed", "Inconclusive", "Failed", "Of those, by a contact"],
        [outcomes(each, deep, seeds) for deep in (THICKNESS, 0) for each in ("stop", "slide")],
    )
