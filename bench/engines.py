"""Whether what holds in the sandbox holds in Gazebo: engines.py stops|drone|arm

`stops` compares stopping distances. The others run the demo's skill on 20 new tasks in Gazebo.
"""

import math
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from common import HERE, campaign, table
from support.command import clc_json

from clc_ros.core import paths
from clc_ros.core.errors import InputError
from clc_ros.core.profile import Profile, find_profile
from clc_ros.core.task_type import START
from clc_ros.core.world import World
from clc_ros.execution.executor import Executor
from clc_ros.reflex.robots import load_envelope
from clc_ros.routing.decision import Request
from clc_ros.routing.router import Router
from clc_ros.sim.effects import Effects
from clc_ros.sim.flight import Flight
from clc_ros.sim.sandbox import Sandbox
from clc_ros.sim.simulator import PERIOD
from clc_ros.skills.cases import inputs_of
from clc_ros.store import Store

WAYS = {
    "level": (1, 0, 0),
    "diagonal": (0.5**0.5, 0.5**0.5, 0),
    "up": (0, 0, 1),
    "down": (0, 0, -1),
}
SPEEDS = (1.0, 2.5, 5.0)
RUNS = 20


def alone(function, *arguments):
    """There can be one Gazebo in a process."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(function, *arguments).result()


def stopping_distances(engine):
    from clc_ros.sim.gazebo import Gazebo

    envelope = load_envelope(paths.DRONE_CONFIG)
    simulator = {"gazebo": Gazebo, "sandbox": Sandbox}[engine](envelope, World(), (0, 0, 50))

    def hold(velocity, seconds):
        for _ in range(round(seconds / PERIOD)):
            simulator.step(velocity, 0.0)
            yield simulator.true_position

    found = []
    for way in map(np.array, WAYS.values()):
        for speed in SPEEDS:
            *_, start = hold(speed * way, 3.5)
            found.append(max((each - start) @ way for each in hold(0.0 * way, 3.0)))
    simulator.close()
    return found


def compare_stops():
    sandbox, gazebo = (np.array(alone(stopping_distances, each)) for each in ("sandbox", "gazebo"))
    cases = [(way, speed) for way in WAYS for speed in SPEEDS]
    rows = [
        [*case, f"{ours:.2f}", f"{theirs:.2f}", f"{ours / theirs - 1:+.0%}"]
        for case, ours, theirs in zip(cases, sandbox, gazebo, strict=True)
    ]
    table(["Way", "m/s", "Sandbox (m)", "Gazebo (m)", "Difference"], rows)
    return abs(sandbox / gazebo - 1).max() <= 0.15


def skill_run(robot, folder, seed):
    """A task from anywhere in the skill's range. One that it declines is drawn again."""
    arm, rng = robot == "arm", np.random.default_rng([seed, 7])
    envelope = load_envelope(paths.ARM_CONFIG if arm else paths.DRONE_CONFIG)
    world = World.from_yaml(paths.ARM_WORLD if arm else paths.DEMO_WORLD)
    actions = Profile.from_yaml(find_profile("sim_arm")).actions if arm else {}
    with Store(folder) as store:
        router, card = Router(store, envelope, world, {}, actions=actions), store.cards()[-1]
        for declined in range(100):
            values = {
                name: str(rng.choice(p.places))
                if p.places
                else rng.uniform(p.low, p.high).squeeze().tolist()
                for name, p in inputs_of(card).items()
            }
            start = np.array(values.pop(START, world.start))
            try:
                decision = router.decide(Request("", values, card.name), start)
            except InputError:
                continue
            if decision.mode == "skill":
                return execute(envelope, world, actions, router.rules, decision, start) | {
                    "declined": declined
                }
    raise RuntimeError("the skill declines every task")


def execute(envelope, world, actions, rules, decision, start):
    if envelope.robot == "drone":
        from clc_ros.sim.gazebo import Gazebo

        simulator = Gazebo(envelope, world, tuple(start))
        loop, effects = Flight(simulator, envelope), Effects(actions)
    else:
        from clc_ros.sim.arm.cell import Cell
        from clc_ros.sim.arm.gazebo import ArmGazebo
        from clc_ros.sim.rig import lay_out_parts

        simulator = ArmGazebo(envelope, world, start)
        lay_out_parts(simulator, decision.plan, rules.kinematics)
        loop, effects = Cell(simulator, envelope), Effects(actions, simulator)
    loop.idle(0.5)
    executor = Executor(decision.task, decision.plan, rules, effects)
    loop.execute(executor)
    loop.idle(0.5)
    if envelope.robot == "drone":
        miss = math.dist(simulator.true_position[:2], decision.plan[-1].move.goal[:2])
    else:
        miss = math.dist(
            simulator.true_part_position("part")[:2], decision.task.arguments["place"][:2]
        )
    contacts = simulator.contacts.count
    simulator.close()
    failure = executor.failure or ("it touched something" if contacts else "")
    return {"failure": failure, "stepped_in": bool(executor.interventions), "miss": miss}


def try_skill(robot):
    folder = HERE / "results" / f"skill_{robot}_store"
    if not (folder / "report.html").exists():
        clc_json("demo", "--robot", robot, "--store", folder, timeout=3000)
    runs = campaign(
        f"skill_{robot}", range(RUNS), lambda seed: alone(skill_run, robot, folder, seed)
    )
    failures = [each["failure"] for each in runs if each["failure"]]
    rows = [
        ["Succeeded", f"{RUNS - len(failures)} of {RUNS}"],
        ["The reflex stepped in", sum(each["stepped_in"] for each in runs)],
        ["Furthest from the goal, truly", f"{max(each['miss'] for each in runs):.3f} m"],
        ["Tasks declined and drawn again", sum(each["declined"] for each in runs)],
        *(["Failure", each] for each in failures),
    ]
    table(["Figure", robot], rows)
    return len(failures) <= 1


sys.exit(not (compare_stops() if sys.argv[1] == "stops" else try_skill(sys.argv[1])))
