"""Faults of the vehicle itself, what each leads to, and how it clears."""

import numpy as np
import pytest
from support.point_mass import PointMass, envelope, fly, wall

from clc_ros.core.errors import InputError
from clc_ros.reflex import DroneReflex

HERE, STILL, SLOW = (0, 0, 3), (0, 0, 0), (0.05, 0, 0)
GROUND = np.array([(x, y, 0) for x in np.arange(-3, 9, 0.1) for y in np.arange(-2, 2, 0.1)])


class Timeline:
    def __init__(self, **limits):
        self.reflex, self.t = DroneReflex(envelope(obstacles__max_points=10, **limits)), 0.0

    def run(self, seconds, position=HERE, command=SLOW, **health):
        for _ in range(round(seconds * 50)):
            self.t += 0.02
            self.reflex.set_obstacles([], self.t)
            self.reflex.set_health(self.t, **health)
            decision = self.reflex.step(self.t, position, STILL, command)
        return decision.mode, decision.cause


@pytest.mark.parametrize(
    ("bad", "good", "cause"),
    [
        ({"tilt": 1.2}, {"tilt": 0.3}, "tilt"),
        ({"position_std": 2}, {"position_std": 0.1}, "localisation_uncertain"),
    ],
)
def test_a_fault_clears_only_after_its_hysteresis(bad, good, cause):
    line = Timeline()
    assert line.run(0.02, **bad) == ("stop", cause)
    assert (
        line.run(0.8, **good) == line.run(0.02, **bad) == line.run(0.9, **good) == ("stop", cause)
    )
    assert line.run(0.2) == ("pass", "")


def test_a_fault_can_be_made_to_latch_or_only_to_warn():
    latching = Timeline(failsafes__tilt__clear="reset")
    latching.run(0.1, tilt=1.2)
    latching.reflex.reset()
    assert latching.run(0.1) == ("stop", "tilt")  # It is still there.
    assert latching.run(30, tilt=0) == ("stop", "tilt")
    assert latching.reflex.latched == ("tilt",)
    latching.reflex.reset()
    assert latching.run(0.02, command=None) == ("stop", "command_stale")
    assert latching.run(0.02) == ("pass", "")
    assert Timeline(failsafes__tilt__action="filter").run(0.1, tilt=1.2) == ("pass", "tilt")


def test_a_position_jump_stops_it_and_is_not_chased():
    line = Timeline()
    line.run(1)
    assert line.run(0.02, position=(0.5, 0, 3)) == ("pass", "")
    assert line.run(0.5, position=(2, 0, 3)) == ("stop", "position_jump")
    assert not line.reflex.step(line.t, (2, 0, 3), STILL, SLOW).command.any()
    assert line.run(0.6, position=(2, 0, 3)) == ("pass", "")


def test_the_battery_warns_and_then_lands_for_good():
    line = Timeline()
    assert line.run(0.1, battery=-0.01) == ("pass", "")  # Unknown.
    assert line.run(0.1, battery=0.2) == ("pass", "battery_low")
    assert line.run(0.1, battery=0.05) == line.run(1, battery=0.3) == ("land", "battery_critical")


def test_a_battery_that_must_report_is_missed():
    line = Timeline(timeouts__battery=1.0)
    assert line.run(0.1) == ("stop", "battery_stale")
    assert line.run(0.1, battery=0.9) == ("pass", "")
    assert line.run(1.1) == ("stop", "battery_stale")


def test_hovering_too_long_lands_but_standing_does_not():
    line = Timeline(failsafes__hover_timeout__limit=5)
    assert line.run(4.9, command=None) == ("stop", "command_stale")
    assert line.run(0.3, command=None) == ("land", "hover_timeout")
    assert Timeline(failsafes__hover_timeout__limit=5).run(9, (0, 0, 0.1), None)[0] == "stop"


def test_land_outranks_stop_and_nothing_lands_without_a_state():
    line = Timeline()
    assert line.run(0.1, battery=0.05, tilt=2)[0] == "land"
    lost = line.reflex.step(line.t, (np.nan, 0, 3), STILL, SLOW)
    assert (lost.mode, lost.command.any()) == ("stop", False)


