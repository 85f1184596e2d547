"""Bridges a simulated drone to the stack's topics."""

from pathlib import Path
from typing import Any

import numpy as np
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry

from clc_ros.core.schema import Array
from clc_ros.core.setup import spawn_point
from clc_ros.core.yaml_file import Document
from clc_ros.nodes import messages, readings
from clc_ros.nodes.sensor_output import SensorOutput
from clc_ros.nodes.simulation import SimulationNode
from clc_ros.reflex.envelope import Envelope
from clc_ros.sim.hazards import DroneHazard, Hazards
from clc_ros.sim.simulator import PERIOD, Reading, Simulator


class DroneSimulation(SimulationNode):
    """The physics and the sensors. A subclass brings the commands."""

    reading: Reading

    def __init__(self, name: str, parameter_files: list[Path], odometry: str) -> None:
        super().__init__(name, parameter_files, PERIOD)
        self._odometry = self.create_publisher(Odometry, odometry, 10)
        envelope = Envelope.from_yaml(self.setup().config, self.get_namespace())
        self._simulator = self._start(envelope)
        self._hazards = Hazards(self._simulator)
        self._sensors = {
            name: SensorOutput(self, each) for name, each in envelope.obstacles.sensors.items()
        }

    def command(self) -> tuple[Array, float]:
        """The velocity in the world frame, and the yaw rate."""
        raise NotImplementedError

    def advance(self) -> float:
        self.reading = self._simulator.step(*self.command())
        self._hazards.update(self.reading)
        return self.reading.t

    def publish(self, stamp: Any) -> None:
        self._odometry.publish(readings.odometry(self.reading, stamp))
        for name, points in self.reading.scans.items():
            self._sensors[name].publish(points, stamp)

    def contacts(self) -> int:
        return self._simulator.contacts.count

    def arm_hazard(self, hazard: Document) -> None:
        self._hazards.arm(hazard.validate(DroneHazard).root)

    def close(self) -> None:
        self._simulator.close()

    def _start(self, envelope: Envelope) -> Simulator:
        world = self.setup().load_world()
        if self.engine == "gazebo":
            from clc_ros.sim.gazebo import Gazebo

            return Gazebo(envelope, world, spawn_point(world))
        from clc_ros.sim.sandbox import Sandbox

        return Sandbox(envelope, world, spawn_point(world), self.option("seed", 0))


class SimulatorNode(DroneSimulation):
    def __init__(self, name: str, parameter_files: list[Path]) -> None:
        super().__init__(name, parameter_files, "odom")
        self._command = TwistStamped()
        latest = messages.best_effort(1)
        self.create_subscription(TwistStamped, "cmd_vel", self._on_command, latest)
        self.create_subscription(
            TwistStamped, "cmd_vel_in", lambda m: self.requested(m.header.stamp), latest
        )

    def command(self) -> tuple[Array, float]:
        twist = (self._command if self.commanded else TwistStamped()).twist
        return messages.vector(twist.linear), twist.angular.z

    def _on_command(self, command: Any) -> None:
        if np.isfinite([*messages.vector(command.twist.linear), command.twist.angular.z]).all():
            self._command = command
            self.answered(command.header.stamp)


NODE = SimulatorNode
