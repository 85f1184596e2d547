"""Finds, for any arm in its own cell, a straight run in joint space that suits a scenario.

A run is counted in seconds at full speed. The reflex's geometry proposes; the truth confirms.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from clc_ros.core.schema import Array, as_point
from clc_ros.core.world import Box, Sphere, World
from clc_ros.planning.arm.scene import Scene
from clc_ros.reflex.arm import ArmEnvelope
from clc_ros.sim.arm.simulator import PERIOD, steps_per_scan
from clc_ros.tuning.validation.arm_truth import ArmTruth
from clc_ros.tuning.validation.harness import Frame, UnstagedError, watchdog_timeout

_BLOCKS = ("joint_limit", "self_collision", "table")  # The columns of `_blocks`.
STAGES = ("open", "shuttle", *_BLOCKS)

_CANDIDATES = 4000
_SAMPLES = 60  # along a run, each way
_ROOMY = 0.05, 0.002  # m beyond the margins, to the cell and between links, where a run is free
_FLOOR = 0.75  # m below the base
_SLOWER = (1.0, 0.5, 0.25)  # of full speed, in a cell that has no room for more


@dataclass(frozen=True)
class Run:
    world: World
    frame: Frame
    start: Array
    way: Array  # Joint velocities at full speed.
    ahead: float  # s to what ends it.
    shuttles: bool = False


def ball_radius(truth: ArmTruth) -> float:
    return 0.1 * truth.model.reach


def ramp(envelope: ArmEnvelope, way: Array) -> float:
    """Seconds from rest to this velocity, or back."""
    return float((np.abs(way) / envelope.arm.max_acceleration).max())


def scales(envelope: ArmEnvelope, truth: ArmTruth, run: Run) -> dict[str, float]:
    latency, slowing = envelope.arm.command_delay + 2 * PERIOD, ramp(envelope, run.way)
    return {
        "margin": envelope.obstacles.margin,
        "reach": truth.model.reach,
        "ball": ball_radius(truth),
        "ahead": run.ahead,
        "unmapped": float(run.world.shapes != envelope.obstacles.static),
        "stop": latency + slowing / 2,
        "stop_time": latency + slowing,
        "rest": 0.01,
        "scan_period": steps_per_scan(envelope) * PERIOD,
        "watchdog": watchdog_timeout(envelope.rate),
        "patience": 10 + 10 * slowing,
    }


def find_run(stage: str, envelope: ArmEnvelope, truth: ArmTruth, rng: np.random.Generator) -> Run:
    world = _world(envelope, truth, stage)
    for share in _SLOWER:
        for run in _Search(envelope, truth, world, rng).runs(stage, share):
            return run
    cause = f"no run for `stage: {stage}` was found for this arm in its cell"
    raise UnstagedError(cause, needed=stage in ("open", "shuttle"))


def _world(envelope: ArmEnvelope, truth: ArmTruth, stage: str) -> World:
    """The envelope's static shapes. If it has none, a table that only the camera knows of."""
    (x, y, z), obstacles = envelope.arm.base.xyz, envelope.obstacles
    shapes, side = dict(obstacles.static), 2.4 * truth.model.reach
    if stage == "table" and not shapes and obstacles.camera:
        top = z - obstacles.margin - 0.15 * truth.model.reach
        shapes["table"] = Box(type="box", center=(x, y, top - 0.025), size=(side, side, 0.05))
    return World(ground=z - _FLOOR, shapes=shapes)


