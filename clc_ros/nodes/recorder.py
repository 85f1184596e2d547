"""Feeds the flight recorder from the robot's topics."""

import json
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.executors import SingleThreadedExecutor
from std_srvs.srv import Trigger

from clc_ros.adapters.handover import TAKEN_OVER
from clc_ros.core import paths
from clc_ros.core.episode import TaskRecord, TaskState
from clc_ros.core.incident import Event
from clc_ros.core.parameters import read_parameters
from clc_ros.core.schema import Number
from clc_ros.core.world import World
from clc_ros.nodes import diagnostics, messages, timing
from clc_ros.nodes.intake import Inlet, Intake
from clc_ros.nodes.runtime import StackNode
from clc_ros.recorder.flight_recorder import ARM_TOPICS, TOPICS, FlightRecorder
from clc_ros.recorder.settings import RecorderSettings
from clc_ros.recorder.subject import Subject, bounds_of
from clc_ros.recorder.vision import opencv
from clc_ros.reflex.arm import ArmEnvelope
from clc_ros.reflex.envelope import Envelope
from clc_ros.reflex.robots import envelope_from_json

_TURN = 0.01  # s
_STRING, _BOOL = "std_msgs/msg/String", "std_msgs/msg/Bool"
_SMALL = {
    "battery": "sensor_msgs/msg/BatteryState",
    "emergency_stop": _BOOL,
    "override": _BOOL,
    "task_state": _STRING,
}
_LATCHED = {
    "reflex/envelope": _STRING,
    "robot/unready": _STRING,
    "task_records": "clc/msg/TaskRecord",
}


class _Kind(BaseModel):
    """Alone, the recorder may have no envelope."""

    robot: str = ""


class _Ended(BaseModel):
    began: Number
    ended: Number
    ok: bool
    reason: str = ""


