"""Serves `run_task`: decides, and runs the plan through the reflex, one command for each state."""

import json
import math
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from clc.action import RunTask
from clc.msg import ReflexStatus
from clc.msg import TaskRecord as TaskRecordMessage
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.task import Future
from std_msgs.msg import String

from clc_ros.core import yaml_file
from clc_ros.core.episode import TaskRecord, TaskState
from clc_ros.core.errors import InputError, UnavailableError
from clc_ros.core.policy import Policy
from clc_ros.core.robot import Command, State
from clc_ros.core.task_type import load_task_types
from clc_ros.core.tool import ToolState
from clc_ros.execution.executor import PATIENCE, Executor
from clc_ros.nodes import messages
from clc_ros.nodes.actions import RosActions
from clc_ros.nodes.ports import ArmPort, DronePort
from clc_ros.nodes.routing import ActionInterpreter, RouteService
from clc_ros.nodes.runtime import StackNode
from clc_ros.reflex.arm import ArmEnvelope
from clc_ros.reflex.robots import AnyEnvelope
from clc_ros.routing.deciding import Deciding
from clc_ros.routing.router import STATE_PERIOD, Decision, Request, Router
from clc_ros.routing.settings import RouterSettings
from clc_ros.store import Store

_FEEDBACK_PERIOD = 0.2  # s of wall time
_FRESH = 2.0  # s of wall time


@dataclass
class _Run:
    goal: Any
    decision: Decision
    executor: Executor
    done: Any
    fed_back_at: float = 0.0
    stated_at: float = -math.inf  # On the robot's clock.


