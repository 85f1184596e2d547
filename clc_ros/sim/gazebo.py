"""The quadrotor in Gazebo."""

import math
from collections import deque
from typing import Any

import numpy as np

from clc_ros.core.rotations import rotation
from clc_ros.core.schema import Array, Point
from clc_ros.core.world import Shape, World
from clc_ros.reflex.envelope import Envelope
from clc_ros.sim.airframe import GRAVITY, Airframe
from clc_ros.sim.gazebo_server import GazeboServer, message_type
from clc_ros.sim.simulator import (
    COLUMNS,
    PERIOD,
    ContactCounter,
    Reading,
    is_gentle_touchdown,
    steps_per_scan,
)
from clc_ros.sim.world_file import DRONE_PHYSICS_STEP, drone_world

Twist, Entity, EntityWrench = map(message_type, ("Twist", "Entity", "EntityWrench"))

_SUBSTEPS = round(PERIOD / DRONE_PHYSICS_STEP)
_WARM_UP = 4  # steps until the odometry's averaged velocity is true
_TRIM_TIME = 0.4  # s
_NO_SCAN = "lidar scan; is Mesa's EGL driver installed?"


class Gazebo:
    """There can be one in a process."""

    def __init__(
        self,
        envelope: Envelope,
        world: World,
        start: Point,
        yaw: float = 0.0,
        columns: int = COLUMNS,
    ) -> None:
        self.sensor_on = True
        self.push = self._pushed = np.zeros(3)
        self._sag = self._trim = 0.0  # m/s²: a payload's weight, and how much of it is made up for.
        self.contacts = ContactCounter()
        self._frame = frame = Airframe.within(envelope)
        self._in_flight = deque([(np.zeros(3), 0.0)] * int(frame.delay / PERIOD))
        self._steps, self._steps_per_scan = _WARM_UP, steps_per_scan(envelope)
        self._server = server = GazeboServer(drone_world(envelope, world, start, 0.0, yaw, columns))
        self._commands = server.advertise("Twist", "/drone/cmd_vel")
        self._forces = server.advertise("EntityWrench", "/world/clc/wrench/persistent")
        self._odometry = server.inbox("Odometry", "/drone/odometry", "odometry")
        self._touches = server.inbox("Contacts", "/drone/contacts", "contacts")
        self._scans = {
            name: server.inbox("LaserScan", f"/drone/lidar{index}", _NO_SCAN)
            for index, name in enumerate(envelope.obstacles.sensors)
        }
        for _ in range(_WARM_UP):
            self._commands.publish(Twist())  # Without a command the rotors stand still.
            server.run(_SUBSTEPS)
            self._reading = self._read(self._odometry.next(), {})

    @property
    def true_position(self) -> Array:
        return self._reading.position

    @property
    def true_velocity(self) -> Array:
        """Gazebo's mean over the last ten physics steps."""
        return self._reading.velocity

    def step(self, velocity: Array, yaw_rate: float) -> Reading:
        self._in_flight.append((velocity, yaw_rate))
        self._send(*self._in_flight.popleft())
        # Gazebo's controller has no integrator. This stands in for one, and rests on the ground.
        self._trim += (self._sag - self._trim) * PERIOD / _TRIM_TIME
        push = self.push - (0.0, 0.0, self._sag)
        if not np.array_equal(push, self._pushed):
            self._add_force(self._frame.mass * (push - self._pushed))
            self._pushed = push
        self._server.run(_SUBSTEPS)
        self._steps += 1
        before, odometry = self._reading, self._odometry.next()
        for touches in self._touches.drain():
            for contact in touches.contact:
                names = contact.collision1.name, contact.collision2.name
                ground = any(name.startswith("ground::") for name in names)
                self._trim *= not ground
                upright = before.world_from_body[2, 2]
                if not (ground and is_gentle_touchdown(before.velocity, upright)):
                    self.contacts.touch(before.t)
        due = self._steps % self._steps_per_scan == 0
        scans = {name: self._scan(name) for name in self._scans if due}
        self._reading = self._read(odometry, scans if self.sensor_on else {})
        return self._reading

    def set_obstacle(self, name: str, shape: Shape | None) -> None:
        self._server.set_obstacle(name, shape)

    def set_payload(self, kg: float) -> None:
        """Only its weight acts, and not its inertia."""
        self._sag = GRAVITY * kg / self._frame.mass

    def close(self) -> None:
        self._server.close()

    def _send(self, velocity: Array, yaw_rate: float) -> None:
        # The controller limits each axis by itself, and so would brake harder on a diagonal.
        now, most = self._reading.velocity, self._frame.acceleration * self._frame.velocity_lag
        velocity = now + (velocity - now) * min(1.0, most / (math.dist(velocity, now) or 1.0))
        velocity[2] += self._trim * self._frame.velocity_lag
        # It takes the body frame, tilt included.
        twist = Twist()
        twist.linear.x, twist.linear.y, twist.linear.z = velocity @ self._reading.world_from_body
        twist.angular.z = yaw_rate
        self._commands.publish(twist)

    def _add_force(self, force: Array) -> None:
        """Persistent wrenches add up."""
        message = EntityWrench(entity=Entity(name="drone", type=Entity.MODEL))
        message.wrench.force.x, message.wrench.force.y, message.wrench.force.z = force
        self._forces.publish(message)

    def _read(self, odometry: Any, scans: dict[str, Array]) -> Reading:
        p, q, v = odometry.pose.position, odometry.pose.orientation, odometry.twist.linear
        quaternion = np.array([q.w, q.x, q.y, q.z])
        attitude = rotation(quaternion)
        position, velocity = np.array([p.x, p.y, p.z]), attitude @ [v.x, v.y, v.z]
        return Reading(self._steps * PERIOD, position, attitude, quaternion, velocity, scans)

    def _scan(self, source: str) -> Array:
        """The scan that was due in this step."""
        scan = self._scans[source].next(after=(self._steps - 1) * PERIOD)
        yaw, pitch = np.meshgrid(
            np.linspace(scan.angle_min, scan.angle_max, scan.count),
            np.linspace(scan.vertical_angle_min, scan.vertical_angle_max, scan.vertical_count),
        )
        ranges = np.array(scan.ranges)
        hit = np.isfinite(ranges)
        yaw, pitch = yaw.ravel()[hit], pitch.ravel()[hit]
        rays = np.column_stack(
            [np.cos(pitch) * np.cos(yaw), np.cos(pitch) * np.sin(yaw), np.sin(pitch)]
        )
        return rays * ranges[hit, None]
