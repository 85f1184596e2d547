"""A drone's messages in a scenario that runs over DDS."""

from typing import Any

import numpy as np
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import BatteryState
from std_msgs.msg import Header

from clc_ros.core.schema import Array
from clc_ros.nodes import messages, readings
from clc_ros.nodes.trial import NodeLoop
from clc_ros.reflex.envelope import Envelope
from clc_ros.sim.simulator import SENSOR_FRAME, WORLD_FRAME


class DroneNodes(NodeLoop):
    def __init__(self, envelope: Envelope, faults: Any) -> None:
        super().__init__(envelope, faults, {})
        self._command = TwistStamped()
        self._odometry = self.node.create_publisher(Odometry, "odom", 10)
        self._battery = self.node.create_publisher(BatteryState, "battery", 10)
        self.sensors = [self._odometry, self._battery, *self.clouds.values()]
        self.commands = self.node.create_subscription(TwistStamped, "cmd_vel", self._hear, 10)

    def advance(self) -> float:
        twist = self._command.twist
        self._reading = self._faults.step(messages.vector(twist.linear), twist.angular.z)
        return float(self._reading.t)

    def publish(self, stamp: Any, request: Array) -> Any:
        self._odometry.publish(readings.odometry(self._reading, stamp))
        for name, points in self._reading.scans.items():
            cloud = readings.points(points, Header(stamp=stamp, frame_id=SENSOR_FRAME))
            self.clouds[name].publish(cloud)
        header = Header(stamp=stamp, frame_id=WORLD_FRAME)
        self._battery.publish(BatteryState(header=header, percentage=float(self._faults.battery)))
        message = TwistStamped(header=header)
        messages.assign(message.twist.linear, request)
        return message

    def _hear(self, command: Any) -> None:
        self._command = command
        self.answered(command.header.stamp)
        self.commanded(bool(np.any(messages.vector(command.twist.linear))))


LOOP = DroneNodes
