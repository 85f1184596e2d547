"""Obstacles that are on no map, and that invite a drone to try the same thing again."""

import cmath
import itertools

import numpy as np
import yaml

from clc_ros.core import paths
from clc_ros.core.profile import Profile
from clc_ros.core.task_type import load_task_types
from clc_ros.core.world import Box, World
from clc_ros.reflex.envelope import Envelope
from clc_ros.routing.decision import Request
from clc_ros.routing.job import Job
from clc_ros.routing.router import Router
from clc_ros.routing.sandboxed import Sandboxed
from clc_ros.routing.settings import RouterSettings
from clc_ros.sim.rig import Rig
from clc_ros.store import Store
from clc_ros.store.attempts import AttemptLog

# Walls as tall as the fence, between corners x + iy, for a half-width. The way is along x.
TRAPS = {
    "wall": lambda w: [[-1.5j * w, 1.5j * w]],
    "pocket": lambda w: [[-6 - 1j * w, -1j * w, 1j * w, -6 + 1j * w]],
    "funnel": lambda w: [[-7 - 1.3j * w, 1, -7 + 1.3j * w]],
    "two walls": lambda w: [[-3 - 2j * w, -3 + 0.6j * w], [3 - 0.6j * w, 3 + 2j * w]],
}
SENSORS = {
    "all round": {},
    "short": {"range": 4.0},
    "camera": {"fov": [1.518, 1.012], "range": 8.0},
    "planar": {"fov": [6.283, 0.05], "range": 12.0},
}


def trapped(folder, trap, sensor, gate, seed, most_calls):
    rng = np.random.default_rng(seed)
    turn = cmath.exp(1j * rng.uniform(-np.pi, np.pi))
    lines = [turn * np.array(each) for each in TRAPS[trap](rng.uniform(4, 6))]
    walls = [_wall(*ends) for line in lines for ends in itertools.pairwise(line)]
    start, goal = (turn * complex(x, rng.uniform(-1, 1)) for x in (-12, 10))
    values = yaml.safe_load(paths.DRONE_CONFIG.read_text())["/**/reflex"]["ros__parameters"]
    values["obstacles"] |= SENSORS[sensor]
    envelope = Envelope.model_validate(values)
    truth = World(shapes={f"wall{i}": each for i, each in enumerate(walls)})
    rig = Rig.in_sandbox(envelope, truth, Profile(), seed, (start.real, start.imag, 3.0))
    with Store(folder) as store:
        router = Router(
            store,
            envelope,
            World(),
            load_task_types(paths.DRONE_TASKS),
            1000 * seed,
            settings=RouterSettings(gate=gate, deadline=600),
            clock=lambda: rig.loop.state.t,
        )
        stack, log = Sandboxed(router, rig), AttemptLog(store.database)
        rig.loop.idle(0.5)
        job = stack.run(Job.of(Request("goto", {"to": [goal.real, goal.imag, 3.0]})))
        while not (job.ok or rig.loop.report.latched) and len(log.all()) < most_calls:
            job = stack.dispatcher.resume()
            stack.finish()
        calls = [each.attempt for each in log.all()][:most_calls]
    return {
        "ok": calls[-1].outcome == "done",
        "wasted": sum(each.outcome != "done" for each in calls),
        "signs": [each.hint.sign for each in calls if each.hint],
        "contacts": rig.contacts,
    }


def _wall(a, b):
    middle, size = (a + b) / 2, (abs(b - a) + 0.3, 0.3, 12.0)
    return Box(type="box", center=(middle.real, middle.imag, 6), size=size, yaw=cmath.phase(b - a))
