"""Gazebo's world files. Writing one needs no Gazebo."""

from clc_ros.core.schema import Point
from clc_ros.core.world import World
from clc_ros.reflex.envelope import Envelope
from clc_ros.sim.airframe import GRAVITY, Airframe
from clc_ros.sim.simulator import COLUMNS, PERIOD, render, steps_per_scan

DRONE_PHYSICS_STEP = 0.004


def world_file(
    world: World,
    robot: str,
    step: float,
    rendering: bool,
    centre: Point = (0.0, 0.0, 0.0),
    speed: float = 0.0,
) -> str:
    """`robot` is SDF that goes into <world> as it is. Cameras and lidars need `rendering`.

    The ground is drawn round `centre`. `speed` is the most simulated seconds in one; 0 for any.
    """
    values = {"step": step, "rendering": rendering, "centre": centre, "speed": speed}
    return render("world.sdf.j2", world=world, robot=robot, gravity=GRAVITY, **values)


def drone_world(
    envelope: Envelope,
    world: World,
    start: Point,
    speed: float = 0.0,
    yaw: float = 0.0,
    columns: int = COLUMNS,
) -> str:
    frame = Airframe.within(envelope)
    drone = render(
        "quadrotor.sdf.j2",
        frame=frame,
        sensors=envelope.obstacles.sensors.values(),
        start=(*start[:2], max(start[2], world.ground + frame.half_height)),
        yaw=yaw,
        columns=columns,
        gravity=GRAVITY,
        odometry_rate=1.01 / PERIOD,
        scan_rate=1 / (steps_per_scan(envelope) * PERIOD),
    )
    return world_file(world, drone, DRONE_PHYSICS_STEP, True, start, speed)
