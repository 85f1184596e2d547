"""What a running task works with: the robot, the router and the live map."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from clc_ros.core.tool import Contact
from clc_ros.execution.live_map import LiveMap
from clc_ros.execution.robot import Robot, Steps
from clc_ros.routing.decision import Decision, Request
from clc_ros.routing.router import Router


@dataclass(frozen=True)
class Station:
    robot: Robot
    router: Router
    map: LiveMap
    lockstep: bool  # The robot's time stands still while an interpreter thinks.

    def decide(self, request: Request) -> Steps[Decision]:
        """The robot holds meanwhile."""
        robot = self.robot
        request = replace(request, conditions={**robot.conditions, **request.conditions})
        self.make_room()
        deciding = self.router.begin(request, robot.state.position, robot.holding())
        try:
            if not self.lockstep:
                yield from robot.hold(deciding.poll)
        except GeneratorExit:
            deciding.cancel()
            raise
        return deciding.wait()

    def mark(self, touched: Sequence[Contact]) -> None:
        state = self.robot.state
        self.map.mark(state.t, state.position, self.router.rules, touched)
        self.share_map()

    def refresh(self) -> None:
        if self.map.sensed:
            self.map.refresh(self.robot.state.t, self.router.rules)
            self.share_map()

    def make_room(self) -> None:
        """Before a plan is made from where the robot is."""
        if self.map.sensed:
            self.map.make_room(self.robot.state.position, self.router.rules)
            self.share_map()

    def share_map(self) -> None:
        if self.router.world is not self.map.world:
            self.router.set_world(self.map.world)
