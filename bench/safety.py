"""Point-mass vehicles steered at obstacles and the fence: safety.py [RUNS]"""

import sys

import numpy as np
from common import campaign, table
from support.point_mass import adversarial_run


def run(seed):
    room, flown = adversarial_run(seed)
    return {"room": room, "braked": np.mean([each.mode == "stop" for each in flown.decisions])}


results = campaign("safety", range(int(sys.argv[1]) if sys.argv[1:] else 1000), run)
rooms = np.array([each["room"] for each in results])
braked = np.mean([each["braked"] for each in results])
table(
    [
        "Runs",
        "Breaches",
        "Least room",
        "Median of each run's least",
        "Steps that fell back to braking",
    ],
    [
        [
            len(rooms),
            (rooms < 0).sum(),
            f"{rooms.min():.3f} m",
            f"{np.median(rooms):.3f} m",
            f"{braked:.2%}",
        ]
    ],
)
sys.exit(int(rooms.min() < 0))
