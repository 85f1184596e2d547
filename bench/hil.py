"""The drone on two hosts, over a link that loses frames, is cut, and comes back: hil.py [SIM]"""

import sys
import tempfile

from common import campaign, table
from support.hil_flight import hil_flight

from clc_ros.core import paths

sim = sys.argv[1] if sys.argv[1:] else "gazebo"
PROFILES = ["", "px4", "ardupilot"]


def run(profile):
    with tempfile.TemporaryDirectory() as folder:
        config = str(paths.DRONE_CONFIG)
        link = {"profile": profile, "loss": 0.02, "cut": 25}
        return hil_flight(folder, sim=sim, config=config, thorough=True, **link)


table(
    [
        "Link",
        "Speed at the cut",
        "At rest after",
        "The task",
        "Then, unengaged",
        "The next task",
        "Contacts",
    ],
    [
        (
            profile or "ROS topics",
            f"{seen['speed']:.1f} m/s",
            f"{seen['stop_s']:.1f} s, {seen['stop_m']:.1f} m",
            seen["task"] or "done",
            seen.get("refusal", ""),
            seen["last"] or "done",
            seen["contacts"],
        )
        for profile, seen in zip(PROFILES, campaign(f"hil_{sim}", PROFILES, run), strict=True)
    ],
)
