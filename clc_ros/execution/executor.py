import math

import numpy as np

from clc_ros.core.correction import Fault, FaultCheck
from clc_ros.core.episode import STOPPED_BY_REFLEX, ActionResult, FlownMove
from clc_ros.core.plan import Move, Plan, Segment, Trajectory
from clc_ros.core.robot import PERSON, Command, ReflexReport, State
from clc_ros.core.rules import FlightRules
from clc_ros.core.task import Task
from clc_ros.core.tool import ToolState
from clc_ros.execution.actions import Actions, Performer
from clc_ros.execution.causes import final_cause, holding_cause
from clc_ros.execution.follower import Follower
from clc_ros.execution.pilot import Pilot
from clc_ros.execution.postconditions import off_goal, unmet
from clc_ros.execution.remainder import Remainder
from clc_ros.planning.arm.moves import tool_after
from clc_ros.planning.robots import Rules

PATIENCE = 10.0  # s without progress before a task fails
_STATE_PERIOD = 0.039  # s, at least, between the kept states
_TOOL_PERIOD = 0.1  # s between the kept points of an arm's tool path
_SETTLING = 3.0  # time constants of the tracking

STOP = Command(np.zeros(3))  # For a drone.


class Executor:
    """Turns a plan into commands, one for each state. It never sleeps and never retries."""

    def __init__(
        self, task: Task, plan: Plan, rules: Rules, performer: Performer | None = None
    ) -> None:
        """A plan with named actions needs a `performer` that has them."""
        self._task, self._states = task, list[State]()
        self.actions = Actions(performer, task.holding)
        self.moves: list[FlownMove] = []
        self.interventions: list[str] = []
        self.worst_error = 0.0
        self.go_on(plan, rules)

    def go_on(self, plan: Plan, rules: Rules) -> None:
        """With a plan for what is left. The postconditions are judged on all that was flown."""
        self._plan, self._rules, self._index, self._begun = plan, rules, 0, False
        self._follower: Follower | None = None
        self._waiting_since: float | None = None
        self._held_by = ("", -math.inf)
        self.fault: Fault | None = None
        self.finished = self.reached_end = False

    @property
    def failure(self) -> str:
        return self.fault.message if self.fault else ""

    @property
    def unmet(self) -> bool:
        return self.fault is not None and self.fault.check == "postcondition"

    @property
    def results(self) -> list[ActionResult]:
        return self.actions.results

    @property
    def move(self) -> Move:
        return self._plan[min(self._index, len(self._plan) - 1)].move

    @property
    def label(self) -> str:
        return self.move.label

    @property
    def left(self) -> Remainder:
        return Remainder(
            self._plan, self._index, self._follower.progress if self._follower else 0.0
        )

    @property
    def progress(self) -> float:
        return (self._index + self.left.share) / len(self._plan)

    @property
    def error(self) -> float:
        """From the plan, now."""
        return self._follower.error if self._follower else 0.0

    @property
    def straying(self) -> float:
        """The error as a share of what a verified skill may have."""
        return self.error / self._rules.tracking.stray

    @property
    def stop(self) -> Command:
        """An arm keeps what it holds, and may touch nothing more."""
        if isinstance(self._rules, FlightRules):
            return STOP
        tool = ToolState(attached=self.actions.holding)
        return Command(np.zeros(len(self._task.start)), tool=tool)

    def tool_path(self) -> list[tuple[float, float, float, float]]:
        """Empty for a drone."""
        if isinstance(self._rules, FlightRules):
            return []
        kept = {round(state.t / _TOOL_PERIOD): state for state in self._states}.values()
        rows = [(each.t, *self._rules.kinematics.tool(each.position)[0]) for each in kept]
        return list(map(tuple, np.round(rows, 4).tolist()))

    def abort(self, fault: Fault) -> Command:
        """An action that a stop does not cancel is still awaited, by `tend`."""
        if not self.finished:
            self.finished, self.fault = True, fault.model_copy(update={"step": self.label})
            self.actions.interrupt()
        return self.stop

    def note(self, reflex: ReflexReport) -> None:
        self.interventions += [c for c in reflex.interventions if c not in self.interventions]

    def tend(self, t: float) -> bool:
        """After an abort. True as an action succeeds meanwhile: it is never sent again."""
        done = bool(self.actions.running) and self.actions.step(self.move, t, stopped=True) is True
        if done:
            self._stand()
        return done

    def judge(self, task: Task, state: State) -> None:
        """At the plan's end: fails unless the postconditions of this task hold."""
        flown, goal = np.array([each.position for each in self._states]), self.move.goal
        if message := unmet(task, self._rules, flown, state):
            hopeless = unmet(task, self._rules, flown, State(state.t, goal, np.zeros_like(goal)))
            self._index, self.finished = len(self._plan) - 1, False
            self._fail("postcondition", "unachievable" if hopeless else "displaced", message)
            self._stand()

    def step(self, state: State, reflex: ReflexReport) -> Command:
        if self.finished or self._cannot_go_on(state, reflex):
            return self.stop
        if not self._states or abs(state.t - self._states[-1].t) >= _STATE_PERIOD:
            self._states.append(state)
        segment = self._plan[self._index]
        move = segment.move
        rest = Command(np.zeros(len(state.position)), 0.0, move.phase, move.tool)
        if reflex.phase != rest.needed_phase:
            return self._await_phase(state, rest)
        self._waiting_since = None
        follower = self._follower = self._follower or self._follow(segment, state.t)
        command = follower.step(state, reflex.taken_over)
        self.worst_error = max(self.worst_error, follower.worst_error)
        if PERSON in reflex.causes or self.actions.running:  # One may stay, the other times out.
            follower.stalled_for = 0.0
        if follower.stalled_for > PATIENCE:
            return self._stalled(state.t)
        done = self._act(move, state, reflex.taken_over) if move.action else follower.done
        if done:
            self._finish_move(follower, state)
        return self.stop if self.finished else command

    def _fail(self, check: FaultCheck, cause: str, message: str, **numbers: float) -> Command:
        return self.abort(
            Fault(check=check, cause=cause, message=message).model_copy(update=numbers)
        )

    def _cannot_go_on(self, state: State, reflex: ReflexReport) -> bool:
        if reflex.causes:
            self.note(reflex)
            if cause := holding_cause(reflex):
                self._held_by = cause, state.t
            if cause := final_cause(reflex):
                self._fail("stop", cause, f"{STOPPED_BY_REFLEX}: {cause}")
        if not math.isfinite(state.position.sum() + state.velocity.sum() + state.yaw):
            self._fail("stop", "state_invalid", "the robot's state is not finite")
        if not self._begun:
            self._begun = True
            if math.dist(state.position, self.move.start) > self._rules.tracking.leash[1]:
                self._fail("start", "displaced", "the robot moved while the task was being planned")
        return self.finished

    def _stalled(self, t: float) -> Command:
        cause = self._held_by[0] if t - self._held_by[1] < PATIENCE / 2 else ""
        why = cause or "the robot does not follow its commands"
        message = f"{self.label} made no progress for {PATIENCE:g} s: {why}"
        return self._fail("progress", cause or "unresponsive", message)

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
            return self._fail("progress", "phase", f"the reflex did not {wanted}")
        return request

    def _act(self, move: Move, state: State, stopped: bool) -> bool:
        """No action begins during a stop, nor away from its place."""
        if not self.actions.running and (stopped or self._displaced(move, state)):
            return False
        outcome = self.actions.step(move, state.t, stopped)
        if isinstance(outcome, Fault):
            self.abort(outcome)
        return outcome is True

    def _displaced(self, move: Move, state: State) -> bool:
        away, tracking = off_goal(move, state, self._rules), self._rules.tracking
        if displaced := away > tracking.leash[1]:
            message = f"{move.label} is {away:.2g} {tracking.unit} from its goal"
            self._fail(
                "postcondition", "displaced", message, measured=away, limit=tracking.leash[1]
            )
        return displaced

    def _finish_move(self, follower: Follower, state: State) -> None:
        move = follower.move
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
        if self._displaced(move, state):
            return self._stand()
        self._index, self._follower = self._index + 1, None
        if self._index == len(self._plan):
            self.finished = self.reached_end = True
            self.judge(self._task, state)
        return None

    def _stand(self) -> None:
        """All that is left of the present move is to be at its goal."""
        move, seconds = self.move, _SETTLING / self._rules.tracking.gain
        tool = move.tool and tool_after(move)
        wait = Move(
            "wait", move.label, move.goal, move.goal, move.speed, seconds=seconds, tool=tool
        )
        self._plan, self._follower = list(self._plan), None
        self._plan[self._index] = Segment(wait, Trajectory.still(move.goal, seconds))
