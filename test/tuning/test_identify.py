import numpy as np
import pytest
import yaml
from support.bags import AXES, edited, manual_flight, messages, point_mass, stops, write_bag
from support.command import clc, clc_json
from support.point_mass import PointMass, envelope, fly, wall

from clc_ros.core import paths
from clc_ros.core.errors import InputError
from clc_ros.core.robot import Command
from clc_ros.core.world import Box, World
from clc_ros.importers.bag import Bag
from clc_ros.reflex import DroneReflex
from clc_ros.reflex.envelope import Envelope
from clc_ros.sim.airframe import Airframe
from clc_ros.sim.flight import Flight
from clc_ros.sim.sandbox import Sandbox
from clc_ros.tuning.envelope_file import with_vehicle
from clc_ros.tuning.identify import identify

THREE = AXES[:3]


def record(tmp_path, simulator, commands):
    return write_bag(tmp_path / "flight", messages(manual_flight(simulator, commands)))


def identified(path):
    with Bag(path) as bag:
        return identify(bag, envelope().vehicle)


def bounded_by(found):
    return envelope(**{f"vehicle__{name}": value for name, value in found.bounds.items()})


def room_at_a_wall(limits, lag, acceleration, delay):
    vehicle = PointMass((-15, 0, 4), lag, acceleration, delay)
    points = wall(5, (-2, 2), (2, 6))
    run = fly(DroneReflex(limits), vehicle, points, lambda *_: np.array([5.0, 0, 0]), 12)
    return 5 - 0.5 - run.positions[:, 0].max()


@pytest.mark.parametrize(
    ("lag", "acceleration", "delay", "noise"),
    [(0.45, 3.0, 0.1, 0.02), (0.12, 9.0, 0.0, 0.02), (0.8, 1.5, 0.24, 0.05)],
)
def test_the_bounds_are_just_on_the_safe_side_and_keep_the_margin(
    tmp_path, lag, acceleration, delay, noise
):
    seconds = 5 / acceleration + 3 * lag + 0.5
    vehicle = point_mass(lag, acceleration, delay, noise=noise)
    found = identified(record(tmp_path, vehicle, stops(5, AXES, seconds, seconds)))
    bounds = found.bounds
    assert 0.75 * acceleration < bounds["braking"] < acceleration
    assert lag < bounds["response_time"] < 1.35 * lag
    assert delay < bounds["command_delay"] < 1.35 * delay + 0.04
    assert 0.7 * lag < bounds["min_response_time"] < lag
    assert acceleration < bounds["max_acceleration"] < 1.4 * acceleration + 0.7
    assert bounds["drift"] < 0.1
    assert found.warnings == []
    assert 0 < room_at_a_wall(bounded_by(found), lag, acceleration, delay) < 0.6


def test_the_wall_is_a_danger_under_bounds_that_were_guessed():
    assert room_at_a_wall(envelope(), 0.8, 1.5, 0.24) < -0.5


def test_the_sandbox_keeps_the_margin_under_its_identified_envelope(tmp_path):
    built_from = envelope(vehicle__braking=2.0, vehicle__response_time=0.6)
    truth = Airframe.within(built_from)
    sandbox = Sandbox(built_from, World(), (0, 0, 30))
    found = identified(record(tmp_path, sandbox, np.vstack([stops(5), stops(1, THREE, 2, 2)])))
    assert 0.65 * truth.acceleration < found.bounds["braking"] < truth.acceleration
    assert truth.velocity_lag < found.bounds["response_time"] < 1.6 * truth.velocity_lag
    assert truth.delay < found.bounds["command_delay"] < 0.3
    assert found.bounds["min_response_time"] < truth.velocity_lag
    assert found.bounds["max_acceleration"] > truth.acceleration

    world = World(shapes={"wall": Box(type="box", center=(10.5, 0, 4), size=(1, 30, 12))})
    sandbox = Sandbox(built_from, world, (-12, 0, 4), seed=1)
    flight, furthest = Flight(sandbox, bounded_by(found)), -np.inf
    for _ in range(600):
        flight.step(Command(np.array([5.0, 0, 0])))
        furthest = max(furthest, sandbox.true_position[0])
    assert 0.5 < 10 - furthest < 1.0


def test_sideways_drift_is_measured(tmp_path):
    found = identified(record(tmp_path, point_mass(drift=0.2), stops(5, THREE)))
    assert 0.2 < found.bounds["drift"] < 0.32


def test_the_weakest_direction_sets_the_braking(tmp_path):
    simulator = point_mass(acceleration=5.0)

    def commands():
        for direction in AXES:
            simulator.vehicle.acceleration = 2.5 if direction[2] < 0 else 5.0
            yield from stops(5, [direction])

    bounds = identified(record(tmp_path, simulator, commands())).bounds
    assert 2.0 < bounds["braking"] < 2.5
    assert bounds["max_acceleration"] > 5.0


