"""Bridges a simulated arm and its cell to the stack's topics."""

from pathlib import Path
from typing import Any

import numpy as np
from clc.msg import People
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Header

from clc_ros.core.errors import InputError
from clc_ros.core.yaml_file import Document
from clc_ros.nodes import messages, readings
from clc_ros.nodes.sensor_output import SensorOutput
from clc_ros.nodes.simulation import SimulationNode
from clc_ros.reflex.arm import ArmEnvelope
from clc_ros.reflex.robots import AnyEnvelope
from clc_ros.sim.arm.hazards import ArmHazard, ArmHazards
from clc_ros.sim.arm.simulator import PERIOD, ArmReading, ArmSimulator

_STEPS_PER_REPORT = 3  # Of people and of the gripper.


class ArmSimulatorNode(SimulationNode):
    _simulator: ArmSimulator
    _reading: ArmReading

    def __init__(self, name: str, parameter_files: list[Path]) -> None:
        super().__init__(name, parameter_files, PERIOD)
        self._joints: tuple[str, ...] = ()
        self.follow_envelope(self._start, at_once=True)

    def work(self, executor: SingleThreadedExecutor) -> None:
        if self._joints:
            super().work(executor)
        else:  # The reflex has yet to hear of the arm on robot_description.
            executor.spin_once(timeout_sec=0.1)

    def advance(self) -> float:
        if self._by_velocity:
            self._reading = self._simulator.step(self._command * self.commanded)
        else:
            self._reading = self._simulator.step_to(self._command)
        self._hazards.update(self._reading)
        return self._reading.t

    def publish(self, stamp: Any) -> None:
        reading, header = self._reading, Header(stamp=stamp, frame_id=self._frame)
        for name, points in reading.scans.items():
            if name in self._mounted:
                pose = self._simulator.true_camera_pose(name)
                self._sensors[name].publish((points - pose[:3, 3]) @ pose[:3, :3], stamp)
            else:
                self._sensors[name].scans.publish(readings.points(points, header))
        if round(reading.t / PERIOD) % _STEPS_PER_REPORT == 0:
            self._people.publish(readings.people(reading, header))
            self._holding.publish(Bool(data=reading.holding))
        self._states.publish(readings.joints(reading, self._joints, header))

    def contacts(self) -> int:
        return self._simulator.contacts.count

    def arm_hazard(self, hazard: Document) -> None:
        if not self._joints:
            raise InputError("there is no arm yet")
        self._hazards.arm(hazard.validate(ArmHazard).root)

    def close(self) -> None:
        if self._joints:
            self._simulator.close()

    def _start(self, envelope: AnyEnvelope) -> None:
        """The arm stays as it was built when its envelope changes."""
        if self._joints:
            return
        if not isinstance(envelope, ArmEnvelope):
            raise InputError("arm_simulator needs the envelope of an arm")
        world, seed = self.setup().load_world(), self.option("seed", 0)
        if self.engine == "gazebo":
            from clc_ros.sim.arm.gazebo import ArmGazebo

            self._simulator = ArmGazebo(envelope, world, seed=seed)
        else:
            from clc_ros.sim.arm.sandbox import ArmSandbox

            self._simulator = ArmSandbox(envelope, world, seed=seed)
        self._hazards, self._frame = ArmHazards(self._simulator), envelope.frame
        self._joints, self._by_velocity = (
            envelope.arm.joints,
            self.option("output", "position") == "velocity",
        )
        self._command = self._simulator.true_joints * (not self._by_velocity)
        self._states = self.create_publisher(JointState, "joint_states", 10)
        sources = envelope.obstacles.sensors
        self._sensors = {name: SensorOutput(self, each) for name, each in sources.items()}
        self._mounted = {name for name, each in sources.items() if each.placed}
        self._people = self.create_publisher(People, "people", 5)
        self._holding = self.create_publisher(Bool, "gripper/holding", 5)
        latest = messages.best_effort(1)
        self.create_subscription(
            Bool, "gripper/command", lambda m: self._simulator.suck(m.data), 10
        )
        self.create_subscription(JointState, "joint_command", self._on_command, latest)
        self.create_subscription(
            JointState, "joint_velocity_in", lambda m: self.requested(m.header.stamp), latest
        )

    def _on_command(self, command: Any) -> None:
        values = np.array(command.velocity if self._by_velocity else command.position)
        if len(values) == len(self._joints) and np.isfinite(values).all():
            self._command = values
        self.answered(command.header.stamp)


NODE = ArmSimulatorNode
