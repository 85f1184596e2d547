import math

import numpy as np

from clc_ros.core.episode import FlownMove
from clc_ros.core.plan import Plan
from clc_ros.core.robot import Command, ReflexReport, State
from clc_ros.core.rules import FlightRules
from clc_ros.core.schema import Array, as_point
from clc_ros.core.task import Task
from clc_ros.execution.follower import Follower
from clc_ros.execution.postconditions import unmet

PATIENCE = 10.0  # s without progress before a task fails
_START_TOLERANCE = 1.0  # m
_NEVER_RESUMED = ("emergency_stop", "clock", "position_jump")  # Nor is any that latches.

STOP = Command(np.zeros(3))


class Executor:
    """Turns a plan into commands, one for each state. It never sleeps and never retries."""

    def __init__(self, task: Task, plan: Plan, rules: FlightRules) -> None:
        self._task, self._plan, self._rules = task, plan, rules
        self._follower: Follower | None = None
        self._waiting_since: float | None = None
        self._flown: list[Array] = []
        self.moves: list[FlownMove] = []
        self.interventions: list[str] = []
        self.worst_error = 0.0
        self.finished = False
        self.failure = ""

    @property
    def label(self) -> str:
        return self._plan[min(len(self.moves), len(self._plan) - 1)].move.label

    @property
    def progress(self) -> float:
        partial = self._follower.progress if self._follower else 0.0
        return (len(self.moves) + partial) / len(self._plan)

    def abort(self, reason: str) -> Command:
        if not self.finished:
            self.finished, self.failure = True, reason
        return STOP

    def step(self, state: State, reflex: ReflexReport) -> Command:
        if self.finished:
            return STOP
        causes = reflex.interventions
        self.interventions += [cause for cause in causes if cause not in self.interventions]
        final = (*_NEVER_RESUMED, *(reflex.latched if reflex.taken_over else ()))
        if fatal := [cause for cause in causes if cause in final]:
            return self.abort(f"stopped by the reflex: {fatal[0]}")
        if not math.isfinite(state.position.sum() + state.velocity.sum() + state.yaw):
            return self.abort("the odometry is not finite")
        if not self._flown and math.dist(state.position, self._task.start) > _START_TOLERANCE:
            return self.abort("the robot moved while the task was being planned")
        self._flown.append(state.position)

        segment = self._plan[len(self.moves)]
        if reflex.phase != segment.move.phase:
            return self._await_phase(state, Command(STOP.velocity, 0.0, segment.move.phase))
        self._waiting_since = None
        follower = self._follower = self._follower or Follower(segment, self._rules, state.t)
        command = follower.step(state, reflex.taken_over)
        self.worst_error = max(self.worst_error, follower.worst_error)
        if follower.stalled_for > PATIENCE:
            why = reflex.causes[0] if reflex.causes else "the robot does not follow its commands"
            return self.abort(f"{segment.move.label} made no progress for {PATIENCE:g} s: {why}")
        if follower.done:
            self._finish_move(follower, state)
        return STOP if self.finished else command

    def _await_phase(self, state: State, request: Command) -> Command:
        if self._waiting_since is None:
            self._waiting_since = state.t
        if state.t - self._waiting_since > PATIENCE:
            return self.abort(f"the reflex did not enter the {request.phase} phase")
        return request

    def _finish_move(self, follower: Follower, state: State) -> None:
        move, self._follower = follower.move, None
        self.moves.append(
            FlownMove(
                kind=move.kind,
                start=as_point(move.start),
                goal=as_point(move.goal),
                axis=move.axis,
                began=follower.began,
                ended=follower.ended,
            )
        )
        if len(self.moves) == len(self._plan):
            self.finished = True
            self.failure = unmet(self._task, self._rules, np.array(self._flown), state) or ""
