"""One case: the skill plans it, and the sandbox runs it."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.spatial.distance import directed_hausdorff

from clc_ros.core.card import Card
from clc_ros.core.episode import Track
from clc_ros.core.errors import InputError
from clc_ros.core.evidence import Probe, Stage
from clc_ros.core.plan import Plan, PlanningError
from clc_ros.core.schema import Array
from clc_ros.core.task import Task
from clc_ros.motion import paths
from clc_ros.planning.arm.space import JointSpace
from clc_ros.planning.robots import Rules, space_of
from clc_ros.sim.obstacles import beside_path
from clc_ros.sim.trial import Flown, Testbed
from clc_ros.skills.candidate import Case
from clc_ros.skills.detect import shapes
from clc_ros.skills.detect.loops import WIDEST
from clc_ros.skills.skill import Skill

_CUT_CORNERS = 0.1  # The share of a prescribed path's extent by which a route may leave it.
_OUT_OF_STEP = 0.5  # And by which it may be ahead or behind, at the same share of its length.


@dataclass(frozen=True)
class Attempt:
    """A job for any worker."""

    card: Card
    testbed: Testbed
    case: Case
    stage: Stage
    seed: int


def attempt(job: Attempt) -> Probe:
    task, rules = job.case.task, job.testbed.rules
    conditions = job.card.expects | dict(job.case.conditions)
    probe = Probe(
        stage=job.stage,
        arguments=task.arguments,
        start=task.start,
        conditions=conditions,
        seed=job.seed,
        outcome="declined",
    )
    skill, pace = Skill(job.card), conditions.get("pace", 1.0)
    try:
        plan = planned(skill, task, rules, pace)
        if "clearance" in conditions:
            task = beside_path(task, plan, rules, conditions["clearance"])
            plan = planned(skill, task, rules, pace)
    except (PlanningError, InputError) as refusal:
        return probe.model_copy(update={"failure": str(refusal)})
    if failure := _skipped_work(plan, rules):
        return probe.model_copy(update={"outcome": "failed", "failure": failure})
    flown = job.testbed.run(task, plan, conditions, job.seed)
    failure = flown.failure or _other_shape(flown, job.case, rules)
    result = {
        "outcome": "failed" if failure else "passed",
        "failure": failure,
        "errors": [move.error for move in flown.moves],
        "worst_error": round(flown.worst_error, 5),
        "seconds": round(flown.truth.duration, 2),
    }
    return probe.model_copy(update=result)


def planned(skill: Skill, task: Task, rules: Rules, pace: float = 1.0) -> Plan:
    """A plan may lead out of a margin, but a drawn start may lie where no arm can be."""
    moves = space_of(rules).expand(task)
    if isinstance(rules, JointSpace) and rules.begins_too_near(moves[0], task.world):
        raise PlanningError("it would begin within a margin")
    return skill.plan(task, moves, rules, pace)


def _skipped_work(plan: Plan, rules: Rules) -> str:
    """Where the task prescribes a path, the route must be that path, postcondition or not."""
    for segment in plan:
        if (via := segment.move.via) is not None and paths.extent(via) > 0:
            route = _evenly(segment.trajectory.positions)
            away, wanted = min(
                ((_apart(each, route), each) for each in map(_evenly, (via, _smooth(via)))),
                key=lambda pair: pair[0],
            )
            if away > _CUT_CORNERS * paths.extent(via) + rules.tracking.arrived:
                where = f"{away:.2f} {rules.tracking.unit} from the task's path"
                return f"its route for {segment.move.label} lies {where}"
            if paths.peak(wanted - route) > _OUT_OF_STEP * paths.extent(via) + rules.tracking.stray:
                return f"its route for {segment.move.label} takes the task's path in another order"
    return ""


def _evenly(points: Array) -> Array:
    return paths.even_points(points, 200)


def _smooth(via: Array) -> Array:
    """The curve through them that the interpreter takes."""
    along, distinct = np.unique(paths.arc_length(via), return_index=True)
    return np.asarray(CubicSpline(along, via[distinct])(np.linspace(0, along[-1], 400)))


def _apart(one: Array, other: Array) -> float:
    return float(max(directed_hausdorff(one, other)[0], directed_hausdorff(other, one)[0]))


def _other_shape(flown: Flown, case: Case, rules: Rules) -> str:
    truth = flown.truth
    for move in flown.moves:
        if case.shape and move.kind == "path":
            until = move.ended + 1.5 * rules.tracking.lead
            during = (move.began <= truth.times) & (truth.times <= until)
            shape = shapes.Shape.of(Track(truth.times[during], truth.positions[during]))
            if shape is None or shapes.distance(shape, case.shape) > 1.5 * WIDEST:
                return "it drew another shape than the recorded motion"
    return ""
