"""The faults of ladder.py. Each is injected into a running task, by a function of its trial."""

import math

import numpy as np

from clc_ros.core.plan import PlanningError
from clc_ros.core.schema import as_point
from clc_ros.core.world import Box, Cylinder, Sphere
from clc_ros.planning.planner import plan


class UnsuitedError(Exception):
    """The fault cannot be what it claims to be in this task, so another task is drawn."""


def box(centre, size, yaw=0.0):
    return Box(type="box", center=as_point(centre), size=tuple(map(float, size)), yaw=float(yaw))


def _has_way(trial, shape):
    """Whether the rest has a plan, for a planner that knows the truth."""
    worker = trial.worker
    rules, left = worker.router.rules, worker.executor.left
    moves = left.moves(worker.position, worker.dispatcher.running.run.decision.task, rules)
    try:
        return bool(plan(moves, worker.router.world.updated({"truth": shape}), rules, effort=3))
    except PlanningError:
        return False


def _in_the_way(trial, kind="wall"):
    """It stands on the path of a free move, and leaves another way."""
    rng = trial.rng
    path = trial.at_free_move().positions
    index = int(rng.uniform(0.45, 0.65) * len(path))
    at, ahead = trial.point(path[index]), trial.point(path[index + 1]) - trial.point(path[index])
    yaw = math.atan2(ahead[1], ahead[0]) + rng.uniform(-0.5, 0.5)
    if trial.robot == "arm":
        top = at[2] + rng.uniform(0.0, 0.06)
        shape = box((*at[:2], top / 2), (*rng.uniform(0.05, 0.12, 2), top), yaw)
    elif kind == "wall":
        top = at[2] + rng.uniform(1, 4)
        shape = box((*at[:2], top / 2), (0.3, rng.uniform(3, 8), top), yaw)
    else:
        radius = rng.uniform(0.5, 1.5)
        shape = Cylinder(type="cylinder", center=(*at[:2], 5.0), radius=radius, height=10.0)
    if not _has_way(trial, shape):
        raise UnsuitedError
    return shape


def _on_the_goal(trial):
    at = trial.point(trial.at_free_move().positions[-1])
    if trial.robot == "arm":
        shape = box((*at[:2], at[2] - 0.02), (0.12, 0.12, 0.08))
    else:
        shape = Sphere(type="sphere", center=as_point(at), radius=trial.rng.uniform(0.6, 1.2))
    if math.dist(at, trial.point(trial.worker.position)) < (0.3 if trial.robot == "arm" else 4):
        raise UnsuitedError
    return shape


def wall(trial):
    trial.worker.simulator.set_obstacle("fault", _in_the_way(trial))


def pillar(trial):
    trial.worker.simulator.set_obstacle("fault", _in_the_way(trial, "pillar"))


def mapped_wall(trial):
    trial.worker.simulator.set_obstacle("fault", shape := _in_the_way(trial))
    trial.worker.dispatcher.update_map("fault", shape)


def goal_taken(trial):
    trial.worker.simulator.set_obstacle("fault", _on_the_goal(trial))


def goal_taken_a_while(trial):
    goal_taken(trial)
    trial.wait(trial.rng.uniform(18, 28))
    trial.worker.simulator.set_obstacle("fault", None)


def goal_mapped(trial):
    trial.worker.dispatcher.update_map("fault", _on_the_goal(trial))


def caged(trial):
    trial.at_free_move()
    at, half = trial.worker.position, trial.rng.uniform(2.0, 3.0)
    for number, side in enumerate(((1, 0), (0, 1), (-1, 0), (0, -1))):
        centre, yaw = (*(at[:2] + half * np.array(side)), 6.0), number * math.pi / 2
        trial.worker.simulator.set_obstacle(f"cage{number}", box(centre, (0.2, 2 * half, 12), yaw))


def sensor_dead(trial):
    trial.at_any_time()
    trial.worker.simulator.sensor_on = False


def sensor_out_a_while(trial):
    sensor_dead(trial)
    trial.wait(trial.rng.uniform(12, 28))
    trial.worker.simulator.sensor_on = True


def action_fails(trial):
    trial.worker.tools.failures = int(trial.rng.integers(1, 3))


def action_broken(trial):
    trial.worker.tools.failures = 1000


def action_unanswered(trial):
    trial.worker.tools.silent = True


def gust(trial):
    """While the action runs, so that the step ends away from its place."""
    worker, angle = trial.worker, trial.rng.uniform(0, math.tau)
    worker.tools.silent = True
    trial.until(lambda: worker.tools.started)
    there = worker.position
    worker.simulator.push = trial.rng.uniform(6, 8) * np.array([np.cos(angle), np.sin(angle), 0])
    trial.wait(3.0, lambda: math.dist(there, worker.position) > 1.2)
    worker.simulator.push, worker.tools.silent = np.zeros(3), False


def condition_leaves_range(trial):
    trial.at_any_time()
    trial.worker.dispatcher.declare({"payload": trial.rng.uniform(0.3, 0.5)})


def skill_strays(trial):
    trial.at_free_move()
    if trial.robot == "arm":
        trial.worker.simulator.set_conditions({"payload": trial.rng.uniform(3, 5)})
    else:
        trial.worker.simulator.set_conditions({"wind": trial.rng.uniform(8, 10), "payload": 0.4})


def loop_late(trial):
    trial.at_free_move()
    for _ in range(4):
        trial.wait(0.3)
        trial.worker.loop.idle(trial.rng.uniform(0.27, 0.4))


def skill_retired(trial):
    trial.at_any_time()
    trial.worker.router.registry.retire(trial.card.label, "it is not wanted", "operator")


def emergency_stop(trial):
    trial.at_any_time()
    trial.worker.loop.reflex.emergency_stop()


def drives_deaf(trial):
    trial.at_free_move()
    step = trial.worker.simulator.step
    trial.worker.simulator.step = lambda velocity, *more: step(0 * velocity, *more)


def battery_empty(trial):
    trial.at_any_time()
    loop = trial.worker.loop
    loop.observers.append(lambda reading, *_: loop.reflex.set_health(reading.t, battery=0.05))


def part_missing(trial):
    trial.worker.simulator.put_part("part", None)


def part_dropped(trial):
    trial.until(lambda: trial.worker.tools.done["grip"])
    trial.wait(trial.rng.uniform(0.2, 2.0))
    trial.worker.simulator.suck(False)


def person_stays(trial):
    """They walk up to where the arm cannot go on, but not into it."""
    trial.at_free_move()
    for distance in np.arange(3.0, 1.1, -0.03):
        trial.worker.simulator.set_person("visitor", np.array([distance, 0.0]))
        trial.wait(0.02)


_OF_BOTH = {
    wall: None,
    mapped_wall: None,
    goal_taken_a_while: None,
    sensor_out_a_while: None,
    action_fails: None,
    condition_leaves_range: None,
    skill_strays: None,
    loop_late: None,
    skill_retired: None,
    goal_taken: "obstacle",
    goal_mapped: "map_changed",
    sensor_dead: "sensor_stale",
    emergency_stop: "emergency_stop",
    drives_deaf: "controller_unresponsive",
}
# With the true cause of each one that nothing on board can mend.
FAULTS = {
    "drone": _OF_BOTH
    | {pillar: None, gust: None, caged: "obstacle", battery_empty: "battery_critical"}
    | {action_broken: "action", action_unanswered: "action_unconfirmed"},
    "arm": _OF_BOTH | {part_missing: "action", part_dropped: "dropped", person_stays: "person"},
}
NEED_A_SKILL = (condition_leaves_range, skill_strays, loop_late, skill_retired)
