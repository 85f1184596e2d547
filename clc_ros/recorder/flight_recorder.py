"""The recorder as a stack uses it: raw data, events, features, the skill trace and outcomes."""

import math
from collections import Counter, deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

from clc_ros.core.episode import STOPPED_BY_REFLEX, TaskRecord, TaskState
from clc_ros.core.incident import Event, Note
from clc_ros.core.robot import ReflexReport
from clc_ros.events.monitor import Monitor
from clc_ros.events.reflex import ReflexEvents
from clc_ros.events.streams import Streams
from clc_ros.recorder.evidence import reflex_evidence
from clc_ros.recorder.features import Features
from clc_ros.recorder.poses import Poses
from clc_ros.recorder.recorder import Recorder
from clc_ros.recorder.settings import RecorderSettings
from clc_ros.recorder.subject import Subject
from clc_ros.recorder.teleoperation import Stretch, Teleoperation
from clc_ros.recorder.window import Window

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
_TICK = 0.1  # s
_CATCHING_UP = 5.0  # s
_ARM_MOVING = 0.1  # rad/s
_MOST_REPORTS = 20_000
_BY_PEOPLE = ("emergency_stop", "human_override", "reset", "manual")


class FlightRecorder:
    """For one thread, which it never makes wait for the disk. `clips.sync()` does that."""

    def __init__(
        self, store: Path, settings: RecorderSettings, subject: Subject | None = None
    ) -> None:
        self._settings, self.subject = settings, subject or Subject()
        self.clips = Recorder(
            store,
            settings.budget_bytes,
            settings.pre,
            settings.post,
            memory_bytes=settings.memory_bytes,
            shares=settings.shares,
            robot=settings.robot_name,
        )
        self._types: dict[str, str] = {}
        self._successes: Counter[tuple[str, str]] = Counter()
        self._task = TaskState()
        self._begin_epoch()

    def _begin_epoch(self) -> None:
        subject = self.subject
        self._epoch, self._ticked, self._held_at = self.clips.epoch, -math.inf, -math.inf
        self._monitor = Monitor(self._settings.rules, subject.world, subject.radius)
        self._features = Features(subject.world, self._settings.feature_period, subject.reach)
        self._streams = Streams(self._monitor, subject.state_topic, subject.mounts)
        self._streams.on_cloud = lambda t, topic, points: self._features.cloud(
            t, topic, points, self._monitor.position
        )
        self._reflex = ReflexEvents()
        self._poses = Poses()
        self._teleoperation = Teleoperation()
        self._reports: deque[ReflexReport] = deque(maxlen=_MOST_REPORTS)
        self._watched: dict[Window, dict[str, Any]] = {}

    def add_topic(self, name: str, type_name: str, latched: bool = False) -> None:
        self.clips.add_topic(name, type_name, latched)
        self._types[name] = type_name

    def write(self, topic: str, t: float, data: bytes, decode: Callable[[], Any]) -> None:
        """`decode` gives the message, or None if it is malformed."""
        self.clips.write(topic, t, data)
        if self.clips.epoch is not self._epoch:
            self._begin_epoch()
        decode, type_name = _once(decode), self._types[topic]
        self._streams.feed(topic, type_name, t, decode)
        self._features.feed(topic, type_name, t, decode)
        if self._monitor.events:
            self._pass_on()

    def tick(self, t: float) -> None:
        """To be called as time passes, whether or not any message comes."""
        if t < self._ticked - 1.0 and self.clips.epoch is self._epoch:
            self.clips.new_epoch()
        if self.clips.epoch is not self._epoch:
            self._begin_epoch()
        if t - self._ticked < _TICK:
            return
        self._ticked = t
        self._monitor.tick(t)
        if self._poses.latest:
            self._features.scene(t, self._poses.latest, self._monitor.position, self._task)
        self._pass_on()
        for window in [each for each in self._watched if t > each.last]:
            self._describe(window)
            del self._watched[window]
        self.clips.pass_time(t)

    def on_event(self, event: Event) -> Window | None:
        """The window of its incident, if it triggers one."""
        for known in self._watched.values() if event.cause in _BY_PEOPLE else ():
            known["human"].append({"t": event.t, "action": event.cause})
        if not event.trigger:
            self.clips.note([event.note])
            return None
        window = self.clips.begin(event)
        if window not in self._watched:
            human = [{"t": event.t, "action": event.cause}] if event.cause in _BY_PEOPLE else []
            task = self._task.model_dump(exclude_defaults=True)
            self._watched[window] = {
                "task": task,
                "envelope": dict(self.subject.bounds),
                "human": human,
            }
            self._describe(window)
        return window

    def on_reflex(self, report: ReflexReport) -> None:
        reports = self._reports
        if reports and set(reports[-1].latched) - set(report.latched):
            self.on_event(Event(report.t, "reset", "low", trigger=False))
        reports.append(report)
        if not self._task.task:
            self._keep_demonstration(self._teleoperation.update(report))
        self._held_at = report.t if report.interventions else self._held_at
        while not self._watched and abs(report.t - reports[0].t) > 1.0:
            reports.popleft()
        self._monitor.events += self._reflex.update(report)
        self._monitor.recoveries += self._reflex.recoveries(report.t)
        # An arm's camera sees the arm too, so only the reflex knows the gap. At rest, what the arm
        # has just gripped may touch what it lies on.
        if self.subject.joints and report.speed > _ARM_MOVING:
            self._monitor.signal(
                "near_collision", report.t, self.subject.gap(report.obstacle_clearance)
            )
        if self._monitor.events:
            self._pass_on()

    def on_override(self, t: float, overridden: bool) -> None:
        self._monitor.signal("human_override", t, float(overridden))
        self._pass_on()

    def on_pose(self, t: float, *position: float) -> None:
        self._poses.add(t, position)

    def on_state(self, t: float, state: TaskState) -> None:
        now, before = ((each.task, each.mode, each.skill) for each in (state, self._task))
        if now != before and (state.mode or self._task.mode):  # It has none while it decides.
            data = state.model_dump(include={"task", "skill"}, exclude_defaults=True)
            self.clips.note([Note(t, "trace", state.mode or "idle", data)])
        self._task = state
        if state.task:
            began = t if state.began is None else state.began
            self._keep_demonstration(self._teleoperation.end(began))
        # While the reflex holds the robot back, and just after, it is meant to be off its plan.
        held = t - self._held_at < _CATCHING_UP
        self._monitor.signal("large_residual", t, 0.0 if held else state.straying)

    def on_task(self, record: TaskRecord) -> None:
        """The poses up to its end must have come first."""
        if record.ended > self._ticked - 1.0:  # In case that its states were lost.
            self._keep_demonstration(self._teleoperation.end(record.began))
        self.clips.keep_episode(self._poses.between(record.began, record.ended), record)
        # Not an old one, heard again.
        if abs(record.ended - self._ticked) < self._settings.pre + 1.0:
            self._judge(record)

    def on_trajectory(self, began: float, ended: float, ok: bool, reason: str) -> None:
        """Another program, such as MoveIt, has moved an arm through the reflex."""
        stretch = Stretch(began, ended, "" if ok else reason or "it was not completed")
        if record := self._poses.external("trajectory", stretch, of_joints=True):
            self.clips.note([Note(began, "trace", "external"), Note(ended, "trace", "idle")])
            self.on_task(record)

    def close(self) -> None:
        self._keep_demonstration(self._teleoperation.end(math.inf))
        self._pass_on()
        for window in self._watched:
            self._describe(window)
        self.clips.close()

    def _keep_demonstration(self, stretch: Stretch | None) -> None:
        of_joints = bool(self.subject.joints)
        if stretch and (record := self._poses.external("teleoperation", stretch, of_joints)):
            self.clips.keep_episode(self._poses.between(record.began, record.ended), record)

    def _pass_on(self) -> None:
        monitor, features = self._monitor, self._features
        events, monitor.events = monitor.events, []
        for event in events:
            self.on_event(event)
        if monitor.recoveries or features.notes:
            self.clips.note([*monitor.recoveries, *features.notes])
            monitor.recoveries, features.notes = [], []

    def _describe(self, window: Window) -> None:
        reports = (each for each in self._reports if each.t >= window.first)
        known, reflex = self._watched[window], reflex_evidence(reports, window.triggers)
        self.clips.describe(
            window, {"evidence": known | {"human": list(known["human"]), "reflex": reflex}}
        )

    def _judge(self, record: TaskRecord) -> None:
        fields = {"id", "mode", "skill", "ok", "failure", "began", "worst_error", "interventions"}
        data = record.model_dump(include=fields) | {"task": record.task.name}
        self.clips.note(
            [Note(record.ended, "outcome", "task", data, "low" if record.ok else "medium")]
        )
        kind, every = (record.task.name, record.mode), self._settings.sample_every
        if record.smooth and not record.interventions:
            self._successes[kind] += 1
            if every and self._successes[kind] % every == 0:
                self.on_event(Event(record.ended, "routine_sample", "low"))
        elif event := _failure(record):
            self.on_event(event)


def _failure(record: TaskRecord) -> Event | None:
    """None for a task that never began, that a user ended, or whose stop is an event of its own."""
    if record.ok:
        why = record.skill_fault
        return Event(record.ended, "skill_failed", "medium", data={"why": why}) if why else None
    if (
        record.mode not in ("interpreter", "skill")
        or (record.fault and record.fault.cause in ("cancelled", "preempted"))
        or record.failure.startswith(STOPPED_BY_REFLEX)
    ):
        return None
    failed = "skill_failed" if record.skill else "task_failed"
    cause = "verification_failed" if record.unmet else failed
    return Event(record.ended, cause, "medium", data={"why": record.failure})


def _once(decode: Callable[[], Any]) -> Callable[[], Any]:
    found: list[Any] = []

    def decoded() -> Any:
        if not found:
            found.append(decode())
        return found[0]

    return decoded
