"""Who flies: takes control from the autopilot when asked, and gives it back.

A mode is asked for only in answer to a status that shows the mode before it, so that a pilot's
switch is never undone. Only a later status confirms it.
"""

import math
from enum import StrEnum

import numpy as np

from clc_ros.adapters.firmware import Firmware
from clc_ros.adapters.link import Link, Status
from clc_ros.core.schema import Array

_LINK_LOST = 2.5  # s without a status
_PATIENCE = 6.0  # s for taking control
_RETRY = 0.4  # s between requests
_GAP = 0.05  # s between setpoints while there is no command to pass on
_LIFT_OFF = 1.0  # m that ArduPilot is told to climb; setpoints take over as it leaves the ground
_CLIMBING = 0.05  # m/s

TAKEN_OVER = "the pilot or the autopilot took over"  # The recorder listens for this reason.
_NOT_ENGAGED = "not engaged; run `clc engage`"
_STILL = np.zeros(3)


class Stage(StrEnum):
    idle = "idle"  # Someone else flies. Nothing is sent.
    engaging = "engaging"
    engaged = "engaged"
    leaving = "leaving"  # For the autopilot's own hover or landing.
    parked = "parked"  # In one of those, and nobody has taken over yet.


class Handover:
    def __init__(self, link: Link, firmware: Firmware) -> None:
        self._link, self._firmware = link, firmware
        self.stage = Stage.idle
        self.reason = ""  # Why control ended, or was not had.
        self.status: Status | None = None
        self._heard_at = self._asked_at = self._sent_at = self._began = -math.inf
        self._to = ""  # The mode that we want.
        self._expected: set[str] = set()  # Any other mode is somebody else's doing.
        self._may_arm = self._for_good = False

    @property
    def unready(self) -> str:
        if self.stage == Stage.engaged:
            return ""
        if self.stage == Stage.engaging:
            return "control is being taken"
        return f"{self.reason}; run `clc engage`" if self.reason else _NOT_ENGAGED

    def silence(self, t: float) -> str:
        heard = t - self._heard_at <= _LINK_LOST and self._link.telemetry.airborne is not None
        return "" if heard else "the autopilot is not heard"

    def engage(self, t: float, arm: bool) -> str:
        """Begins to take control, or says why not. It arms only if `arm`."""
        if self.status is None or self.silence(t):
            return self.silence(t)
        if not (self.status.armed or arm):
            return "the drone is disarmed; arm it yourself, or add --arm"
        if self.stage not in (Stage.engaging, Stage.engaged):
            self._begin(t, Stage.engaging, self._firmware.guided, "")
            self._may_arm, self._for_good = arm and not self.status.armed, False
        return ""

    def hover(self, t: float, reason: str) -> None:
        if self.stage in (Stage.engaging, Stage.engaged):
            self._leave(t, self._firmware.hover, reason)

    def release(self, t: float, reason: str) -> None:
        """A hover, after which it asks for nothing more."""
        self.hover(t, reason)
        self._for_good = True
        if self.stage == Stage.parked:
            self._end(reason)

    def land(self, t: float, reason: str) -> None:
        if self.stage != Stage.idle and self._to != self._firmware.land:
            self._leave(t, self._firmware.land, reason)

    def command(self, t: float, velocity: Array, yaw_rate: float) -> None:
        if self.stage != Stage.engaged:
            return
        grounded = not (self._firmware.climbs_off_the_ground or self._link.telemetry.airborne)
        if grounded and velocity[2] > _CLIMBING:
            self._sent_at = t  # A setpoint would cancel the take-off.
            if self._may_ask(t):
                self._link.request_takeoff(_LIFT_OFF)
        else:
            self._send(t, velocity, yaw_rate)

    def step(self, t: float, statuses: list[Status], clear: bool) -> None:
        """`statuses` have just arrived. Control is not taken until the reflex is `clear`."""
        for status in statuses:
            self._hear(t, status)
        if self.stage != Stage.idle and self.silence(t):
            self._end("the link to the autopilot was lost")
        if self.stage == Stage.engaging:
            self._take(t, bool(statuses), clear)
        elif self.stage == Stage.leaving and statuses and self._may_ask(t):
            self._link.request_mode(self._to)
        if self.stage in (Stage.engaging, Stage.leaving) and t - self._sent_at >= _GAP:
            self._send(t, _STILL, 0.0)

    def _hear(self, t: float, status: Status) -> None:
        self.status, self._heard_at = status, t
        if self.stage == Stage.idle:
            return
        if status.mode not in self._expected:
            self._end(f"{TAKEN_OVER}, in {status.mode}")
        elif not (status.armed or self._may_arm):
            self._end(self.reason or "the drone was disarmed")
        elif status.mode == self._to:
            self._expected = {self._to}
            if self.stage == Stage.leaving:
                self.stage = Stage.idle if self._for_good else Stage.parked
        self._may_arm &= not status.armed

    def _take(self, t: float, just_heard: bool, clear: bool) -> None:
        assert self.status
        guided = self.status.mode == self._to
        if guided and self.status.armed and clear:
            self.stage, self._expected, self._asked_at = Stage.engaged, {self._to}, -math.inf
        elif t - self._began > _PATIENCE:
            stuck = "arm" if guided else f"enter {self._to}"
            ready = guided and self.status.armed
            self.hover(t, "the reflex stays latched" if ready else f"the autopilot did not {stuck}")
        elif just_heard and t - self._began >= self._firmware.lead_in:
            if not guided and self._may_ask(t):
                self._link.request_mode(self._to)
            elif guided and self._may_arm and clear and self._may_ask(t):
                self._link.request_arming()

    def _leave(self, t: float, mode: str, reason: str) -> None:
        assert self.status
        if self.stage == Stage.engaging and self.status.mode != self._firmware.guided:
            self._end(reason)  # It was never ours.
        else:
            self._begin(t, Stage.leaving, mode, reason)
            self._send(t, _STILL, 0.0)

    def _begin(self, t: float, stage: Stage, mode: str, reason: str) -> None:
        assert self.status
        # A hover that was asked for may yet arrive, and is no takeover.
        pending = self._expected if self.stage == Stage.leaving else set()
        self._expected = {self.status.mode, mode, *pending}
        self.stage, self.reason, self._to = stage, reason, mode
        self._began, self._asked_at, self._may_arm = t, -math.inf, False

    def _end(self, reason: str) -> None:
        self.stage, self.reason, self._may_arm = Stage.idle, reason, False

    def _may_ask(self, t: float) -> bool:
        if due := t - self._asked_at >= _RETRY:
            self._asked_at = t
        return due

    def _send(self, t: float, velocity: Array, yaw_rate: float) -> None:
        self._sent_at = t
        self._link.send_velocity(velocity, yaw_rate)
