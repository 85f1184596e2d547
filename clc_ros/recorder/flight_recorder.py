"""The recorder as a stack uses it: clips when the reflex steps in, and an episode for each task."""

import math
import uuid
from collections import deque
from pathlib import Path

import numpy as np

from clc_ros.core.episode import TaskRecord, Track
from clc_ros.core.robot import ReflexReport
from clc_ros.core.task import Task
from clc_ros.core.task_type import MoveJoints, Step, TaskType
from clc_ros.core.world import World
from clc_ros.events.reflex import ReflexEvents
from clc_ros.recorder.recorder import Recorder
from clc_ros.recorder.settings import RecorderSettings
from clc_ros.store import Store

TOPICS = {
    "odom": "nav_msgs/msg/Odometry",
    "points": "sensor_msgs/msg/PointCloud2",
    "cmd_vel_in": "geometry_msgs/msg/TwistStamped",
    "cmd_vel": "geometry_msgs/msg/TwistStamped",
    "reflex/status": "clc/msg/ReflexStatus",
}
ARM_TOPICS = {
    "joint_states": "sensor_msgs/msg/JointState",
    "points": "sensor_msgs/msg/PointCloud2",
    "people": "clc/msg/People",
    "joint_velocity_in": "sensor_msgs/msg/JointState",
    "joint_trajectory_in": "trajectory_msgs/msg/JointTrajectory",
    "joint_command": "sensor_msgs/msg/JointState",
    "reflex/status": "clc/msg/ReflexStatus",
}
_POSE_PERIOD = 0.039  # s, at least, between the poses of an episode
_LONGEST_EPISODE = 3600  # s


class FlightRecorder:
    def __init__(self, store: Path, settings: RecorderSettings) -> None:
        self.clips = Recorder(store, settings.budget_bytes, settings.pre, settings.post)
        self._store = Store(store)
        self._events = ReflexEvents()
        self._poses: deque[tuple[float, ...]] = deque(maxlen=int(_LONGEST_EPISODE / _POSE_PERIOD))
        self._finished: deque[TaskRecord] = deque()

    def on_reflex(self, report: ReflexReport) -> None:
        for event in self._events.update(report):
            self.clips.trigger(event.t, event.cause, event.severity)

    def on_pose(self, t: float, *position: float) -> None:
        if self._poses and t < self._poses[-1][0] - 1.0:  # The clock was set back.
            self._store_episodes(math.inf)
            self._poses.clear()
        due = not self._poses or t - self._poses[-1][0] >= _POSE_PERIOD
        if due and math.isfinite(sum(position)):
            self._poses.append((t, *position))
            self._store_episodes(t)

    def on_task(self, record: TaskRecord) -> None:
        """The episode is stored once the poses have caught up with its end."""
        self._finished.append(record)
        if self._poses:
            self._store_episodes(self._poses[-1][0])

    def on_trajectory(self, began: float, ended: float, ok: bool, reason: str) -> None:
        """Another program, such as MoveIt, has moved an arm through the reflex."""
        if not self._poses or ended <= began:  # It was refused.
            return
        start = next((pose for pose in self._poses if pose[0] >= began), self._poses[-1])[1:]
        definition = TaskType(steps=[Step(move_joints=MoveJoints(to=self._poses[-1][1:]))])
        self.on_task(
            TaskRecord(
                id=uuid.uuid4().hex,
                task=Task.bind("trajectory", definition, {}, np.array(start), World()),
                mode="external",
                reason="another program planned it",
                decision_ms=0.0,
                ok=ok,
                failure="" if ok else reason,
                began=began,
                ended=ended,
            )
        )

    def close(self) -> None:
        self._store_episodes(math.inf)
        self.clips.close()
        self._store.close()

    def _store_episodes(self, until: float) -> None:
        while self._finished and self._finished[0].ended <= until:
            record = self._finished.popleft()
            poses = [pose for pose in self._poses if record.began <= pose[0] <= record.ended]
            rows = np.array(poses).reshape(
                -1, 1 + len(poses[0][1:] if poses else record.task.start)
            )
            self._store.add_episode(Track(rows[:, 0], rows[:, 1:]), record)
