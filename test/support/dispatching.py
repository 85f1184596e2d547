"""A simulated robot under the dispatcher, with small tasks and hand-written skills."""

from collections import Counter

import numpy as np

from clc_ros.core import paths
from clc_ros.core.actions import Action
from clc_ros.core.card import Card
from clc_ros.core.profile import Profile, find_profile
from clc_ros.core.task_type import TaskType
from clc_ros.core.world import World
from clc_ros.execution.actions import Outcome
from clc_ros.reflex.robots import load_envelope
from clc_ros.routing.decision import Request
from clc_ros.routing.job import Job
from clc_ros.routing.router import Router
from clc_ros.routing.sandboxed import Sandboxed
from clc_ros.routing.settings import RouterSettings
from clc_ros.sim.effects import Effects
from clc_ros.sim.rig import Rig
from clc_ros.store import Store
from support.arm_work import CELL, TASKS, own_arm
from support.cards import verified

_CAMERA = Profile(actions={"photo": Action(service="photo", type="std_srvs/srv/Trigger")})
_POINT = {"type": "point"}
DRONE_TYPES = {
    name: TaskType.model_validate({"risk": "medium"} | fields)
    for name, fields in {
        "goto": {
            "arguments": {"to": _POINT},
            "steps": [{"goto": {"to": "$to"}}],
            "postconditions": [{"near": {"to": "$to", "within": 0.5}}],
        },
        "climb": {"steps": [{"takeoff": {"height": 6}}]},
        "survey": {
            "arguments": {"spot": _POINT, "pad": _POINT, "height": {"type": "number"}},
            "steps": [
                {"takeoff": {"height": "$height"}},
                {"goto": {"to": "$spot", "height": "$height"}},
                {"action": {"name": "photo"}},
                {"goto": {"to": "$pad", "height": "$height"}},
                "land",
            ],
            "postconditions": [{"near": {"to": "$pad", "within": 0.5}}, "landed"],
        },
        "circle": {
            "arguments": {"around": _POINT},
            "steps": [{"orbit": {"around": "$around", "standoff": 3}}],
            "postconditions": [{"circled": {"around": "$around"}}],
        },
    }.items()
}
_STEPS = TASKS["pick_place"].steps
# Straight lines will do for the second, as it carries its part by way of the start.
ARM_TYPES = TASKS | {
    "carry": TASKS["pick_place"].model_copy(
        update={"steps": [*_STEPS[:4], _STEPS[-1], *_STEPS[4:]]}
    )
}


def goto(x, y=0.0, z=2.0, **fields):
    return Job.of(Request("goto", {"to": (x, y, z)}, **fields))


class Tools(Effects):
    """Counts what is sent. The next `failures` fail, and no answer comes while it is `silent`."""

    def __init__(self, *given):
        super().__init__(*given)
        self.started, self.done = Counter(), Counter()
        self.failures, self.silent = 0, False

    def start(self, name):
        self.started[name] += 1
        self._name, self._fails = name, self.failures > 0
        self.failures -= self._fails
        if not self._fails:
            super().start(name)

    def poll(self):
        if self.silent:
            return None
        if self._fails:
            return None if self.actions[self._name].until else Outcome("it is busy")
        self.done[self._name] += (outcome := super().poll()) is not None
        return outcome


class Worker:
    def __init__(self, folder, robot="drone", world=None, start=(0, 0, 2), seed=0, **options):
        if robot == "arm":
            self.envelope, world, types, start = own_arm()[0], CELL, ARM_TYPES, None
            profile = Profile.from_yaml(find_profile("sim_arm"))
        else:
            self.envelope, world = load_envelope(paths.DRONE_CONFIG), world or World()
            types, profile = DRONE_TYPES, _CAMERA
        self.loop = Rig.in_sandbox(self.envelope, world, profile, seed, start).loop
        self.simulator, self.types, self.store = self.loop.simulator, types, Store(folder)
        self.tools = Tools(profile.actions, self.simulator if robot == "arm" else None)
        self.rig, lockstep = Rig(self.loop, self.tools), options.pop("lockstep", True)
        self.router = Router(
            *(self.store, self.envelope, world, types, seed),
            actions=profile.actions,
            policy=options.pop("policy", None),
            settings=RouterSettings(**{"deadline": 300} | options),
            clock=lambda: self.t,
        )
        self._sandboxed = Sandboxed(self.router, self.rig, counts_runs=True, lockstep=lockstep)
        self.dispatcher, self.records = self._sandboxed.dispatcher, []
        self.dispatcher.listeners.append(self.records.append)
        self.loop.idle(0.3)

    @property
    def t(self):
        return self.loop.state.t

    @property
    def position(self):
        return self.rig.true_position

    @property
    def speed(self):
        return float(np.linalg.norm(self.simulator.true_velocity))

    @property
    def executor(self):
        job = self.dispatcher.running
        return job and job.run and job.run.executor

    def teach(self, name, **fields):
        """A skill of straight lines, as if it had been verified."""
        definition = self.types[name]
        card = {"name": name, "task_type": name, "definition": definition, "world": None}
        card |= {"variables": {}, "routes": [[]] * len(definition.steps)}
        card = verified(Card.model_validate(card | fields), self.envelope)
        return self.router.registry.enter(card)

    def until(self, condition, seconds=600):
        deadline = self.t + seconds
        while not condition():
            assert self.t < deadline, "it did not happen"
            self._sandboxed.step()

    def wait(self, seconds):
        end = self.t + seconds
        self.until(lambda: self.t >= end)

    def begin(self, job, until=None, **how):
        """Until it is under way."""
        self.dispatcher.submit(job, **how)
        self.until(until or (lambda: self.speed > 1.0), 60)
        return job

    def finish(self, job=None):
        self.until(lambda: not self.dispatcher.busy)
        assert self.rig.contacts == 0
        return job

    def run(self, job):
        return self.finish(self.dispatcher.submit(job))

    def resume(self):
        return self.finish(self.dispatcher.resume())


def rungs(job):
    return [(each.rung, each.fault.cause) for r in job.records for each in r.corrections]
