"""A simulated arm's depth cameras: one for each of the envelope's sources."""

import math
from dataclasses import dataclass

import numpy as np

from clc_ros.core.schema import Array
from clc_ros.reflex.arm import ArmEnvelope
from clc_ros.reflex.arm.parts import transform
from clc_ros.reflex.arm.settings import ArmSource
from clc_ros.sim.arm.model import ArmModel

RAYS = 56  # Across the wider side.

_USUAL_VIEW = 1.3  # rad both ways, for a source that states none
_WIDEST_VIEW = 2.0  # rad; a wider image has few rays in its middle.


@dataclass(frozen=True)
class Camera:
    body: int
    pose: Array  # (4, 4) in that body. It looks along x.
    columns: int
    rows: int
    pitch: float  # m between two rays, 1 m ahead
    min_range: float
    range: float

    @property
    def horizontal_fov(self) -> float:
        return 2 * math.atan(self.pitch * self.columns / 2)

    def rays(self, right: float = 0.5, down: float = 0.5) -> Array:
        """(N, 3) with x at 1, row by row. Each passes its pixel this far from the top left."""
        y = self.pitch * (self.columns / 2 - right - np.arange(self.columns))
        z = self.pitch * (self.rows / 2 - down - np.arange(self.rows))
        return np.stack(np.broadcast_arrays(1.0, y, z[:, None]), axis=-1).reshape(-1, 3)


def cameras_of(envelope: ArmEnvelope, model: ArmModel, rays: int = RAYS) -> dict[str, Camera]:
    sources = envelope.obstacles.sensors if envelope.obstacles.camera else {}
    return {name: _camera(each, model, rays) for name, each in sources.items()}


def _camera(source: ArmSource, model: ArmModel, rays: int) -> Camera:
    """Without a mount it looks straight down from above the base, out of the arm's reach."""
    base = model.bodies[0].pose
    body, carrier = model.links[source.link] if source.link else (0, np.linalg.inv(base))
    above = base[:3, 3] + (0.0, 0.0, 1.6 * model.reach + 0.3)
    mount = (source.mount.xyz, source.mount.rpy)
    xyz, rpy = mount if source.placed else (tuple(above), (0.0, math.pi / 2, 0.0))
    fov = source.fov if source.placed and not source.all_round else (_USUAL_VIEW, _USUAL_VIEW)
    sides = [2 * math.tan(min(each, _WIDEST_VIEW) / 2) for each in fov]
    pitch = max(sides) / rays
    columns, rows = (max(1, round(each / pitch)) for each in sides)
    pose = carrier @ transform(xyz, rpy)
    return Camera(body, pose, columns, rows, pitch, source.min_range, source.range)