def test_a_stick_that_takes_time_to_centre_and_reversals_serve_too(tmp_path):
    steps = stops(4, AXES[[0, 1, 0, 1, 0]], run=4, rest=0)
    eased = np.column_stack([np.convolve(axis, np.ones(15) / 15) for axis in steps.T])
    found = identified(record(tmp_path, point_mass(), eased))
    assert 2.3 < found.bounds["braking"] < 3.0
    assert 0.1 < found.bounds["command_delay"] < 0.17
    assert found.bounds["max_acceleration"] == envelope().vehicle.max_acceleration
    assert "north, up, south, down" in found.warnings[0]


def test_brakes_that_never_saturate_claim_only_what_was_seen(tmp_path):
    found = identified(record(tmp_path, point_mass(0.6, 20.0, 0.05), stops(5, THREE)))
    assert 5.5 < found.bounds["braking"] < 5 / 0.6
    assert found.bounds["max_acceleration"] > 2 * 5 / 0.6
    assert "never reached their limit" in found.warnings[0]


GENTLE = np.outer(2 - 2 * np.cos(np.arange(2000) * 0.0063), [1, 0, 0])


@pytest.mark.parametrize(
    ("commands", "lack"),
    [
        (np.zeros((100, 3)), "never flew faster"),
        (GENTLE, "0 whole stop"),
        (stops(5, AXES[:2]), "2 whole stop"),
        (stops(5, AXES[[0, 0, 0, 0]], rest=0.5), "4 more ended before"),
        (stops(1, THREE), "no stop reached the limit.*from 1.0 m/s"),
    ],
)
def test_too_little_braking_is_refused_with_what_is_lacking(tmp_path, commands, lack):
    with pytest.raises(InputError, match=f"too little braking.*{lack}"):
        identified(record(tmp_path, point_mass(), commands))


def test_a_stop_that_the_drone_ignored_is_not_left_out(tmp_path):
    simulator = point_mass()

    def commands():
        yield from stops(5, THREE)
        yield from stops(5, AXES[:1], rest=0)
        simulator.vehicle.acceleration = 0.01
        yield from np.zeros((150, 3))

    with pytest.raises(InputError, match=r"at 24\.0 s: .* not following these commands"):
        identified(record(tmp_path, simulator, commands()))


def test_a_twist_that_disagrees_with_the_positions_gives_no_envelope(tmp_path):
    def halved(odometry):
        linear = odometry.twist.twist.linear
        linear.x, linear.y, linear.z = linear.x / 2, linear.y / 2, linear.z / 2

    rows = messages(manual_flight(point_mass(), stops(5, THREE)))
    with pytest.raises(InputError, match="3 more had a velocity that disagrees"):
        identified(write_bag(tmp_path / "flight", edited(rows, "/odom", halved)))


def test_a_stop_with_a_hole_in_its_odometry_is_left_out_with_a_warning(tmp_path):
    rows = messages(manual_flight(point_mass(), stops(5, AXES[:4])))
    kept = [row for row in rows if not (row[0] == "/odom" and 103.5 < row[2] < 104)]
    found = identified(write_bag(tmp_path / "flight", kept))
    assert len(found.fits) == 3
    assert "left out 1 stop(s) with a gap" in found.warnings[0]


def test_the_log_is_never_overwritten(tmp_path):
    file = record(tmp_path, point_mass(), np.zeros((5, 3))) / "flight_0.mcap"
    result = clc("identify", file.parent, "--output", file)
    assert result.returncode == 2
    assert "is part of the log" in result.stderr


def test_the_command_writes_the_base_with_new_bounds_and_check_accepts_it(tmp_path):
    log, output = record(tmp_path, point_mass(), stops(5, THREE)), tmp_path / "my drone.yaml"
    result = clc_json("identify", log, "--config", paths.DRONE_CONFIG, "--output", output)
    assert len(result["stops"]) == 3
    expected = yaml.safe_load(paths.DRONE_CONFIG.read_text())
    expected["/**/reflex"]["ros__parameters"]["vehicle"] |= result["vehicle"]
    assert yaml.safe_load(output.read_text()) == expected
    checked = clc_json("check", output)["content"]["vehicle"]
    assert checked["braking"] == result["vehicle"]["braking"] < 3


def test_a_refusal_exits_with_2_and_writes_nothing(tmp_path):
    log = record(tmp_path, point_mass(), stops(5, AXES[:1]))
    result = clc("identify", log, "--output", tmp_path / "out.yaml")
    assert (result.returncode, result.stdout) == (2, "")
    assert f"{log}: holds too little braking" in result.stderr
    assert not (tmp_path / "out.yaml").exists()


def test_no_old_value_survives_in_a_dotted_key_or_a_second_section(tmp_path):
    base, new = tmp_path / "base.yaml", tmp_path / "new.yaml"
    more = "/**:\n  ros__parameters: {vehicle.braking: 9.0, vehicle.mass: 2.0}\n"
    base.write_text(paths.DRONE_CONFIG.read_text() + more)
    new.write_text(with_vehicle(base, {"braking": 1.5}, ["A comment"]))
    vehicle = Envelope.from_yaml(new).vehicle
    assert vehicle == Envelope.from_yaml(base).vehicle.model_copy(update={"braking": 1.5})
