"""Kills a recorder at random moments: recorder_kills.py [KILLS]"""

import sys
import tempfile

from common import campaign, table
from support.kills import kill_once


def run(seed):
    with tempfile.TemporaryDirectory() as store:
        return kill_once(store, seed)


if __name__ == "__main__":
    results = campaign("recorder_kills", range(int(sys.argv[1]) if sys.argv[1:] else 200), run)
    totals = [sum(each[key] for each in results) for key in ("promised", "recovered", "lost")]
    table(
        ["Kills", "Triggers and episodes that had returned", "Clips recovered", "Lost"],
        [[len(results), *totals]],
    )
    sys.exit(int(totals[-1] > 0))
