"""What is checked at each tick of a task, beyond what the executor checks itself."""

import math

from clc_ros.core.correction import Fault
from clc_ros.core.robot import PERSON
from clc_ros.execution.executor import Executor
from clc_ros.execution.monitor import Residuals, SkillMonitor
from clc_ros.execution.robot import Robot

_LOOK_AGAIN = 0.5  # s between two looks at what deflects an arm
_SLIP = 0.3  # s for which a grip may go unsensed


class Watch:
    def __init__(self, robot: Robot, monitor: SkillMonitor | None, person_timeout: float) -> None:
        """There is a `monitor` for as long as a skill runs."""
        self._robot, self.monitor, self._person_timeout = robot, monitor, person_timeout
        self.residuals = Residuals()

    def restart(self) -> None:
        """Before each plan."""
        self._gripped_at = self._free_at = self._robot.state.t
        self._progress, self._looked_at = 0.0, -math.inf
        self._settled = self._robot.rules().tracking.arrived
        self.residuals.restart(self._robot.state.t)
        if self.monitor:
            self.monitor.restart()

    def check(self, executor: Executor) -> Fault | None:
        state, report = self._robot.state, self._robot.report
        residual = self.residuals.own(state.t, executor.error, self._settled, report)
        fault = self._grip(executor, state.t) or self._person(executor, state.t)
        if fault or not self.monitor:
            return fault
        return self.monitor.check(state, report, residual, self._robot.conditions)

    def deflected(self, executor: Executor) -> bool:
        """True now and then, while a thing, and no person, keeps an arm from its plan."""
        robot, causes = self._robot, self._robot.report.causes
        if "obstacle" not in causes or PERSON in causes or executor.move.tool is None:
            return False
        off = executor.error > robot.rules().tracking.leash[0]
        if due := off and abs(robot.state.t - self._looked_at) > _LOOK_AGAIN:
            self._looked_at = robot.state.t
        return due

    def _grip(self, executor: Executor, t: float) -> Fault | None:
        if not (fault := executor.actions.dropped()):
            self._gripped_at = t
        return fault if executor.move.action or t - self._gripped_at > _SLIP else None

    def _person(self, executor: Executor, t: float) -> Fault | None:
        if PERSON not in self._robot.report.causes or executor.progress > self._progress + 0.01:
            self._free_at, self._progress = t, executor.progress
        if t - self._free_at <= self._person_timeout:
            return None
        message = f"{executor.label} waited {self._person_timeout:g} s for a person to step away"
        return Fault(check="progress", cause=PERSON, message=message)
