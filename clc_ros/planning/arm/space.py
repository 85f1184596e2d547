"""An arm's space: its joints, with limits that leave the reflex no reason to step in."""

import math

import numpy as np

from clc_ros.core.plan import Move, Trajectory
from clc_ros.core.rules import Tracking
from clc_ros.core.schema import Array
from clc_ros.core.task import Task
from clc_ros.core.tool import ToolState
from clc_ros.core.world import World
from clc_ros.motion import paths
from clc_ros.motion.hurrying import hurried
from clc_ros.motion.retiming import retime_axes
from clc_ros.planning.arm.kinematics import Kinematics
from clc_ros.planning.arm.moves import Expansion
from clc_ros.planning.arm.scene import SPACING, Scene
from clc_ros.planning.space import Terrain
from clc_ros.reflex.arm import ArmEnvelope

_BRISK = 1.0  # m/s of the tool, from which it needs all the room that a plan seeks
_MOST_SCENES = 16


class JointSpace:
    """Plans use half of each joint's speed, and less of its acceleration; tracking has the rest."""

    def __init__(self, envelope: ArmEnvelope) -> None:
        self._machine, self._tool = envelope.machine, envelope.tool
        self.joints = envelope.arm.joints
        self.kinematics = Kinematics(self._machine)
        self._braking = np.array(envelope.arm.max_acceleration)
        self._velocity, self._acceleration = 0.5 * self._machine.max_velocity, 0.35 * self._braking
        self._latency = envelope.arm.command_delay + 1 / envelope.rate
        self._scenes: dict[object, tuple[World, Scene]] = {}
        gain = min(8.0, 0.4 / self._latency, math.sqrt(self._braking.min() / 0.06))
        self.tracking = Tracking(
            unit="rad",
            lead=0.5 * self._latency,
            gain=gain,
            damping=0.0,
            recovery=float((self._acceleration / self._velocity).min()),
            leash=(0.02, 0.04),
            arrived=0.002,
            negligible=0.00035,
            at_rest=0.05,
            stray=0.15,
            start_slack=(0.05,) * len(self.joints),
        )

    def expansion(self, task: Task) -> Expansion:
        def is_clear(q: Array, tool: ToolState) -> bool:
            scene = self._scene(task.world, tool)
            return bool((scene.near_room(q[None], tool.contact) >= scene.slack).all())

        return Expansion(task, self.kinematics, is_clear)

    def expand(self, task: Task) -> list[Move]:
        return self.expansion(task).moves()

    def objection(self, move: Move, trajectory: Trajectory, world: World) -> str | None:
        if move.still:
            return None
        tool, scene = _tool(move), self._scene(world, _tool(move))
        low = np.minimum(self.kinematics.lower, move.start) - 1e-3
        high = np.maximum(self.kinematics.upper, move.start) + 1e-3
        if (beyond := (trajectory.positions < low) | (trajectory.positions > high)).any():
            joint = self.joints[beyond.any(axis=0).argmax()]
            return f"{move.label} comes too near a limit of {joint}"

        poses = _dense(trajectory.positions, scene.levers, SPACING)
        # The reflex looks ahead along the velocity, the farther the longer it would take to stop.
        stop_times = np.abs(trajectory.velocities.T / self._braking[:, None], order="C").max(axis=0)
        horizon = 2 * self._latency + 0.06 + 0.8 * stop_times
        ahead = trajectory.positions + horizon[:, None] * trajectory.velocities
        checked = np.concatenate(
            [move.start[None], poses, _dense(ahead, scene.levers, 2 * SPACING)]
        )
        room = scene.near_room(checked, tool.contact)
        # Where the reflex or a touch has left it too near something, it may leave.
        lack = np.minimum(scene.slack, room[0] - 0.002) - room
        lack[1 + len(poses) :] -= SPACING / 2
        if np.abs(trajectory.positions[-1] - move.start).max() > self.tracking.arrived:
            lack[len(poses)] = scene.slack - room[len(poses)] - 0.002
        worst, column = divmod(int(lack.argmax()), 2)
        if lack[worst, column] <= 0:
            return None
        what = "its own links" if column else scene.nearest_name(checked[worst], tool.contact)
        x, y, z = self.kinematics.tool(checked[worst])[0]
        return f"{move.label} comes too near {what}, with the tool at ({x:.2f}, {y:.2f}, {z:.2f})"

    def begins_too_near(self, move: Move, world: World) -> bool:
        """Whether a free move begins inside a margin. Others may begin in touch."""
        room = self._scene(world, ToolState()).near_room(move.start[None], None)
        return move.kind == "joints" and bool(room.min() < 0)

    def has_room_to_spare(self, move: Move, trajectory: Trajectory, world: World) -> bool:
        """The reflex limits the speed toward a point even where the arm would pass beside it."""
        if move.kind != "joints":
            return True
        scene = self._scene(world, _tool(move))
        poses, velocities = trajectory.positions[::8], trajectory.velocities[::8]
        wanted = _roomy(scene) * np.minimum(scene.speeds(poses, velocities) / _BRISK, 1.0)
        return bool((scene.outer_room(poses) >= scene.slack[0] + wanted).all())

    def terrain(self, move: Move, world: World) -> Terrain:
        scene = self._scene(world, _tool(move))

        def room(poses: Array) -> Array:
            least = (scene.near_room(poses, None) - scene.slack).min(axis=1)
            outer = scene.outer_room(poses) - scene.slack[0]
            return np.where(least > SPACING / 10, outer, least)

        ends = np.array([move.start, move.goal])
        low = np.maximum(self.kinematics.lower, ends.min(axis=0) - math.pi / 2)
        high = np.minimum(self.kinematics.upper, ends.max(axis=0) + math.pi / 2)
        scale = np.maximum(scene.levers, 0.4 * scene.levers.max())  # Or the wrist would flail.
        roomy = _roomy(scene)
        attempts = [(roomy, 0.12), (roomy / 2, 0.06), (roomy / 8, 0.02)]
        return Terrain(low, high, scale, room, attempts, SPACING)

    def retime(self, move: Move, waypoints: Array, world: World) -> Trajectory:
        if len(waypoints) == 2:
            waypoints = np.linspace(waypoints[0], waypoints[1], 12)
        travelled = paths.arc_length(np.array([self.kinematics.tool(q)[0] for q in waypoints]))
        speed = min(self._tool_speed(move), self._contact_speed(move), 1e3)
        trajectory = retime_axes(
            waypoints,
            np.column_stack([waypoints, travelled]),
            np.append(self._velocity, speed),
            np.append(self._acceleration, 1e3),
            spacing=0.03,
        )
        return trajectory.slowed(max(1.0, self._excess(move, trajectory, world)))

    def quickest(self, move: Move, trajectory: Trajectory, world: World) -> Trajectory:
        return trajectory.slowed(max(self._excess(move, trajectory, world), 1e-3))

    def hurried(self, move: Move, points: Array, world: World) -> Trajectory | None:
        tool, scene = _tool(move), self._scene(world, _tool(move))

        def top_speed(tangents: Array) -> Array:
            slowness = np.maximum(
                np.abs(tangents / self._velocity).max(axis=1),
                scene.speeds(points, tangents) / self._tool_speed(move),
            )
            if tool.contact:
                touching = scene.speeds(points, tangents, tool.contact)
                slowness = np.maximum(slowness, touching / self._contact_speed(move))
            return np.asarray(1 / np.maximum(slowness, 1e-9))

        return hurried(
            points, top_speed, self._acceleration, lambda t: self._excess(move, t, world)
        )

    def norm_limits(self, speed: float) -> tuple[float, float]:
        return math.hypot(*self._velocity), math.hypot(*self._acceleration)

    def _excess(self, move: Move, trajectory: Trajectory, world: World) -> float:
        """The factor by which it is too quick."""
        poses, velocities = trajectory.positions, trajectory.velocities
        tool, scene = _tool(move), self._scene(world, _tool(move))
        change = np.abs((velocities[1:] - velocities[:-1]) / self._acceleration).max()
        touching = scene.speeds(poses, velocities, tool.contact).max() if tool.contact else 0.0
        return float(
            max(
                np.abs(velocities / self._velocity).max(),
                math.sqrt(change / trajectory.times[1]),
                scene.speeds(poses, velocities).max() / self._tool_speed(move),
                touching / self._contact_speed(move),
            )
        )

    def _tool_speed(self, move: Move) -> float:
        return min(move.speed, 0.8 * (self._tool.max_speed or math.inf))

    def _contact_speed(self, move: Move) -> float:
        return 0.85 * self._tool.contact_speed if _tool(move).contact else math.inf

    def _scene(self, world: World, tool: ToolState) -> Scene:
        key = id(world), tuple(tool.attached.items())  # Its entry keeps the world and its id alive.
        if (entry := self._scenes.get(key)) is None:  # An interpreter's thread may clear them too.
            if len(self._scenes) >= _MOST_SCENES:
                self._scenes.clear()
            entry = self._scenes[key] = world, Scene(self._machine, world, tool.attached)
        return entry[1]


def _roomy(scene: Scene) -> float:
    """Metres beyond the slack."""
    return float(min(0.07, (scene.most_outer_room - scene.slack[0]) / 2))


def _tool(move: Move) -> ToolState:
    assert move.tool is not None
    return move.tool


def _dense(poses: Array, levers: Array, spacing: float) -> Array:
    """Along the same path, with no spot of the arm moving more than `spacing` between two."""
    steps, along = poses[1:] - poses[:-1], np.zeros(len(poses))
    np.cumsum(np.abs(steps) @ levers, out=along[1:])
    count = int(along[-1] / spacing) + 1
    places = np.interp(np.arange(count + 1) * (along[-1] / count), along, np.arange(len(poses)))
    before = np.minimum(places.astype(int), len(steps) - 1)
    dense: Array = poses[before] + (places - before)[:, None] * steps[before]
    return dense