@pytest.mark.parametrize(
    ("below", "lowest"), [(GROUND, -1.0), (np.vstack([GROUND, GROUND + np.array([0, 0, 1])]), 1.5)]
)
def test_a_failsafe_landing_brakes_first_and_minds_what_is_below(below, lowest):
    reflex = DroneReflex(envelope())

    def steer(t, _):
        reflex.set_health(t, battery=0.5 if t < 2 else 0.05)
        return 2, 0, 0

    run = fly(reflex, PointMass(HERE), below, steer, 9)
    sinking = run.velocities[:, 2] < -0.1
    assert np.abs(run.velocities[sinking, 0]).max() < 0.2
    assert lowest < run.positions[-1, 2] < lowest + 1.1
    assert lowest > 0 or run.velocities[-1, 2] > -0.45


def test_hover_keeps_its_altitude_band():
    limits = envelope(hover__min_height=2, hover__max_height=4)
    for start, end in [(1, 2), (3, 3), (8, 4)]:
        run = fly(DroneReflex(limits), PointMass((0, 0, start)), [], lambda *_: None, 15)
        assert run.positions[-1] == pytest.approx((0, 0, end), abs=0.05)


def test_a_vehicle_that_ignores_its_commands_latches_a_stop():
    line = Timeline()
    assert line.run(1.9, command=(1, 0, 0)) == ("pass", "")
    assert line.run(0.4, command=(1, 0, 0)) == line.run(5) == ("stop", "controller_unresponsive")
    assert Timeline().run(60, command=(0.099, 0, 0)) == ("pass", "")


def test_an_autopilots_own_speed_limit_is_no_fault():
    reflex, vehicle = DroneReflex(envelope()), PointMass((-15, 0, 3))
    for tick in range(500):
        reflex.set_obstacles([], tick / 50)
        decision = reflex.step(tick / 50, vehicle.position, vehicle.velocity, (4, 0, 0))
        assert decision.mode == "pass"
        list(vehicle.fly(decision.command.clip(-1.5, 1.5), 0.02))


@pytest.mark.parametrize(("braking", "latched"), [(3.0, ()), (1.2, ("weak_braking",))])
def test_braking_that_is_weaker_than_configured_is_noticed(braking, latched):
    reflex = DroneReflex(envelope())
    fly(reflex, PointMass((-18, 0, 3), 0.45, braking), [], lambda t, _: (4 * (t < 5), 0, 0), 8)
    assert reflex.latched == latched


@pytest.mark.parametrize("slide", [True, False])
def test_at_a_slant_it_slides_or_stops_as_configured(slide):
    slant = 2 * np.array([np.sin(np.radians(20)), np.cos(np.radians(20)), 0])
    reflex = DroneReflex(envelope(obstacles__slide=slide))
    run = fly(reflex, PointMass((0, -15, 3)), wall(2, (-19, 19), spacing=0.2), lambda *_: slant, 14)
    assert run.positions[:, 0].max() < 1.5
    assert run.velocities[-1, 1] > 1 if slide else np.abs(run.velocities[-1]).max() < 0.02


@pytest.mark.parametrize("phase", ["flight", "takeoff", "landing"])
def test_the_fence_holds_in_every_phase(phase):
    reflex = DroneReflex(envelope())
    reflex.set_phase(phase)
    run = fly(reflex, PointMass((19.7, 0, 9)), [], lambda *_: (5, 0, 5), 8)
    assert (run.positions <= (20, 20, 10)).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"failsafes__emergency_stop__clear": "auto"}, "can only be `reset`"),
        ({"failsafes__sensor_stale__action": "filter"}, "should be 'stop' or 'land'"),
        ({"failsafes__tilt__action": "disarm"}, "'stop', 'land' or 'filter'"),
        ({"failsafes__tilt__limit": 45}, "less than or equal to 3.15"),
        ({"hover__min_height": 30}, "no height inside the geofence"),
    ],
)
def test_an_unsafe_policy_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        envelope(**change)
