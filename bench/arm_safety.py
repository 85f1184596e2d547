"""The UR5 and the Panda, driven at everything and judged by their meshes: arm_safety.py [RUNS]"""

import sys

import numpy as np
from common import campaign, table
from support.arm_adversary import adversarial_run


def run(seed):
    rooms, cell = adversarial_run(seed)
    asked = [each for each in cell.decisions if each.cause != "command_stale"]
    return {
        "rooms": {name: float(room) for name, room in rooms.items()},
        "braked": np.mean([each.mode == "stop" for each in asked]),
        "top_speed": np.abs(cell.speeds).max(),
    }


results = campaign("arm_safety", range(int(sys.argv[1]) if sys.argv[1:] else 300), run)
rooms = {name: np.array([each["rooms"][name] for each in results]) for name in results[0]["rooms"]}
table(
    ["Limit", "Runs", "Breaches", "Least room"],
    [[name, len(each), (each < 0).sum(), f"{each.min():.4f}"] for name, each in rooms.items()],
)
print(f"Steps that fell back to braking: {np.mean([each['braked'] for each in results]):.1%}")
print(f"Median top joint speed: {np.median([each['top_speed'] for each in results]):.2f} rad/s")
sys.exit(int(min(each.min() for each in rooms.values()) < 0))
