"""How often the shipped arm hits the side of a sudden obstacle that its one camera cannot see."""

import json
from collections import Counter

import yaml
from common import HERE, table
from support.command import clc

from clc_ros.core import paths

SEEDS = 100


def outcomes(response):
    content = yaml.safe_load(paths.ARM_CONFIG.read_text())
    values = content["/**/reflex"]["ros__parameters"]
    values["arm"]["urdf"] = str(paths.ARM_CONFIG.parent / values["arm"]["urdf"])
    values["obstacles"]["response"] = response
    (folder := HERE / "results" / f"blind_side_{response}").mkdir(parents=True, exist_ok=True)
    (config := folder / "arm.yaml").write_text(yaml.safe_dump(content))
    flags = "--config", config, "--sim", "embedded", "--seeds", SEEDS, "--output", folder
    runs = json.loads(clc("validate", "sudden_obstacle", *flags, "--json").stdout)["runs"]
    counts = Counter(each["verdict"] for each in runs)
    touched = sum("contacts == 0" in each["reason"] for each in runs)
    return response, counts["passed"], counts["inconclusive"], counts["failed"], touched


headings = ["Response", "Passed", "Inconclusive", "Failed", "Of those, by a contact"]
table(headings, [outcomes("stop"), outcomes("slide")])
