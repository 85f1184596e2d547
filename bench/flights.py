"""The loops that `clc learn` finds in real flights, against their authors' labels.

Usage: flights.py FOLDER, which holds flights/ and a flight_labels.csv of file,shape.
"""

import csv
import sys
import tempfile
from collections import Counter
from pathlib import Path

from common import table
from support.command import clc_json

folder = Path(sys.argv[1]).resolve()
with (folder / "flight_labels.csv").open() as file:
    labels = {str(folder / "flights" / row["file"]): row["shape"] for row in csv.DictReader(file)}
totals, rows = Counter(labels.values()), []
with tempfile.TemporaryDirectory() as store:
    clc_json("import", *labels, "--store", store)
    for loop in clc_json("learn", "--store", store, timeout=3600)["loops"]:
        counts = Counter(labels[path] for path in set(loop["sources"]))
        shapes = ", ".join(f"{n} of {totals[shape]} {shape}" for shape, n in counts.most_common())
        if loop["skill"]:
            flown = clc_json("task", "--sandbox", "--skill", loop["skill"], "--store", store)
            rows.append([shapes, loop["skill"], flown["contacts"], len(flown["interventions"])])
        else:
            rows.append([shapes, loop["reason"], "", ""])
table(["Flights in the loop", "Skill", "Contacts", "Interventions"], rows)
