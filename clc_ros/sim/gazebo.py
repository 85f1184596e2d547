"""Gazebo's server in this process, stepped in lockstep so that load cannot change a result."""

import os
import queue
import tempfile
import uuid
from collections import deque
from pathlib import Path
from typing import Any

import numpy as np

from clc_ros.core.errors import UnavailableError
from clc_ros.core.rotations import rotation
from clc_ros.core.schema import Array, Point
from clc_ros.core.world import Shape, World
from clc_ros.reflex.envelope import Envelope
from clc_ros.sim.airframe import GRAVITY, Airframe
from clc_ros.sim.simulator import PERIOD, STEPS_PER_SCAN, ContactCounter, Reading, render

try:
    from gz import sim, transport
    from gz.msgs.boolean_pb2 import Boolean
    from gz.msgs.contacts_pb2 import Contacts
    from gz.msgs.entity_factory_pb2 import EntityFactory
    from gz.msgs.entity_pb2 import Entity
    from gz.msgs.laserscan_pb2 import LaserScan
    from gz.msgs.odometry_pb2 import Odometry
    from gz.msgs.twist_pb2 import Twist
except ImportError as error:
    raise UnavailableError(f"Gazebo's Python bindings are missing ({error}); use ./run") from None

_PHYSICS_STEP = 0.004
_SUBSTEPS = round(PERIOD / _PHYSICS_STEP)
_WARM_UP = 4  # steps until the odometry's averaged velocity is true
_PATIENCE = 60.0  # s of wall time; the first scan compiles shaders


class Gazebo:
    """There can be one in a process. It keeps to loopback, in a partition of its own."""

    def __init__(self, envelope: Envelope, world: World, start: Point) -> None:
        os.environ["GZ_IP"] = "127.0.0.1"
        os.environ.setdefault("GZ_PARTITION", f"clc-{uuid.uuid4().hex}")
        self.sensor_on = True
        self.contacts = ContactCounter()
        frame = Airframe.within(envelope)
        self._in_flight = deque([(np.zeros(3), 0.0)] * int(frame.delay / PERIOD))
        self._unmapped: dict[str, str] = {}
        self._steps = _WARM_UP
        self._odometry: queue.Queue[Any] = queue.Queue()
        sensors = envelope.obstacles.sensors
        self._scans: dict[str, queue.Queue[Any]] = {name: queue.Queue() for name in sensors}
        self._touches: deque[Any] = deque()

        self._node = transport.Node()
        self._commands = self._node.advertise("/drone/cmd_vel", Twist)
        self._node.subscribe(Odometry, "/drone/odometry", self._odometry.put)
        for index, scans in enumerate(self._scans.values()):
            self._node.subscribe(LaserScan, f"/drone/lidar{index}", scans.put)
        self._node.subscribe(Contacts, "/drone/contacts", self._touches.append)
        text = render(
            "world.sdf.j2",
            world=world,
            frame=frame,
            sensors=sensors.values(),
            start=(*start[:2], max(start[2], world.ground + frame.half_height)),
            step=_PHYSICS_STEP,
            gravity=GRAVITY,
            odometry_rate=1.01 / PERIOD,
            scan_rate=1 / (STEPS_PER_SCAN * PERIOD),
        )
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "world.sdf")
            path.write_text(text)
            self._fixture = sim.TestFixture(str(path))
        self._fixture.finalize()
        self._server = self._fixture.server()
        for _ in range(_WARM_UP):
            self._server.run(True, _SUBSTEPS, False)
            self._reading = self._read(self._next(self._odometry, "odometry"), {})

    def step(self, velocity: Array, yaw_rate: float) -> Reading:
        self._in_flight.append((velocity, yaw_rate))
        self._send(*self._in_flight.popleft())
        if not self._server.run(True, _SUBSTEPS, False):
            raise UnavailableError("Gazebo has stopped")
        self._steps += 1
        before = self._reading
        while self._touches:
            for contact in self._touches.popleft().contact:
                names = contact.collision1.name, contact.collision2.name
                ground = any(name.startswith("ground::") for name in names)
                self.contacts.touch(before.t, ground, before.velocity, before.world_from_body[2, 2])
        odometry = self._next(self._odometry, "odometry")
        due = self._steps % STEPS_PER_SCAN == 0
        scans = {name: self._scan(name) for name in self._scans if due}
        self._reading = self._read(odometry, scans if self.sensor_on else {})
        return self._reading

    def set_obstacle(self, name: str, shape: Shape | None) -> None:
        if name in self._unmapped:
            self._request("remove", Entity(name=self._unmapped.pop(name), type=Entity.MODEL))
        if shape:
            # Gazebo removes a model only at its next step, so a replacement needs a new name.
            model = self._unmapped[name] = f"unmapped_{uuid.uuid4().hex}"
            text = render("shape.sdf.j2", name=model, shape=shape)
            self._request("create", EntityFactory(sdf=f'<sdf version="1.9">{text}</sdf>'))

    def close(self) -> None:
        for topic in self._node.subscribed_topics():
            self._node.unsubscribe(topic)
        del self._server, self._fixture

    def _send(self, velocity: Array, yaw_rate: float) -> None:
        # The controller takes the body frame, tilt included.
        twist = Twist()
        twist.linear.x, twist.linear.y, twist.linear.z = velocity @ self._reading.world_from_body
        twist.angular.z = yaw_rate
        self._commands.publish(twist)

    def _read(self, odometry: Any, scans: dict[str, Array]) -> Reading:
        p, q, v = odometry.pose.position, odometry.pose.orientation, odometry.twist.linear
        quaternion = np.array([q.w, q.x, q.y, q.z])
        attitude = rotation(quaternion)
        position, velocity = np.array([p.x, p.y, p.z]), attitude @ [v.x, v.y, v.z]
        return Reading(self._steps * PERIOD, position, attitude, quaternion, velocity, scans)

    def _scan(self, source: str) -> Array:
        """The scan that was due in this step."""
        while True:
            scan = self._next(self._scans[source], "lidar scan; is Mesa's EGL driver installed?")
            if scan.header.stamp.sec + 1e-9 * scan.header.stamp.nsec > (self._steps - 1) * PERIOD:
                break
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

    def _request(self, service: str, message: Any) -> None:
        answered, reply = self._node.request(
            f"/world/clc/{service}", message, type(message), Boolean, 10_000
        )
        if not (answered and reply.data):
            raise UnavailableError(f"Gazebo did not {service} the obstacle")

    @staticmethod
    def _next(messages: queue.Queue[Any], what: str) -> Any:
        try:
            return messages.get(timeout=_PATIENCE)
        except queue.Empty:
            raise UnavailableError(f"Gazebo sent no {what}") from None
