"""The link to PX4 or ArduCopter over MAVLink. It reads and writes bytes, and owns no port."""

import math
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from clc_ros.adapters import ned
from clc_ros.adapters.firmware import PX4, Firmware
from clc_ros.adapters.link import Fix, Motion, Status, Telemetry
from clc_ros.adapters.packets import VELOCITY_ONLY, Packets, mav
from clc_ros.adapters.remote_clock import RemoteClock
from clc_ros.core.rotations import from_rpy, rotation
from clc_ros.core.schema import Array

# Hz. ArduPilot sends no ODOMETRY, and so has no reset counter.
_RATES = {"GLOBAL_POSITION_INT": 5, "GPS_RAW_INT": 2, "EXTENDED_SYS_STATE": 10, "SYS_STATUS": 2}
_PX4_RATES = {"ODOMETRY": 50}
_ARDUPILOT_RATES = {"LOCAL_POSITION_NED": 50, "ATTITUDE": 50}
_POLL = 0.2  # s. PX4 sends heartbeats at 1 Hz whatever is set, but answers a request for one.
_REVIEW = 2.0  # s between checks that each stream flows
_STALE_ATTITUDE = 0.2  # s
_STALE_GPS = 3.0  # s
_COPTERS = {
    getattr(mav, f"MAV_TYPE_{name}")
    for name in [
        "QUADROTOR",
        "HEXAROTOR",
        "OCTOROTOR",
        "TRICOPTER",
        "DECAROTOR",
        "DODECAROTOR",
        "COAXIAL",
        "HELICOPTER",
    ]
}
_REQUESTS = (mav.MAV_CMD_DO_SET_MODE, mav.MAV_CMD_COMPONENT_ARM_DISARM, mav.MAV_CMD_NAV_TAKEOFF)


