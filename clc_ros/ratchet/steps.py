"""For a cluster of failures, the cheapest step that is not yet ruled out, with the evidence."""

from collections.abc import Sequence
from dataclasses import dataclass

from clc_ros.ratchet.records import Cluster, Ranges
from clc_ros.ratchet.settings import REMEDIES, RatchetSettings, Remedy
from clc_ros.skills.detect.task_loops import MIN_EPISODES

BATCH = 12  # Episodes that are gathered at once.
_SETBACKS = 2  # Skills in a row that are made in vain before no more are.

_HYPOTHESES = {
    "contact": "the envelope's bounds are not true of this robot, or a sensor misses the obstacle",
    "too_near": "the envelope's bounds or its margin do not cover this motion",
    "no_skill": "no skill that can be verified covers these tasks; it needs a wider primitive, "
    "or the task needs more time",
    "no_plan": "a search by sampling does not find this way; it needs another planner, "
    "or places that lead it through",
    "too_slow": "plans keep too much in reserve for this limit; it needs a quicker envelope, "
    "or a planner that shortens time",
    "intervention": "plans leave too little room for these conditions; it needs a map that has "
    "what the reflex saw, or closer tracking",
    "no_real_test": "the scenario does not suit this robot, and needs to be rewritten",
    "invalid": "the scenario's draws lead to what is no task, and it needs to be rewritten",
}


@dataclass(frozen=True)
class Facts:
    """About a cluster's scenario, and the loop that its tasks are part of."""

    learnable: bool = False  # It gives tasks, in a map that stays the same.
    episodes: int = 0
    untried: int = 0  # Of those, how many no skill has yet been made from.
    skill: str = ""  # In force.
    barred: str = ""  # Why no skill may be made for the loop.
    planned: bool = False  # An interpreter had a part in the failures.
    effort: int = 1
    can_bridge: bool = False


def advise(cluster: Cluster, facts: Facts, settings: RatchetSettings) -> None:
    """Fills in the cluster's step, the evidence for it, and why each cheaper one is ruled out."""
    cluster.ruled_out, cluster.hypothesis = {}, ""
    for step in REMEDIES:
        against = cluster.tried.get(step) or _against(step, cluster, facts, settings)
        if not against and step not in settings.steps:
            against = "the user's bounds do not allow it"
        if not against:
            cluster.step, cluster.evidence = step, _evidence(step, cluster, facts)
            return
        cluster.ruled_out[step] = against
    cluster.step, cluster.evidence = "redesign", "every cheaper step is ruled out"
    fallback = f"the stack has no way to recover from {cluster.cause} here, and needs one"
    cluster.hypothesis = _HYPOTHESES.get(cluster.cause, fallback)


def _against(step: Remedy, cluster: Cluster, facts: Facts, settings: RatchetSettings) -> str:
    if step == "effort":
        if not facts.planned:
            return "no interpreter had a part in these failures"
        return f"it is at its bound of {facts.effort}" * (facts.effort >= settings.max_effort)
    if step == "bridge":
        return "" if facts.can_bridge else "there is no easier suite left to build"
    return "" if step == "audit" else _against_learning(step, cluster, facts, settings)


def _against_learning(step: Remedy, cluster: Cluster, facts: Facts, bounds: RatchetSettings) -> str:
    if not facts.learnable:
        return "it gives no task in a lasting map, so no skill could cover it"
    if facts.barred:
        return facts.barred
    if cluster.setbacks >= _SETBACKS:
        return f"the last {cluster.setbacks} skills that were made for it were not kept"
    first = facts.untried == facts.episodes
    ready = facts.episodes >= MIN_EPISODES and (first or facts.untried >= BATCH // 2)
    if step == "gather":
        if ready:
            return f"{facts.untried} episodes are yet to be learned from"
        return f"it has {facts.episodes}, its bound" * (facts.episodes >= bounds.max_episodes)
    if bool(facts.skill) != (step == "refit"):
        return f"{facts.skill} closes it" if facts.skill else "there is no skill to refit"
    return "" if ready else f"only {facts.untried} episodes are new"


def _evidence(step: Remedy, cluster: Cluster, facts: Facts) -> str:
    return {
        "audit": f"{cluster.failures} failures have not been checked for a fault of the scenario",
        "gather": f"it has {facts.episodes} episodes, {facts.untried} of them new",
        "refit": f"{facts.skill} was made without {facts.untried} of the {facts.episodes} episodes",
        "effort": f"the interpreter fell short at an effort of {facts.effort}",
        "close_loop": f"no skill covers it, and {facts.episodes} clean episodes repeat it",
        "bridge": "nothing cheaper is left at this difficulty",
    }[step]


def easier(passed: Sequence[dict[str, float]], failed: Sequence[dict[str, float]]) -> Ranges:
    """Half of each draw's range: the half that the passes lean to, or else the first."""

    def mean(rows: Sequence[dict[str, float]], name: str) -> float:
        return sum(row[name] for row in rows) / len(rows)

    return {
        name: (0.5, 1.0) if passed and mean(passed, name) > mean(failed, name) else (0.0, 0.5)
        for name in failed[0]
    }
