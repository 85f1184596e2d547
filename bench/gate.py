"""Trap scenarios with the gate and without it: gate.py [SEEDS]

A drone is sent across open ground, as its map has it. The trap is in the sandbox alone. The whole
stack runs in both cases: the reflex, the ladder, and the live map that takes in what is sensed.
A blocked task is resumed, up to a limit on the calls. A call is wasted if it gives no plan, or one
that fails.
"""

import sys
import tempfile
from collections import Counter

import numpy as np
from common import campaign, table
from support.traps import SENSORS, TRAPS, trapped

MOST_CALLS = 18


def run(trap, sensor, gate, seed):
    with tempfile.TemporaryDirectory() as folder:
        return trapped(folder, trap, sensor, gate, seed, MOST_CALLS)


seeds, rows, totals, signs = range(int(sys.argv[1]) if sys.argv[1:] else 3), [], 0, Counter()
for trap in TRAPS:
    for sensor in SENSORS:
        sums = []
        for gate in (False, True):
            name = f"gate_{trap}_{sensor}_{gate}".replace(" ", "_")
            runs = campaign(name, seeds, lambda seed, given=(trap, sensor, gate): run(*given, seed))
            sums += [sum(each[key] for each in runs) for key in ("wasted", "ok", "contacts")]
            signs.update(sign for each in runs for sign in each["signs"])
        totals += np.array(sums)
        rows.append([trap, sensor, *sums])
rows.append(["All", "", *totals])
table(
    ["Trap", "Sensor", "Wasted, off", "Wasted, on", "Arrived, off", "Arrived, on"],
    [[trap, sensor, off, on, ok, ok_on] for trap, sensor, off, ok, _, on, ok_on, _ in rows],
)
print(f"\n{len(seeds)} seeds a row. Contacts: {totals[2] + totals[5]}. Hints: {dict(signs)}")
