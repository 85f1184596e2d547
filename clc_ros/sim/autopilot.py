"""The sandbox's autopilot. It runs at every control step, so it keeps to plain floats."""

import math

from clc_ros.sim.airframe import GRAVITY, Airframe

Floats = list[float]


class Autopilot:
    """Tracks a world-frame velocity and a yaw rate by tilting, and estimates the wind's push."""

    def __init__(self, airframe: Airframe) -> None:
        self._airframe = airframe
        self._push = [0.0, 0.0, 0.0]
        self._velocity = [0.0, 0.0, 0.0]
        self._expected = [0.0, 0.0, 0.0]

    def thrusts(
        self, command: Floats, attitude: Floats, motion: Floats, grounded: bool, dt: float
    ) -> Floats:
        """Newtons for each rotor.

        `command` is vx, vy, vz and yaw rate; `attitude` a row-major rotation from body to world;
        `motion` the world velocity and then the body rates.
        """
        frame = self._airframe
        velocity, rates = motion[:3], motion[3:]
        if grounded:
            self._push = [0.0, 0.0, 0.0]
        else:
            for i in range(3):
                surprise = (velocity[i] - self._velocity[i]) / dt - self._expected[i]
                self._push[i] += (surprise - self._push[i]) * dt / 0.4
        self._velocity = velocity

        wanted = [(command[i] - velocity[i]) / frame.velocity_lag for i in range(3)]
        scale = min(1.0, frame.acceleration / (math.hypot(*wanted) or 1.0))
        x, y, z = (wanted[i] * scale - self._push[i] for i in range(3))
        z = max(z + GRAVITY, 0.2 * GRAVITY)
        xx, xy, xz, yx, yy, yz, zx, zy, zz = attitude
        lift = max(0.0, x * xz + y * yz + z * zz)
        self._expected = [lift * xz, lift * yz, lift * zz - GRAVITY]
        if grounded and command[2] <= 0.05:
            return [0.0] * 4

        size, bandwidth = math.hypot(x, y, z), frame.attitude_bandwidth
        roll_error, pitch_error = (
            -(x * xy + y * yy + z * zy) / size,
            (x * xx + y * yx + z * zx) / size,
        )
        roll = frame.inertia[0] * bandwidth * (bandwidth * roll_error - 1.5 * rates[0])
        pitch = frame.inertia[1] * bandwidth * (bandwidth * pitch_error - 1.5 * rates[1])
        yaw = frame.inertia[2] * min(max(6.0 * (command[3] - rates[2]), -4.0), 4.0)
        return [
            (frame.mass * lift + (roll * left - pitch * front) / frame.arm) / 4
            + yaw * sense / (4 * frame.torque_per_thrust)
            for front, left, sense in frame.rotors
        ]
