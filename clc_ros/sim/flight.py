"""A simulated drone behind its reflex."""

import math

import numpy as np

from clc_ros.core.robot import Command, ReflexReport
from clc_ros.core.rotations import from_rpy
from clc_ros.reflex import DroneReflex
from clc_ros.reflex.envelope import Envelope
from clc_ros.sim.closed_loop import ClosedLoop
from clc_ros.sim.simulator import PERIOD, Reading, Simulator


class Flight(ClosedLoop[Reading]):
    period = PERIOD

    def __init__(self, simulator: Simulator, envelope: Envelope) -> None:
        super().__init__()
        self.simulator = simulator
        self.reflex = DroneReflex(envelope)
        self._mounts = {
            name: (from_rpy(*each.mount.rpy), each.mount.xyz)
            for name, each in envelope.obstacles.sensors.items()
        }
        self.reading = simulator.step(np.zeros(3), 0.0)
        self.step(None)

    def _decide(self, command: Command | None) -> ReflexReport:
        reading = self.reading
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
        return ReflexReport(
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

    def _advance(self) -> None:
        self.reading = self.simulator.step(self.report.sent, self.report.yaw_rate)
        self.state = self.reading.state

    def _pass_on_scans(self, reading: Reading) -> None:
        pose = np.eye(4)
        pose[:3, :3], pose[:3, 3] = reading.world_from_body, reading.position
        for name, scan in reading.scans.items():
            body_from_sensor, offset = self._mounts[name]
            points = (scan @ body_from_sensor.T + offset) @ pose[:3, :3].T + reading.position
            self.reflex.set_obstacles(points, reading.t, name, pose)
