"""The map in force: the file's, with the user's updates and what was sensed in the robot's way."""

import itertools
import math
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from clc_ros.core.errors import InputError, choices
from clc_ros.core.rules import FlightRules
from clc_ros.core.schema import Array, Point, as_point
from clc_ros.core.tool import Contact
from clc_ros.core.world import MOST_SHAPES, Box, Shape, World
from clc_ros.execution.sight import Scan
from clc_ros.planning.robots import Rules, point_of

SENSED = "sensed-"  # How the name of such a shape begins.
LIFETIME = 120.0  # s
_MOST_SENSED = 250
_SCANS_KEPT = 8  # Of each source, since one scan is often sparse.
_RECENT = 2.0  # s


@dataclass(frozen=True)
class _Grain:
    """In metres."""

    cell: float  # The largest box.
    explained: float  # A point this near a mapped shape is that shape.
    reach: float  # From the drone, or from the arm's tool.


@dataclass(frozen=True)
class _Sensed:
    box: Box
    seen: Point  # The middle of its points.
    t: float


def _grain(rules: Rules) -> _Grain:
    if isinstance(rules, FlightRules):
        return _Grain(2 * rules.body, 0.3 * rules.body, 16 * rules.body)
    return _Grain(0.1, 0.02, 1.5)


class LiveMap:
    """Clouds are decoded only when they are needed, which is when the robot is held back."""

    def __init__(self, world: World) -> None:
        self.world = self.surveyed = world
        self._updates: dict[str, Shape | None] = {}
        self._sensed: dict[str, _Sensed] = {}
        self._names = (f"{SENSED}{number}" for number in itertools.count(1))
        self._scans: dict[str, deque[tuple[float, Callable[[], Scan | None]]]] = defaultdict(
            lambda: deque(maxlen=_SCANS_KEPT)
        )

    @property
    def sensed(self) -> int:
        return len(self._sensed)

    def see(self, source: str, t: float, scan: Callable[[], Scan | None]) -> None:
        """`scan` gives None for a message that cannot be used."""
        self._scans[source].append((t, scan))

    def update(self, name: str, shape: Shape | None) -> None:
        """Adds or moves a shape, or removes it. Raises InputError, and then changes nothing."""
        if shape is None and name not in self.world.shapes:
            raise InputError(f"the map has no shape {name!r}; {choices(name, self.world.shapes)}")
        if shape and name.startswith(SENSED):
            raise InputError(f"names that begin with {SENSED!r} are kept for what is sensed")
        if shape and name not in self.world.shapes and len(self.world.shapes) >= MOST_SHAPES:
            raise InputError(f"the map is full: it takes up to {MOST_SHAPES} shapes")
        self._sensed.pop(name, None)
        self._updates[name] = shape
        if shape is None and name not in self.surveyed.shapes:
            del self._updates[name]
        self._rebuild()

    def refresh(self, t: float, rules: Rules) -> None:
        """Drops the sensed shapes that are old, and those that are seen to be gone."""
        kept = {name: each for name, each in self._sensed.items() if 0 <= t - each.t < LIFETIME}
        if kept and (views := self._recent(t)):
            centres, grain = np.array([each.seen for each in kept.values()]), _grain(rules)
            known, near, radius = self.surveyed.updated(self._updates), grain.explained, grain.cell
            free = [
                [s.sees_free(centres, radius, known.distance(s.points) <= near) for s in scans]
                for scans in views
            ]
            there = ~np.any([np.all(each, axis=0) for each in free], axis=0)
            kept = dict(itertools.compress(kept.items(), there))
        if len(kept) != len(self._sensed):
            self._sensed = kept
            self._rebuild()

    def mark(
        self, t: float, position: Array, rules: Rules, touched: Sequence[Contact] = ()
    ) -> None:
        """Maps what is seen near the robot, but not what it is to touch."""
        self.refresh(t, rules)
        scans = [scan for scans in self._recent(t) for scan in scans]
        if not scans:
            return
        grain, origin = _grain(rules), point_of(position, rules)
        points = np.vstack([scan.points for scan in scans])
        points = points[np.linalg.norm(points - origin, axis=1) < grain.reach]
        points = points[points[:, 2] > self.world.ground + grain.cell / 2]
        for contact in touched:
            points = points[np.linalg.norm(points - contact.centre, axis=1) > contact.radius]
        points = points[self.world.distance(points) > grain.explained]
        boxes = sorted(_covered(points, grain), key=lambda box: -math.dist(box.center, origin))
        room = MOST_SHAPES - len(self.world.shapes) + len(self._sensed)
        flies = isinstance(rules, FlightRules)
        for box in boxes[-_MOST_SENSED:]:
            placed = box if flies else _standing(box, self.world.ground, scans[-1].arm)
            self._sensed[next(self._names)] = _Sensed(placed, box.center, t)
        self._sensed = dict(deque(self._sensed.items(), maxlen=min(room, _MOST_SENSED)))  # Newest.
        if boxes:
            self._rebuild()

    def make_room(self, position: Array, rules: Rules) -> None:
        """A box is larger than its points, and must not shut in a drone that is clear of those."""
        if not isinstance(rules, FlightRules):
            return
        room, gaps = rules.body + rules.slack / 2, self.world.distances(position)
        near = {name: each for name, each in self._sensed.items() if gaps[name] < room}
        for name, each in near.items():
            self._sensed[name] = replace(each, box=_clear_of(each.box, position, room))
        if near:
            self._rebuild()

    def _recent(self, t: float) -> list[list[Scan]]:
        """For each source that has any."""
        decoded = (
            [scan for at, decode in scans if abs(t - at) < _RECENT and (scan := decode())]
            for scans in self._scans.values()
        )
        return [scans for scans in decoded if scans]

    def _rebuild(self) -> None:
        changes = self._updates | {name: each.box for name, each in self._sensed.items()}
        self.world = self.surveyed.updated(changes) if changes else self.surveyed


