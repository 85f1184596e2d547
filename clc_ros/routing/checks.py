"""What is weighed before a skill may move the robot. Each check has a name and can fail alone."""

import itertools
from dataclasses import dataclass
from functools import cached_property

from clc_ros.core.card import ROLES, Card
from clc_ros.core.plan import Move, Plan, PlanningError
from clc_ros.core.routing import Check, Weighed
from clc_ros.core.schema import Position
from clc_ros.core.task import Task, Value
from clc_ros.core.task_type import START
from clc_ros.core.world import World
from clc_ros.planning.robots import Rules, free_points, reach_of
from clc_ros.routing.decision import Request
from clc_ros.routing.history import SETTLING, History
from clc_ros.sim.conditions import USUAL
from clc_ros.skills.registry import Registry
from clc_ros.skills.skill import Skill

_FAILURES_IN_A_ROW = 2
_UNSTABLE_CHANGES = 2
_NEAR_THE_PATH = 4.0  # In units of the robot's reach.
_NAMES = (
    "match",
    "standing",
    "approval",
    "preconditions",
    "range",
    "novelty",
    "latency",
    "recent_failures",
    "motion",
    "stability",
)
_PASSED = {name: Check(name=name, passed=True) for name in _NAMES}


@dataclass(frozen=True)
class Standing:
    """What the registry says of a card, under one envelope and one map."""

    blockers: list[str]  # Its state, its grade against its risk, its permissions, its evidence.
    needs_approval: bool  # Of each run.
    rehearsable: bool  # It is verified, and only waits for a person.

    @classmethod
    def of(cls, card: Card, registry: Registry, envelope: str, world: World) -> "Standing":
        blockers = registry.blockers(card, envelope, world, "anyone")
        needs_approval = registry.blockers(card, envelope, world) != blockers
        rehearsable = card.state == "tested" and card.verified_under(envelope)
        return cls(blockers, needs_approval, rehearsable)


@dataclass(frozen=True)
class Situation:
    request: Request
    task: Task
    moves: list[Move]
    rules: Rules
    history: History
    rehearsal: bool

    @cached_property
    def values(self) -> dict[str, Value | Position]:
        return {**self.request.conditions, **self.task.arguments, START: self.task.start}

    def weigh(self, skill: Skill, standing: Standing, pace: float) -> tuple[Weighed, Plan]:
        """The plan is empty unless every check has passed."""
        card, request = skill.card, self.request
        waived = self.rehearsal and bool(request.skill)
        unapproved = standing.needs_approval and not (request.approved_by.strip() or waived)
        found = {
            "match": card.mismatch(self.task),
            "standing": "" if waived and standing.rehearsable else "; ".join(standing.blockers),
            "approval": "each of its runs needs a person's approval" if unapproved else "",
            "preconditions": card.outside(self.values, set(ROLES) - {"parameter"}),
            "range": card.outside(self.values, {"parameter"}),
            "novelty": self._novelty(card),
            "latency": _too_slow(card, request.latency),
            "recent_failures": self._recent_failures(card),
        }
        plan: Plan = []
        if not any(problem for name, problem in found.items() if name != "approval"):
            try:
                plan = skill.plan(self.task, self.moves, self.rules, pace)
                found |= {"motion": "", "stability": self._instability(plan)}
            except PlanningError as refusal:
                found["motion"] = str(refusal)
        checks = [
            Check(name=name, passed=False, detail=problem) if problem else _PASSED[name]
            for name, problem in found.items()
        ]
        return Weighed(skill=card.label, checks=checks), [] if any(found.values()) else plan

    def _novelty(self, card: Card) -> str:
        """What its ranges do not speak of, and its verification never met."""
        if held := set(self.task.holding):
            held -= {name for s in card.definition.steps if s.action for name in s.action.release}
        if held:
            return f"it was never verified while holding {', '.join(sorted(held))}"
        for name, value in self.request.conditions.items():
            if name not in USUAL or (name in card.variables and card.variables[name].bounded):
                continue
            usual = card.expects.get(name, USUAL[name])
            runs = card.verification.runs if card.verification else []
            met = {usual, *(each.conditions.get(name, usual) for each in runs)}
            # A battery that no probe varied is left to the reflex, or no flight could use a skill.
            if value < min(met) < usual if name == "battery" else value > max(met):
                return f"{name} {value:g} is harsher than any that it has met"
        return ""

    def _recent_failures(self, card: Card) -> str:
        runs = [
            each
            for each in reversed(self.history.recent())
            if each.skill and each.skill == card.label and each.outcome != "interrupted"
        ]
        failed = list(itertools.takewhile(lambda each: each.outcome == "failed", runs))
        if len(failed) < _FAILURES_IN_A_ROW:
            return ""
        return f"its last {len(failed)} runs failed, the latest with: {failed[0].failure}"

    def _instability(self, plan: Plan) -> str:
        changes = self.history.changes()
        if len(changes) < _UNSTABLE_CHANGES:
            return ""
        points, near = free_points(plan, self.rules), _NEAR_THE_PATH * reach_of(self.rules)
        count = 0
        for shapes in changes:
            changed = World.model_construct(shapes={str(i): each for i, each in enumerate(shapes)})
            count += bool((changed.distance(points, False) < near).any())
        if count < _UNSTABLE_CHANGES:
            return ""
        return f"the map has changed {count} times beside its path in the last {SETTLING:g} s"


def _too_slow(card: Card, latency: str) -> str:
    return f"its latency class is {card.latency}, not {latency}" if card.latency < latency else ""