class RouterNode(StackNode):
    # These exist once there is an envelope, and the state once the robot has been heard.
    _router: Router
    _port: DronePort | ArmPort
    _state: State

    def __init__(self, name: str, parameter_files: list[Path]) -> None:
        super().__init__(name, parameter_files)
        setup = self.setup()
        self._store = Store(setup.store)
        self._world, self._task_types = setup.load_world(), load_task_types(setup.tasks)
        try:
            simulated = self.option("simulated", False) is True
            self._actions = RosActions(self, setup.load_profile().actions, simulated)
        except InputError as error:
            raise InputError(f"{setup.profile}: {error}") from None
        self._heard_at = {"reflex/status": -math.inf}
        self._status: Any = None
        self._busy = False
        self._run: _Run | None = None
        self._tick: Any = None  # A future that the next turn of the timer completes.
        self._owed: ToolState | None = None  # A task's last, until it is seen to be in force.
        self._unready = ""
        if self.option("needs_engage", False) is True:
            self._unready = "the autopilot's node has not reported"
            self.create_subscription(String, "robot/unready", self._on_unready, messages.LATEST)
        self._has_robot = False
        self._settings = self.settings(RouterSettings, "router")
        self._policy = Policy.from_yaml(setup.config)
        RouteService(self, self._route)
        self.follow_envelope(self._use, at_once=True)

        self._phases = self.create_publisher(String, "reflex/phase", 1)
        self._states = self.create_publisher(String, "task_state", 10)
        self._records = self.create_publisher(TaskRecordMessage, "task_records", messages.LATCHED)
        self.create_subscription(
            ReflexStatus, "reflex/status", self._on_status, messages.best_effort(20)
        )
        self.create_timer(0.1, self._watch, clock=Clock(clock_type=ClockType.STEADY_TIME))
        self._server = ActionServer(
            self,
            RunTask,
            "run_task",
            self._execute,
            goal_callback=self._accept,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            callback_group=ReentrantCallbackGroup(),
        )

    def close(self) -> None:
        if self._run:
            self._send(self._run.executor.abort("the router was shut down"))
        self._server.destroy()
        self._actions.close()
        self._store.close()

    def _use(self, envelope: AnyEnvelope) -> None:
        if self._has_robot:
            return self._router.set_envelope(envelope)
        seed, actions = self.option("seed", 0), self._actions.actions
        self._router = Router(
            self._store,
            envelope,
            self._world,
            self._task_types,
            seed,
            actions=actions,
            settings=self._settings,
            policy=self._policy,
            connect=partial(ActionInterpreter, self),
        )
        if isinstance(envelope, ArmEnvelope):
            self._port = ArmPort(self, envelope.arm.joints, self._on_state)
        else:
            self._port = DronePort(self, self._on_state)
        self._heard_at = {self._port.topic: -math.inf} | self._heard_at
        self._has_robot = True
        return None

    def _route(self, request: Request) -> Deciding:
        if not self._has_robot or self._port.topic == self._silent(_FRESH):
            raise UnavailableError("the robot has not been heard, so its position is not known")
        holding = self._port.tool.attached if self._port.tool else None
        return self._router.begin(request, self._state.position, holding, dry=True)

    def _accept(self, _: Any) -> Any:
        busy, self._busy = self._busy, True
        return GoalResponse.REJECT if busy else GoalResponse.ACCEPT

    async def _execute(self, goal: Any) -> Any:
        try:
            record = await self._carry_out(goal)
        except (InputError, UnavailableError) as error:
            goal.abort()
            mode = "invalid" if isinstance(error, InputError) else "refused"
            return RunTask.Result(mode=mode, reason=str(error), failure=str(error))
        finally:
            self._busy = False
        self._records.publish(TaskRecordMessage(json=record.model_dump_json()))
        self._states.publish(String(data=TaskState().model_dump_json()))
        if record.ok:
            goal.succeed()
        elif goal.is_cancel_requested:
            goal.canceled()
        else:
            goal.abort()
        fields = record.model_dump(include={"ok", "mode", "reason", "failure", "decision_ms"})
        results = json.dumps([each.model_dump() for each in record.results])
        return RunTask.Result(skill=record.skill or "", results=results, **fields)

    async def _carry_out(self, goal: Any) -> TaskRecord:
        arguments = yaml_file.parse(goal.request.arguments, "arguments").data or {}
        if not isinstance(arguments, dict):
            raise InputError("arguments must be a mapping, such as {height: 2}")
        # A stack that has only just started has yet to hear its robot.
        deadline = time.monotonic() + PATIENCE
        while (
            (obstacle := self._not_ready())
            and time.monotonic() < deadline
            and not goal.is_cancel_requested
        ):
            self._tick = Future(executor=self.executor)
            await self._tick
        if obstacle:
            raise UnavailableError(obstacle)

        state = self._state
        request = Request(goal.request.type, arguments, goal.request.skill)
        holding = self._port.tool.attached if self._port.tool else None
        decision = self._router.decide(request, state.position, holding)
        self._heard_at = dict.fromkeys(self._heard_at, time.monotonic())  # It was not listening.
        if not decision.plan:
            return decision.record(None, state.t, state.t)
        executor = Executor(decision.task, decision.plan, self._router.rules, self._actions)
        self._run = _Run(goal, decision, executor, Future(executor=self.executor))
        await self._run.done
        return decision.record(executor, state.t, self._state.t)

    def _not_ready(self) -> str | None:
        if self._unready or not self._has_robot:
            return self._unready or "nothing arrives on reflex/envelope"
        if silent := self._silent(_FRESH):
            return f"nothing arrives on {silent}"
        state, at_rest = self._state, 1.7 * self._router.rules.tracking.at_rest
        if not (abs(state.position) < 1e7).all() or not math.hypot(*state.velocity) < at_rest:
            return "the robot is not at rest at a known position"
        if self._owed or (self._port.tool and self._port.tool.phase != self._status.phase):
            return "it is not known what the arm holds"
        report = messages.reflex_report(self._status)
        if "clock" in report.causes:
            return "the reflex reports a clock fault"
        if report.missing_inputs:
            return f"the reflex reports {report.missing_inputs[0]}"
        return None

    def _silent(self, seconds: float) -> str | None:
        return next(
            (topic for topic, at in self._heard_at.items() if time.monotonic() - at > seconds), None
        )

    def _on_status(self, status: Any) -> None:
        self._status, self._heard_at["reflex/status"] = status, time.monotonic()
        if self._run and status.latched:  # However soon it is reset.
            self._step(self._run)

    def _on_state(self, state: State) -> None:
        self._state, self._heard_at[self._port.topic] = state, time.monotonic()
        if self._run:
            self._step(self._run)

    def _on_unready(self, message: Any) -> None:
        self._unready = message.data
        if self._run and self._unready:
            self._run.executor.abort(self._unready)
            self._step(self._run)

    def _watch(self) -> None:
        if self._tick and not self._tick.done():
            self._tick.set_result(None)
        if run := self._run:
            if silent := self._silent(PATIENCE):
                run.executor.abort(f"nothing arrives on {silent}")
            if run.executor.finished or run.goal.is_cancel_requested:
                self._step(run)
        elif self._owed and self._owed.phase != self._status.phase:
            self._phases.publish(String(data=self._owed.model_dump_json()))
        elif self._has_robot:
            self._owed = None
            self._router.refresh()

    def _step(self, run: _Run) -> None:
        if run.goal.is_cancel_requested:
            run.executor.abort("cancelled")
        report = messages.reflex_report(self._status)
        self._send(command := run.executor.step(self._state, report))
        if abs(self._state.t - run.stated_at) >= STATE_PERIOD:
            run.stated_at = self._state.t
            self._states.publish(String(data=run.decision.state(run.executor).model_dump_json()))
        if run.executor.finished:
            self._run, self._owed = None, command.tool
            run.done.set_result(None)
        elif time.monotonic() - run.fed_back_at > _FEEDBACK_PERIOD:
            run.fed_back_at = time.monotonic()
            feedback = RunTask.Feedback(
                mode=run.decision.mode, step=run.executor.label, progress=run.executor.progress
            )
            feedback.reflex = ", ".join(report.interventions)
            run.goal.publish_feedback(feedback)

    def _send(self, command: Command) -> None:
        if command.needed_phase != self._status.phase:
            text = command.tool.model_dump_json() if command.tool else command.phase
            self._phases.publish(String(data=text))
        self._port.send(command)


NODE = RouterNode
