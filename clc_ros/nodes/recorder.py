from functools import partial
from pathlib import Path
from typing import Any

from clc.msg import ReflexStatus
from clc.msg import TaskRecord as TaskRecordMessage
from nav_msgs.msg import Odometry
from pydantic import BaseModel, ValidationError
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from clc_ros.core import paths
from clc_ros.core.episode import TaskRecord
from clc_ros.core.parameters import read_parameters
from clc_ros.core.schema import Number
from clc_ros.nodes import fields, messages
from clc_ros.nodes.runtime import StackNode
from clc_ros.recorder.flight_recorder import ARM_TOPICS, TOPICS, FlightRecorder
from clc_ros.recorder.settings import RecorderSettings


class _Arm(BaseModel):
    joints: tuple[str, ...] = ()


class _Robot(BaseModel):
    """All that the recorder needs of an envelope. Alone, it may have none."""

    arm: _Arm = _Arm()


class _Ended(BaseModel):
    began: Number
    ended: Number
    ok: bool
    reason: str = ""


class RecorderNode(StackNode):
    def __init__(self, name: str, parameter_files: list[Path]) -> None:
        super().__init__(name, parameter_files)
        settings = self.settings(RecorderSettings, "recorder")
        self._recorder = FlightRecorder(self.path("store") or paths.default_store(), settings)
        joints = read_parameters(_Robot, "reflex", self.config, self.get_namespace()).arm.joints
        self._joints = messages.JointReader(joints)
        readers = {
            "odom": self._read_odometry,
            "joint_states": self._read_joints,
            "reflex/status": self._read_status,
        }
        for topic, type_name in (ARM_TOPICS if joints else TOPICS).items():
            resolved = self.resolve_topic_name(topic)
            self._recorder.clips.add_topic(resolved, type_name)
            callback = partial(self._write, resolved, readers.get(topic))
            qos = messages.best_effort(20 if topic == "points" else 500)
            self.create_subscription(fields.interface(type_name), topic, callback, qos, raw=True)
        self.create_subscription(
            TaskRecordMessage, "task_records", self._read_task, messages.LATCHED
        )
        if joints:
            self.create_subscription(String, "reflex/trajectory_ended", self._read_trajectory, 10)
        self._envelope: bytes | None = None
        topic = self.resolve_topic_name("reflex/envelope")
        self._recorder.clips.add_topic(topic, "std_msgs/msg/String", latched=True)
        callback = partial(self._write, topic, self._read_envelope)
        self.create_subscription(String, topic, callback, messages.LATEST, raw=True)

    def close(self) -> None:
        self._recorder.close()

    def _write(self, topic: str, read: Any, data: bytes) -> None:
        self._recorder.clips.write(topic, self._now(), data)
        if read:
            read(data)

    def _read_envelope(self, data: bytes) -> None:
        """Every clip has the envelope in force, and a change gets a clip of its own."""
        if self._envelope not in (None, data):
            self._recorder.clips.trigger(self._now(), "envelope_changed", "low")
        self._envelope = data

    def _now(self) -> float:
        return float(self.get_clock().now().nanoseconds * 1e-9)

    def _read_odometry(self, data: bytes) -> None:
        odometry = deserialize_message(data, Odometry)
        p = odometry.pose.pose.position
        self._recorder.on_pose(messages.seconds(odometry.header.stamp), p.x, p.y, p.z)

    def _read_joints(self, data: bytes) -> None:
        if state := self._joints.read(deserialize_message(data, JointState)):
            self._recorder.on_pose(state.t, *state.position.tolist())

    def _read_trajectory(self, message: Any) -> None:
        try:
            self._recorder.on_trajectory(**dict(_Ended.model_validate_json(message.data)))
        except ValidationError as error:
            self.get_logger().error(f"a trajectory's end is malformed: {error.errors()[0]['msg']}")

    def _read_status(self, data: bytes) -> None:
        self._recorder.on_reflex(messages.reflex_report(deserialize_message(data, ReflexStatus)))

    def _read_task(self, message: Any) -> None:
        try:
            self._recorder.on_task(TaskRecord.model_validate_json(message.json))
        except ValidationError as error:
            self.get_logger().error(f"a task's record is malformed: {error.errors()[0]['msg']}")


NODE = RecorderNode
