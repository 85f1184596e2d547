"""The dispatcher on the robot's topics: one command for each state, while a task runs."""

import json
import math
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from clc.msg import ReflexStatus
from clc.msg import TaskRecord as TaskRecordMessage
from std_msgs.msg import Bool, String
from std_srvs.srv import Trigger

from clc_ros.core.episode import TaskRecord, TaskState
from clc_ros.core.errors import InputError, UnavailableError
from clc_ros.core.parameters import read_parameters
from clc_ros.core.policy import Policy
from clc_ros.core.robot import Command, ReflexReport, State
from clc_ros.core.task_type import load_task_types
from clc_ros.core.tool import ToolState
from clc_ros.core.world import Shape
from clc_ros.execution.executor import PATIENCE
from clc_ros.nodes import messages, timing
from clc_ros.nodes.actions import RosActions
from clc_ros.nodes.interpreter_action import ActionInterpreter
from clc_ros.nodes.ports import ArmPort, DronePort
from clc_ros.nodes.route_service import RouteService
from clc_ros.nodes.runtime import StackNode
from clc_ros.nodes.surroundings import Surroundings
from clc_ros.nodes.task_server import TaskServer
from clc_ros.reflex.arm import ArmEnvelope
from clc_ros.reflex.robots import AnyEnvelope
from clc_ros.routing.deciding import Deciding
from clc_ros.routing.decision import STATE_PERIOD, Request
from clc_ros.routing.dispatcher import Dispatcher
from clc_ros.routing.router import Router
from clc_ros.routing.settings import RouterSettings
from clc_ros.store import Store

_FRESH = 2.0  # s of wall time
_TURN = 0.1  # s of wall time
_IDLE_PERIOD = 1.0  # s of wall time between two reports that no task runs
_NO_ENVELOPE = "nothing arrives on reflex/envelope"
_OVERRIDDEN = "a pilot has taken over: `override` is true"


