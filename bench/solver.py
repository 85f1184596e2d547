"""The solver against DAQP and OSQP, on as many problems of each dimension: solver.py [PROBLEMS]"""

import sys
from collections import Counter
from functools import partial

import daqp
import numpy as np
import osqp
from common import campaign, table
from scipy import sparse
from support.projections import SOLVERS, problems

BATCH = 1000
TOLERANCE = 1e-5  # Between two points, in each coordinate.
UNDECIDED = "undecided"
VERDICTS = ("same point", "both infeasible", "peer undecided", "other point", "other feasibility")


def by_daqp(rows, bounds, target):
    point, _, status, _ = daqp.solve(np.eye(len(target)), -target, rows, bounds, primal_tol=1e-10)
    return {1: point, -1: None}.get(status, UNDECIDED)


def by_osqp(rows, bounds, target):
    solver = osqp.OSQP(algebra="builtin")
    settings = {"verbose": False, "eps_abs": 1e-9, "eps_rel": 1e-9, "max_iter": 100_000}
    identity = sparse.identity(len(target), format="csc")
    solver.setup(identity, -target, sparse.csc_matrix(rows), None, bounds, **settings)
    result = solver.solve(raise_error=False)
    return {"solved": result.x, "primal infeasible": None}.get(result.info.status, UNDECIDED)


PEERS = {"DAQP": by_daqp, "OSQP": by_osqp}


def compare(ours, theirs):
    """One of VERDICTS, and how far apart the points are."""
    if theirs is UNDECIDED:
        return "peer undecided", 0.0
    if ours is None or theirs is None:
        return ("both infeasible" if ours is theirs else "other feasibility"), 0.0
    gap = float(np.abs(ours - theirs).max())
    return ("same point" if gap <= TOLERANCE else "other point"), gap


def describe(point, rows, bounds, target):
    """What settles a dispute: the better answer keeps the rows and is nearer the target."""
    if point is None:
        return "no point"
    return f"{np.linalg.norm(point - target):.9f}, {max(0, (rows @ point - bounds).max()):.0e}"


def run(size, batch):
    result = {name: {"counts": Counter(), "gap": 0.0} for name in PEERS}
    result |= {"violation": 0.0, "disputes": []}
    for index, problem in enumerate(problems(BATCH, batch, size)):
        ours = SOLVERS[size](*problem)
        if ours is not None:
            result["violation"] = max(result["violation"], (problem[0] @ ours - problem[1]).max())
        for name, peer in PEERS.items():
            verdict, gap = compare(ours, theirs := peer(*problem))
            result[name]["counts"][verdict] += 1
            result[name]["gap"] = max(result[name]["gap"], gap)
            if verdict.startswith("other"):
                answers = [describe(point, *problem) for point in (ours, theirs)]
                result["disputes"].append([size, batch, index, name, *answers])
    return result


def summary(size, name):
    own = [each[name] for each in by_size[size]]
    counts = (sum(each["counts"].get(verdict, 0) for each in own) for verdict in VERDICTS)
    return [size, name, BATCH * len(own), *counts, f"{max(each['gap'] for each in own):.1e}"]


batches = range(-(-int(sys.argv[1]) // BATCH) if sys.argv[1:] else 100)
by_size = {size: campaign(f"solver_{size}", batches, partial(run, size)) for size in SOLVERS}
results = [each for size in SOLVERS for each in by_size[size]]
table(
    ["Dimension", "Peer", "Problems", *map(str.capitalize, VERDICTS), "Largest difference"],
    [summary(size, name) for size in SOLVERS for name in PEERS],
)
print(f"\nOur points break no row by more than {max(each['violation'] for each in results):.1e}.\n")
if disputes := [dispute for each in results for dispute in each["disputes"]]:
    headings = ["Dimension", "Batch", "Problem", "Peer", "Ours: distance, violation", "The peer's"]
    table(headings, disputes)
sys.exit(bool(disputes))