def _covered(points: Array, grain: _Grain) -> list[Box]:
    """A tight box for each cell, turned along its points, so that a slanted wall stays thin."""
    _, cells = np.unique(np.floor(points / grain.cell), axis=0, return_inverse=True)
    boxes = []
    for cell in np.unique(cells):
        own = points[cells.ravel() == cell]
        flat = own[:, 0] + 1j * own[:, 1]
        yaw = float(np.angle(((flat - flat.mean()) ** 2).sum())) / 2
        turned = flat * np.exp(-1j * yaw)
        local = np.column_stack([turned.real, turned.imag, own[:, 2]])
        middle, size = (local.min(axis=0) + local.max(axis=0)) / 2, np.ptp(local, axis=0)
        centre = complex(*middle[:2]) * np.exp(1j * yaw)
        boxes.append(_box((centre.real, centre.imag, middle[2]), size + grain.cell / 20, yaw))
    return boxes


def _box(centre: Sequence[float] | Array, size: Sequence[float] | Array, yaw: float) -> Box:
    centre, size = as_point(np.round(centre, 3)), as_point(np.round(size, 3))
    return Box(type="box", center=centre, size=size, yaw=round(yaw, 3))


def _clear_of(box: Box, position: Array, room: float) -> Box:
    outward = np.array(box.center) - position + 1e-6
    step = room / 10 * outward / math.hypot(*outward)
    while World(shapes={"box": box}).distance(position[None], ground=False)[0] < room:
        box = _box(box.center + step, box.size, box.yaw)
    return box


def _standing(box: Box, ground: float, arm: Array) -> Box:
    """A cell's camera seldom sees beneath a thing, so it reaches down, unless the arm is there."""
    top = box.center[2] + box.size[2] / 2
    column = _box((*box.center[:2], (top + ground) / 2), (*box.size[:2], top - ground), box.yaw)
    gaps = World(shapes={"box": column}).distance(arm[:, :3], ground=False) - arm[:, 3]
    return column if gaps.min(initial=np.inf) > -0.02 else box