class RouterNode(StackNode):
    # These exist once there is an envelope, and the last two once they have been heard.
    _router: Router
    _port: DronePort | ArmPort
    _surroundings: Surroundings
    _state: State
    _report: ReflexReport

    def __init__(self, name: str, parameter_files: list[Path]) -> None:
        super().__init__(name, parameter_files)
        setup = self.setup()
        self._store = Store(setup.store)
        self._world, self._task_types = setup.load_world(), load_task_types(setup.tasks)
        self._settings = self.settings(RouterSettings, "router")
        self._policy = read_parameters(Policy, "skill_library", self.config, self.get_namespace())
        try:
            simulated = self.option("simulated", False) is True
            self._actions = RosActions(self, setup.load_profile().actions, simulated)
        except InputError as error:
            raise InputError(f"{setup.profile}: {error}") from None
        self._dispatcher: Dispatcher | None = None
        self._heard_at = {"reflex/status": -math.inf}
        self._turned_at = time.monotonic()
        self._stated: tuple[float, TaskState] = -math.inf, TaskState()
        self._owed: ToolState | None = None  # The last asked for, until it is seen to be in force.
        self._not_ours = {"override": "", "autopilot": ""}  # Why someone else has the robot.
        if self.option("needs_engage", False) is True:
            self._not_ours["autopilot"] = "the autopilot's node has not reported"
            self.create_subscription(String, "robot/unready", self._on_unready, messages.LATEST)
        self.create_subscription(Bool, "override", self._on_override, messages.best_effort(10))
        self.follow_envelope(self._use, at_once=True)

        self._phases = self.create_publisher(String, "reflex/phase", 1)
        self._states = self.create_publisher(String, "task_state", 10)
        self._records = self.create_publisher(TaskRecordMessage, "task_records", messages.LATCHED)
        self.create_subscription(
            ReflexStatus, "reflex/status", self._on_status, messages.best_effort(20)
        )
        timing.every(self, _TURN, self._turn)
        timing.every(self, _IDLE_PERIOD, self._repeat_idle)
        self.create_service(Trigger, "router/status", self._tell_status)
        self.create_service(Trigger, "router/cancel", self._cancel_all)
        self._routes = RouteService(self, self._decide_dry)
        self._server = TaskServer(self, lambda: self._dispatcher, self._unheard)

    def close(self) -> None:
        if self._dispatcher:
            self._dispatcher.suspend("shutdown", "the router was shut down")
        self._server.destroy()
        self._actions.close()
        self._store.close()

    def _use(self, envelope: AnyEnvelope) -> None:
        if self._dispatcher:
            self._router.set_envelope(envelope)
            return self._surroundings.use(envelope)
        self._router = Router(
            self._store,
            envelope,
            self._world,
            self._task_types,
            self.option("seed", 0),
            actions=self._actions.actions,
            settings=self._settings,
            policy=self._policy,
            connect=partial(ActionInterpreter, self),
        )
        if isinstance(envelope, ArmEnvelope):
            self._port = ArmPort(self, envelope.arm.joints, self._on_state)
        else:
            self._port = DronePort(self, self._on_state)
        self._heard_at = {self._port.topic: -math.inf} | self._heard_at
        self._dispatcher = dispatcher = Dispatcher(
            self._router, self._actions, self._holding, self._unready, lockstep=False
        )
        dispatcher.brake = self._send
        dispatcher.listeners.append(self._publish)
        self._surroundings = Surroundings(self, dispatcher, self._port, envelope)
        return None

    def _holding(self) -> dict[str, Shape]:
        return self._port.tool.attached if self._port.tool else {}

    def _unheard(self, seconds: float = _FRESH) -> str | None:
        now = time.monotonic()
        silent = (topic for topic, at in self._heard_at.items() if now - at > seconds)
        if not self._dispatcher:
            return _NO_ENVELOPE
        return next((f"nothing arrives on {topic}" for topic in silent), None)

    def _unready(self) -> str | None:
        """Why no plan may begin now."""
        if problem := next(filter(None, self._not_ours.values()), None) or self._unheard():
            return problem
        if self._owed or (self._port.tool and self._port.tool.phase != self._report.phase):
            return "it is not known what the arm holds"
        return None

    def _decide_dry(self, request: Request) -> Deciding:
        if problem := self._unheard():
            raise UnavailableError(problem)
        assert self._dispatcher
        request = replace(request, conditions=self._dispatcher.conditions)
        return self._router.begin(request, self._state.position, self._holding(), dry=True)

    def _on_status(self, status: Any) -> None:
        self._report = self._server.report = report = messages.reflex_report(status)
        self._heard_at["reflex/status"] = time.monotonic()
        if self._owed and self._owed.phase == report.phase:
            self._owed = None
        if self._dispatcher:
            self._dispatcher.heed(report)  # Each one, however soon a latch is reset.

    def _on_state(self, state: State) -> None:
        self._state, self._heard_at[self._port.topic] = state, time.monotonic()
        if self._dispatcher and self._heard_at["reflex/status"] > -math.inf:
            if command := self._dispatcher.step(state, self._report):
                self._send(command)
            self._publish_state()
            self._server.attend()

    def _on_unready(self, message: Any) -> None:
        self._hand_over("autopilot", message.data)

    def _on_override(self, message: Any) -> None:
        self._hand_over("override", _OVERRIDDEN if message.data else "")

    def _hand_over(self, to: str, reason: str) -> None:
        self._not_ours[to] = reason
        if reason and self._dispatcher:
            self._dispatcher.take_over(reason)

    def _turn(self) -> None:
        now, before, dispatcher = time.monotonic(), self._turned_at, self._dispatcher
        self._turned_at = now
        if now - before > _FRESH:  # It was not listening, so the silence says nothing.
            self._heard_at = {topic: at + now - before for topic, at in self._heard_at.items()}
        if dispatcher and dispatcher.running and (silence := self._unheard(PATIENCE)):
            dispatcher.suspend("state_stale", silence)
        if self._owed:
            self._phases.publish(String(data=self._owed.model_dump_json()))
        if dispatcher:
            self._publish_state()
            dispatcher.tidy()
        self._server.attend(wake=True)

    def _send(self, command: Command) -> None:
        """To an arm, a command without a tool's state leaves that as it is."""
        differs = command.needed_phase != self._report.phase
        if command.tool:
            self._owed = command.tool if differs else None
        if differs and (command.tool or not self._port.tool):
            text = command.tool.model_dump_json() if command.tool else command.phase
            self._phases.publish(String(data=text))
        self._port.send(command)

    def _publish_state(self) -> None:
        assert self._dispatcher
        at, last = self._stated
        running = self._dispatcher.running is not None and self._dispatcher.running.begun
        if (running and abs(self._state.t - at) >= STATE_PERIOD) or (last.task and not running):
            self._stated = self._state.t, self._dispatcher.task_state()
            self._states.publish(String(data=self._stated[1].model_dump_json()))

    def _repeat_idle(self) -> None:
        """For whoever lost the end of a task, or heard last from a router that then died."""
        if not (last := self._stated[1]).task:
            self._states.publish(String(data=last.model_dump_json()))

    def _publish(self, record: TaskRecord) -> None:
        self._records.publish(TaskRecordMessage(json=record.model_dump_json()))

    def _tell_status(self, _: Any, response: Any) -> Any:
        status = self._dispatcher.status() if self._dispatcher else {}
        response.success = True
        response.message = json.dumps(status | {"unready": self._unready() or ""})
        return response

    def _cancel_all(self, _: Any, response: Any) -> Any:
        names = self._dispatcher.cancel_all() if self._dispatcher else []
        response.success, response.message = True, json.dumps(names)
        return response


NODE = RouterNode