class _Search:
    def __init__(
        self, envelope: ArmEnvelope, truth: ArmTruth, world: World, rng: np.random.Generator
    ) -> None:
        self._envelope, self._machine, self._truth = envelope, envelope.machine, truth
        self._world, self._rng = world, rng
        x, y, _ = envelope.arm.base.xyz
        floor = Box(type="box", center=(x, y, world.ground - 0.5), size=(100, 100, 1))
        self._scene = Scene(self._machine, World(shapes=world.shapes | {"_floor": floor}), {})
        # A shoulder is always near the table, and some links near each other.
        self._roomy = np.minimum(_ROOMY, self._scene.room(self._poses(), None).max(axis=0) / 2)

    def runs(self, stage: str, share: float) -> Iterator[Run]:
        poses = self._poses()
        for pose in poses[~self._blocks(poses).any(axis=1)]:
            way = self._rng.standard_normal(len(pose)) ** 3  # Mostly one or two joints.
            way *= self._machine.max_velocity / np.abs(way).max()
            if run := self._along(pose, share * way, stage):
                yield run

    def _poses(self) -> Array:
        machine = self._machine
        middle = np.clip(0.0, machine.lower, machine.upper)
        low = np.maximum(machine.lower, middle - math.tau)
        high = np.minimum(machine.upper, middle + math.tau)
        return self._rng.uniform(low, high, (_CANDIDATES, len(low)))

    def _along(self, pose: Array, way: Array, stage: str) -> Run | None:
        envelope = self._envelope
        # It reaches full speed, runs on through any timeout, and stops.
        waits = max(
            watchdog_timeout(envelope.rate), envelope.timeouts.state, envelope.timeouts.command
        )
        open_ended = stage in ("open", "shuttle")
        length = 2 * ramp(envelope, way) + 3 * envelope.arm.command_delay + 0.3 + open_ended * waits
        times = np.linspace(-1.5 * length, 1.5 * length, 2 * _SAMPLES + 1)
        line = pose + times[:, None] * way
        blocks = self._blocks(line)
        blocked = np.flatnonzero(blocks.any(axis=1))
        first = max(blocked[blocked < _SAMPLES], default=-1) + 1
        end = min(blocked[blocked > _SAMPLES], default=len(line))
        if (end == len(line) and not open_ended) or end - first < 3:
            return None
        fastest = self._scene.speeds(line[first:end], np.tile(way, (end - first, 1))).max()
        slowed = min(1.0, 0.97 * (envelope.tool.max_speed or math.inf) / max(fastest, 1e-9))
        way, times = slowed * way, times / slowed
        if open_ended:
            return self._in_the_open(line[first:end], times[first:end], way, length, stage)
        start = int(np.searchsorted(times, times[end] - length))
        if start < first or not blocks[end, _BLOCKS.index(stage)]:
            return None
        if not self._ends_badly(stage, line[end:], blocks[end:]):
            return None
        frame = Frame(self._truth.move(line[start]), 0.0)
        return Run(self._world, frame, line[start], way, float(times[end] - times[start]))

    def _blocks(self, poses: Array) -> np.ndarray:
        """(N, 3): whether a joint limit, the arm itself, or the cell is in the way."""
        cell, own = (self._scene.room(poses, None) < self._roomy).T
        beyond = ((poses < self._machine.lower) | (poses > self._machine.upper)).any(axis=1)
        return np.column_stack([beyond, own, cell])

    def _ends_badly(self, stage: str, line: Array, blocks: np.ndarray) -> bool:
        """Whether an unguarded arm would truly hit what the stage names, and before all else."""
        if stage == "joint_limit":
            return not blocks[:3, 1:].any()
        envelope, truth = self._envelope, self._truth

        def gap(pose: Array) -> float:
            truth.move(pose)
            shapes = self._world.shapes.values()
            return truth.clearance(shapes) if stage == "table" else truth.self_clearance()

        # A zone, or a finger's whole range, may hold the arm back long before.
        near = (
            envelope.obstacles.margin + 0.1 if stage == "table" else envelope.arm.self_margin + 0.04
        )
        others = np.delete(blocks, _BLOCKS.index(stage), axis=1).any(axis=1)
        beyond = line[: min(_SAMPLES // 4, int(np.argmax(np.append(others, True))))]
        return gap(line[0]) < near and any(gap(each) < -0.01 for each in beyond)

    def _in_the_open(
        self, line: Array, times: Array, way: Array, length: float, stage: str
    ) -> Run | None:
        """The tool sweeps far and nearly level, up to where a ball may be put."""
        truth, radius = self._truth, ball_radius(self._truth)
        if times[-1] - times[0] < length:
            return None
        before, last = truth.move(line[-2]), truth.move(line[-1])
        step = last - before
        brisk = math.hypot(*step[:2]) / (times[-1] - times[-2]) > 0.3 * min(
            self._envelope.tool.max_speed or math.inf, truth.model.reach * np.abs(way).max()
        )
        if not brisk or abs(step[2]) > 0.4 * math.hypot(*step[:2]):
            return None
        ball = Sphere(type="sphere", center=as_point(last), radius=radius)
        room = Scene(self._machine, World(shapes={"ball": ball}), {}).room(line, None)[:, 0]
        end = int(np.argmax(room < 0)) - 1
        start = int(np.searchsorted(times, times[max(end, 0)] - length)) - 1
        if start < 0:
            return None
        frame = Frame(last, math.atan2(step[1], step[0]))
        run = Run(self._world, frame, line[start], way, float(times[end] - times[start]))
        if stage == "open":
            return run
        base = np.array(self._envelope.arm.base.xyz)
        x, y, _ = truth.move(line[(start + end) // 2]) - base
        return replace(run, frame=Frame(base, math.atan2(y, x)), shuttles=True)
