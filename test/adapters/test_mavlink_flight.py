import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support.mavlink_drone import ANCHOR, MavlinkDrone

from clc_ros.adapters.handover import Stage
from clc_ros.adapters.packets import mav
from clc_ros.core.world import World
from clc_ros.sim.sandbox import Sandbox

WALL = World(shapes={"wall": {"type": "box", "center": (12, 0, 3), "size": (1, 30, 6)}})
SET_MODE, ARM = mav.MAV_CMD_DO_SET_MODE, mav.MAV_CMD_COMPONENT_ARM_DISARM


def new_drone(envelope, firmware="px4", start=(3, -2, 0), anchor=ANCHOR):
    return MavlinkDrone(Sandbox(envelope, WALL, start), envelope, firmware, anchor)


@pytest.fixture(params=["px4", "ardupilot"])
def drone(request, envelope):
    return new_drone(envelope, request.param)


@pytest.fixture
def flying(drone):
    drone.take_off()
    return drone


@pytest.fixture
def px4(envelope):
    drone = new_drone(envelope)
    drone.take_off()
    return drone


def fly_at_the_wall_and_land(drone):
    drone.take_off()
    drone.fly(6, (5, 0, 0), yaw_rate=0.2)
    assert 10 < drone.truth.position[0] < 11.5 - 0.5
    assert drone.truth.position[1] == pytest.approx(-2, abs=0.7)
    assert drone.truth.state.yaw == pytest.approx(1.15, abs=0.3)
    assert drone.flight.state.position == pytest.approx(drone.truth.position, abs=0.1)
    drone.fly(2, (-1, 0, 0))
    drone.fly(1.5)
    drone.fly(6, (0, 0, -0.6), "landing")
    assert drone.autopilot.armed, "a task may take off again"
    drone.fly(2)
    assert (drone.autopilot.mode, drone.autopilot.armed) == (drone.firmware.land, False)
    assert drone.unready == "the drone has landed; run `clc engage`"
    assert drone.simulator.contacts.count == 0


def test_a_flight_over_a_lossy_link_is_guarded_and_ends_disarmed(drone):
    drone.up.loss = drone.down.loss = 0.15
    drone.up.delay = drone.down.delay = 0.02
    fly_at_the_wall_and_land(drone)


@pytest.mark.gazebo
@pytest.mark.long
@pytest.mark.parametrize("firmware", ["px4", "ardupilot"])
def test_the_stand_in_flies_gazebo_too(firmware):
    """In a process of its own, as each Gazebo must be."""
    tests = Path(__file__).parent.parent
    code = f"import runpy, sys; sys.path.insert(0, {str(tests)!r}); "
    code += f"runpy.run_path({__file__!r})['in_gazebo']({firmware!r})"
    subprocess.run([sys.executable, "-c", code], check=True, timeout=600)


def in_gazebo(firmware):
    from clc_ros.core import paths
    from clc_ros.reflex.envelope import Envelope
    from clc_ros.sim.gazebo import Gazebo

    envelope = Envelope.from_yaml(paths.DRONE_CONFIG)
    gazebo = Gazebo(envelope, WALL, (3, -2, 0))
    fly_at_the_wall_and_land(MavlinkDrone(gazebo, envelope, firmware))
    gazebo.close()


def test_it_neither_commands_nor_arms_unasked(drone):
    drone.fly(2, (0, 0, 1), "takeoff")
    assert "disarmed" in drone.engage(arm=False)
    assert drone.up.setpoints() + drone.up.commands(SET_MODE) + drone.up.commands(ARM) == []

    drone.autopilot.armed = True
    drone.fly(0.5)
    assert drone.engage(arm=True) == ""
    drone.autopilot.armed = False
    drone.fly(2, (0, 0, 1), "takeoff")
    assert "was disarmed" in drone.unready
    assert drone.up.commands(ARM) == []


def test_a_refused_mode_is_no_control(envelope, monkeypatch):
    drone = new_drone(envelope)
    monkeypatch.setattr(drone.autopilot, "switch", lambda _: None)  # It acknowledges all the same.
    assert "did not enter OFFBOARD" in drone.engage()
    assert drone.up.commands(ARM) == []


