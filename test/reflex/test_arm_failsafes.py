"""Each fault, as a scripted timeline."""

import numpy as np
import pytest
from support.arm_cell import ACCELERATION, NOTHING, PERIOD, Cell

REQUEST = np.array([0.8, -0.2, 0.1, 0.0, 0.0, 0.4])
NAN = np.full(6, np.nan)


def moving(**sections):
    cell = Cell("ur5", **sections)
    cell.people = (lambda _: (NOTHING, [])) if "people" in sections else None
    assert cell.run(0.3, REQUEST).mode == "pass"
    return cell


def assert_synchronised_stop(cell, cause):
    first = next(i for i, each in enumerate(cell.decisions) if each.mode == "stop")
    assert cell.decisions[first].cause == cause
    shares = 1 - np.arange(1, len(cell.decisions) - first + 1) * ACCELERATION * PERIOD / 0.8
    assert cell.commands[first:] == pytest.approx(np.outer(np.maximum(shares, 0), REQUEST))
    assert not cell.commands[-5:].any()


def test_one_command_and_then_silence_brakes_to_rest():
    cell = moving()
    cell.run(0.5, None)
    assert_synchronised_stop(cell, "command_stale")
    assert cell.run(0.3, REQUEST).mode == "pass"


@pytest.mark.parametrize("bad", [NAN, np.full(6, np.inf), [1, 2], "sixsix", {}, np.ones((6, 1))])
def test_an_invalid_command_brakes(bad):
    cell = moving()
    cell.run(0.3, bad)
    assert_synchronised_stop(cell, "command_invalid")


@pytest.mark.parametrize(
    ("cause", "change"),
    [
        ("state_invalid", {"q": NAN}),
        ("state_invalid", {"dq": np.full(6, 1e300)}),
        ("state_invalid", {"q": None}),
        ("state_stale", {"state_age": 0.2}),
        ("state_stale", {"state_age": np.nan}),
        ("clock", {"t": np.nan}),
        ("clock", {"t": "noon"}),
    ],
)
def test_a_bad_state_or_time_follows_the_last_checked_stop(cause, change):
    cell = moving()
    for _ in range(30):
        values = {"t": cell.t, "q": cell.q, "dq": cell.dq, "command": REQUEST}
        cell.apply(cell.reflex.step(**values | change))
    assert_synchronised_stop(cell, cause)
    assert cell.run(0.3, REQUEST).mode == "pass"


def test_a_paused_clock_stops_the_arm():
    cell = moving()
    paused = cell.t
    for _ in range(60):
        cell.apply(cell.reflex.step(paused, cell.q, cell.dq, REQUEST))
    assert_synchronised_stop(cell, "clock")


def test_after_the_clock_rewinds_the_old_cloud_does_not_count():
    cell = moving()
    cell.t, cell.points = 0.25, None
    assert cell.run(0.3, REQUEST).cause == "sensor_stale"
    assert_synchronised_stop(cell, "clock")


def test_a_stamp_on_another_clock_is_a_clock_fault():
    cell = moving()
    cell.points = None
    cell.reflex.set_obstacles(NOTHING, 1.7e9)
    cell.run(0.3, REQUEST)
    assert_synchronised_stop(cell, "clock")


def test_nothing_moves_before_the_first_cloud():
    cell = Cell("ur5", points=None, noise=np.random.default_rng(0))
    assert cell.run(0.2, REQUEST).cause == "sensor_stale"
    assert not cell.commands.any()