class RecorderNode(StackNode):
    def __init__(self, name: str, parameter_files: list[Path]) -> None:
        super().__init__(name, parameter_files)
        settings, subject = self.settings(RecorderSettings, "recorder"), self._subject()
        robot = settings.robot_name or self.get_namespace().strip("/")
        settings = settings.model_copy(update={"robot_name": robot})
        self._recorder = FlightRecorder(
            self.path("store") or paths.default_store(), settings, subject
        )
        self._simulated = self.get_parameter("use_sim_time").value is True
        self._joints = messages.JointReader(subject.joints)
        self._envelope = ""
        self._lost: Counter[str] = Counter()
        self._waiters = timing.Waiters(self)
        self._readers: dict[str, Callable[[float, Any], None]] = {
            self.resolve_topic_name(topic): read
            for topic, read in {
                "joint_states" if subject.joints else "odom": self._read_state,
                "reflex/status": lambda _, m: self._recorder.on_reflex(messages.reflex_report(m)),
                "reflex/envelope": self._read_envelope,
                "reflex/trajectory_ended": self._read_trajectory,
                "robot/unready": lambda t, m: self._recorder.on_override(t, TAKEN_OVER in m.data),
                "task_state": lambda t, m: self._recorder.on_state(
                    t, TaskState.model_validate_json(m.data)
                ),
                "task_records": lambda _, m: self._recorder.on_task(
                    TaskRecord.model_validate_json(m.json)
                ),
            }.items()
        }

        ruled = tuple(rule.topic for rule in settings.rules.values() if rule.topic)
        patterns = (*settings.topics, *ruled, "actuators", "detections")
        intake = self._intake = Intake(self, patterns, settings.exclude, self._add_topic)
        own = {
            self.resolve_topic_name(topic): kind
            for topic, kind in ((ARM_TOPICS if subject.joints else TOPICS) | _SMALL).items()
        }
        for topic, type_name in (own | subject.sensors).items():
            intake.add(topic, type_name)
        for topic, type_name in _LATCHED.items():
            intake.add(topic, type_name, reliable=True, latched=True)
        if subject.joints:
            intake.add("reflex/trajectory_ended", _STRING, reliable=True)

        timing.every(self, 0.25, intake.discover)
        diagnostics.keep_publishing(self, self._health)
        self.create_service(
            Trigger, "recorder/trigger", self._trigger, callback_group=ReentrantCallbackGroup()
        )

    def work(self, executor: SingleThreadedExecutor) -> None:
        executor.spin_once(timeout_sec=_TURN)
        self._take()
        self._waiters.wake()

    def close(self) -> None:
        self._take()
        self._recorder.close()

    def _subject(self) -> Subject:
        world = World.from_yaml(path) if (path := self.path("world")) else None
        read = partial(
            read_parameters, node="reflex", path=self.config, namespace=self.get_namespace()
        )
        if not (robot := read(_Kind).robot):
            return Subject(world)
        return Subject.of(
            read(ArmEnvelope) if robot == "arm" else read(Envelope), world, self.resolve_topic_name
        )

    def _add_topic(self, inlet: Inlet) -> None:
        # Old tasks and reasons say nothing of a new clip.
        stale = inlet.topic.endswith(("/task_records", "/robot/unready"))
        self._recorder.add_topic(inlet.topic, inlet.type, inlet.latched and not stale)
        if inlet.type.endswith("Image"):
            opencv()  # It takes a while to load, which is best spent before the first image.

    def _take(self) -> None:
        if not (now := timing.now(self)):
            return  # There is no /clock yet. What comes meanwhile waits, and gets its first time.
        for arrived, inlet, data, lost in self._intake.take():
            t = now if self._simulated else arrived or now
            if lost:
                self._lost[inlet.topic] += lost
                self._recorder.clips.missed(inlet.topic, lost)
            if not (read := self._readers.get(inlet.topic)):
                self._recorder.write(inlet.topic, t, data, partial(inlet.decode, data))
                continue
            message = inlet.decode(data)
            self._recorder.write(inlet.topic, t, data, partial(lambda same: same, message))
            try:
                if message is not None:
                    read(t, message)
            except (ValidationError, json.JSONDecodeError):
                self.get_logger().error(
                    f"a message on {inlet.topic} is malformed", throttle_duration_sec=10.0
                )
        self._recorder.tick(now)

    async def _trigger(self, _: Any, response: Any) -> Any:
        """It answers once the incident is on the disk, and takes messages meanwhile."""
        window = self._recorder.on_event(Event(timing.now(self), "manual", "high"))
        await self._waiters.until(self._recorder.clips.promise())
        response.success = bool(window and window.id)
        response.message = (
            f"incident {window.id}" if window and window.id else "the disk takes nothing"
        )
        return response

    def _read_envelope(self, t: float, message: Any) -> None:
        """Every clip has the envelope in force, and a change gets a clip of its own."""
        self._recorder.subject.bounds.update(bounds_of(envelope_from_json(message.data)))
        if self._envelope not in ("", message.data):
            self._recorder.on_event(Event(t, "envelope_changed", "low"))
        self._envelope = message.data

    def _read_state(self, _: float, message: Any) -> None:
        if not self._recorder.subject.joints:
            p = message.pose.pose.position
            self._recorder.on_pose(messages.seconds(message.header.stamp), p.x, p.y, p.z)
        elif state := self._joints.read(message):
            self._recorder.on_pose(state.t, *state.position.tolist())

    def _read_trajectory(self, _: float, message: Any) -> None:
        self._recorder.on_trajectory(**dict(_Ended.model_validate_json(message.data)))

    def _health(self) -> diagnostics.Health:
        losses = {f"lost on {topic}": str(count) for topic, count in self._lost.items()}
        if trouble := self._recorder.clips.trouble:
            return diagnostics.ERROR, trouble, losses
        if losses:
            return diagnostics.WARN, "messages were lost on their way here", losses
        return diagnostics.OK, "recording", losses


NODE = RecorderNode
