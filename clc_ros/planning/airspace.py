"""A drone's space: its centre, among shapes and inside a fence."""

from dataclasses import dataclass

import numpy as np

from clc_ros.core.moves import expand
from clc_ros.core.plan import Move, Trajectory
from clc_ros.core.rules import FlightRules
from clc_ros.core.schema import Array
from clc_ros.core.task import Task
from clc_ros.core.world import World
from clc_ros.motion.hurrying import hurried
from clc_ros.motion.retiming import excess, retime
from clc_ros.planning import check
from clc_ros.planning.space import Terrain


@dataclass(frozen=True)
class Airspace:
    rules: FlightRules

    def expand(self, task: Task) -> list[Move]:
        return expand(task, self.rules)

    def objection(self, move: Move, trajectory: Trajectory, world: World) -> str | None:
        return check.objection(move, trajectory, world, self.rules)

    def has_room_to_spare(self, move: Move, trajectory: Trajectory, world: World) -> bool:
        return True  # The room that `objection` asks for grows with the speed.

    def terrain(self, move: Move, world: World) -> Terrain:
        rules, at_speed = self.rules, float(self.rules.room(move.speed))

        def room(points: Array) -> Array:
            return np.minimum(check.room_to_shapes(points, world, rules), rules.fence.room(points))

        attempts = [(at_speed + 0.5, 0.7), (at_speed + 0.1, 0.4), (rules.slack + 0.15, 0.15)]
        low, high = np.array([rules.fence.min, rules.fence.max])
        return Terrain(low, high, np.ones(3), room, attempts, resolution=0.1)

    def retime(self, move: Move, waypoints: Array, world: World) -> Trajectory:
        return retime(waypoints, move.speed, self.rules.acceleration)

    def quickest(self, move: Move, trajectory: Trajectory, world: World) -> Trajectory:
        return trajectory  # Its limits are those on the norms, which every trajectory is timed to.

    def hurried(self, move: Move, points: Array, world: World) -> Trajectory | None:
        speed, acceleration = self.norm_limits(move.speed)
        return hurried(
            points, lambda _: speed, acceleration, lambda t: excess(t, speed, acceleration)
        )

    def norm_limits(self, speed: float) -> tuple[float, float]:
        return speed, self.rules.acceleration
