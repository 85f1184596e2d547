"""Drones steered at obstacles and the fence: safety.py [POINT-MASS RUNS [SANDBOX RUNS]]"""

import sys

import numpy as np
from common import campaign, table
from support.point_mass import adversarial_run
from support.sandbox_runs import adversarial_flight

BARRIERS = {"obstacle", "keep_out", "geofence", "speed_limit"}


def point_mass(seed):
    room, flown = adversarial_run(seed)
    causes = {cause for each in flown.decisions for cause in each.causes}
    return {"room": room, "faults": sorted(causes - BARRIERS)}


def sandbox(seed):
    room, contacts, causes = adversarial_flight(seed)
    return {"room": min(room, -1) if contacts else room, "faults": sorted(causes - BARRIERS)}


counts = [*map(int, sys.argv[1:]), *(10_000, 200)[len(sys.argv) - 1 :]]
rows = []
for run, count in zip((point_mass, sandbox), counts, strict=True):
    results = campaign(f"safety_{run.__name__}", range(count), run)
    rooms = np.array([each["room"] for each in results])
    alarms = sum(bool(each["faults"]) for each in results)
    sizes = f"{rooms.min():.3f} m", f"{np.median(rooms):.3f} m"
    rows.append([run.__name__, count, (rooms < 0).sum(), *sizes, alarms])
table(["Vehicle", "Runs", "Breaches", "Least room", "Median least room", "False alarms"], rows)
sys.exit(int(any(row[2] for row in rows)))
