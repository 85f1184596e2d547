"""Bridges a simulator to the stack's topics. It steps only once the stack has answered."""

import array
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from clc.srv import ArmHazard
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from rclpy.executors import SingleThreadedExecutor
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header, UInt32

from clc_ros.core import yaml_file
from clc_ros.core.errors import InputError, choices
from clc_ros.core.setup import spawn_point
from clc_ros.nodes import messages
from clc_ros.nodes.runtime import StackNode, signals
from clc_ros.sim.hazards import Hazard, Hazards
from clc_ros.sim.simulator import BODY_FRAME, PERIOD, SENSOR_FRAME, WORLD_FRAME, Reading, Simulator

_PATIENCE = 1.0  # s of wall time that a step waits for an answer
_STREAMING = 2.5 * PERIOD  # A commander that was heard this recently is waited for too.
_WATCHDOG = 0.2  # s of simulated time without a command, after which the vehicle brakes


class SimulatorNode(StackNode):
    def __init__(self, name: str, parameter_files: list[Path]) -> None:
        super().__init__(name, parameter_files)
        self._speed = float(self.option("speed", 1.0))
        self._simulator = self._start(self.option("engine", "embedded"))
        self._hazards = Hazards(self._simulator)
        self._command = TwistStamped()
        self._requested_at = -math.inf
        self._t = 0.0
        self._due = time.monotonic()
        self._contact_count = -1

        self._clock_out = self.create_publisher(Clock, "/clock", 1)
        self._odometry = self.create_publisher(Odometry, "odom", 10)
        self._points = {
            name: self.create_publisher(PointCloud2, each.topic, 5)
            for name, each in self.envelope().obstacles.sensors.items()
        }
        self._contacts = self.create_publisher(UInt32, "sim/contacts", messages.LATCHED)
        self.create_subscription(TwistStamped, "cmd_vel", self._on_command, messages.best_effort(1))
        self.create_subscription(
            TwistStamped, "cmd_vel_in", self._on_request, messages.best_effort(1)
        )
        self.create_service(ArmHazard, "sim/arm_hazard", self._arm)

    def work(self, executor: SingleThreadedExecutor) -> None:
        commanded = self._t - messages.seconds(self._command.header.stamp) < _WATCHDOG
        twist = (self._command if commanded else TwistStamped()).twist
        reading = self._simulator.step(messages.vector(twist.linear), twist.angular.z)
        self._hazards.update(reading)
        self._t = reading.t
        self._publish(reading)

        # With nobody flying there is nothing to hurry for.
        streaming = self._t - self._requested_at < _STREAMING
        speed = self._speed if streaming else min(self._speed, 1.0)
        self._due = max(self._due + PERIOD / speed, time.monotonic() - PERIOD)
        now = self._t - PERIOD / 2
        if streaming:
            _spin(executor, time.monotonic() + _PATIENCE / 4, lambda: self._requested_at > now)
        _spin(
            executor,
            time.monotonic() + _PATIENCE,
            lambda: messages.seconds(self._command.header.stamp) > now,
        )
        _spin(executor, self._due, lambda: False)

    def close(self) -> None:
        self._simulator.close()

    def _start(self, engine: str) -> Simulator:
        if not self._speed > 0:
            raise InputError(f"speed must be positive, not {self._speed}")
        envelope, world = self.envelope(), self.setup().load_world()
        for name, sensor in envelope.obstacles.sensors.items():
            if sensor.type != "cloud" or sensor.optical:
                raise InputError(f"the simulator publishes only clouds with x forward, not {name}")
        if engine == "gazebo":
            from clc_ros.sim.gazebo import Gazebo

            return Gazebo(envelope, world, spawn_point(world))
        if engine == "embedded":
            from clc_ros.sim.sandbox import Sandbox

            return Sandbox(envelope, world, spawn_point(world), self.option("seed", 0))
        raise InputError(f"engine is {engine!r}; {choices(engine, ('embedded', 'gazebo'))}")

    def _on_command(self, command: Any) -> None:
        if np.isfinite([*messages.vector(command.twist.linear), command.twist.angular.z]).all():
            self._command = command

    def _on_request(self, request: Any) -> None:
        self._requested_at = messages.seconds(request.header.stamp)

    def _arm(self, request: Any, response: Any) -> Any:
        try:
            self._hazards.arm(yaml_file.parse(request.hazard, "hazard").validate(Hazard))
            response.success = True
        except InputError as error:
            response.message = str(error)
        return response

    def _publish(self, reading: Reading) -> None:
        stamp = messages.to_stamp(reading.t)
        self._clock_out.publish(Clock(clock=stamp))
        odometry = Odometry(
            header=Header(stamp=stamp, frame_id=WORLD_FRAME), child_frame_id=BODY_FRAME
        )
        messages.assign(odometry.pose.pose.position, reading.position)
        messages.assign(odometry.twist.twist.linear, reading.velocity @ reading.world_from_body)
        q = odometry.pose.pose.orientation
        q.w, q.x, q.y, q.z = reading.quaternion.tolist()
        self._odometry.publish(odometry)
        for name in reading.scans:
            self._points[name].publish(
                _cloud(Header(stamp=stamp, frame_id=SENSOR_FRAME), reading.cloud(name))
            )
        if self._simulator.contacts.count != self._contact_count:
            self._contact_count = self._simulator.contacts.count
            self._contacts.publish(UInt32(data=self._contact_count))


def _spin(executor: SingleThreadedExecutor, deadline: float, done: Callable[[], bool]) -> None:
    while not (done() or signals) and (left := deadline - time.monotonic()) > 0:
        executor.spin_once(timeout_sec=min(left, 0.1))


def _cloud(header: Any, data: bytes) -> Any:
    fields = [
        PointField(name=name, offset=4 * i, datatype=PointField.FLOAT32, count=1)
        for i, name in enumerate("xyz")
    ]
    cloud = PointCloud2(
        header=header,
        height=1,
        width=len(data) // 12,
        fields=fields,
        point_step=12,
        row_step=len(data),
    )
    cloud.data = array.array("B", data)
    return cloud


NODE = SimulatorNode
