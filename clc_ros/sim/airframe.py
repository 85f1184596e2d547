from dataclasses import dataclass
from typing import Self

from clc_ros.core.schema import Point
from clc_ros.reflex.envelope import Envelope

GRAVITY = 9.81


@dataclass(frozen=True)
class Airframe:
    """A quadrotor and autopilot that stay a little inside an envelope's bounds."""

    mass: float
    radius: float  # Of the collision disc, whose rim lies on the envelope's sphere.
    half_height: float
    arm: float  # Each rotor is this far along both x and y.
    inertia: Point
    velocity_lag: float
    acceleration: float
    delay: float
    attitude_bandwidth: float  # rad/s

    # x, y and the sense of the reaction torque.
    rotors = ((1, -1, -1), (-1, 1, -1), (1, 1, 1), (-1, -1, 1))
    torque_per_thrust = 0.03  # m

    @classmethod
    def within(cls, envelope: Envelope) -> Self:
        vehicle = envelope.vehicle
        roll = vehicle.mass * (0.42 * vehicle.radius) ** 2
        return cls(
            mass=vehicle.mass,
            radius=0.968 * vehicle.radius,
            half_height=0.25 * vehicle.radius,
            arm=0.45 * vehicle.radius,
            inertia=(roll, roll, 1.7 * roll),
            velocity_lag=0.75 * vehicle.response_time,
            acceleration=min(1.3 * vehicle.braking, GRAVITY),
            delay=0.4 * vehicle.command_delay,
            attitude_bandwidth=min(22.0, max(8.0, 8.0 / vehicle.response_time)),
        )
