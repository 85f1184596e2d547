"""The final check of a drone's timed trajectory against the map and the fence."""

import numpy as np

from clc_ros.core.plan import Move, Trajectory
from clc_ros.core.rules import FlightRules
from clc_ros.core.schema import Array
from clc_ros.core.world import World


def room_to_shapes(points: Array, world: World, rules: FlightRules) -> Array:
    return world.distance(points) - rules.body


def objection(move: Move, trajectory: Trajectory, world: World, rules: FlightRules) -> str | None:
    """Why the trajectory must not be flown; None if it may be."""
    if move.still:
        return None
    points = trajectory.positions
    speeds = np.sqrt(np.einsum("ij,ij->i", trajectory.velocities, trajectory.velocities))
    # Half the distance to the next sample covers what lies between samples.
    needed = rules.room(speeds) + speeds * (trajectory.times[1] / 2)
    in_flight = move.phase == "flight"
    to_shapes = world.distance(points, in_flight, rules.body + needed.max() + 0.02) - rules.body
    to_fence = rules.fence.room(points, in_flight)
    room = np.minimum(to_shapes, to_fence)
    if 0 < room[0] < rules.slack + 0.01:  # The reflex has stopped it here, and it may leave.
        needed -= rules.slack + 0.01 - room[0]
    worst = int((room - needed).argmin())
    if room[worst] >= needed[worst]:
        return None
    fence = to_fence[worst] < to_shapes[worst]
    what = "the fence" if fence else world.nearest_name(points[worst], in_flight)
    if what == "the ground" and np.array_equal(points[worst], move.start):
        return f"{move.label} would begin on the ground; take off first"
    x, y, z = points[worst]
    return f"{move.label} comes too near {what} at ({x:.1f}, {y:.1f}, {z:.1f})"