@pytest.mark.parametrize(
    ("source", "cause"), [("points", "sensor_stale"), ("people", "people_stale")]
)
def test_each_source_has_its_own_timeout(source, cause):
    cell = moving(people={})
    working = getattr(cell, source)
    setattr(cell, source, None)
    cell.run(0.8, REQUEST)
    assert_synchronised_stop(cell, cause)
    setattr(cell, source, working)
    assert cell.run(0.3, REQUEST).mode == "pass"


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        ([[np.nan] * 3] * 4, "sensor_blind"),
        ([[5, 5, 5]] * 11, "sensor_blind"),
        ([[np.inf, 0, 0], [np.nan] * 3], ""),
        ([[1e300, 0, 0], [np.nan] * 3], ""),
    ],
)
def test_bad_points_are_dropped_and_a_cloud_of_no_readings_is_blind(points, cause):
    cell = moving(obstacles={"max_points": 10})
    cell.points = points
    assert cell.run(0.1, REQUEST).cause == cause


def test_good_points_count_among_bad_ones():
    cell = moving()
    ahead = cell.truth.tool_position(cell.q + 0.3 * REQUEST)
    cell.points = [[np.nan] * 3, ahead]
    cell.run(0.5, REQUEST)
    assert "obstacle" in cell.causes


def test_input_of_the_wrong_shape_is_refused_and_stops_the_arm():
    cell = moving()
    with pytest.raises(ValueError, match=r"\(N, 3\), but there are \(4, 2\)"):
        cell.reflex.set_obstacles(np.zeros((4, 2)), cell.t)
    with pytest.raises(ValueError, match="centres and radii"):
        cell.reflex.set_people(np.zeros((2, 3)), [0.3], cell.t)
    causes = cell.reflex.step(cell.t, cell.q, cell.dq, REQUEST).causes
    assert causes == ("sensor_blind", "people_stale")


@pytest.mark.parametrize(("centre", "radius"), [([np.nan, 0, 0], 0.3), ([9, 0, 0], -1)])
def test_a_person_who_could_be_anywhere_stops_the_arm(centre, radius):
    cell = moving()
    cell.people = lambda _: ([centre], [radius])
    cell.run(0.3, REQUEST)
    assert_synchronised_stop(cell, "people_stale")


def test_an_emergency_stop_latches_and_a_reset_restarts_nothing():
    cell = moving()
    cell.reflex.emergency_stop()
    cell.run(1.0, REQUEST)
    cell.reflex.reset()
    assert cell.run(0.2, None).cause == "command_stale"
    assert_synchronised_stop(cell, "emergency_stop")
    assert cell.run(0.3, REQUEST).mode == "pass"


@pytest.mark.parametrize(("speed", "cause"), [(0.099, ""), (0.5, "controller_unresponsive")])
def test_a_controller_that_does_not_follow_is_a_fault_unless_the_error_is_small(speed, cause):
    cell, rest = Cell("ur5"), np.zeros(6)
    for t in np.arange(0, 2, PERIOD):
        cell.reflex.set_obstacles(NOTHING, t)
        decision = cell.reflex.step(t, cell.q, rest, np.full(6, speed))
    assert decision.cause == cause
    cell.reflex.reset()
    assert cell.reflex.step(2.0, cell.q, rest, np.full(6, 0.01)).mode != "stop"


@pytest.mark.parametrize(("jump", "stops"), [(0.08, False), (0.12, True), (-2 * np.pi, True)])
def test_a_position_jump_stops_the_arm_for_a_while(jump, stops):
    cell = moving()
    cell.q = cell.q + jump * np.eye(6)[0]
    assert cell.run(0.9, REQUEST).cause == ("position_jump" if stops else "")
    if stops:
        assert_synchronised_stop(cell, "position_jump")
    assert cell.run(0.4, REQUEST).mode == "pass"


def test_a_continuous_joint_may_wrap_round():
    cell = Cell("gantry", q=[0, 3.0, -0.3, 0])
    for _ in range(60):
        cell.q[1] = (cell.q[1] + np.pi) % (2 * np.pi) - np.pi
        cell.run(PERIOD, [0, 1, 0, 0])
    assert cell.q[1] < 0
    assert cell.causes == {"acceleration_limit"}


