"""With values worked out from MAVLink's definitions, and not by the stand-in."""

import math
import os
import pty
import socket
import threading

import numpy as np
import pytest
from pymavlink import mavutil

from clc_ros.adapters.firmware import ARDUPILOT, PX4
from clc_ros.adapters.mavlink import MavlinkLink
from clc_ros.adapters.packets import Packets, mav
from clc_ros.adapters.port import Port
from clc_ros.adapters.remote_clock import RemoteClock
from clc_ros.core.address import Address
from clc_ros.core.errors import UnavailableError

UNKNOWN = [math.nan] * 21
NOSE_UP = 0.3  # rad, while it faces north


class Bench:
    """The autopilot was switched on at 900 s, and it is now 1000 s."""

    def __init__(self, firmware, kind, vehicle=mav.MAV_TYPE_HEXAROTOR, system=1):
        self.sent = []
        self.packets = Packets(lambda data: self.link.receive(1000.0, data), system, 1)
        self.out = self.packets.out
        self.link = MavlinkLink(lambda data: self.sent.extend(self.packets.read(data)), firmware, 1)
        self.telemetry = self.link.telemetry
        self.out.heartbeat_send(vehicle, kind, 129, firmware.numbers[firmware.guided], 4)
        self.link.step(1000.0)
        self.out.timesync_send(100 * 10**9, 1000 * 10**9)


def check_facing_north(motion):
    assert motion.stamp == pytest.approx(999.97)
    assert motion.position == pytest.approx([2, 1, 3])
    nose, left = motion.world_from_body[:, 0], motion.world_from_body[:, 1]
    assert nose == pytest.approx([0, math.cos(NOSE_UP), math.sin(NOSE_UP)], abs=1e-6)
    assert left == pytest.approx([-1, 0, 0], abs=1e-6)
    assert motion.turning == pytest.approx([0, 0, -0.5])


def test_px4s_odometry_has_its_velocity_in_either_frame():
    bench = Bench(PX4, mav.MAV_AUTOPILOT_PX4)
    q = [math.cos(NOSE_UP / 2), 0, math.sin(NOSE_UP / 2), 0]
    for frame in (mav.MAV_FRAME_LOCAL_NED, mav.MAV_FRAME_BODY_FRD, mav.MAV_FRAME_GLOBAL):
        state = (1, 2, -3, q, 4, 0, 0, 0, 0, 0.5, [0.25, *UNKNOWN[1:]], UNKNOWN, 7)
        bench.out.odometry_send(99_970_000, mav.MAV_FRAME_LOCAL_NED, frame, *state)
    local, body = bench.telemetry.motions
    check_facing_north(local)
    assert local.velocity == pytest.approx([0, 4, 0])
    assert body.velocity == pytest.approx(4 * body.world_from_body[:, 0])
    assert (local.variance, local.resets) == (0.25, 7)


def test_ardupilots_position_needs_a_recent_attitude():
    bench = Bench(ARDUPILOT, mav.MAV_AUTOPILOT_ARDUPILOTMEGA)
    for attitude_at in (90_000, 99_960):
        bench.out.attitude_send(attitude_at, 0, NOSE_UP, 0, 0, 0, 0.5)
        bench.out.local_position_ned_send(99_970, 1, 2, -3, 4, 5, 6)
    (motion,) = bench.telemetry.motions
    check_facing_north(motion)
    assert motion.velocity == pytest.approx([5, 4, -6])


def test_a_setpoint_is_north_east_down_and_holds_only_velocity_and_yaw_rate():
    bench = Bench(PX4, mav.MAV_AUTOPILOT_PX4)
    bench.link.send_velocity(np.array([1.0, 2.0, 3.0]), 0.5)
    sent = bench.sent[-1]
    assert (sent.vx, sent.vy, sent.vz, sent.yaw_rate) == (2, 1, -3, -0.5)
    ignored = ("X", "Y", "Z", "AX", "AY", "AZ", "YAW")
    assert sent.type_mask == sum(
        getattr(mav, f"POSITION_TARGET_TYPEMASK_{n}_IGNORE") for n in ignored
    )


def test_the_modes_are_those_that_pymavlink_knows():
    assert all(mavutil.mode_mapping_acm[n] == name for name, n in ARDUPILOT.numbers.items())
    bench = Bench(PX4, mav.MAV_AUTOPILOT_PX4)
    for name in PX4.numbers:
        bench.link.request_mode(name)
        sent = bench.sent[-1]
        assert (sent.param2, sent.param3) == mavutil.px4_map[name.removeprefix("AUTO.")][1:]


