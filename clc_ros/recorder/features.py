"""The small things that outlast raw data: what the robot saw, where it was, and what it was at."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from clc_ros.core.episode import TaskState
from clc_ros.core.incident import Note
from clc_ros.core.schema import Array
from clc_ros.core.world import World
from clc_ros.recorder import occupancy
from clc_ros.recorder.vision import Camera

_IMAGES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
_REMEMBERED = 2.0  # s for which a detection belongs to the scene
_UNCHANGED = 30.0  # s after which a scene is noted again, although it is the same
_MOST_NAMES = 5


class Features:
    """`reach` is the metres within which things count as near. The caller empties `notes`."""

    def __init__(self, world: World | None, period: float, reach: float) -> None:
        self._world, self._period, self._reach = world, period, reach
        self.notes: list[Note] = []
        self._cameras: dict[str, Camera] = {}
        self._summed_at: dict[str, float] = {}
        self._detected: dict[str, float] = {}  # When each label last was.
        self._scene: tuple[float, dict[str, Any]] = -math.inf, {}

    def feed(self, topic: str, type_name: str, t: float, decode: Callable[[], Any]) -> None:
        if type_name in _IMAGES:
            camera = self._cameras.get(topic) or self._cameras.setdefault(
                topic, Camera(topic, self._period)
            )
            if camera.wants(t) and (image := decode()):
                self.notes += camera.look(t, image)
        elif topic.endswith("/detections") and (message := decode()):
            self._detected |= dict.fromkeys(_labels(message)[:50], t)

    def cloud(self, t: float, topic: str, points: Array, position: Array | None) -> None:
        if self._due(topic, t):
            floor = self._world.ground + self._reach / 50 if self._world else -math.inf
            found = occupancy.summary(
                points, np.zeros(3) if position is None else position, self._reach, floor
            )
            self.notes.append(Note(t, "feature", "occupancy", {"topic": topic, **found}))

    def scene(
        self, t: float, pose: tuple[float, ...], position: Array | None, task: TaskState
    ) -> None:
        """`pose` is a drone's position or an arm's joints."""
        if not self._due("", t):
            return
        self._detected = {label: at for label, at in self._detected.items() if t - at < _REMEMBERED}
        account = {
            "pose": [round(each, 2) for each in pose],
            **(self._near(self._world, position) if self._world and position is not None else {}),
            "detected": sorted(self._detected)[: 4 * _MOST_NAMES],
            **task.model_dump(include={"task", "step"}),
            "progress": round(task.progress, 2),
        }
        account = {key: value for key, value in account.items() if value}
        if account != self._scene[1] or t - self._scene[0] >= _UNCHANGED:
            self._scene = t, account
            self.notes.append(Note(t, "feature", "scene", account))

    def _due(self, name: str, t: float) -> bool:
        if due := t - self._summed_at.get(name, -math.inf) >= self._period - 1e-6:
            self._summed_at[name] = t
        return due

    def _near(self, world: World, position: Array) -> dict[str, Any]:
        places = {
            name: math.dist(each.position[:2], position[:2]) for name, each in world.places.items()
        }
        return {
            kind: {
                name: round(away, 1)
                for name, away in sorted(found.items(), key=lambda pair: pair[1])[:_MOST_NAMES]
                if away < self._reach
            }
            for kind, found in (("places", places), ("objects", world.distances(position)))
        }


def _labels(message: Any) -> list[str]:
    """Of vision_msgs' detections, of markers, or of a string with commas."""
    if hasattr(message, "detections"):
        names = [each.results[0].hypothesis.class_id for each in message.detections if each.results]
    elif hasattr(message, "markers"):
        names = [each.text or each.ns for each in message.markers]
    else:
        names = text.split(",") if isinstance(text := getattr(message, "data", None), str) else []
    return [name.strip()[:64] for name in names if name.strip()]