@pytest.mark.parametrize(("share", "weak"), [(1, False), (0.8, False), (0.5, True), (0.2, True)])
def test_braking_that_is_measurably_weak_latches(share, weak):
    cell = Cell("ur5", noise=np.random.default_rng(0))
    cell.run(0.5, 3 * REQUEST)
    cell.acceleration *= share
    cell.run(2.0, np.zeros(6))
    assert ("weak_braking" in cell.reflex.latched) == weak
    assert cell.run(0.3, REQUEST).mode == ("stop" if weak else "pass")


def test_with_several_sources_one_that_falls_silent_stops_the_arm():
    sources = {"left": {"topic": "a"}, "right": {"topic": "b", "timeout": 0.1}}
    cell = Cell("ur5", points=None, obstacles={"sources": sources})
    with pytest.raises(ValueError, match=r"choose from \['left', 'right'\]"):
        cell.reflex.set_obstacles(NOTHING, 0.0)
    for source in sources:
        assert cell.run(PERIOD, REQUEST).cause == "sensor_stale"
        cell.reflex.set_obstacles(NOTHING, cell.t, source)
    assert cell.run(0.08, REQUEST).mode != "stop"
    assert cell.run(0.04, REQUEST).cause == "sensor_stale"


@pytest.mark.parametrize(("action", "mode"), [("stop", "stop"), ("filter", "filter")])
def test_a_late_step_has_the_configured_action(action, mode):
    cell = moving(failsafes={"deadline_missed": {"action": action, "deadline": 0.02}})
    decision = cell.reflex.step(cell.t + 0.03, cell.q, cell.dq, REQUEST)
    assert (decision.mode, decision.cause) == (mode, "deadline_missed")


def test_a_cause_clears_by_its_configured_rule():
    slow = moving(failsafes={"command_invalid": {"hysteresis": 0.5}})
    latched = moving(failsafes={"command_invalid": {"clear": "reset"}})
    for cell in (slow, latched):
        cell.run(PERIOD, NAN)
        assert cell.run(0.4, REQUEST).cause == "command_invalid"
    assert [cell.run(0.4, REQUEST).mode for cell in (slow, latched)] == ["pass", "stop"]


def test_a_moving_arm_is_taken_over_without_a_jump():
    decision = Cell("ur5").reflex.step(0.0, Cell("ur5").q, REQUEST, None)
    assert decision.mode == "stop"
    assert 0 < 0.8 - decision.command[0] <= ACCELERATION * PERIOD


def test_no_value_makes_a_step_raise_or_exceed_a_limit():
    jumpy = {"position_jump": {"limit": 1000, "hysteresis": 0}}
    cell, rng = Cell("panda", tool={"max_speed": 1.0}, failsafes=jumpy), np.random.default_rng(0)
    odd = [np.nan, np.inf, -np.inf, 1e308, -1e308, 1e-320, 0.0, 900.0]

    def spoilt(values):
        return np.where(rng.random(np.shape(values)) < 0.02, rng.choice(odd), values)

    modes = set()
    for tick in range(4000):
        t = tick * PERIOD
        cell.reflex.set_obstacles(spoilt(rng.uniform(-1, 1, (20, 3))), spoilt(t))
        cell.reflex.set_people(spoilt(rng.uniform(1, 3, (1, 3))), spoilt([0.3]), spoilt(t))
        decision = cell.reflex.step(spoilt(t), *spoilt(rng.uniform(-3, 3, (3, 7))))
        assert (np.abs(decision.command) <= cell.truth.max_velocity + 1e-6).all()
        modes.add(decision.mode)
        cell.reflex.reset()
    assert modes >= {"stop", "filter"}


def test_a_pause_between_steps_earns_no_jump_in_speed():
    cell = Cell("ur5")
    cell.run(0.1, np.zeros(6))
    cell.t += 0.3
    assert 0 < cell.run(PERIOD, REQUEST).command[0] <= ACCELERATION / cell.envelope.rate + 1e-9
