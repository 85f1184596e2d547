"""One task: execute, verify, correct. A step, the task and its mission pass the same loop."""

import math

from clc_ros.core.correction import Correction, Fault, Rung, Scope
from clc_ros.core.episode import TaskRecord, TaskState
from clc_ros.core.errors import InputError
from clc_ros.core.plan import Plan, PlanningError
from clc_ros.core.task import Task
from clc_ros.execution.executor import Executor
from clc_ros.execution.ladder import Ladder, rungs_for
from clc_ros.execution.monitor import SkillMonitor
from clc_ros.execution.robot import Steps
from clc_ros.execution.watch import Watch
from clc_ros.routing.decision import Decision, Request, Rest
from clc_ros.routing.station import Station

_BEFORE_RETRY = 0.5  # s before an action is sent again
_LOOK_AGAIN = 0.5  # s between two looks at whether the skill is still in force
_OF_THE_SKILL = ("residual", "intervention", "postcondition")


class TaskRun:
    """It outlives a stop, and can then be carried out again from where it was."""

    fault: Fault | None
    _began: float
    _moves_before: int

    def __init__(
        self, station: Station, request: Request, decision: Decision, mission: Task | None = None
    ) -> None:
        """The postconditions of a `mission` are judged after the task's own."""
        self._station, self._robot, self._router = station, station.robot, station.router
        self._request, self._mission = request, mission
        self.decision = self._followed = decision  # The first, and the one whose plan is flown.
        self._plan, self._noted = decision.plan, False
        self._rules = self._verified_under = self._router.rules
        self._world = self._router.world
        self.executor = Executor(decision.task, decision.plan, self._rules, self._robot.performer)
        self._watch = Watch(self._robot, self._monitor(), self._router.settings.person_timeout)
        self._may_replan = not (request.skill or request.urgent)
        self._account: dict[str, object] = {}
        self._looked_at, self._cards = self._robot.state.t, self._router.registry.changes()
        self._begin()

    @property
    def mode(self) -> str:
        return self._followed.mode

    @property
    def step(self) -> str:
        label, fault = self.executor.label, self.executor.fault
        return f"{label}, correcting for {fault.cause}" if fault and not self.fault else label

    def state(self) -> TaskState:
        return self._followed.state(self.executor)

    def carry_out(self, resumed: bool) -> Steps[None]:
        """Ends with `fault` set, unless it succeeds."""
        fault = yield from self._take_up() if resumed else self._follow()
        while fault and fault.check != "stop":
            if not (yield from self._correct(fault)):
                break
            fault = yield from self._follow()
        self.fault = self.fault or fault

    def interrupt(self, fault: Fault) -> None:
        self._robot.tool = self.executor.abort(fault).tool
        self.fault = self._located(fault)

    def record(self) -> TaskRecord:
        """Of all since it began, or was last taken up."""
        fault, began = self.fault, self._began
        self._note(fault)
        record = self.decision.record(self.executor, began, self._robot.state.t)
        record = record.model_copy(
            update=self._account
            | {
                "ok": fault is None,
                "failure": fault.message if fault else "",
                "fault": fault,
                "corrections": self.corrections,
                "conditions": {**record.conditions, **self._robot.conditions},
                "residual": round(self._watch.residuals.worst, 5),
                "moves": record.moves[self._moves_before :],
                "tool_path": [row for row in record.tool_path if row[0] >= began - 1e-3],
            }
        )
        self._account, self.recorded = {"resumes": record.id, "fallback": record.fallback}, True
        return record

    def _begin(self) -> None:
        self.fault = None
        self.recorded = False
        self.corrections: list[Correction] = []
        self._began, self._moves_before = self._robot.state.t, len(self.executor.moves)
        self._steps_left = len(self._plan) + 1
        self._ladders: dict[Scope, Ladder] = {}

    def _monitor(self) -> SkillMonitor | None:
        if (card := self.decision.card) is None:
            return None
        limit, tracking = self._router.registry.monitoring(card).worst_error, self._rules.tracking
        withheld = self._router.registry.policy.withheld
        return SkillMonitor(card, limit or tracking.stray, tracking.unit, withheld)

    def _follow(self) -> Steps[Fault | None]:
        """To the plan's end, or to the first check that fails."""
        robot, executor = self._robot, self.executor
        self._level: Scope = "step"
        self._watch.restart()
        if self._watch.monitor and (fault := self._watch.monitor.forbids(self._plan)):
            executor.abort(fault)
        while not executor.finished:
            fault = self._watch.check(executor) or self._changed() or self._look_ahead()
            command = executor.abort(fault) if fault else executor.step(robot.state, robot.report)
            if not executor.finished:
                yield command
        self._level = "task" if executor.reached_end else "step"
        if self._mission and not executor.fault:
            self._level = "mission"
            executor.judge(self._mission, robot.state)
        robot.tool = executor.stop.tool
        return executor.fault and self._located(executor.fault)

    def _changed(self) -> Fault | None:
        """What a new map, envelope or standing of the skill means for the rest of the plan."""
        router, t = self._router, self._robot.state.t
        if router.world is self._world and router.rules is self._rules:
            if abs(t - self._looked_at) < _LOOK_AGAIN:
                return None
            self._looked_at, seen, self._cards = t, self._cards, router.registry.changes()
            return None if seen == self._cards else self._withdrawn()
        self._world, self._rules = router.world, router.rules
        if objection := router.check(self.executor.left.ahead):
            return Fault(check="map", cause="map_changed", message=objection)
        return self._withdrawn()

    def _look_ahead(self) -> Fault | None:
        """An arm hides from its camera what it presses on, so it never waits against a thing."""
        if not self._watch.deflected(self.executor):
            return None
        self._mark()
        self._world = self._router.world
        if objection := self._router.check(self.executor.left.ahead):
            return Fault(check="map", cause="obstacle", message=f"an obstacle: {objection}")
        return None

    def _withdrawn(self) -> Fault | None:
        """Why the skill that began the task may no longer run."""
        if not (self._watch.monitor and (card := self.decision.card)):
            return None
        try:
            now = self._router.registry.find(card.label)
        except InputError:
            now = None
        if self._router.rules is not self._verified_under:
            message = f"{card.label} was verified under another envelope"
        elif now is None or (card.in_force and not now.in_force):
            message = f"{card.label} is no longer in force"
        else:
            return self._watch.monitor.out_of_range(self._robot.conditions)
        return Fault(check="condition", cause="withdrawn", message=message)

    def _take_up(self) -> Steps[Fault | None]:
        """After a stop everything is checked again, and the robot may be anywhere."""
        self._begin()
        self._level, self._noted = "step", False
        yield from self._robot.hold(lambda: not self.executor.actions.running)
        if fault := self.executor.actions.mismatch(self.executor.move, self._robot.holding()):
            return self._located(fault)
        if fault := self._withdrawn():
            return self._located(fault)
        if objection := self._rejoin():
            return self._located(Fault(check="map", cause="no_way_back", message=objection))
        return (yield from self._follow())

    def _correct(self, fault: Fault) -> Steps[bool]:
        """Climbs the ladder until there is a plan to go on with. False: the task is blocked."""
        ladder, rungs = self._ladder(), rungs_for(fault, self._may_replan)
        if self._watch.monitor and fault.check in _OF_THE_SKILL and self._level != "mission":
            self._account |= {"skill_fault": fault.message}
        yield from self._robot.brake()
        objection = ""
        while (rung := ladder.climb(rungs)) != "block":
            if objection or fault.check == "action":
                yield from self._robot.pause(ladder.pause(rung) if objection else _BEFORE_RETRY)
            if fault.cause == "obstacle" and self._may_replan:
                self._mark()
            else:
                self._station.refresh()
            if rung == "fix":
                objection = self._rejoin()
                remedy = "sent it again" if fault.check == "action" else "went on from where it was"
                rungs = ("replan",) if objection and self._may_replan else rungs
            else:
                objection, remedy = (yield from self._replan(fault)), "planned the rest anew"
            self._log(ladder, rung, fault, f"found no way: {objection}" if objection else remedy)
            if not objection:
                return True
        self._log(ladder, "block", fault, "holds")
        if objection and objection not in fault.message:
            fault = fault.model_copy(update={"message": f"{fault.message}; {objection}"})
        self.fault = fault
        return False

    def _ladder(self) -> Ladder:
        """Each step has tries of its own. Moves that a correction adds count as no progress."""
        if self._level == "step" and self.executor.left.count < self._steps_left:
            self._steps_left, self._ladders["step"] = self.executor.left.count, Ladder("step")
        return self._ladders.setdefault(self._level, Ladder(self._level))

    def _mark(self) -> None:
        """The diagnosis of an obstacle is what the sensors see."""
        moves = [each.move for each in self.executor.left.ahead]
        self._station.mark([m.tool.contact for m in moves if m.tool and m.tool.contact])

    def _rejoin(self) -> str:
        """Returns why it cannot, if so."""
        self._station.make_room()
        try:
            here = self._robot.state.position
            self._use(self.executor.left.rejoined(here, self._present, self._router.rules))
        except PlanningError as objection:
            return str(objection)
        return ""

    def _replan(self, fault: Fault) -> Steps[str]:
        """Returns why it cannot, if so."""
        self._note(fault)
        moves = self.executor.left.moves(
            self._robot.state.position, self._present, self._router.rules
        )
        request = Request(latency=self._request.latency, rest=Rest(self.decision.task, moves))
        decision = yield from self._station.decide(request)
        if not decision.plan:
            return decision.reason
        if self._watch.monitor:
            done = len(self.executor.moves) - self._moves_before
            self._account |= {"fallback": "interpreter", "skill_moves": done}
        self._followed, self._noted, self._watch.monitor = decision, False, None
        self._use(decision.plan)
        return ""

    @property
    def _present(self) -> Task:
        now = {"world": self._router.world, "holding": self.executor.actions.holding}
        return self.decision.task.model_copy(update=now)

    def _use(self, plan: Plan) -> None:
        self._plan, self._world, self._rules = plan, self._router.world, self._router.rules
        self.executor.go_on(plan, self._rules)

    def _note(self, fault: Fault | None) -> None:
        """Tells the router, once, how its plan has ended."""
        if not self._noted:
            self._noted = True
            self._router.note(
                self._followed,
                self._robot.state.position,
                max(len(self._followed.plan) - self.executor.left.count, 0),
                fault.message if fault else "",
                [fault.cause] if fault else [],
                interrupted=fault is not None and fault.check == "stop",
            )

    def _located(self, fault: Fault) -> Fault:
        position = self._robot.state.position
        at = tuple(position.round(3).tolist()) if math.isfinite(position.sum()) else ()
        return fault.model_copy(update={"step": self.executor.label, "position": at})

    def _log(self, ladder: Ladder, rung: Rung, fault: Fault, remedy: str) -> None:
        self.corrections.append(
            Correction(
                t=self._robot.state.t, level=ladder.level, rung=rung, fault=fault, remedy=remedy
            )
        )
