"""The settings and the URDF, joined into what the native core needs."""

import itertools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import _clc_arm as native
import numpy as np

from clc_ros.core.errors import choices
from clc_ros.core.schema import Array
from clc_ros.core.world import Bounds, Box, Cylinder, Shape
from clc_ros.reflex.arm import files
from clc_ros.reflex.arm.parts import Frame, Part
from clc_ros.reflex.arm.settings import ArmSettings, SettingError
from clc_ros.reflex.arm.urdf import Urdf

WALL = 1e3  # m; half the side of the box that stands for a wall of the workspace.
POSES = 100

Pair = tuple[int, int, list[int]]  # Two parts, and the joint positions that keep them apart.


@dataclass(frozen=True)
class Zone:
    """A box, turned about z, rounded first about z and then all over."""

    cause: str
    margin: float
    centre: Any
    half: Any = (0.0, 0.0, 0.0)
    yaw: float = 0.0
    side_radius: float = 0.0
    radius: float = 0.0


class Machine:
    """Arrays are in the order of `arm.joints`. Raises SettingError."""

    def __init__(self, settings: ArmSettings) -> None:
        self.settings, arm = settings, files.resolved(settings.arm, Path.cwd())
        urdf = Urdf(Path(arm.urdf), files.package_folders(arm), arm)
        self.links = list(dict.fromkeys([*urdf.links, *settings.tool.shapes]))
        self.tool = urdf.frame("tool.frame", settings.tool.frame)
        self.lower, self.upper = self._position_limits(urdf)
        self.max_velocity = self._velocity_limits(urdf)
        self._allowed = self._allowed_pairs()
        if arm.srdf:
            self._allowed |= files.disabled_collisions(Path(arm.srdf))
        self._require_links("arm.mounted_links", arm.mounted_links)

        self.parts = list(urdf.parts(arm.cover_tolerance))
        for name, shape in settings.tool.shapes.items():
            self.parts.append(self.tool.part(name, shape, arm.cover_tolerance))
        if not any(part.body for part in self.parts):
            raise SettingError(
                "arm.urdf", "no moving link has a <collision>, so none can be guarded"
            )
        self.native = self._native(urdf)
        self.pairs, self.always_touching = self._guarded_pairs(urdf)

    def cover(self, attached: list[Part], pairs: list[Pair] | None = None) -> dict[str, Any]:
        """The arm with objects in its tool. Each ball comes with the index of its part."""
        parts = self.parts + attached
        held = itertools.product(range(len(self.parts)), range(len(self.parts), len(parts)))
        return {
            "parts": parts,
            "balls": [
                (index, ball)
                for index, part in enumerate(parts)
                if part.link not in self.settings.arm.mounted_links
                for ball in part.balls.tolist()
            ],
            "pairs": (self.pairs if pairs is None else pairs)
            + [(i, j, []) for i, j in held if parts[i].body != parts[j].body],
        }

    def _require_links(self, key: str, names: tuple[str, ...]) -> None:
        for name in names:
            if name not in self.links:
                raise SettingError(key, f"no link is {name!r}; {choices(name, self.links)}")

    def _allowed_pairs(self) -> set[frozenset[str]]:
        allowed = set()
        for link, others in self.settings.arm.allowed_pairs.items():
            self._require_links("arm.allowed_pairs", (link, *others))
            allowed |= {frozenset((link, other)) for other in others}
        return allowed

    def _position_limits(self, urdf: Urdf) -> tuple[Array, Array]:
        arm = self.settings.arm
        lower = np.maximum(urdf.lower, arm.min_position or -np.inf)
        upper = np.minimum(urdf.upper, arm.max_position or np.inf)
        for name, low, high in zip(arm.joints, lower, upper, strict=True):
            if not high - low > 2 * arm.joint_margin:
                cause = f"{name!r} runs from {low:g} to {high:g}, which leaves it no room to move"
                raise SettingError("arm.joints", cause)
        return lower + arm.joint_margin, upper - arm.joint_margin

    def _velocity_limits(self, urdf: Urdf) -> Array:
        arm = self.settings.arm
        stated = np.where(urdf.max_velocity > 0, urdf.max_velocity, np.inf)
        limits: Array = np.minimum(stated, arm.max_velocity or np.inf)
        for name, limit in zip(arm.joints, limits, strict=True):
            if limit > 1e6:
                cause = f"the URDF gives {name!r} no velocity limit; set arm.max_velocity"
                raise SettingError("arm.joints", cause)
        return limits

    def _guarded_pairs(self, urdf: Urdf) -> tuple[list[Pair], list[tuple[str, str]]]:
        """Not neighbours, which meet at their joint, nor pieces that always or never touch."""
        parts, shapes = self.parts, self.settings.tool.shapes
        rank = {body: i for i, body in enumerate(sorted({part.body for part in parts}))}
        pairs: list[Pair] = [
            (i, j, [])
            for (i, a), (j, b) in itertools.combinations(enumerate(parts), 2)
            if abs(rank[a.body] - rank[b.body]) > (0 if {a.link, b.link} & set(shapes) else 1)
            and frozenset((a.link, b.link)) not in self._allowed
        ]
        low, high = self._one_turn(urdf)
        poses = np.random.default_rng(0).uniform(low, high, (POSES, len(low)))
        guarded, touching = native.survey(self.native, self.cover([], pairs), low, high, poses)
        return guarded, sorted({(parts[i].link, parts[j].link) for i, j in touching})

    def _one_turn(self, urdf: Urdf) -> tuple[Array, Array]:
        """The URDF's limits, with no joint turning more than once round."""
        turns = np.array([not self.native["joints"][i].prismatic for i in urdf.order])
        whole = turns & (urdf.upper - urdf.lower > 2 * np.pi)
        return np.where(whole, -np.pi, urdf.lower), np.where(whole, np.pi, urdf.upper)

    def _zones(self) -> list[Zone]:
        settings, error = self.settings, self.settings.arm.position_error
        margin = settings.obstacles.margin + error
        zones = [zone_of("obstacle", margin, each) for each in settings.obstacles.static.values()]
        zones += [zone_of("keep_out", error, each) for each in settings.keep_out.values()]
        return zones + (_walls(settings.workspace, error) if settings.workspace else [])

    def _source(self, urdf: Urdf, name: str) -> dict[str, Any]:
        obstacles = self.settings.obstacles
        source, carrier = obstacles.sensors[name], Frame(0, np.eye(4))
        if source.link is not None:
            carrier = urdf.frame(f"obstacles.sources.{name}.link", source.link)
        return source.native() | {
            "body": carrier.body if source.placed else None,
            "body_from_link": carrier.body_from_frame,
            "timeout": source.timeout or obstacles.timeout or np.inf,
        }

    def _native(self, urdf: Urdf) -> dict[str, Any]:
        settings = self.settings
        arm, obstacles, people = settings.arm, settings.obstacles, settings.people
        return {
            "names": arm.joints,
            "frame": settings.frame,
            "output": settings.output,
            "order": urdf.order,
            "joints": urdf.joints(),
            "lower": self.lower,
            "upper": self.upper,
            "max_velocity": self.max_velocity,
            "max_acceleration": arm.max_acceleration,
            "tool_body": self.tool.body,
            "tool_point": (self.tool.body_from_frame @ [*settings.tool.point, 1.0])[:3],
            "max_tool_speed": settings.tool.max_speed or np.inf,
            "command_delay": arm.command_delay,
            "period": 1 / settings.rate,
            "margin": obstacles.margin + arm.position_error,
            "self_margin": arm.self_margin,
            "people_margin": max(people.margin, obstacles.margin) + arm.position_error,
            "people_speed": people.speed,
            "body_padding": obstacles.body_padding,
            "zones": self._zones(),
            "slide": obstacles.response == "slide",
            "has_camera": obstacles.camera,
            "has_people": people.tracked,
            "max_points": obstacles.max_points,
            "obstacle_speed": obstacles.speed,
            "memory": obstacles.memory,
            "sources": {name: self._source(urdf, name) for name in obstacles.sensors},
            "positional": False,
            "clock_timeout": settings.timeouts.clock,
            "trajectory_timeout": settings.timeouts.trajectory,
            "max_jump": settings.failsafes.position_jump.limit,
            "least_braking_share": settings.failsafes.weak_braking.limit,
            "people_timeout": people.timeout,
            "command_timeout": settings.timeouts.command,
            "state_timeout": settings.timeouts.state,
            "deadline": settings.failsafes.deadline_missed.deadline,
            "tracking_tolerance": settings.failsafes.controller_unresponsive.tolerance,
            "tracking_patience": settings.failsafes.controller_unresponsive.patience,
            "failsafes": settings.failsafes.model_dump(),
        }


def zone_of(cause: str, margin: float, shape: Shape) -> Zone:
    if isinstance(shape, Box):
        return Zone(cause, margin, shape.center, np.array(shape.size) / 2, shape.yaw)
    if isinstance(shape, Cylinder):
        return Zone(cause, margin, shape.center, (0, 0, shape.height / 2), side_radius=shape.radius)
    return Zone(cause, margin, shape.center, radius=shape.radius)


def _walls(workspace: Bounds, margin: float) -> list[Zone]:
    middle, half = (
        np.add(workspace.max, workspace.min) / 2,
        np.subtract(workspace.max, workspace.min) / 2,
    )
    return [
        Zone("workspace", margin, middle + side * (2 * half + WALL), half + WALL)
        for side in (*np.eye(3), *-np.eye(3))
    ]
