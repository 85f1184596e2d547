"""Serves `run_task`: each goal is one job of the dispatcher."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from clc.action import RunTask
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future

from clc_ros.core import yaml_file
from clc_ros.core.errors import InputError, UnavailableError
from clc_ros.core.mission import parse_mission
from clc_ros.core.robot import ReflexReport
from clc_ros.execution.executor import PATIENCE
from clc_ros.nodes import timing
from clc_ros.routing.decision import Request
from clc_ros.routing.dispatcher import Dispatcher
from clc_ros.routing.job import Job

_FEEDBACK_PERIOD = 0.2  # s of wall time


@dataclass(eq=False)
class _Served:
    goal: Any
    job: Job
    ended: Any  # A future.
    told: tuple[float, str] = 0.0, ""  # When the last feedback went out, and its step.


class TaskServer:
    def __init__(
        self,
        node: Node,
        dispatcher: Callable[[], Dispatcher | None],
        unheard: Callable[[], str | None],
    ) -> None:
        """There is a `dispatcher` whenever nothing is `unheard`."""
        self._node, self._dispatcher, self._unheard = node, dispatcher, unheard
        self.report: ReflexReport | None = None
        self._served: list[_Served] = []
        self._waiters = timing.Waiters(node)  # Goals that have yet to hear the robot.
        self._server = ActionServer(
            node,
            RunTask,
            "run_task",
            self._execute,
            goal_callback=self._accept,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            callback_group=ReentrantCallbackGroup(),
        )

    def destroy(self) -> None:
        self._server.destroy()

    def attend(self, wake: bool = False) -> None:
        """Passes on cancellations, feedback and results. Only a timer should `wake`."""
        if wake:
            self._waiters.wake()
        if dispatcher := self._dispatcher():
            for each in tuple(self._served):
                if each.goal.is_cancel_requested and not each.job.finished:
                    dispatcher.cancel(each.job)
                if each.job.finished:
                    self._served.remove(each)
                    each.ended.set_result(None)
                else:
                    self._feed_back(each, dispatcher)

    def _accept(self, asked: Any) -> Any:
        busy = (dispatcher := self._dispatcher()) and dispatcher.running
        polite = asked.queue or asked.preempt
        return GoalResponse.REJECT if busy and not polite else GoalResponse.ACCEPT

    async def _execute(self, goal: Any) -> Any:
        try:
            job = await self._submit(goal)
            self._served.append(served := _Served(goal, job, Future(executor=self._node.executor)))
            await served.ended
        except (InputError, UnavailableError) as error:
            job = Job([], error=error, finished=True)
        if job.ok:
            goal.succeed()
        elif goal.is_cancel_requested:
            goal.canceled()
        else:
            goal.abort()
        result = job.result()
        texts = {name: json.dumps(result[name]) for name in ("results", "audit")}
        return RunTask.Result(**result | texts)

    async def _submit(self, goal: Any) -> Job:
        asked = goal.request
        job = _job_of(asked)
        # A stack that has only just started has yet to hear its robot.
        deadline = time.monotonic() + PATIENCE
        while (problem := self._unheard()) and not goal.is_cancel_requested:
            if time.monotonic() > deadline:
                raise UnavailableError(problem)
            await self._waiters.next_turn()
        if goal.is_cancel_requested or not (dispatcher := self._dispatcher()):
            raise UnavailableError("cancelled")
        if job is None:
            return dispatcher.resume(asked.approved_by)
        return dispatcher.submit(job, asked.queue, asked.preempt)

    def _feed_back(self, served: _Served, dispatcher: Dispatcher) -> None:
        job, now = served.job, time.monotonic()
        step = job.step
        if job is not dispatcher.running:
            step = "held in the queue until `clc resume`" if dispatcher.queue_held else "queued"
        if now - served.told[0] > _FEEDBACK_PERIOD or step != served.told[1]:
            served.told = now, step
            mode = job.run.mode if job.run else ""
            feedback = RunTask.Feedback(mode=mode, step=step, progress=float(job.progress))
            feedback.reflex = ", ".join(self.report.interventions) if self.report else ""
            served.goal.publish_feedback(feedback)


def arguments_of(asked: Any) -> dict[str, Any]:
    arguments = yaml_file.parse(asked.arguments, "arguments").data or {}
    if not isinstance(arguments, dict):
        raise InputError("arguments must be a mapping, such as {height: 2}")
    return arguments


def _job_of(asked: Any) -> Job | None:
    """None: the suspended one."""
    if sum(map(bool, (asked.type, asked.skill, asked.text, asked.mission, asked.resume))) != 1:
        raise InputError("give exactly one of type, skill, text, mission and resume")
    if (asked.mission or asked.resume) and asked.arguments.strip() not in ("", "{}"):
        raise InputError("only a type or a skill takes arguments")
    if asked.resume:
        if asked.queue or asked.preempt:
            raise InputError("resume neither queues nor pre-empts")
        return None
    latency = asked.latency or "L0"
    if asked.mission:
        mission = parse_mission(yaml_file.parse(asked.mission, "mission"))
        return Job.of_mission(mission, latency, asked.approved_by)
    return Job.of(
        Request(
            asked.type, arguments_of(asked), asked.skill, asked.text, latency, asked.approved_by
        )
    )
