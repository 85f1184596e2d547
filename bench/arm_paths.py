"""As arm_safety.py, trajectories first, under both controllers: arm_paths.py [RUNS]"""

import sys
from collections import Counter

import numpy as np
from common import campaign, table
from support.arm_adversary import adversarial_run


def run(seed):
    rooms, cell = adversarial_run(seed, on_paths=True)
    return {
        "rooms": {name: float(room) for name, room in rooms.items()},
        "output": cell.output,
        "off_path": cell.off_path,
        "endings": [each.partition(":")[0] or "it arrived" for each in cell.endings],
    }


results = campaign("arm_paths", range(int(sys.argv[1]) if sys.argv[1:] else 120), run)
rooms = {name: np.array([each["rooms"][name] for each in results]) for name in results[0]["rooms"]}
table(
    ["Limit", "Runs", "Breaches", "Least room"],
    [[name, len(each), (each < 0).sum(), f"{each.min():.4f}"] for name, each in rooms.items()],
)
for output in sorted({each["output"] for each in results}):
    worst = max(each["off_path"] for each in results if each["output"] == output)
    print(f"Farthest off the path under the {output} controller: {1e3 * worst:.1f} mrad")
print(dict(Counter(ending for each in results for ending in each["endings"])))
sys.exit(int(min(each.min() for each in rooms.values()) < 0))
