"""A simulated arm behind its reflex."""

import math

import numpy as np

from clc_ros.core.robot import Command, ReflexReport
from clc_ros.reflex import ArmReflex
from clc_ros.reflex.arm import ArmEnvelope
from clc_ros.sim.arm.simulator import PERIOD, STEPS_PER_SCAN, ArmReading, ArmSimulator
from clc_ros.sim.closed_loop import ClosedLoop


class Cell(ClosedLoop[ArmReading]):
    period = PERIOD

    def __init__(self, simulator: ArmSimulator, envelope: ArmEnvelope) -> None:
        super().__init__()
        self.simulator, self.reflex = simulator, ArmReflex(envelope)
        self._tracks_people = envelope.people.tracked
        self._requested = self._rest = np.zeros(len(envelope.arm.joints))
        self.reading = simulator.step(self._rest)
        self.idle(STEPS_PER_SCAN * PERIOD)  # Until each camera has looked.

    def _decide(self, command: Command | None) -> ReflexReport:
        reading, reflex = self.reading, self.reflex
        for source, points in reading.scans.items():
            reflex.set_obstacles(points, reading.t, source)
        if self._tracks_people:
            reflex.set_people(reading.people[:, :3], reading.people[:, 3], reading.t)
        if command:
            self._requested = command.velocity
            if command.tool and command.tool.phase != reflex.phase:
                reflex.set_tool(command.tool)
        decision = reflex.step(
            reading.t, reading.position, reading.velocity, command.velocity if command else None
        )
        return ReflexReport(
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
            of_joints=True,
        )

    def _advance(self) -> None:
        self.reading = self.simulator.step(self.report.sent)
        self.state = self.reading.state
