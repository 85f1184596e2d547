"""Speaks MAVLink as PX4 or ArduCopter does, and flies a simulated drone. It is not their firmware.

It keeps the habits that a link must cope with: it is silent until asked, PX4 wants setpoints before
OFFBOARD, ArduPilot leaves the ground only on a take-off command, and each has its own timeout.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pymap3d
from scipy.spatial.transform import Rotation

from clc_ros.adapters import ned
from clc_ros.adapters.firmware import PX4, Firmware
from clc_ros.adapters.packets import VELOCITY_ONLY, Packets, mav
from clc_ros.core.errors import InputError, choices
from clc_ros.core.profile import Anchor
from clc_ros.core.rotations import from_rpy
from clc_ros.core.schema import Array
from clc_ros.sim.simulator import Reading

_LOSS = {"COM_OF_LOSS_T": 1.0, "GUID_TIMEOUT": 3.0}  # s, as the firmwares have them by default
_SINK, _CLIMB = 0.5, 0.7  # m/s
_LIFTED = 0.1  # m
_SETTLED = 0.5  # s on the ground before it counts as landed
_UPTIME = 100.0  # s on its clock when it starts


class StandIn:
    """Its own frame begins where it first stands. The simulator's frame is that of `anchor`."""

    def __init__(
        self,
        write: Callable[[bytes], None],
        firmware: Firmware,
        system: int = 1,
        anchor: Anchor | None = None,
    ) -> None:
        self._packets = Packets(write, system, mav.MAV_COMP_ID_AUTOPILOT1)
        self._out, self._firmware, self._system = self._packets.out, firmware, system
        self._px4, self._anchor = firmware is PX4, anchor
        self._local_from_site = from_rpy(0, 0, anchor.yaw if anchor else 0.0)
        self._origin: Array | None = None  # Of its own frame, in the site.
        self._ground = math.nan
        self._booted = math.nan
        self._intervals = {mav.MAVLINK_MSG_ID_HEARTBEAT: 1.0}
        self._next: dict[int, float] = {}
        self._setpoint, self._setpoint_at = (np.zeros(3), 0.0), -math.inf
        self._takeoff: float | None = None  # The height that it climbs to.
        self._hold: Array | None = None
        self._aloft_at = -math.inf
        self._resets = 0
        self.mode = "POSCTL" if self._px4 else "LOITER"
        self.armed = self.airborne = False
        self.stick = np.zeros(3)  # The pilot's velocity, in a mode that follows the sticks.
        self.charge = 0.9
        self.accuracy: float | None = 0.5  # m; None for no fix

    def switch(self, mode: str) -> None:
        """As the pilot's switch does."""
        if mode not in self._firmware.numbers:
            raise InputError(f"there is no mode {mode!r}; {choices(mode, self._firmware.numbers)}")
        self.mode, self._takeoff, self._hold = mode, None, None
        self._setpoint = (np.zeros(3), 0.0)

    def reset_estimator(self, shift: Array) -> None:
        assert self._origin is not None
        self._origin, self._resets = self._origin - shift, (self._resets + 1) % 256

    def receive(self, t: float, data: bytes) -> None:
        for message in self._packets.read(data):
            name = message.get_type()
            if name == "TIMESYNC" and not message.tc1:
                self._out.timesync_send(round(self._uptime(t) * 1e9), message.ts1)
            elif getattr(message, "target_system", None) != self._system:
                continue
            elif name == "COMMAND_LONG":
                accepted = self._obey(t, message)
                result = mav.MAV_RESULT_ACCEPTED if accepted else mav.MAV_RESULT_DENIED
                self._out.command_ack_send(message.command, result)
            elif name == "PARAM_REQUEST_READ" and message.param_id == self._firmware.timeout:
                value = _LOSS[message.param_id], mav.MAV_PARAM_TYPE_REAL32
                self._out.param_value_send(message.param_id.encode(), *value, 1, 0)
            elif name == "SET_POSITION_TARGET_LOCAL_NED":
                self._take_setpoint(t, message)

    def step(self, t: float, reading: Reading) -> tuple[Array, float]:
        """Sends what is due. Returns the velocity and yaw rate that the motors are to follow."""
        if self._origin is None:
            self._ground, self._origin = float(reading.position[2]), self._own_origin(reading)
        height = float(reading.position[2]) - self._ground
        self._aloft_at = t if height > _LIFTED else self._aloft_at
        self.airborne = t - self._aloft_at < _SETTLED
        for number, interval in self._intervals.items():
            if t >= self._next.get(number, t) - 1e-3:
                self._next[number] = max(self._next.get(number, t) + interval, t)
                self._send(number, t, reading)
        return self._fly(t, reading, height)

    def _own_origin(self, reading: Reading) -> Array:
        if self._anchor and self._anchor.latitude is not None:
            return reading.position.copy()
        # Other anchors, and a stack with none, expect a frame that is already in its place.
        return (
            -np.array((self._anchor and self._anchor.xyz) or (0.0, 0.0, 0.0))
            @ self._local_from_site
        )

    def _fly(self, t: float, reading: Reading, height: float) -> tuple[Array, float]:
        firmware, lost = self._firmware, t - self._setpoint_at > _LOSS[self._firmware.timeout]
        if self.mode == firmware.guided and lost and self._px4:
            self.switch(firmware.hover)
        if self.mode == firmware.land and not self.airborne:
            self.armed = False
        velocity, yaw_rate = np.zeros(3), 0.0
        if self.mode == firmware.land or not self.armed:
            velocity = np.array([0.0, 0.0, -_SINK])
        elif self._takeoff is not None:
            velocity = np.array([0.0, 0.0, min(_CLIMB, self._takeoff - height)])
        elif self.mode == firmware.guided and not lost:
            velocity, yaw_rate = self._setpoint
        elif self.mode not in (firmware.guided, firmware.hover):
            velocity = self.stick
        lifts = velocity[2] > 0 and (self._px4 or self.mode != firmware.guided or self._takeoff)
        if not (self.airborne or lifts):
            return np.array([0.0, 0.0, -_SINK]), 0.0
        if velocity.any() or math.hypot(*reading.velocity) > (0.3 if self._hold is None else 2):
            self._hold = None
            return velocity, yaw_rate
        self._hold = reading.position if self._hold is None else self._hold
        return self._hold - reading.position, yaw_rate

    def _take_setpoint(self, t: float, message: Any) -> None:
        if (message.coordinate_frame, message.type_mask) != (
            mav.MAV_FRAME_LOCAL_NED,
            VELOCITY_ONLY,
        ):
            return
        self._setpoint_at = t
        if self.mode == self._firmware.guided:
            velocity = ned.WORLD @ [message.vx, message.vy, message.vz] @ self._local_from_site
            self._setpoint, self._takeoff = (velocity, -message.yaw_rate), None

    def _obey(self, t: float, command: Any) -> bool:
        match command.command:
            case mav.MAV_CMD_SET_MESSAGE_INTERVAL if command.param1 or not self._px4:
                self._intervals[int(command.param1)] = max(command.param2 * 1e-6, 0.0)
            case mav.MAV_CMD_REQUEST_MESSAGE if command.param1 == mav.MAVLINK_MSG_ID_HEARTBEAT:
                self._heartbeat()
            case mav.MAV_CMD_COMPONENT_ARM_DISARM if not self.airborne:
                self.armed = command.param1 == 1
            case mav.MAV_CMD_NAV_TAKEOFF if (
                self.armed and self.mode == "GUIDED" and not self.airborne
            ):
                self._takeoff = command.param7
            case mav.MAV_CMD_DO_SET_MODE if command.param1 == mav.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED:
                main, sub = int(command.param2), int(command.param3)
                mode = self._firmware.mode_name(main << 16 | sub << 24 if self._px4 else main)
                unfed = mode == "OFFBOARD" and t - self._setpoint_at > 0.5
                if unfed or mode not in self._firmware.numbers:
                    return False
                self.switch(mode)
            case _:
                return False
        return True

    def _uptime(self, t: float) -> float:
        self._booted = t - _UPTIME if math.isnan(self._booted) else self._booted
        return t - self._booted

    def _heartbeat(self) -> None:
        kind = mav.MAV_AUTOPILOT_PX4 if self._px4 else mav.MAV_AUTOPILOT_ARDUPILOTMEGA
        flags = mav.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED | self.armed * mav.MAV_MODE_FLAG_SAFETY_ARMED
        mode = self._firmware.numbers[self.mode]
        self._out.heartbeat_send(mav.MAV_TYPE_QUADROTOR, kind, flags, mode, mav.MAV_STATE_ACTIVE)

    def _send(self, number: int, t: float, reading: Reading) -> None:
        out, ms, us = self._out, round(self._uptime(t) * 1e3), round(self._uptime(t) * 1e6)
        assert self._origin is not None
        to_ned = ned.WORLD @ self._local_from_site
        motion = (*to_ned @ (reading.position - self._origin), *to_ned @ reading.velocity)
        attitude = Rotation.from_matrix(to_ned @ reading.world_from_body @ ned.BODY)
        match number:
            case mav.MAVLINK_MSG_ID_HEARTBEAT:
                self._heartbeat()
            case mav.MAVLINK_MSG_ID_ODOMETRY if self._px4:
                frames, unknown = (mav.MAV_FRAME_LOCAL_NED,) * 2, [math.nan] * 21
                q = np.roll(attitude.as_quat(), 1)
                state = (*motion[:3], q, *motion[3:], 0, 0, 0)
                out.odometry_send(us, *frames, *state, unknown, unknown, self._resets)
            case mav.MAVLINK_MSG_ID_LOCAL_POSITION_NED:
                out.local_position_ned_send(ms, *motion)
            case mav.MAVLINK_MSG_ID_ATTITUDE:
                out.attitude_send(ms, *attitude.as_euler("xyz"), 0, 0, 0)
            case mav.MAVLINK_MSG_ID_GLOBAL_POSITION_INT if self.accuracy:
                out.global_position_int_send(ms, *self._on_earth(reading), 0, 0, 0, 0, 0xFFFF)
            case mav.MAVLINK_MSG_ID_GPS_RAW_INT:
                fix = mav.GPS_FIX_TYPE_3D_FIX if self.accuracy else mav.GPS_FIX_TYPE_NO_FIX
                h_acc = round(1e3 * (self.accuracy or 0))
                out.gps_raw_int_send(us, fix, *self._on_earth(reading), 0, 0, 0, 0, 12, h_acc=h_acc)
            case mav.MAVLINK_MSG_ID_EXTENDED_SYS_STATE:
                in_air, on_ground = mav.MAV_LANDED_STATE_IN_AIR, mav.MAV_LANDED_STATE_ON_GROUND
                out.extended_sys_state_send(0, in_air if self.airborne else on_ground)
            case mav.MAVLINK_MSG_ID_SYS_STATUS:
                out.sys_status_send(0, 0, 0, 0, 15_600, -1, round(100 * self.charge), *[0] * 6)

    def _on_earth(self, reading: Reading) -> tuple[int, int, int]:
        anchor = self._anchor or Anchor(latitude=0, longitude=0)
        latitude, longitude, altitude = pymap3d.enu2geodetic(
            *self._local_from_site @ reading.position,
            *(each or 0.0 for each in (anchor.latitude, anchor.longitude, anchor.altitude)),
        )
        return round(latitude * 1e7), round(longitude * 1e7), round(altitude * 1e3)
