"""Runs one job at a time, queues the others, and remembers the one that was stopped.

It is stepped with each state, and knows neither ROS nor the sandbox.
"""

import logging
import sqlite3
from collections.abc import Callable, Mapping
from typing import Any

from clc_ros.core.conditions import UNITS, Conditions
from clc_ros.core.correction import Fault
from clc_ros.core.episode import STOPPED_BY_REFLEX, TaskRecord, TaskState
from clc_ros.core.errors import InputError, UnavailableError, choices
from clc_ros.core.robot import Command, ReflexReport, State
from clc_ros.core.world import Shape
from clc_ros.execution.actions import Performer
from clc_ros.execution.causes import final_cause, latch
from clc_ros.execution.live_map import LiveMap
from clc_ros.execution.robot import Robot, Steps
from clc_ros.routing.job import Job
from clc_ros.routing.router import Router
from clc_ros.routing.station import Station

MOST_QUEUED = 100
_TIDY_PERIOD = 2.0  # s
BUSY = "the robot is busy with another task; queue this one, or pre-empt that"


class Dispatcher:
    def __init__(
        self,
        router: Router,
        performer: Performer | None = None,
        holding: Callable[[], Mapping[str, Shape]] = dict,
        unready: Callable[[], str | None] = lambda: None,
        lockstep: bool = True,
    ) -> None:
        """In `lockstep` a step waits for the interpreter, so that a simulated run repeats."""
        self._robot = Robot(lambda: router.rules, performer, holding, unready)
        self.map = LiveMap(router.world)
        self._station = Station(self._robot, router, self.map, lockstep)
        self.listeners: list[Callable[[TaskRecord], None]] = []
        # Is given the command to stop before anything is written, which may take a while.
        self.brake: Callable[[Command], None] = lambda _: None
        self.counts_runs = True  # Toward a skill's probation.
        self.running: Job | None = None
        self.suspended: Job | None = None
        self.queue: list[Job] = []
        self.queue_held = False  # Until `resume`.
        self._steps: Steps[None] | None = None
        self._owes_stop = False
        self._tidied_at = 0.0
        self._latch = ""
        self._latched: tuple[str, ...] = ()

    @property
    def busy(self) -> bool:
        """Whether it has commands to give."""
        return bool(self.running or self._owes_stop or (self.queue and not self.queue_held))

    @property
    def conditions(self) -> Conditions:
        return self._robot.conditions

    def submit(self, job: Job, queue: bool = False, preempt: bool = False) -> Job:
        """Raises InputError for what is no task, and UnavailableError if it cannot be taken now."""
        if queue and preempt:
            raise InputError("a task is either queued or pre-empts, not both")
        job.check(self._station)
        self._require_unlatched()
        if queue and (self.running or self.queue):
            if len(self.queue) >= MOST_QUEUED:
                raise UnavailableError(f"the queue is full: it holds {MOST_QUEUED} tasks")
            self.queue.append(job)
            return job
        if preempt:
            self.suspend("preempted", f"pre-empted by {job.name}")
        elif self.running or (self.queue and not self.queue_held):
            raise UnavailableError(BUSY)
        if self.suspended and self.suspended.run:
            self.suspended.run.executor.actions.abandon()
        return self._start(job)

    def resume(self, approved_by: str = "") -> Job:
        """Goes on with the suspended job, if there is one, and then with the queue."""
        self._require_unlatched()
        if self.running:
            raise UnavailableError("a task is running; resume when it has ended")
        if not (self.suspended or self.queue):
            raise UnavailableError("no task is suspended or queued")
        job, self.suspended, self.queue_held = self.suspended, None, False
        if job is None:
            return Job([], name="the queue", finished=True)
        return self._start(job.resumed(approved_by))

    def cancel(self, job: Job) -> None:
        """The robot brakes. The job cannot be resumed, and a queue behind it is held."""
        fault = Fault(check="stop", cause="cancelled", message="cancelled")
        if job is self.running:
            self._interrupt(job, fault)
            self.queue_held = bool(self.queue)
        elif job in self.queue:
            self.queue.remove(job)
            self.queue_held &= bool(self.queue)
            job.fault, job.finished = fault, True
        elif job is self.suspended:
            self.suspended = None
        if job.run:
            job.run.executor.actions.abandon()

    def cancel_all(self) -> list[str]:
        """Returns their names."""
        jobs = [each for each in (self.running, self.suspended, *self.queue) if each]
        for job in jobs:
            self.cancel(job)
        return [each.name for each in jobs]

    def suspend(self, cause: str, message: str) -> None:
        """The robot brakes, and nothing starts again until it is asked for."""
        self.queue_held = bool(self.queue)
        if job := self.running:
            self._interrupt(job, Fault(check="stop", cause=cause, message=message))
            self.suspended = job

    def take_over(self, message: str) -> None:
        """Someone else has the robot. A job that is still waiting for it goes on waiting."""
        if not self.running or self.running.begun:
            self.suspend("takeover", message)
        self.queue_held = bool(self.queue)

    def declare(self, conditions: Mapping[str, float | None]) -> None:
        """None withdraws one. Raises InputError, and then changes nothing."""
        for name, value in conditions.items():
            if name not in (known := set(UNITS) - {"pace", "clearance"}):
                raise InputError(f"there is no condition {name!r}; {choices(name, known)}")
            if value is not None and not (type(value) in (int, float) and 0 <= value < 1e6):
                raise InputError(f"{name} must be a number from 0 up, not {str(value)[:60]!r}")
        merged = {**self._robot.conditions, **conditions}
        self._robot.conditions = {k: float(v) for k, v in merged.items() if v is not None}

    def update_map(self, name: str, shape: Shape | None) -> None:
        """What is left of a running plan is checked against the new map at the next step."""
        self.map.update(name, shape)
        self._station.share_map()

    def tidy(self) -> None:
        """For now and then, when no task runs."""
        if self.running:
            return
        if self.map.sensed and abs(self._robot.state.t - self._tidied_at) >= _TIDY_PERIOD:
            self._tidied_at = self._robot.state.t
            self._station.refresh()
        self._station.router.refresh()

    def heed(self, report: ReflexReport) -> None:
        """For each report that `step` may not be given, so that no latch goes unseen."""
        if not (report.latched or self._latched or (self.running and report.causes)):
            return
        if set(report.latched) - set(self._latched):
            self.queue_held = bool(self.queue)
        self._latch, self._latched = latch(report), report.latched
        begun = self.running and self.running.begun
        if cause := (final_cause(report) if begun else "") or self._latch:
            if begun and self.running and self.running.run:
                self.running.run.executor.note(report)
            self.suspend(cause, f"{STOPPED_BY_REFLEX}: {cause}")

    def step(self, state: State, report: ReflexReport) -> Command | None:
        """None: nothing is to be sent."""
        self._robot.state, self._robot.report = state, report
        self.heed(report)
        for job in (self.running, self.suspended):
            if job and job.run and job.run.executor.fault and job.run.executor.tend(state.t):
                self._robot.tool, self._owes_stop = job.run.executor.stop.tool, True
        if self._owes_stop:
            self._owes_stop = False
            return self._robot.stop
        if not self.running and self.queue and not self.queue_held:
            self._start(self.queue.pop(0))
        if self.running:
            return self._advance(self.running)
        self._robot.tool = None  # Others may change it from now on.
        return None

    def task_state(self) -> TaskState:
        if not ((job := self.running) and job.begun):
            return TaskState()
        state = job.run.state() if job.run else TaskState(task=job.name[:64], step=job.step)
        return state.model_copy(update={"began": job.began})

    def status(self) -> dict[str, Any]:
        running, suspended = self.running, self.suspended
        return {
            "task": running and _described(running),
            "suspended": suspended and _described(suspended),
            "queue": [each.name for each in self.queue],
            "queue_held": self.queue_held,
            "conditions": dict(self._robot.conditions),
            "sensed_shapes": self.map.sensed,
        }

    def _require_unlatched(self) -> None:
        if self._latch:
            raise UnavailableError(f"the reflex has latched {self._latch}; see `clc status`")

    def _start(self, job: Job) -> Job:
        self.running, self._steps = job, job.carry_out(self._station, self._keep)
        return job

    def _advance(self, job: Job) -> Command | None:
        assert self._steps
        try:
            return next(self._steps)
        except StopIteration:
            pass
        except InputError as error:
            fault = Fault(check="plan", cause="invalid", message=str(error))
            self._interrupt(job, fault)
            job.error = error
        job.finished, self.running = True, None
        if job.fault and (job.run or job.done):
            self.suspended = job
        if not job.ok:  # What is queued may count on it.
            self.queue_held = bool(self.queue)
        self._owes_stop = False
        return self._robot.stop if job.begun and (job.run or job.done) else None

    def _interrupt(self, job: Job, fault: Fault) -> None:
        assert self._steps
        self._steps.close()
        job.fault, job.finished, self.running = fault, True, None
        if run := job.run if job.run and not job.run.recorded else None:
            run.interrupt(fault)
        if job.begun:
            self._owes_stop = True
            self.brake(self._robot.stop)
        if run:
            job.keep_record(self._keep)

    def _keep(self, record: TaskRecord) -> None:
        record = record.model_copy(update={"rehearsal": not self.counts_runs})
        for listen in self.listeners:
            listen(record)
        if record.skill and self.counts_runs:
            try:
                self._station.router.registry.note_run(record)
            except sqlite3.OperationalError as error:  # A full disk must not end a mission.
                logging.getLogger(__name__).error("the skill's run cannot be noted: %s", error)


def _described(job: Job) -> dict[str, Any]:
    return {
        "name": job.name,
        "mode": job.run.mode if job.run else "",
        "step": job.step,
        "progress": round(job.progress, 3),
        "fault": job.fault and job.fault.model_dump(mode="json"),
    }
