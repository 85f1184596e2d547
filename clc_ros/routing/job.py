"""What a user sends and waits for: a task, a sentence or a mission."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

from clc_ros.core.correction import Correction, Fault
from clc_ros.core.episode import TaskRecord
from clc_ros.core.errors import InputError, UnavailableError
from clc_ros.core.mission import Mission
from clc_ros.core.rules import FlightRules
from clc_ros.core.task import Task
from clc_ros.execution.ladder import Ladder
from clc_ros.execution.robot import Steps
from clc_ros.routing.decision import Decision, Request
from clc_ros.routing.station import Station
from clc_ros.routing.task_run import TaskRun


@dataclass(eq=False)
class Job:
    requests: list[Request]  # Those that are not done. The first is the present one.
    mission: Mission | None = None
    name: str = ""
    done: int = 0  # tasks
    run: TaskRun | None = None
    ending: Task | None = None  # Has the mission's postconditions.
    records: list[TaskRecord] = field(default_factory=list)
    fault: Fault | None = None  # Why it stopped.
    error: InputError | UnavailableError | None = None  # Why it could not begin.
    began: float | None = None  # When it first had the robot, since it was sent or resumed.
    finished: bool = False

    @classmethod
    def of(cls, request: Request) -> Self:
        return cls([request], name=request.type or request.skill or request.text)

    @classmethod
    def of_mission(cls, mission: Mission, latency: str = "L0", approved_by: str = "") -> Self:
        requests = [
            Request(each.type or "", each.arguments, each.skill or "", "", latency, approved_by)
            for each in mission.tasks
        ]
        return cls(requests, mission, mission.name)

    @property
    def begun(self) -> bool:
        return self.began is not None

    @property
    def ok(self) -> bool:
        return self.finished and not (self.requests or self.fault or self.error)

    @property
    def step(self) -> str:
        step = self.run.step if self.run else "deciding" if self.begun else "waiting"
        if self.requests and (count := self.done + len(self.requests)) > 1:
            request = self.requests[0]
            return f"task {self.done + 1} of {count} ({request.type or request.skill}), {step}"
        return step

    @property
    def progress(self) -> float:
        partial = self.run.executor.progress if self.run else 0.0
        return (self.done + partial) / max(self.done + len(self.requests), 1)

    def resumed(self, approved_by: str = "") -> Self:
        """An approval is for the present task alone."""
        first, *later = self.requests
        requests = [replace(first, approved_by=approved_by or first.approved_by), *later]
        return type(self)(requests, self.mission, self.name, self.done, self.run, self.ending)

    def check(self, station: Station) -> None:
        """Raises InputError if any part of it is no task, so that none of it begins."""
        for number, request in enumerate(self.requests, 1):
            try:
                station.router.validate(request, complete=self.mission is not None)
            except InputError as error:
                where = f"task {number} of the mission: " if self.mission else ""
                raise InputError(f"{where}{error}") from None
        for each in self.mission.postconditions if self.mission else ():
            if each.near and each.near.to != "$start":
                self._ending(station).place(each.near.to)
            if each.landed and not isinstance(station.router.rules, FlightRules):
                raise InputError("the mission's `landed` is not for an arm")

    def carry_out(self, station: Station, keep: Callable[[TaskRecord], None]) -> Steps[None]:
        while self.requests and not self.fault:
            if hindrance := (yield from station.robot.settle()):
                self.fault = Fault(check="start", cause=hindrance[0], message=hindrance[1])
                self.error = UnavailableError(hindrance[1])
                return
            station.refresh()
            if not self.begun:
                self.began = station.robot.state.t
            resumed = self.run is not None
            if not resumed and not (yield from self._decide(station, keep)):
                return
            if self.run:
                yield from self.run.carry_out(resumed)
                self.fault = self.run.fault
                self.keep_record(keep)
                if not self.fault:
                    self.run, self.requests, self.done = None, self.requests[1:], self.done + 1
                    if self.requests:
                        yield station.robot.stop  # So that the reflex hears what an arm now holds.

    def keep_record(self, keep: Callable[[TaskRecord], None]) -> None:
        if self.run and (record := self.run.record()):
            self._keep(record, keep)

    def result(self) -> dict[str, Any]:
        """As the fields of the `run_task` action's result."""
        last = self.records[-1] if self.records else None
        failure = self.fault.message if self.fault else last.failure if last else ""
        failure = str(self.error or failure)
        mode, reason = (last.mode, last.reason) if last else ("refused" if failure else "", failure)
        return {
            "ok": self.ok,
            "mode": "invalid" if isinstance(self.error, InputError) else mode,
            "skill": (last and last.skill) or "",
            "reason": reason,
            "failure": failure,
            "decision_ms": sum((each.decision_ms for each in self.records), 0.0),
            "results": [each.model_dump() for record in self.records for each in record.results],
            "audit": [each.audit() for each in self.records],
        }

    def _decide(self, station: Station, keep: Callable[[TaskRecord], None]) -> Steps[bool]:
        """Whether it can go on. A mission waits a little for a way that a live shape blocks."""
        if self.mission and not self.ending:
            self.ending = self._ending(station)
        ladder, tries = Ladder("mission"), list[Correction]()
        several = self.mission is not None or self.done > 0
        while not ((decision := (yield from station.decide(self.requests[0]))).plan):
            if decision.requests:
                self.requests = [*decision.requests, *self.requests[1:]]
                return True
            fault = Fault(check="plan", cause=decision.mode, message=decision.reason)
            may_clear = decision.mode == "refused" and station.map.world is not station.map.surveyed
            rung, t = ladder.climb(("fix",) if may_clear and several else ()), station.robot.state.t
            remedy = "holds" if rung == "block" else "waited, and asked again"
            tries.append(Correction(t=t, level="mission", rung=rung, fault=fault, remedy=remedy))
            if rung == "block":
                self.fault = fault
                self._keep(_declined(decision, t, fault, tries if several else []), keep)
                return False
            yield from station.robot.pause(ladder.pause(rung))
            station.refresh()
        ending = self.ending if len(self.requests) == 1 else None
        self.run = TaskRun(station, self.requests[0], decision, ending)
        self.run.corrections += tries
        return True

    def _ending(self, station: Station) -> Task:
        assert self.mission
        state = getattr(station.robot, "state", None)
        start = state.position if state else ()
        return Task(
            name=self.name,
            definition=self.mission.ending,
            arguments={},
            start=tuple(map(float, start)),
            world=station.map.surveyed,
        )

    def _keep(self, record: TaskRecord, keep: Callable[[TaskRecord], None]) -> None:
        record = record.model_copy(update={"mission": self.name if self.mission else ""})
        self.records.append(record)
        keep(record)


def _declined(decision: Decision, t: float, fault: Fault, tries: list[Correction]) -> TaskRecord:
    return decision.record(None, t, t).model_copy(update={"fault": fault, "corrections": tries})
