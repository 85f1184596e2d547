"""Hands trajectories to the arm's loop, one at a time, and says how each ended."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from _clc_arm import Path
from _clc_loop import ArmLoop
from std_msgs.msg import String
from trajectory_msgs.msg import JointTrajectory

from clc_ros.core.errors import InputError
from clc_ros.nodes import messages, timing
from clc_ros.nodes.runtime import StackNode
from clc_ros.reflex.arm import ArmEnvelope
from clc_ros.reflex.arm.trajectory import JointsError, Tolerances, Trajectory, Waypoint


class TooOldError(InputError):
    """The trajectory should already be over."""


@dataclass
class Run:
    """`outcome` is the loop's, or else `malformed`, `wrong_joints`, `too_old` or `cancelled`."""

    on_progress: Callable[[Trajectory, dict[str, Any]], None] = lambda *_: None
    on_end: Callable[[str, str], None] = lambda outcome, reason: None


@dataclass
class _Accepted:
    run: Run
    trajectory: Trajectory
    path: Path
    number: int = 0  # The loop's


class Trajectories:
    def __init__(self, node: StackNode, loop: ArmLoop, envelope: Callable[[], ArmEnvelope]) -> None:
        self._node, self._loop, self._envelope = node, loop, envelope
        self._running: _Accepted | None = None
        self._waiting: _Accepted | None = None
        self._ended = node.create_publisher(String, "reflex/trajectory_ended", 10)
        node.create_subscription(
            JointTrajectory, "joint_trajectory_in", lambda message: self.submit(message, Run()), 5
        )

    def submit(
        self, message: Any, run: Run, on_path: Tolerances = None, at_goal: Tolerances = None
    ) -> None:
        """It replaces any other, once that has come to rest. One without points only stops it."""
        if not message.points and self._running:
            self.drop_waiting("it was cancelled")
            self._loop.cancel()
            run.on_end("arrived", "")
            return
        try:
            trajectory, start = self._read(message, on_path, at_goal)
        except InputError as error:
            kinds = {JointsError: "wrong_joints", TooOldError: "too_old"}
            self._end(run, kinds.get(type(error), "malformed"), str(error))
            return
        self.drop_waiting("another trajectory took its place")
        self._waiting = _Accepted(run, trajectory, trajectory.path(start))
        self._loop.cancel()
        self.work()

    def cancel(self, run: Run) -> None:
        if self._running and self._running.run is run:
            self._loop.cancel()
        elif self._waiting and self._waiting.run is run:
            self.drop_waiting("it was cancelled")

    def drop_waiting(self, reason: str) -> None:
        if waiting := self._waiting:
            self._waiting = None
            self._end(waiting.run, "cancelled", reason)

    def work(self) -> None:
        running = self._running
        if running and (report := self._loop.path_report())["number"] == running.number:
            if report["outcome"] == "running":
                running.run.on_progress(running.trajectory, report)
            else:
                self._running = None
                reason = running.trajectory.explain(report)
                self._end(running.run, report["outcome"], reason, report)
        if self._waiting and not self._running:
            self._running, self._waiting = self._waiting, None
            self._running.number = self._loop.follow(self._running.path)

    def close(self) -> None:
        for each in filter(None, (self._running, self._waiting)):
            self._end(each.run, "cancelled", "the reflex's node has ended")

    def _read(self, message: Any, *tolerances: Tolerances) -> tuple[Trajectory, float]:
        envelope = self._envelope()
        if envelope.shadow:
            raise InputError("in shadow mode the reflex moves nothing")
        points = [
            Waypoint(
                messages.seconds(p.time_from_start), p.positions, p.velocities, p.accelerations
            )
            for p in message.points
        ]
        trajectory = Trajectory(envelope.machine, message.joint_names, points, *tolerances)
        start = messages.seconds(message.header.stamp) or timing.now(self._node)
        if (
            late := timing.now(self._node) - start - trajectory.times[-1]
        ) > envelope.timeouts.command:
            raise TooOldError(f"header.stamp: it should have ended {late:.1f} s ago")
        if (
            early := start + trajectory.times[0] - timing.now(self._node)
        ) > envelope.timeouts.trajectory:
            raise InputError(f"it begins in {early:.0f} s, which is over timeouts.trajectory")
        return trajectory, start

    def _end(self, run: Run, outcome: str, reason: str, report: Any = None) -> None:
        """One that never moved the arm ends when it begins."""
        began, ended = (
            (report["began"], report["ended"]) if report else (timing.now(self._node),) * 2
        )
        if reason:
            self._node.get_logger().warning(f"a trajectory was not completed: {reason}")
        record = {"began": began, "ended": ended, "ok": not reason, "reason": reason}
        self._ended.publish(String(data=json.dumps(record)))
        run.on_end(outcome, reason)