@pytest.mark.parametrize(
    "other",
    [
        {"kind": mav.MAV_AUTOPILOT_PX4},
        {"kind": mav.MAV_AUTOPILOT_ARDUPILOTMEGA, "vehicle": mav.MAV_TYPE_FIXED_WING},
        {"kind": mav.MAV_AUTOPILOT_ARDUPILOTMEGA, "vehicle": mav.MAV_TYPE_VTOL_TILTROTOR},
        {"kind": mav.MAV_AUTOPILOT_ARDUPILOTMEGA, "system": 2},
    ],
)
def test_another_firmware_vehicle_or_system_is_left_alone(other):
    bench = Bench(ARDUPILOT, **other)
    assert bench.telemetry.statuses == []
    assert [each.get_type() for each in bench.sent] == ["HEARTBEAT"]


def test_an_unknown_charge_is_not_an_empty_battery():
    bench = Bench(PX4, mav.MAV_AUTOPILOT_PX4)
    for volts, percent in ((0xFFFF, -1), (15_200, 1)):
        bench.out.sys_status_send(0, 0, 0, 0, volts, -1, percent, *[0] * 6)
    assert np.allclose(bench.telemetry.charges, [(np.nan, np.nan), (0.01, 15.2)], equal_nan=True)


@pytest.mark.parametrize("firmware", [PX4, ARDUPILOT])
def test_noise_and_wild_values_never_raise_nor_give_a_motion_that_is_not_finite(firmware):
    bench = Bench(firmware, 12 if firmware is PX4 else 3)
    rng = np.random.default_rng(0)
    for _ in range(300):
        v = rng.choice(
            [0.5, 0.5, 0.5, -1e30, 0, np.nan, np.inf], 13, p=[0.3, 0.3, 0.3, *[0.025] * 4]
        )
        bench.out.odometry_send(99_000_000, 1, 12, *v[:3], v[3:7], *v[7:], UNKNOWN, UNKNOWN)
        bench.out.attitude_send(99_000, *v[:6])
        bench.out.local_position_ned_send(99_000, *v[6:12])
        bench.link.receive(1000.0, rng.bytes(rng.integers(20)))
    assert len(bench.telemetry.motions) > 50
    for motion in bench.telemetry.motions:
        assert np.isfinite([motion.position, motion.velocity, *motion.world_from_body]).all()


def test_the_remote_clock_trusts_the_quickest_trip_and_notices_a_restart():
    clock, rng = RemoteClock(), np.random.default_rng(0)
    for booted in (-50.0, 3.0):
        for asked in booted + 60 + np.arange(10) / 5:
            there, back = 0.002, 0.002 + rng.exponential(0.05) * (rng.random() < 0.7)
            clock.add(asked, asked + there - booted, asked + there + back)
        assert clock.local(61.0) == pytest.approx(booted + 61, abs=1e-3)


def open_port(address):
    woken = threading.Semaphore(0)
    return Port(address, lambda: 0.0, woken.release), lambda: woken.acquire(timeout=30)


def test_a_udp_port_keeps_to_one_peer_and_is_not_shared():
    with socket.socket(type=socket.SOCK_DGRAM) as one, socket.socket(type=socket.SOCK_DGRAM) as two:
        with socket.socket(type=socket.SOCK_DGRAM) as probe:
            probe.bind(("127.0.0.1", 0))
            place = probe.getsockname()
        port, wait = open_port(Address("udpin", *place))
        with pytest.raises(UnavailableError, match="in use"):
            open_port(Address("udpin", *place))
        for sender, word in ((one, b"a"), (two, b"b"), (one, b"c")):
            sender.sendto(word, place)
        assert wait() and wait()
        assert [data for _, data in port.take()] == [b"a", b"c"]
        port.write(b"d")
        assert one.recv(10) == b"d"
        port.close()


def test_a_serial_port_carries_every_byte_and_says_when_it_is_unplugged():
    far, near = pty.openpty()
    port, wait = open_port(Address.parse(f"{os.ttyname(near)},921600"))
    os.write(far, everything := bytes(range(256)))
    read = b""
    while len(read) < 256 and wait():
        read += b"".join(data for _, data in port.take())
    port.write(everything)
    assert read == os.read(far, 256) == everything
    os.close(far), os.close(near)
    with pytest.raises(UnavailableError, match="has failed"):
        assert wait()
        port.take()
    port.close()
