"""A simulator, the reflex and an executor in one process, stepped together."""

import math
from collections.abc import Callable

import numpy as np

from clc_ros.core.robot import Command, ReflexReport, State
from clc_ros.core.rotations import from_rpy
from clc_ros.execution.executor import STOP, Executor
from clc_ros.reflex import DroneReflex
from clc_ros.reflex.envelope import Envelope
from clc_ros.sim.simulator import PERIOD, Reading, Simulator

Observer = Callable[[Reading, Command | None, ReflexReport], None]


class Flight:
    """Every command passes through the reflex. Observers see each step."""

    state: State
    report: ReflexReport

    def __init__(self, simulator: Simulator, envelope: Envelope) -> None:
        self.simulator = simulator
        self.reflex = DroneReflex(envelope)
        self.observers: list[Observer] = []
        self._mounts = {
            name: (from_rpy(*each.mount.rpy), each.mount.xyz)
            for name, each in envelope.obstacles.sensors.items()
        }
        self._reading = simulator.step(np.zeros(3), 0.0)
        self.step(None)

    def step(self, command: Command | None) -> None:
        reading = self._reading
        if reading.scans:
            self._pass_on_scans(reading)
        self.reflex.set_health(
            reading.t, tilt=math.acos(min(1.0, max(-1.0, reading.world_from_body[2, 2])))
        )
        if command:
            self.reflex.set_phase(command.phase)
        velocity, yaw_rate = (command.velocity, command.yaw_rate) if command else (None, 0.0)
        decision = self.reflex.step(
            reading.t, reading.position, reading.velocity, velocity, yaw_rate
        )
        self.report = ReflexReport(
            reading.t,
            decision.mode,
            decision.causes,
            self.reflex.phase,
            decision.requested,
            decision.command,
            float(np.sqrt(reading.velocity @ reading.velocity)),
            decision.obstacle_clearance,
            decision.fence_clearance,
            decision.yaw_rate,
            self.reflex.latched,
        )
        for observe in self.observers:
            observe(reading, command, self.report)
        self._reading = self.simulator.step(self.report.sent, decision.yaw_rate)
        self.state = self._reading.state

    def execute(self, executor: Executor) -> None:
        while not executor.finished:
            self.step(executor.step(self.state, self.report))
        self.step(STOP)

    def idle(self, seconds: float) -> None:
        for _ in range(round(seconds / PERIOD)):
            self.step(None)

    def _pass_on_scans(self, reading: Reading) -> None:
        pose = np.eye(4)
        pose[:3, :3], pose[:3, 3] = reading.world_from_body, reading.position
        for name, scan in reading.scans.items():
            body_from_sensor, offset = self._mounts[name]
            points = (scan @ body_from_sensor.T + offset) @ pose[:3, :3].T + reading.position
            self.reflex.set_obstacles(points, reading.t, name, pose)
