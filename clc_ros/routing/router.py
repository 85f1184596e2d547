"""The decision: a skill, an interpreter, the reflex, a question or a refusal. It runs nothing."""

import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from clc_ros.core.episode import Mode
from clc_ros.core.errors import InputError
from clc_ros.core.plan import Move, Plan, PlanningError
from clc_ros.core.policy import Policy
from clc_ros.core.routing import Routing, Weighed
from clc_ros.core.schema import Array
from clc_ros.core.task import Task
from clc_ros.core.task_type import TaskType
from clc_ros.core.world import Shape, World
from clc_ros.planning.robots import rules_of, space_of
from clc_ros.reflex.envelope import Envelope
from clc_ros.reflex.robots import AnyEnvelope
from clc_ros.routing import gate
from clc_ros.routing.binding import Binder
from clc_ros.routing.checks import Situation
from clc_ros.routing.deciding import Deciding, Thinking
from clc_ros.routing.decision import Decision, Request
from clc_ros.routing.history import History, failure_of
from clc_ros.routing.interpreters import Answer, Problem, Question, Vocabulary
from clc_ros.routing.interpreters.choice import Connect, interpreters_of
from clc_ros.routing.repertoire import Repertoire
from clc_ros.routing.settings import RouterSettings
from clc_ros.skills.registry import Registry
from clc_ros.store import Store
from clc_ros.store.attempts import AttemptLog


@dataclass
class _Case:
    """One request on its way to a decision."""

    request: Request
    task: Task
    began: float
    routing: dict[str, Any]
    dry: bool

    def decided(self, mode: Mode, reason: str, at: float | None = None, **more: Any) -> Decision:
        request = self.request
        routing = Routing.model_validate(
            {"latency": request.latency, "text": request.text, "approved_by": request.approved_by}
            | self.routing
        )
        fields = {"plan": [], "skill": None, "conditions": request.conditions, **more}
        milliseconds = 1e3 * ((at or time.perf_counter()) - self.began)
        return Decision(
            self.task, mode, reason, milliseconds=milliseconds, routing=routing, **fields
        )

    def declined(self, mode: Mode, reason: str) -> Deciding:
        """There is no time to ask about an urgent task, nor to leave it undecided."""
        if self.request.urgent:
            mode, reason = "reflex", f"the task is urgent, so the robot holds: {reason}"
        return Deciding(self.decided(mode, reason))


