"""The arm in a world, with what it holds and may touch, measured as the reflex measures it."""

import _clc_arm as native
import numpy as np

from clc_ros.core.errors import InputError, choices
from clc_ros.core.schema import Array
from clc_ros.core.tool import Contact
from clc_ros.core.world import Shape, World
from clc_ros.reflex.arm.machine import Machine, zone_of

SPACING = 0.02  # m that any spot of the arm moves, at most, between two checked poses
_SLACK = np.array([0.015, 0.005]) + SPACING / 2  # m beyond the margins: the cell's, its own
_ENOUGH = _SLACK.max() + SPACING / 4
_FIRST_OUTER_BODY = 3


class Scene:
    def __init__(self, machine: Machine, world: World, attached: dict[str, Shape]) -> None:
        settings = machine.settings
        margin = settings.obstacles.margin + settings.arm.position_error
        own = machine.native["zones"]
        zones = [zone_of("obstacle", margin, each) for each in world.shapes.values()]
        self._names = [*world.shapes, *(f"the envelope's {zone.cause} zone" for zone in own)]
        held = [
            machine.tool.part(name, shape, settings.arm.cover_tolerance)
            for name, shape in attached.items()
        ]
        self._links = [part.link for part in (*machine.parts, *held)]
        values, cover = machine.native | {"zones": zones + own}, machine.cover(held)
        self._geometry = native.Geometry(values, cover)
        first = min(_FIRST_OUTER_BODY, len(machine.lower))
        outer = [
            (part, ball) for part, ball in cover["balls"] if cover["parts"][part].body >= first
        ]
        self._outer = native.Geometry(values, cover | {"balls": outer, "pairs": []})
        self.levers: Array = self._geometry.levers  # The most metres moved by a unit of each joint.

        # Some links are near the table or each other in every pose. No plan can ask more of them.
        low, high = np.maximum(machine.lower, -np.pi), np.minimum(machine.upper, np.pi)
        self.poses = np.random.default_rng(0).uniform(low, np.maximum(low, high), (300, len(low)))
        most = np.maximum(self.room(self.poses, None).max(axis=0), 0.0)
        self.slack: Array = np.minimum(_SLACK, most / 2)  # For `room`.
        self.most_outer_room = float(self.outer_room(self.poses).max())

    def room(self, poses: Array, contact: Contact | None) -> Array:
        """(N, 2) metres beyond the margins: to the cell, and between the arm's own links."""
        return self._measure(poses, contact)[0]

    def near_room(self, poses: Array, contact: Contact | None) -> Array:
        """As `room`, but never much more than the slack, which is several times quicker."""
        return self._measure(poses, contact, _ENOUGH)[0]

    def outer_room(self, poses: Array) -> Array:
        """(N,) to the cell, from the links that move fast enough to need more than the slack."""
        return self._outer.room(poses, [], (0.0, 0.0, 0.0), 0.0)[0][:, 0]

    def nearest_name(self, pose: Array, contact: Contact | None) -> str:
        return self._names[self._measure(pose[None], contact)[1][0]]

    def speeds(self, poses: Array, velocities: Array, contact: Contact | None = None) -> Array:
        """(N,) of the tool point, or of the fastest spot that may touch."""
        return self._geometry.fastest(poses, velocities, self._touching(contact))

    def _measure(
        self, poses: Array, contact: Contact | None, enough: float = 1e3
    ) -> tuple[Array, np.ndarray]:
        centre, radius = (contact.centre, contact.radius) if contact else ((0.0, 0.0, 0.0), 0.0)
        return self._geometry.room(poses, self._touching(contact), centre, radius, enough)

    def _touching(self, contact: Contact | None) -> list[int]:
        links = contact.links if contact else ()
        for link in set(links) - set(self._links):
            raise InputError(f"touch: {link!r} has no shape; {choices(link, set(self._links))}")
        return [index for index, link in enumerate(self._links) if link in links]
