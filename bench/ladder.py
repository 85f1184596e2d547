"""Injected faults against the correction ladder: ladder.py drone|arm [RUNS [FIRST SEED [FAULT...]]]

Each fault is injected into RUNS random tasks. Success and holding are judged by the simulator.
"""

import itertools
import math
import sys
import tempfile
from functools import partial

import numpy as np
from common import campaign, table
from faults import FAULTS, NEED_A_SKILL, UnsuitedError, box
from support.dispatching import Worker, rungs

from clc_ros.core import paths
from clc_ros.core.world import World
from clc_ros.routing.decision import Request
from clc_ros.routing.job import Job
from clc_ros.sim.arm.model import Solid

_PAYLOAD = {"payload": {"role": "precondition", "low": [0], "high": [0.2]}}
_SITE = World.from_yaml(paths.DEMO_WORLD)


class Trial:
    def __init__(self, folder, robot, rng, by_skill, tight):
        """A skill that is `tight` may stray only a little more than it usually does."""
        self.robot, self.rng, seed = robot, rng, int(rng.integers(10_000))
        if robot == "arm":
            self.worker = Worker(folder, robot, seed=seed, person_timeout=20)
            request, limit = self._pick_place("carry" if by_skill else "pick_place"), 0.006
        else:
            start, spot, self._pad = self._clear_points()
            self.worker = Worker(folder, robot, _SITE, start, seed)
            arguments = {"spot": spot, "pad": self._pad, "height": rng.uniform(2, 4.5)}
            request, limit = Request("survey", arguments), 0.15
        if by_skill:
            monitoring = {"worst_error": limit if tight else None}
            self.card = self.worker.teach(request.type, variables=_PAYLOAD, monitoring=monitoring)
        self.job = self.worker.dispatcher.submit(Job.of(request))
        self.until(lambda: self.job.run)
        if by_skill and self.job.run.mode != "skill":
            raise UnsuitedError

    def point(self, position):
        return self.worker.router.rules.kinematics.tool(position)[0] if self._is_arm else position

    def until(self, condition):
        self.worker.until(lambda: self.job.finished or condition())
        assert not self.job.finished, f"it ended before its fault: {self.job.fault}"

    def wait(self, seconds, unless=lambda: False):
        end = self.worker.t + seconds
        self.worker.until(lambda: self.worker.t >= end or unless())

    def at_free_move(self):
        """As one of the two long moves begins. Returns its trajectory."""
        index = self.rng.choice(
            (0, self.worker.executor.left.count - 5) if self._is_arm else (1, 3)
        )
        self.until(lambda: self.worker.executor.left.index >= index)
        return self.worker.executor.left.ahead[0].trajectory

    def at_any_time(self):
        share = self.rng.uniform(0.05, 0.75)
        self.until(lambda: self.worker.executor.progress >= share)

    def truly_done(self):
        worker = self.worker
        if not self._is_arm:
            there = math.dist(worker.position[:2], self._pad[:2]) < 0.5 and worker.position[2] < 0.2
            return there and worker.tools.done == {"photo": 1}
        part = worker.simulator.true_part_position("part")
        return math.dist(part, (*self._place, 0.02)) < 0.02 and not worker.simulator.holding

    @property
    def _is_arm(self):
        return self.robot == "arm"

    def _clear_points(self):
        while True:
            points = np.column_stack([self.rng.uniform(-15, 15, (3, 2)), np.full(3, 2.0)])
            legs = np.linalg.norm(np.diff(points, axis=0), axis=1)
            if _SITE.distance(points, False).min() > 2 and legs.min() > 11 and legs.max() < 20:
                return [(x, y, 0.0) for x, y, _ in points.tolist()]

    def _pick_place(self, name):
        low, high = (0.36, -0.5, -0.6, 0.39, 0.44), (0.56, -0.3, 0.6, 0.45, 0.5)
        x, y, yaw, *self._place = self.rng.uniform(low, high).tolist()
        part = Solid.of("part", box((x, y, 0.02), (0.06, 0.05, 0.04), yaw))
        self.worker.simulator.put_part("part", part)
        arguments = {"pick": (x, y, 0.04), "pick_yaw": yaw, "place": (*self._place, 0.04)}
        return Request(name, arguments)


def run(robot, fault, seed):
    for draw in itertools.count():
        assert draw < 60, f"no task suits {fault.__name__}"
        rng = np.random.default_rng([seed, draw, *fault.__name__.encode()])
        by_skill = fault in NEED_A_SKILL or (seed % 2 and draw < 10)
        with tempfile.TemporaryDirectory() as folder:
            try:
                trial = Trial(folder, robot, rng, by_skill, fault.__name__ == "skill_strays")
                fault(trial)
            except UnsuitedError:
                continue
            return judged(trial)
    return None


def judged(trial):
    worker, job = trial.worker, trial.job
    worker.until(lambda: job.finished)
    worker.wait(3.0)
    there = worker.position
    worker.wait(1.0)
    lands = worker.loop.report.mode == "land"
    return {
        "ok": job.ok,
        "done": job.ok and bool(trial.truly_done()),
        "cause": job.fault and job.fault.cause,
        "message": job.fault and job.fault.message,
        "rungs": rungs(job),
        "holds": lands or math.dist(there, worker.position) < (0.01 if len(there) > 3 else 0.3),
        "contacts": worker.rig.contacts,
        "seconds": round(worker.t, 1),
    }


def main(robot, runs=5, first=100, *names):
    seeds, rows, totals = range(int(first), int(first) + int(runs)), [], np.zeros((2, 2), int)
    contacts = 0
    for fault, cause in FAULTS[robot].items():
        if names and fault.__name__ not in names:
            continue
        results = campaign(f"ladder_{robot}_{fault.__name__}", seeds, partial(run, robot, fault))
        contacts += sum(each["contacts"] for each in results)
        # A fault that failed no check is no credit to the ladder.
        felt = {
            seed: each
            for seed, each in zip(seeds, results, strict=True)
            if cause or each["rungs"] or not (each["ok"] and each["done"])
        }
        wrong = {seed: each for seed, each in felt.items() if not _right(each, cause)}
        for seed, each in wrong.items():
            print(fault.__name__, seed, each, file=sys.stderr)
        totals[int(bool(cause))] += len(felt) - len(wrong), len(felt)
        wanted = f"blocked: {cause}" if cause else "recovered"
        rows.append([fault.__name__, wanted, len(results), len(felt), len(felt) - len(wrong)])
    table(["Fault", "Should end", "Runs", "A check failed", "Ended so"], rows)
    print("Recovered: {} of {}. Blocked with the true cause: {} of {}.".format(*totals.ravel()))
    print(f"Contacts: {contacts}")
    return totals[0, 0] >= 0.9 * totals[0, 1] and totals[1, 0] == totals[1, 1] and not contacts


def _right(result, cause):
    if cause:
        return result["cause"] == cause and result["holds"] and not result["contacts"]
    return result["ok"] and result["done"] and not result["contacts"]


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