class Router:
    def __init__(
        self,
        store: Store,
        envelope: AnyEnvelope,
        world: World,
        task_types: Mapping[str, TaskType],
        seed: int = 0,
        rehearsal: bool = False,
        actions: Collection[str] = (),
        *,
        settings: RouterSettings | None = None,
        policy: Policy | None = None,
        connect: Connect | None = None,
        clock: Callable[[], float] = time.time,
    ) -> None:
        """In a `rehearsal` no robot can move, so a skill that is only tested may be called.

        `actions` are the names that the profile binds. `connect` reaches a ROS action server.
        """
        self.world, self.settings = world, settings or RouterSettings()
        self.registry = Registry(store, policy or Policy())
        self._effort = partial(store.ledger.effort, envelope.robot)
        self._seed, self._rehearsal = seed, rehearsal
        self._repertoire = Repertoire(store, self.registry, task_types)
        self._binder = Binder(task_types, self._repertoire.card, actions)
        self._history = History(AttemptLog(store.database), clock, rehearsal)
        self._planner, self._reader = interpreters_of(self.settings, connect)
        self.set_envelope(envelope)

    def set_envelope(self, envelope: AnyEnvelope) -> None:
        world = self.world
        if (
            isinstance(envelope, Envelope)
            and abs(world.ground - envelope.column.ground) > envelope.column.roughness
        ):
            raise InputError(
                f"the world's ground is at {world.ground:g} m, but the envelope's column.ground is "
                f"{envelope.column.ground:g} m, so the reflex would not let the drone land"
            )
        self.envelope, self.rules, self._envelope = envelope, rules_of(envelope), envelope.digest()
        self._repertoire.judge_under(self._envelope, world)

    def set_world(self, world: World) -> None:
        self._history.map_changed(self.world, world)
        self.world = world
        self._repertoire.judge_under(self._envelope, world)

    def refresh(self) -> None:
        """Loads what has been learned. Calling it when idle keeps that work out of a decision."""
        self._repertoire.refresh()

    def check(self, plan: Plan) -> str | None:
        """Why the plan must not be run in the present map; None if it may be."""
        space = space_of(self.rules)
        found = (space.objection(each.move, each.trajectory, self.world) for each in plan)
        return next(filter(None, found), None)

    def validate(self, request: Request, complete: bool = False) -> None:
        """Raises InputError for a request that is no task, wherever the robot may then be.

        One that must be `complete` cannot leave an argument to be asked for.
        """
        self.refresh()
        _, question = self._binder.bind(request, np.zeros(3), self.world, None)
        if complete and question:
            raise InputError(question)

    def decide(
        self, request: Request, position: Array, holding: Mapping[str, Shape] | None = None
    ) -> Decision:
        return self.begin(request, position, holding).wait()

    def begin(
        self,
        request: Request,
        position: Array,
        holding: Mapping[str, Shape] | None = None,
        dry: bool = False,
    ) -> Deciding:
        """Never waits for an interpreter. A `dry` decision is only for show, and leaves no trace.

        Raises InputError for a request that is no task. An arm may be `holding` objects.
        """
        began = time.perf_counter()
        self.refresh()
        task, question = self._binder.bind(request, position, self.world, holding)
        case = _Case(request, task, began, {"envelope": self._envelope}, dry)
        if question:
            return case.declined("ask", question)
        if request.text and not request.rest:
            return self._interpret(case, [], "a sentence needs an interpreter")
        case.routing["permissions"] = task.definition.permissions
        if request.rest:
            return self._interpret(case, request.rest.moves, "the rest of a task is planned anew")
        try:
            moves = space_of(self.rules).expand(task)
        except PlanningError as refusal:
            return case.declined("refused", f"there is no safe plan: {refusal}")
        if request.without_skills:
            return self._interpret(case, moves, "it falls back from a skill")
        return self._with_skills(case, moves)

    def note(
        self,
        decision: Decision,
        position: Array,
        done: int,
        failure: str = "",
        causes: Collection[str] = (),
        interrupted: bool = False,
    ) -> None:
        """The decision's plan has ended after `done` moves, with these causes in the reflex.

        An `interrupted` one was stopped from outside, which says nothing about the plan.
        """
        if not decision.plan:
            return
        outcome: dict[str, Any] = {"outcome": "interrupted" if interrupted else "done"}
        if failure and not interrupted:
            outcome = failure_of(decision, self.rules, position, done, failure, causes)
        self._history.ended(decision, outcome)

    def _with_skills(self, case: _Case, moves: list[Move]) -> Deciding:
        request = case.request
        situation = Situation(request, case.task, moves, self.rules, self._history, self._rehearsal)
        weighed, unlisted, card, plan = self._repertoire.choose(situation)
        case.routing |= {"candidates": weighed, "unlisted": unlisted}
        if card:
            case.routing["fallback"] = "hold" if request.skill or request.urgent else "interpreter"
            case.routing["pace"] = card.pace * self.registry.pace(card)
            case.routing["skill_approved_by"] = card.approval.by if card.approval else ""
            reason = f"{card.label} covers this task"
            return Deciding(case.decided("skill", reason, plan=plan, skill=card.label, card=card))
        for each in weighed:
            if [check.name for check in each.failed] == ["approval"]:
                return case.declined("ask", f"who approves this run of the critical {each.skill}?")
        reason = "; ".join(map(_why_not, weighed[:3])) or "no skill is known for this task"
        if request.skill:
            return case.declined("refused", reason)
        return self._interpret(case, moves, reason)

    def _interpret(self, case: _Case, moves: list[Move], reason: str) -> Deciding:
        text = "" if case.request.rest else case.request.text
        interpreter = self._reader if text else self._planner
        if case.request.urgent:
            return case.declined("reflex", reason)
        if interpreter is None:
            return case.declined(
                "refused", "no interpreter reads sentences; set the router's language_model.url"
            )
        hint = None
        if self.settings.gate:
            hint = gate.hint_for(self._history.recent(), moves, self.world.name, self.rules)
        case.routing |= {"interpreter": interpreter.name, "hint": hint}
        seed = self._seed + 1
        self._seed += not case.dry
        problem = Problem(
            task=case.task,
            moves=moves,
            rules=self.rules,
            hint=hint,
            seed=seed,
            effort=self._effort(),
            deadline=time.monotonic() + self.settings.deadline,
            text=text,
            vocabulary=self._vocabulary() if text else None,
        )
        return Thinking(interpreter, problem, partial(self._conclude, case, problem, reason))

    def _vocabulary(self) -> Vocabulary:
        return Vocabulary.of(self._binder.types, self._repertoire.callable(), self._binder.actions)

    def _conclude(
        self, case: _Case, problem: Problem, reason: str, answer: Answer | PlanningError, at: float
    ) -> Decision:
        if isinstance(answer, list) and (stale := self._stale(problem, answer)):
            answer = PlanningError(stale)
        if isinstance(answer, PlanningError):
            why = str(answer) if problem.text else f"there is no safe plan: {answer}"
            decision = case.decided("refused", why, at)
        elif isinstance(answer, Question):
            decision = case.decided("ask", answer.text, at)
        elif isinstance(answer, list):
            case.task = case.task.model_copy(update={"world": self.world})
            decision = case.decided("interpreter", reason, at, plan=answer)
        else:
            latency, conditions = case.request.latency, case.request.conditions
            requests = [replace(r, latency=latency, conditions=conditions) for r in answer.requests]
            decision = case.decided("interpreter", reason, at, requests=requests)
        if not case.dry:
            self._history.called(decision)
        return decision

    def _stale(self, problem: Problem, plan: Plan) -> str | None:
        if problem.rules is not self.rules:
            return "the envelope changed while the task was being planned"
        if problem.task.world is not self.world and (objection := self.check(plan)):
            return f"the map changed while the task was being planned, and {objection}"
        return None


def _why_not(candidate: Weighed) -> str:
    return f"{candidate.skill}: {candidate.failed[0].detail}"
