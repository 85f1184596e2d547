"""A simulated arm, its reflex and an executor in one process, stepped together."""

import math
from collections.abc import Callable

import numpy as np

from clc_ros.core.robot import Command, ReflexReport, State
from clc_ros.execution.executor import Executor
from clc_ros.reflex import ArmReflex
from clc_ros.reflex.arm import ArmEnvelope
from clc_ros.sim.arm.simulator import PERIOD, STEPS_PER_SCAN, ArmReading, ArmSimulator

Observer = Callable[[ArmReading, Command | None, ReflexReport], None]


class Cell:
    """Every command passes through the reflex. Observers see each step."""

    state: State
    report: ReflexReport

    def __init__(self, simulator: ArmSimulator, envelope: ArmEnvelope) -> None:
        self.simulator, self.reflex = simulator, ArmReflex(envelope)
        self.observers: list[Observer] = []
        self._tracks_people = envelope.people.tracked
        self._requested = self._rest = np.zeros(len(envelope.arm.joints))
        self.reading = simulator.step(self._rest)
        self.idle(STEPS_PER_SCAN * PERIOD)  # Until the camera has looked.

    def step(self, command: Command | None) -> None:
        reading, reflex = self.reading, self.reflex
        if reading.cloud is not None:
            reflex.set_obstacles(reading.cloud, reading.t)
        if self._tracks_people:
            reflex.set_people(reading.people[:, :3], reading.people[:, 3], reading.t)
        if command:
            self._requested = command.velocity
            if command.tool and command.tool.phase != reflex.phase:
                reflex.set_tool(command.tool)
        decision = reflex.step(
            reading.t, reading.position, reading.velocity, command.velocity if command else None
        )
        self.report = ReflexReport(
            reading.t,
            decision.mode,
            decision.causes,
            reflex.phase,
            self._rest if "command_stale" in decision.causes else self._requested,
            decision.command,
            math.hypot(*reading.velocity),
            decision.obstacle_clearance,
            decision.fence_clearance,
            latched=reflex.latched,
        )
        for observe in self.observers:
            observe(reading, command, self.report)
        self.reading = self.simulator.step(decision.command)
        self.state = self.reading.state

    def execute(self, executor: Executor) -> None:
        while not executor.finished:
            self.step(executor.step(self.state, self.report))
        self.step(executor.stop)

    def idle(self, seconds: float) -> None:
        for _ in range(round(seconds / PERIOD)):
            self.step(None)