class MavlinkLink:
    """`t` is the clock that the motions are to be stamped with."""

    def __init__(self, write: Callable[[bytes], None], firmware: Firmware, system: int) -> None:
        self.telemetry = Telemetry()
        self._firmware, self._target = firmware, (system, mav.MAV_COMP_ID_AUTOPILOT1)
        self._packets = Packets(write, system, mav.MAV_COMP_ID_ONBOARD_COMPUTER)
        self._out = self._packets.out
        self._rates = _RATES | (_PX4_RATES if firmware is PX4 else _ARDUPILOT_RATES)
        self._counts: dict[str, int] = {}  # Since the last review.
        self._done_at: dict[str, float] = {}
        self._clock = RemoteClock()
        self._questions: deque[int] = deque(maxlen=20)
        self._attitude: Any = None
        self._gps = (-math.inf, math.inf)  # When it was heard, and its accuracy.
        self._known = False  # Whether the right kind of autopilot has been heard.

    def step(self, t: float) -> None:
        if self._due("heartbeat", t, 1.0):
            kind = (mav.MAV_TYPE_ONBOARD_CONTROLLER, mav.MAV_AUTOPILOT_INVALID)
            self._out.heartbeat_send(*kind, 0, 0, mav.MAV_STATE_ACTIVE)
        if self._known and self._due("poll", t, _POLL):
            self._command(mav.MAV_CMD_REQUEST_MESSAGE, mav.MAVLINK_MSG_ID_HEARTBEAT)
            self._questions.append(round(t * 1e9))
            self._out.timesync_send(0, self._questions[-1])
        if self._known and self._due("review", t, _REVIEW):
            self._out.param_request_read_send(*self._target, self._firmware.timeout.encode(), -1)
            for name, rate in self._rates.items():
                if self._counts.pop(name, 0) < 0.7 * rate * _REVIEW:
                    number = getattr(mav, f"MAVLINK_MSG_ID_{name}")
                    self._command(mav.MAV_CMD_SET_MESSAGE_INTERVAL, number, 1e6 / rate)

    def receive(self, t: float, data: bytes) -> None:
        for message in self._packets.read(data):
            name = message.get_type()
            ours = (message.get_srcSystem(), message.get_srcComponent()) == self._target
            if ours and (self._known or name == "HEARTBEAT"):
                self._counts[name] = self._counts.get(name, 0) + 1
                if read := getattr(self, f"_on_{name.lower()}", None):
                    read(t, message)

    def send_velocity(self, velocity: Array, yaw_rate: float) -> None:
        motion = (0, 0, 0, *(ned.WORLD @ velocity), 0, 0, 0, 0, -yaw_rate)
        frame = (mav.MAV_FRAME_LOCAL_NED, VELOCITY_ONLY)
        self._out.set_position_target_local_ned_send(0, *self._target, *frame, *motion)

    def request_mode(self, mode: str) -> None:
        number = self._firmware.numbers[mode]
        parts = (number >> 16 & 0xFF, number >> 24) if self._firmware is PX4 else (number,)
        self._command(mav.MAV_CMD_DO_SET_MODE, mav.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED, *parts)

    def request_arming(self) -> None:
        self._command(mav.MAV_CMD_COMPONENT_ARM_DISARM, 1)

    def request_takeoff(self, height: float) -> None:
        self._command(mav.MAV_CMD_NAV_TAKEOFF, 0, 0, 0, 0, 0, 0, height)

    def _command(self, command: int, *values: float) -> None:
        self._out.command_long_send(*self._target, command, 0, *values, *[0] * (7 - len(values)))

    def _due(self, what: str, t: float, period: float) -> bool:
        if due := abs(t - self._done_at.get(what, -math.inf)) >= period:
            self._done_at[what] = t
        return due

    def _stamp(self, t: float, since_boot: float) -> float | None:
        """None until the clocks are matched, and for a sample that claims to be from the future."""
        stamp = self._clock.local(since_boot)
        return None if stamp is None or stamp > t + _POLL else min(stamp, t)

    def _on_heartbeat(self, t: float, message: Any) -> None:
        kind = mav.MAV_AUTOPILOT_PX4 if self._firmware is PX4 else mav.MAV_AUTOPILOT_ARDUPILOTMEGA
        # Another kind of vehicle would take our modes' numbers for quite different ones.
        self._known = message.autopilot == kind and message.type in _COPTERS
        if self._known:
            armed = bool(message.base_mode & mav.MAV_MODE_FLAG_SAFETY_ARMED)
            mode = self._firmware.mode_name(message.custom_mode)
            self.telemetry.statuses.append(Status(mode, armed))
        elif self._due("complaint", t, 5.0):
            self.telemetry.remarks.append(f"this is no {self._firmware.title} multicopter")

    def _on_timesync(self, t: float, message: Any) -> None:
        if message.tc1 and message.ts1 in self._questions:
            self._clock.add(min(message.ts1 * 1e-9, t), message.tc1 * 1e-9, t)
            self.telemetry.round_trip = self._clock.round_trip

    def _on_odometry(self, t: float, message: Any) -> None:
        stamp, quaternion = self._stamp(t, message.time_usec * 1e-6), np.array(message.q)
        # Without a heading PX4's frame is LOCAL_FRD, which its setpoints are in as well.
        local = (mav.MAV_FRAME_LOCAL_NED, mav.MAV_FRAME_LOCAL_FRD)
        if stamp is None or message.frame_id not in local or self._firmware is not PX4:
            return
        velocity = np.array([message.vx, message.vy, message.vz])
        if not (abs(math.hypot(*quaternion) - 1) < 0.01 and np.isfinite(velocity).all()):
            return
        attitude = rotation(quaternion)
        if message.child_frame_id == mav.MAV_FRAME_BODY_FRD:  # As before PX4 1.14.
            velocity = attitude @ velocity
        elif message.child_frame_id != message.frame_id:
            return
        variance = max(np.nan_to_num(np.take(message.pose_covariance, [0, 6, 11])))
        self._add(stamp, message, velocity, attitude, message, variance, message.reset_counter)

    def _on_attitude(self, _: float, message: Any) -> None:
        if math.isfinite(message.roll + message.pitch + message.yaw):
            self._attitude = message

    def _on_local_position_ned(self, t: float, message: Any) -> None:
        stamp, angles = self._stamp(t, message.time_boot_ms * 1e-3), self._attitude
        if stamp is None or angles is None or self._firmware is PX4:
            return
        if abs(message.time_boot_ms - angles.time_boot_ms) * 1e-3 <= _STALE_ATTITUDE:
            velocity = np.array([message.vx, message.vy, message.vz])
            attitude = from_rpy(angles.roll, angles.pitch, angles.yaw)
            self._add(stamp, message, velocity, attitude, angles, 0.0, 0)

    def _add(
        self,
        stamp: float,
        place: Any,
        velocity: Array,
        attitude: Array,
        rates: Any,
        variance: float,
        resets: int,
    ) -> None:
        position = np.array([place.x, place.y, place.z])
        if np.isfinite(position).all() and np.isfinite(velocity).all():
            turning = ned.BODY @ np.nan_to_num([rates.rollspeed, rates.pitchspeed, rates.yawspeed])
            pose = (ned.WORLD @ position, ned.WORLD @ velocity, ned.attitude(attitude))
            self.telemetry.motions.append(Motion(stamp, *pose, turning, float(variance), resets))

    def _on_gps_raw_int(self, t: float, message: Any) -> None:
        fixed = message.fix_type >= mav.GPS_FIX_TYPE_3D_FIX and message.h_acc
        self._gps = t, message.h_acc * 1e-3 if fixed else math.inf

    def _on_global_position_int(self, t: float, message: Any) -> None:
        heard_at, accuracy = self._gps
        if (stamp := self._stamp(t, message.time_boot_ms * 1e-3)) is not None:
            place = (message.lat * 1e-7, message.lon * 1e-7, message.alt * 1e-3)
            accuracy = accuracy if t - heard_at <= _STALE_GPS else math.inf
            self.telemetry.fixes.append(Fix(stamp, *place, accuracy))

    def _on_extended_sys_state(self, _: float, message: Any) -> None:
        if message.landed_state != mav.MAV_LANDED_STATE_UNDEFINED:
            self.telemetry.airborne = message.landed_state != mav.MAV_LANDED_STATE_ON_GROUND

    def _on_sys_status(self, _: float, message: Any) -> None:
        share = message.battery_remaining / 100 if message.battery_remaining >= 0 else math.nan
        volts = message.voltage_battery * 1e-3 if message.voltage_battery < 0xFFFF else math.nan
        self.telemetry.charges.append((share, volts))

    def _on_param_value(self, _: float, message: Any) -> None:
        if message.param_id == self._firmware.timeout:
            self.telemetry.timeout = message.param_value

    def _on_command_ack(self, _: float, message: Any) -> None:
        fine = (mav.MAV_RESULT_ACCEPTED, mav.MAV_RESULT_IN_PROGRESS)
        if message.command in _REQUESTS and message.result not in fine:
            name = mav.enums["MAV_CMD"][message.command].name
            self.telemetry.remarks.append(f"{name} was refused, with result {message.result}")

    def _on_statustext(self, _: float, message: Any) -> None:
        if message.severity <= mav.MAV_SEVERITY_WARNING:
            self.telemetry.remarks.append("".join(filter(str.isprintable, message.text)))