def test_the_pilot_takes_over_at_once_and_can_hand_back_in_the_air(flying):
    flying.fly(1, (-2, 0, 0))
    flying.up.log.clear()
    flying.autopilot.switch(manual := "POSCTL" if flying.firmware.title == "PX4" else "LOITER")
    flying.flight.reflex.emergency_stop()  # In the same instant, which asks for a hover.
    flying.fly(0.25)
    assert flying.copilot.stage == Stage.idle
    assert flying.up.commands(SET_MODE) == []
    assert "emergency_stop; call reflex/reset" in flying.engage()
    flying.flight.reflex.reset()

    flying.up.log.clear()
    flying.autopilot.stick = np.array([0, 1.5, 0])
    flying.fly(4)
    assert flying.flight.reflex.latched == ("controller_unresponsive",)
    assert f"took over, in {manual}" in flying.unready
    assert "bring it to rest" in flying.engage()
    flying.autopilot.stick = np.zeros(3)
    flying.fly(2)
    assert flying.up.setpoints() + flying.up.commands(SET_MODE) == []

    left_at = flying.truth.position
    assert flying.engage(arm=False) == ""
    flying.fly(3)
    assert flying.truth.position == pytest.approx(left_at, abs=0.3)
    assert flying.unready == ""


def test_an_emergency_stop_is_the_autopilots_hover_and_a_flat_battery_its_landing(flying):
    flying.fly(1.5, (-3, 0, 0))
    flying.flight.reflex.emergency_stop()
    flying.fly(3, (-3, 0, 0))
    assert (flying.autopilot.mode, flying.copilot.stage) == (flying.firmware.hover, Stage.parked)
    flying.flight.reflex.reset()
    flying.fly(1, (-3, 0, 0))
    assert flying.speed < 0.25

    flying.autopilot.charge = 0.05
    flying.fly(1)
    flying.flight.reflex.set_health(flying.t, battery=flying.link.telemetry.charges[-1][0])
    flying.fly(0.6)
    assert flying.autopilot.mode == flying.firmware.land
    assert "battery_critical" in flying.unready


def test_without_the_reflex_it_brakes_and_then_leaves_the_autopilot_hovering(flying):
    flying.fly(2, (-3, 0, 0))
    flying.reflex_alive = False
    flying.fly(0.26, (-3, 0, 0))
    last = flying.up.setpoints()[-1]
    assert (last.vx, last.vy, last.vz) == (0, 0, 0)
    flying.fly(2.5)
    assert flying.speed < 0.25
    assert flying.autopilot.mode == flying.firmware.hover


def test_after_a_cut_link_nothing_resumes_until_it_is_engaged_again(flying):
    flying.fly(1, (-1, 0, 0))
    flying.up.loss = flying.down.loss = 1.0
    flying.fly(5, (-1, 0, 0))
    assert flying.unready == "the autopilot is not heard"
    flying.up.loss = flying.down.loss = 0.0
    flying.fly(2, (-1, 0, 0))
    assert flying.speed < 0.25
    flying.fly(1.5)
    assert flying.engage(arm=False) == ""
    flying.fly(2, (0, 1, 0))
    assert flying.truth.velocity[1] > 0.7


def test_once_released_it_asks_for_nothing(px4):
    assert px4.link.telemetry.timeout == 1.0
    px4.copilot.release(px4.t, "released")
    px4.fly(0.5)
    px4.flight.reflex.set_health(px4.t, battery=0.01)
    px4.fly(1)
    assert (px4.flight.report.mode, px4.autopilot.mode) == ("land", "AUTO.LOITER")


def test_only_an_estimator_reset_that_matters_ends_control(px4):
    px4.autopilot.reset_estimator(np.array([0.02, 0, 0]))
    px4.fly(1)
    assert px4.unready == ""
    px4.autopilot.reset_estimator(np.array([0.3, 0, 0]))  # Too little for the reflex to notice.
    px4.fly(4)
    assert "estimator was reset, by 0.3" in px4.unready
    assert px4.autopilot.mode == "AUTO.LOITER"
    assert px4.flight.state.position == pytest.approx(px4.truth.position, abs=0.05)


def test_a_poor_fix_ends_control_and_refuses_more(px4):
    px4.autopilot.accuracy = 9.0
    px4.fly(4)
    assert px4.autopilot.mode == "AUTO.LOITER"
    assert px4.engage() == "the site's anchor is not valid: the fix is good to 9.0 m, not 2 m"


@pytest.mark.parametrize(
    "anchor", [ANCHOR, {"latitude": -33.9, "longitude": 179.99999}, {"xyz": (5, -7, 1), "yaw": 2}]
)
def test_the_fence_stays_put_wherever_the_drone_is_switched_on(envelope, anchor):
    for start, refusal in [((-15, 9, 0), ""), ((-23, 4, 0), "outside the fence")]:
        drone = new_drone(envelope, start=start, anchor=anchor)
        assert drone.flight.state.position == pytest.approx(start, abs=0.1)
        assert drone.copilot.local.position != pytest.approx(start, abs=1)
        assert drone.engage().endswith(refusal) and bool(drone.unready) == bool(refusal)


def test_it_does_not_engage_on_ground_that_the_envelope_has_elsewhere(envelope):
    drone = MavlinkDrone(Sandbox(envelope, World(ground=2), (0, 0, 0)), envelope, "px4")
    assert "stands +2.1 m from column.ground" in drone.engage()
