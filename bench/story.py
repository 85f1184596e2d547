"""A story on many seeds: story.py drone|arm embedded|gazebo [SEEDS]"""

import json
import resource
import sys
import tempfile

import numpy as np
from common import campaign, table
from support.command import clc

from clc_ros.demo.story import LOADED

robot, sim = sys.argv[1:3]
seeds = range(int(sys.argv[3]) if sys.argv[3:] else {"embedded": 20, "gazebo": 3}[sim])


def cpu_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def run(seed):
    with tempfile.TemporaryDirectory() as store:
        began = cpu_seconds()
        flags = "--robot", robot, "--sim", sim, "--seed", seed, "--store", store
        result = clc("demo", *flags, "--json", timeout=6000)
        return json.loads(result.stdout) | {"seconds": cpu_seconds() - began}


def drifted_runs(story):
    """Those under the heavier payload, before a new version takes one."""
    skills = [each["skill"] for each in story["tasks"] if each["skill"]]
    loaded = [each["skill"] for each in story["tasks"][-LOADED:] if each["skill"]]
    return loaded.count(skills[0]) if skills else 0


def decisions(tasks, mode):
    return [each["decision_ms"] for each in tasks if each["mode"] == mode]


stories = campaign(f"story_{robot}_{sim}", seeds, run)
tasks = [task for story in stories for task in story["tasks"]]
ratios = [
    np.median(decisions(s["tasks"], "interpreter")) / np.median(decisions(s["tasks"], "skill"))
    for s in stories
    if decisions(s["tasks"], "skill")
]
contacts = sum(story["contacts"] for story in stories)
table(
    ["Figure", f"{robot}, {sim}"],
    [
        ["Seeds", len(stories)],
        ["Contacts", contacts],
        ["Tasks that succeeded", f"{sum(each['ok'] for each in tasks)} of {len(tasks)}"],
        ["Incidents", sum(story["incidents"] for story in stories)],
        [
            "Tasks meant for the skill that it took",
            f"{len(decisions(tasks, 'skill'))} of {len(tasks) - 9 * len(stories)}",
        ],
        *(
            [f"Median decision, {mode}", f"{np.median(decisions(tasks, mode)):.1f} ms"]
            for mode in ("interpreter", "skill")
        ),
        ["Their ratio on the worst seed", f"{min(ratios):.0f}"],
        ["Seeds that reach L5", sum(story["level"] == 5 for story in stories)],
        ["Most runs before the drift is caught", max(map(drifted_runs, stories))],
        ["Longest run, in CPU time", f"{max(story['seconds'] for story in stories):.0f} s"],
    ],
)
sys.exit(int(contacts > 0))
