"""Where a bag's sensors sit on the robot, from its static transforms."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from clc_ros.core.rotations import rotation
from clc_ros.core.schema import Array
from clc_ros.importers.messages import xyz


class Frames:
    def __init__(self, messages: Iterable[Any]) -> None:
        """Of the type tf2_msgs/TFMessage."""
        self._parents: dict[str, tuple[str, Array]] = {}
        for each in (each for message in messages for each in message.transforms):
            q, parent_from_child = each.transform.rotation, np.eye(4)
            if abs((norm := math.hypot(q.w, *xyz(q))) - 1) < 0.1:
                parent_from_child[:3, :3] = rotation(np.array([q.w, *xyz(q)]) / norm)
                parent_from_child[:3, 3] = xyz(each.transform.translation)
                parent = each.header.frame_id.lstrip("/")
                self._parents[each.child_frame_id.lstrip("/")] = parent, parent_from_child

    def body_from_sensor(self, body: str, sensor: str) -> Array | None:
        """(4, 4). None if nothing joins the two."""
        (root, root_from_body), (other, root_from_sensor) = map(self._to_root, (body, sensor))
        return np.linalg.inv(root_from_body) @ root_from_sensor if root == other else None

    def _to_root(self, frame: str) -> tuple[str, Array]:
        frame, root_from_frame = frame.lstrip("/"), np.eye(4)
        for _ in self._parents:  # A loop in the tree must not become one here.
            if frame in self._parents:
                frame, step = self._parents[frame]
                root_from_frame = step @ root_from_frame
        return frame, root_from_frame
