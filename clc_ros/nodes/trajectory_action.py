"""The FollowJointTrajectory server. It is imported only where control_msgs is installed."""

import time
from collections.abc import Iterable
from typing import Any

import numpy as np
from control_msgs.action import FollowJointTrajectory
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future

from clc_ros.nodes.runtime import StackNode
from clc_ros.nodes.trajectories import Run, Trajectories
from clc_ros.reflex.arm.trajectory import Trajectory

_FEEDBACK_PERIOD = 0.05  # s
_Result = FollowJointTrajectory.Result
_CODES = {
    "arrived": _Result.SUCCESSFUL,
    "malformed": _Result.INVALID_GOAL,
    "not_at_start": _Result.INVALID_GOAL,
    "moving": _Result.INVALID_GOAL,
    "wrong_joints": _Result.INVALID_JOINTS,
    "too_old": _Result.OLD_HEADER_TIMESTAMP,
    "off_goal": _Result.GOAL_TOLERANCE_VIOLATED,
}


class TrajectoryAction:
    """Every goal is accepted, since only a result can say why it is refused."""

    def __init__(self, node: StackNode, trajectories: Trajectories) -> None:
        self._node, self._trajectories, self._fed_at = node, trajectories, 0.0
        self._runs: dict[bytes, tuple[Run, Any]] = {}
        ActionServer(
            node,
            FollowJointTrajectory,
            "reflex/follow_joint_trajectory",
            self._execute,
            callback_group=ReentrantCallbackGroup(),
            handle_accepted_callback=self._begin,
            cancel_callback=self._cancel,
        )

    def _begin(self, goal: Any) -> None:
        request, ended = goal.request, Future(executor=self._node.executor)
        run = Run(
            lambda trajectory, report: self._feed_back(goal, trajectory, report),
            lambda outcome, reason: ended.set_result((outcome, reason)),
        )
        self._runs[bytes(goal.goal_id.uuid)] = run, ended
        goal.execute()
        if request.multi_dof_trajectory.points:
            run.on_end("malformed", "multi_dof_trajectory: an arm has only joints")
            return
        tolerances = _positions(request.path_tolerance), _positions(request.goal_tolerance)
        self._trajectories.submit(request.trajectory, run, *tolerances)

    async def _execute(self, goal: Any) -> Any:
        key = bytes(goal.goal_id.uuid)
        outcome, reason = await self._runs[key][1]
        del self._runs[key]
        if outcome == "arrived":
            goal.succeed()
        elif goal.is_cancel_requested:
            goal.canceled()
        else:
            goal.abort()
        code = _CODES.get(outcome, _Result.PATH_TOLERANCE_VIOLATED)
        return _Result(error_code=code, error_string=reason)

    def _cancel(self, goal: Any) -> Any:
        if found := self._runs.get(bytes(goal.goal_id.uuid)):
            self._trajectories.cancel(found[0])
        return CancelResponse.ACCEPT

    def _feed_back(self, goal: Any, trajectory: Trajectory, report: dict[str, Any]) -> None:
        if time.monotonic() - self._fed_at < _FEEDBACK_PERIOD:
            return
        self._fed_at = time.monotonic()
        knot = min(np.searchsorted(trajectory.along, report["along"]), len(trajectory.along) - 1)
        feedback = FollowJointTrajectory.Feedback(joint_names=list(trajectory.names))
        feedback.header.stamp = self._node.get_clock().now().to_msg()
        feedback.desired.positions = trajectory.positions[knot].tolist()
        feedback.actual.positions = report["q"].tolist()
        feedback.error.positions = (trajectory.positions[knot] - report["q"]).tolist()
        goal.publish_feedback(feedback)


def _positions(tolerances: Iterable[Any]) -> dict[str, float]:
    """Zero asks for the default, and a negative one for none."""
    return {t.name: t.position if t.position > 0 else np.inf for t in tolerances if t.position}
