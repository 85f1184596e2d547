"""A simulator, the reflex and an executor in one process, stepped together."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.transform import Rotation

from clc_ros.core.robot import Command, ReflexReport, State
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
        self._mount = envelope.obstacles.mount
        self._body_from_sensor = Rotation.from_euler("xyz", self._mount.rpy).as_matrix()
        self._reading = simulator.step(np.zeros(3), 0.0)
        self.step(None)

    def step(self, command: Command | None) -> None:
        reading = self._reading
        if reading.scan is not None:
            in_body = reading.scan @ self._body_from_sensor.T + self._mount.xyz
            self.reflex.set_obstacles(
                in_body @ reading.world_from_body.T + reading.position, reading.t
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
            decision.clearance,
            decision.yaw_rate,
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
