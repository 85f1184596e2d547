"""An arm's messages in a scenario that runs over DDS. Its controller takes velocities."""

from typing import Any

import numpy as np
from clc.msg import People
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, Header

from clc_ros.core.schema import Array
from clc_ros.nodes import readings
from clc_ros.nodes.trial import NodeLoop
from clc_ros.reflex.arm import ArmEnvelope


class ArmNodes(NodeLoop):
    def __init__(self, envelope: ArmEnvelope, faults: Any) -> None:
        super().__init__(envelope, faults, {"output": "velocity"})
        self._names, self._command = list(envelope.arm.joints), np.zeros(len(envelope.arm.joints))
        self._states = self.node.create_publisher(JointState, "joint_states", 10)
        self._frame = envelope.frame
        self._people = self.node.create_publisher(People, "people", 10)
        self.sensors = [self._states]
        self.sensors += [*self.clouds.values()] * envelope.obstacles.camera
        self.sensors += [self._people] * envelope.people.tracked
        self.commands = self.node.create_subscription(Float64MultiArray, "commands", self._hear, 10)
        self._stamped = JointState()
        self.node.create_subscription(JointState, "joint_command", self._hear_stamped, 10)

    def advance(self) -> float:
        self._reading = self._faults.step(self._command)
        return float(self._reading.t)

    def publish(self, stamp: Any, request: Array) -> Any:
        reading, header = self._reading, Header(stamp=stamp, frame_id=self._frame)
        for name, points in reading.scans.items():
            self.clouds[name].publish(readings.points(points, header))
        self._people.publish(readings.people(reading, header))
        if self._faults.joint_states:
            self._states.publish(readings.joints(reading, self._names, header))
        return JointState(header=header, name=self._names, velocity=request.tolist())

    def _hear(self, command: Any) -> None:
        self._command = np.array(command.data)
        self.commanded(bool(self._command.any()))
        self._hear_stamped(self._stamped)

    def _hear_stamped(self, stamped: Any) -> None:
        """The controller's command has no stamp, so an answer is both messages."""
        self._stamped = stamped
        if np.array_equal(stamped.velocity, self._command):
            self.answered(stamped.header.stamp)


LOOP = ArmNodes
