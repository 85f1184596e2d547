"""The robot as a running task sees it.

Waiting is written as generators. Each `yield` gives one command, and lets one state arrive.
"""

import math
from collections.abc import Callable, Generator, Mapping
from typing import TypeAlias, TypeVar

import numpy as np

from clc_ros.core.conditions import Conditions
from clc_ros.core.robot import Command, ReflexReport, State
from clc_ros.core.rules import FlightRules
from clc_ros.core.schema import Array
from clc_ros.core.tool import ToolState
from clc_ros.core.world import Shape
from clc_ros.execution.actions import Performer
from clc_ros.execution.executor import PATIENCE
from clc_ros.execution.pilot import holding_velocity
from clc_ros.planning.robots import Rules

T = TypeVar("T")
Steps: TypeAlias = Generator[Command | None, None, T]

_CALM = 2.0  # s of waiting for a full rest, after which nearly so will do


class Robot:
    state: State
    report: ReflexReport

    def __init__(
        self,
        rules: Callable[[], Rules],
        performer: Performer | None,
        holding: Callable[[], Mapping[str, Shape]],
        unready: Callable[[], str | None],
    ) -> None:
        self.rules, self.performer, self.holding, self._unready = rules, performer, holding, unready
        self.conditions: Conditions = {}  # Replaced whole at each change.
        self.tool: ToolState | None = None  # An arm's, as last asked for.
        self._anchor: Array | None = None

    @property
    def stop(self) -> Command:
        return Command(np.zeros(len(self.state.position)), tool=self.tool)

    def hold(self, until: Callable[[], object], seconds: float = math.inf) -> Steps[None]:
        """Brakes, and then keeps the robot where it came to rest."""
        self._anchor, waited, last = None, 0.0, self.state.t
        while not until() and waited < seconds:
            yield self._holding_command()
            waited, last = waited + min(abs(self.state.t - last), 1.0), self.state.t

    def pause(self, seconds: float) -> Steps[None]:
        return self.hold(lambda: False, seconds)

    def brake(self) -> Steps[None]:
        yield from self.hold(lambda: self._slower_than(1.0), _CALM)
        yield from self.hold(lambda: self._slower_than(1.7), PATIENCE)

    def settle(self) -> Steps[tuple[str, str] | None]:
        """Waits until a plan may begin. Returns a cause and a message if that does not come.

        It sends nothing, since someone else may be steering.
        """
        for _ in self.hold(lambda: self._slower_than(1.0), _CALM):
            yield None
        for _ in self.hold(lambda: not self.hindrance(), PATIENCE):
            yield None
        return self.hindrance()

    def hindrance(self) -> tuple[str, str] | None:
        if unready := self._unready():
            return "unready", unready
        for cause in ("clock", "position_jump", *self.report.missing_inputs):
            if cause in self.report.causes:
                return cause, f"the reflex reports {cause}"
        if not ((abs(self.state.position) < 1e7).all() and self._slower_than(1.7)):
            return "moving", "the robot is not at rest at a known position"
        return None

    def _slower_than(self, times_rest: float) -> bool:
        return math.hypot(*self.state.velocity) < times_rest * self.rules().tracking.at_rest

    def _holding_command(self) -> Command | None:
        rules, here = self.rules(), self.state.position
        if not isinstance(rules, FlightRules):
            return self.stop
        if not here[2] >= rules.fence.min[2]:
            return None  # It may be on the ground, where only silence is sure to leave it.
        if self.report.taken_over or (self._anchor is None and not self._slower_than(1.0)):
            self._anchor = None
            return self.stop
        self._anchor = here if self._anchor is None else self._anchor
        return Command(holding_velocity(self._anchor, self.state, rules))
