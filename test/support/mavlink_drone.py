"""The reflex, the MAVLink link and the stand-in autopilot, in simulated time, over real packets."""

from collections import deque
from dataclasses import replace

import numpy as np

from clc_ros.adapters.copilot import Copilot
from clc_ros.adapters.firmware import FIRMWARES
from clc_ros.adapters.handover import Stage
from clc_ros.adapters.mavlink import MavlinkLink
from clc_ros.adapters.packets import Packets
from clc_ros.adapters.stand_in import StandIn
from clc_ros.core.profile import Profile
from clc_ros.core.robot import Command
from clc_ros.sim.flight import Flight
from clc_ros.sim.simulator import PERIOD

ANCHOR = {"latitude": 47.3, "longitude": 8.5, "altitude": 420.0, "yaw": 0.7}


class Wire:
    """One direction. It loses a share of the packets, and delays the rest."""

    def __init__(self, seed):
        self.loss, self.delay, self.now = 0.0, 0.0, 0.0
        self.log = []  # Every message that was written, lost or not.
        self._rng, self._flying = np.random.default_rng(seed), deque()
        self._reader = Packets(None, 0, 0)

    def write(self, data):
        self.log += self._reader.read(data)
        if self._rng.random() >= self.loss:
            self._flying.append((self.now + self.delay, data))

    def deliver(self, t, receive):
        while self._flying and self._flying[0][0] <= t + 1e-9:
            receive(t, self._flying.popleft()[1])

    def commands(self, number):
        return [m for m in self.log if m.get_type() == "COMMAND_LONG" and m.command == number]

    def setpoints(self):
        return [m for m in self.log if m.get_type() == "SET_POSITION_TARGET_LOCAL_NED"]


class MavlinkDrone:
    """To its `flight` it is a simulator that knows only what came over the link."""

    def __init__(self, simulator, envelope, firmware, anchor=ANCHOR):
        profile = Profile(
            robot="drone", link="mavlink", firmware=firmware, address="/unused,57600", anchor=anchor
        )
        self.firmware, self.simulator = FIRMWARES[firmware], simulator
        self.up, self.down = Wire(1), Wire(2)
        self.autopilot = StandIn(self.down.write, self.firmware, anchor=profile.anchor)
        self.link = MavlinkLink(self.up.write, self.firmware, 1)
        self.copilot = Copilot(self.link, profile, envelope)
        self.reflex_alive = True
        self._motors, self._motion = (np.zeros(3), 0.0), None
        while self._motion is None:
            self._advance()
            assert self.t < 5, self.copilot.unready(self.t)
        self.flight = Flight(self, envelope)
        self.flight.observers.append(self._report)
        self.fly(0.3)

    @property
    def t(self):
        return self.truth.t

    @property
    def speed(self):
        return np.linalg.norm(self.truth.velocity)

    @property
    def unready(self):
        return self.copilot.unready(self.t)

    def step(self, velocity, yaw_rate):
        if self.reflex_alive:
            self.copilot.on_command(self.t, velocity, yaw_rate)
        self._advance()
        seen = self._motion
        return replace(
            self.truth,
            position=seen.position + (self.t - seen.stamp) * seen.velocity,
            velocity=seen.velocity,
            world_from_body=seen.world_from_body,
        )

    def fly(self, seconds, velocity=None, phase="flight", yaw_rate=0.0):
        command = velocity and Command(np.array(velocity, float), yaw_rate, phase)
        for _ in range(round(seconds / PERIOD)):
            self.flight.step(command)

    def engage(self, arm=True):
        """As the node does it. Empty, or why it failed."""
        if refusal := self.copilot.engage(self.t, arm):
            return refusal
        while self.copilot.stage == Stage.engaging:
            if self.copilot.wants_reset:
                self.flight.reflex.reset()
            self.fly(0.1, (0, 0, 0))
        return self.unready

    def take_off(self):
        assert self.engage() == ""
        self.fly(3, (0, 0, 0.8), "takeoff")
        self.fly(1, (0, 0, 0))

    def _report(self, _reading, _command, report):
        if self.reflex_alive:
            self.copilot.on_report(self.t, report)

    def _advance(self):
        self.truth = self.simulator.step(*self._motors)
        t = self.up.now = self.down.now = self.t
        self.link.step(t)
        self.up.deliver(t, self.autopilot.receive)
        self._motors = self.autopilot.step(t, self.truth)
        self.down.deliver(t, self.link.receive)
        self._motion = (self.copilot.step(t) or [self._motion])[-1]
