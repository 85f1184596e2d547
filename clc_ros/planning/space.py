"""What planner and skills need to know of a robot. All else in them serves drones and arms."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from clc_ros.core.plan import Move, Trajectory
from clc_ros.core.schema import Array
from clc_ros.core.task import Task
from clc_ros.core.world import World


@dataclass(frozen=True)
class Terrain:
    """Where a move may go."""

    low: Array
    high: Array
    scale: Array  # About the metres that a unit of each coordinate moves the robot.
    room: Callable[[Array], Array]  # (N,) metres beyond every margin at (N, D) positions.
    attempts: list[tuple[float, float]]  # Ever less room to ask for, with its corners' radius (m).
    resolution: float  # m


class Space(Protocol):
    def expand(self, task: Task) -> list[Move]:
        """Raises InputError for another robot's task, and PlanningError for one out of reach."""

    def objection(self, move: Move, trajectory: Trajectory, world: World) -> str | None:
        """Why the trajectory must not be run; None if it may be."""

    def has_room_to_spare(self, move: Move, trajectory: Trajectory, world: World) -> bool:
        """Whether the reflex will let a clear trajectory pass at its full speed."""

    def terrain(self, move: Move, world: World) -> Terrain: ...

    def retime(self, move: Move, waypoints: Array, world: World) -> Trajectory:
        """A smooth curve through the waypoints, with the quickest timing."""

    def quickest(self, move: Move, trajectory: Trajectory, world: World) -> Trajectory:
        """The same motion, evenly slowed or quickened to what the limits allow."""

    def hurried(self, move: Move, points: Array, world: World) -> Trajectory | None:
        """Through a smooth path's close points, near the limits everywhere. None if it is rough."""

    def norm_limits(self, speed: float) -> tuple[float, float]:
        """Bounds on the norms of velocity and acceleration, in a move with this speed."""
