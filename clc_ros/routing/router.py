import time
import uuid
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from clc_ros.core.episode import Mode, TaskRecord, TaskState
from clc_ros.core.errors import InputError, choices
from clc_ros.core.plan import Move, Plan, PlanningError
from clc_ros.core.schema import Array
from clc_ros.core.task import Task
from clc_ros.core.task_type import TaskType
from clc_ros.core.world import Shape, World
from clc_ros.execution.executor import Executor
from clc_ros.planning import planner
from clc_ros.planning.robots import rules_of, space_of
from clc_ros.reflex.envelope import Envelope
from clc_ros.reflex.robots import AnyEnvelope
from clc_ros.skills.skill import Skill
from clc_ros.store import Store

STATE_PERIOD = 0.099  # s between two reports of a task's state


@dataclass(frozen=True)
class Request:
    """A task type, or the name of a skill to call with no fallback."""

    type: str
    arguments: Mapping[str, Any]
    skill: str = ""


@dataclass(frozen=True)
class Decision:
    task: Task
    mode: Mode
    reason: str
    plan: Plan  # Empty if the task is refused.
    skill: str | None
    milliseconds: float  # From the request to a checked plan.

    def state(self, executor: Executor) -> TaskState:
        return TaskState(
            task=self.task.name,
            mode=self.mode,
            skill=self.skill,
            step=executor.label,
            progress=executor.progress,
            straying=executor.straying,
        )

    def record(self, executor: Executor | None, began: float, ended: float) -> TaskRecord:
        return TaskRecord(
            id=uuid.uuid4().hex,
            task=self.task,
            mode=self.mode,
            reason=self.reason,
            skill=self.skill,
            decision_ms=self.milliseconds,
            ok=executor is not None and not executor.failure,
            failure=executor.failure if executor else self.reason,
            unmet=executor is not None and executor.unmet,
            worst_error=executor.worst_error if executor else 0.0,
            began=began,
            ended=ended,
            moves=executor.moves if executor else [],
            interventions=executor.interventions if executor else [],
            results=executor.results if executor else [],
            tool_path=executor.tool_path() if executor else [],
        )


class Router:
    """A verified skill where one covers the task, and otherwise the interpreter."""

    def __init__(
        self,
        store: Store,
        envelope: AnyEnvelope,
        world: World,
        task_types: Mapping[str, TaskType],
        seed: int = 0,
        rehearsal: bool = False,
        actions: Collection[str] = (),
    ) -> None:
        """In a `rehearsal` no robot can move, so a skill that is only tested may be called.

        `actions` are the names that the profile binds.
        """
        self._store, self._world, self._task_types = store, world, task_types
        self._seed, self._rehearsal, self._actions = seed, rehearsal, actions
        self._skills: dict[str, Skill] = {}
        self._card_count = 0
        self.set_envelope(envelope)

    def set_envelope(self, envelope: AnyEnvelope) -> None:
        world = self._world
        if (
            isinstance(envelope, Envelope)
            and abs(world.ground - envelope.column.ground) > envelope.column.roughness
        ):
            raise InputError(
                f"the world's ground is at {world.ground:g} m, but the envelope's column.ground is "
                f"{envelope.column.ground:g} m, so the reflex would not let the drone land"
            )
        self.rules = rules_of(envelope)
        self._envelope = envelope.digest()

    def refresh(self) -> None:
        """Load what has been learned since the last call."""
        count = self._store.shelf.changes()
        if count != self._card_count:
            self._skills = {card.name: Skill(card) for card in self._store.cards()}
            self._card_count = count

    def decide(
        self, request: Request, position: Array, holding: Mapping[str, Shape] | None = None
    ) -> Decision:
        """Raises InputError for a request that is no task. An arm may be `holding` objects."""
        began = time.perf_counter()
        self.refresh()
        task, skills = self._bind(request, position, holding)

        def decided(mode: Mode, reason: str, plan: Plan, skill: str | None = None) -> Decision:
            return Decision(task, mode, reason, plan, skill, 1e3 * (time.perf_counter() - began))

        try:
            moves = space_of(self.rules).expand(task)
        except PlanningError as refusal:
            return decided("refused", f"there is no safe plan: {refusal}", [])
        refusals = []
        for skill in skills:
            label = skill.card.label
            try:
                plan = self._plan_with(skill, task, moves, by_name=bool(request.skill))
                return decided("skill", f"{label} covers this task", plan, label)
            except PlanningError as refusal:
                refusals.append(f"{label}: {refusal}")
        reason = "; ".join(refusals) or "no skill is known for this task"
        if request.skill:
            return decided("refused", reason, [])
        try:
            self._seed += 1
            return decided(
                "interpreter", reason, planner.plan(moves, self._world, self.rules, self._seed)
            )
        except PlanningError as refusal:
            return decided("refused", f"there is no safe plan: {refusal}", [])

    def _bind(
        self, request: Request, position: Array, holding: Mapping[str, Shape] | None
    ) -> tuple[Task, list[Skill]]:
        if request.skill:
            if request.skill not in self._skills:
                raise InputError(
                    f"there is no skill {request.skill!r}; {choices(request.skill, self._skills)}"
                )
            skills = [self._skills[request.skill]]
            name, definition = skills[0].card.task_type, skills[0].card.definition
        else:
            name = request.type
            if name not in self._task_types:
                raise InputError(
                    f"there is no task type {name!r}; {choices(name, self._task_types)}"
                )
            definition = self._task_types[name]
            skills = [each for each in self._skills.values() if each.card.task_type == name]
        for action in definition.actions:
            if action not in self._actions:
                raise InputError(
                    f"the profile binds no action {action!r}; {choices(action, self._actions)}"
                )
        task = Task.bind(name, definition, request.arguments, position, self._world, holding)
        return task, skills

    def _plan_with(self, skill: Skill, task: Task, moves: list[Move], by_name: bool) -> Plan:
        card = skill.card
        if not card.in_force and not (self._rehearsal and by_name):
            raise PlanningError(
                f"its risk is {card.definition.risk}, so it runs only in the sandbox"
            )
        if not card.verified_under(self._envelope):
            raise PlanningError("it was verified under another envelope")
        return skill.plan(task, moves, self.rules)
