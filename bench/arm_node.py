"""The arm's node on the wall clock: a stand-in gantry follows curved trajectories over DDS.

The stand-in reports 250 times a second, and obeys each command exactly. Its true position is the
judge. The latency is the node's own figure, from its wake-up to the published command.
"""

import os
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
from common import table
from support.arm_paths import farthest, spline
from support.arm_robot import ARM, STEP, Arm

from clc_ros.nodes.messages import to_stamp

PERIOD, SECONDS, RUNS = 0.004, 2.5, 4
LOOP = ARM.home + np.array([[0, 0, 0, 0], [0.2, 0.5, -0.3, 0], [0, 1.0, 0, -0.5], [0, 0, 0, 0]])


class RealTimeArm(Arm):
    def _step(self):
        time.sleep(PERIOD)
        before, self.t = self.t, time.time()
        # A position controller is at its target by the next report.
        self.q = self.q + self._wanted()[::-1] * (
            self.t - before if self.output == "velocity" else STEP
        )
        self._stream(to_stamp(self.t))
        self.path.append(self.q)
        self.latencies.append(self.status.latency if self.status else np.nan)


def measure(output):
    points, line = spline(LOOP, SECONDS)
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(RealTimeArm(Path(folder), simulated=False, output=output)) as arm,
    ):
        arm.states, arm.latencies, records = lambda: [arm.state(velocity=False)], [], []
        arm.ready()
        for _ in range(RUNS):
            arm.follow(points)
            records.append(arm.finish())
    return [
        output,
        f"{sum(each['ok'] for each in records)} of {RUNS}",
        f"{np.median([each['ended'] - each['began'] for each in records]):.2f} s",
        f"{1e3 * farthest(arm.path, line):.1f} mrad",
        *(f"{1e3 * each:.2f} ms" for each in np.nanpercentile(arm.latencies, [50, 99])),
    ]


os.environ.update(
    ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_DOMAIN_ID="96", ROS_STATIC_PEERS=""
)
table(
    ["Output", "Arrived", f"Time, for {SECONDS} s", "Farthest off the path", "Latency", "p99"],
    [measure(output) for output in ("position", "velocity", "trajectory")],
)
