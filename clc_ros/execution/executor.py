import math

import numpy as np

from clc_ros.core.episode import STOPPED_BY_REFLEX, ActionResult, FlownMove
from clc_ros.core.plan import Move, Plan, Segment
from clc_ros.core.robot import PERSON, Command, ReflexReport, State
from clc_ros.core.rules import FlightRules
from clc_ros.core.task import Task
from clc_ros.core.tool import ToolState
from clc_ros.execution.actions import ActionRun, Performer
from clc_ros.execution.follower import Follower
from clc_ros.execution.pilot import Pilot
from clc_ros.execution.postconditions import unmet
from clc_ros.planning.arm.moves import tool_after
from clc_ros.planning.robots import Rules

PATIENCE = 10.0  # s without progress before a task fails
_NEVER_RESUMED = ("emergency_stop", "clock", "position_jump")  # Nor is any that latches.
_STATE_PERIOD = 0.039  # s, at least, between the kept states
_TOOL_PERIOD = 0.1  # s between the kept points of an arm's tool path

STOP = Command(np.zeros(3))  # For a drone.


class Executor:
    """Turns a plan into commands, one for each state. It never sleeps and never retries."""

    def __init__(
        self, task: Task, plan: Plan, rules: Rules, performer: Performer | None = None
    ) -> None:
        """A plan with named actions needs a `performer` that has them."""
        self._task, self._plan, self._rules, self._performer = task, plan, rules, performer
        self._follower: Follower | None = None
        self._action: ActionRun | None = None
        self._waiting_since: float | None = None
        self._states: list[State] = []
        self._holding = task.holding
        self.moves: list[FlownMove] = []
        self.results: list[ActionResult] = []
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

    @property
    def straying(self) -> float:
        """The error from the plan, as a share of what a verified skill may have."""
        return self._follower.error / self._rules.tracking.stray if self._follower else 0.0

    @property
    def unmet(self) -> bool:
        return bool(self.failure) and len(self.moves) == len(self._plan)

    @property
    def stop(self) -> Command:
        """An arm keeps what it holds, and may touch nothing more."""
        if isinstance(self._rules, FlightRules):
            return STOP
        return Command(np.zeros(len(self._task.start)), tool=ToolState(attached=self._holding))

    def tool_path(self) -> list[tuple[float, float, float, float]]:
        """Empty for a drone."""
        if isinstance(self._rules, FlightRules):
            return []
        kept = {round(state.t / _TOOL_PERIOD): state for state in self._states}.values()
        rows = [(each.t, *self._rules.kinematics.tool(each.position)[0]) for each in kept]
        return list(map(tuple, np.round(rows, 4).tolist()))

    def abort(self, reason: str) -> Command:
        if not self.finished:
            self.finished, self.failure = True, reason
            self._end_action()
        return self.stop

    def step(self, state: State, reflex: ReflexReport) -> Command:
        if self.finished:
            return self.stop
        causes = reflex.interventions
        self.interventions += [cause for cause in causes if cause not in self.interventions]
        if problem := self._problem(state, reflex, causes):
            return self.abort(problem)
        if not self._states or abs(state.t - self._states[-1].t) >= _STATE_PERIOD:
            self._states.append(state)

        segment = self._plan[len(self.moves)]
        move = segment.move
        rest = Command(np.zeros(len(state.position)), 0.0, move.phase, move.tool)
        if reflex.phase != rest.needed_phase:
            return self._await_phase(state, rest)
        self._waiting_since = None
        follower = self._follower = self._follower or self._follow(segment, state.t)
        command = follower.step(state, reflex.taken_over)
        self.worst_error = max(self.worst_error, follower.worst_error)
        if PERSON in causes or self._action:  # The one may stay, and the other has its timeout.
            follower.stalled_for = 0.0
        if follower.stalled_for > PATIENCE:
            why = reflex.causes[0] if reflex.causes else "the robot does not follow its commands"
            return self.abort(f"{move.label} made no progress for {PATIENCE:g} s: {why}")
        if self._act(move, state.t, reflex.taken_over) if move.action else follower.done:
            self._finish_move(follower, state)
        return self.stop if self.finished else command

    def _problem(self, state: State, reflex: ReflexReport, causes: tuple[str, ...]) -> str | None:
        final = (*_NEVER_RESUMED, *(reflex.latched if reflex.taken_over else ()))
        if fatal := [cause for cause in causes if cause in final]:
            return f"{STOPPED_BY_REFLEX}: {fatal[0]}"
        if not math.isfinite(state.position.sum() + state.velocity.sum() + state.yaw):
            return "the robot's state is not finite"
        away = 0.0 if self._states else math.dist(state.position, self._task.start)
        if away > self._rules.tracking.leash[1]:
            return "the robot moved while the task was being planned"
        return None

    def _follow(self, segment: Segment, t: float) -> Follower:
        if isinstance(self._rules, FlightRules):
            return Pilot(segment, self._rules, t)
        return Follower(segment, self._rules.tracking, t)

    def _await_phase(self, state: State, request: Command) -> Command:
        if self._waiting_since is None:
            self._waiting_since = state.t
        if state.t - self._waiting_since > PATIENCE:
            wanted = (
                "take on the tool's state" if request.tool else f"enter the {request.phase} phase"
            )
            return self.abort(f"the reflex did not {wanted}")
        return request

    def _act(self, move: Move, t: float, stopped: bool) -> bool:
        """Whether the move's action has succeeded. None begins during a stop."""
        assert move.action is not None
        if self._action is None:
            if stopped:
                return False
            if self._performer is None or move.action.name not in self._performer.actions:
                self.abort(f"no profile binds the action {move.action.name}")
                return False
            self._holding = move.tool.attached if move.tool else {}
            self._action = ActionRun(self._performer, move.action.name, t)
        outcome = self._action.step(t, stopped)
        if outcome is None:
            return False
        if outcome.failure:
            self.abort(outcome.failure)
            return False
        self._end_action()
        self._holding = tool_after(move).attached if move.tool else {}
        self.results.append(ActionResult(action=move.action.name, result=outcome.result))
        return True

    def _end_action(self) -> None:
        if self._action and self._performer:
            self._performer.end()
        self._action = None

    def _finish_move(self, follower: Follower, state: State) -> None:
        move, self._follower = follower.move, None
        self.moves.append(
            FlownMove(
                kind=move.kind,
                start=tuple(move.start.tolist()),
                goal=tuple(move.goal.tolist()),
                axis=move.axis,
                began=follower.began,
                ended=follower.ended,
                error=round(follower.mean_error, 5),
            )
        )
        if len(self.moves) == len(self._plan):
            self.finished = True
            flown = np.array([each.position for each in self._states])
            self.failure = unmet(self._task, self._rules, flown, state) or ""
