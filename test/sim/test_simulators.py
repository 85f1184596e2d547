"""Both engines face the same checks."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

from clc_ros.core.robot import Command
from clc_ros.core.world import Box, World
from clc_ros.sim.flight import Flight
from clc_ros.sim.sandbox import Sandbox

WALL = Box(type="box", center=(12, 0, 4), size=(0.3, 12, 8))
STILL = np.zeros(3)


def hold(simulator, velocity, seconds, yaw_rate=0.0):
    return [simulator.step(np.array(velocity, float), yaw_rate) for _ in range(round(seconds * 50))]


def trial(engine, envelope, site):
    """One flight with everything in it, since Gazebo is slow to start."""
    if engine == "gazebo":
        from clc_ros.sim.gazebo import Gazebo as Engine
    else:
        Engine = Sandbox
    simulator, seen = Engine(envelope, World(shapes={"mast": site.shapes["mast"]}), (-15, 0, 0)), {}
    hold(simulator, (0, 0, 1), 3)
    seen["turned"] = hold(simulator, STILL, 2, yaw_rate=0.5)[-1].state.yaw
    simulator.set_payload(0.25)
    loaded = hold(simulator, STILL, 2.5)
    seen["sunk"] = loaded[0].position[2] - loaded[-1].position[2], loaded[-1].velocity[2]
    simulator.set_payload(0.0)
    fast = hold(simulator, (5, 0, 0), 3)
    braked = hold(simulator, STILL, 4)
    seen["speed"], seen["stop"] = fast[-1].velocity[0], (braked[-1].position - fast[-1].position)
    seen["tilt"] = max(np.arccos(each.world_from_body[2, 2]) for each in fast)
    hits = np.vstack(
        [r.scans["points"] @ r.world_from_body.T + r.position for r in fast if r.scans]
    )
    on_mast = hits[(hits[:, 2] > 0.5) & (hits[:, 2] < 6.5)]
    seen["mast"] = np.linalg.norm(on_mast[:, :2] - (-8, 6), axis=1)

    simulator.set_obstacle("wall", WALL)
    flight = Flight(simulator, envelope)
    for _ in range(500):
        flight.step(Command(np.array([5.0, 0, 0])))
    seen["guarded"] = simulator.contacts.count, 11.85 - flight.state.position[0]
    hold(simulator, (2, 0, 0), 1.0)
    seen["unguarded"] = simulator.contacts.count
    simulator.close()
    return seen


@pytest.fixture(
    scope="module", params=["embedded", pytest.param("gazebo", marks=pytest.mark.gazebo)]
)
def seen(request, envelope, site):
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(trial, request.param, envelope, site).result(300)


def test_a_payload_pulls_the_drone_down_until_its_autopilot_makes_up_for_it(seen):
    assert seen["sunk"] == pytest.approx((0.23, 0.0), abs=0.08)


def test_the_vehicle_keeps_within_the_envelope(seen, envelope):
    assert seen["speed"] == pytest.approx(5, abs=0.2)
    assert 0.6 < seen["stop"][0] / envelope.stopping_distance(seen["speed"]) < 1
    assert np.linalg.norm(seen["stop"][1:]) < envelope.vehicle.drift * seen["stop"][0]


def test_it_stops_within_15_percent_of_where_the_sandbox_does_on_another_seed(seen, envelope):
    sandbox = Sandbox(envelope, World(), (0, 0, 5), seed=1)
    fast = hold(sandbox, (5, 0, 0), 3)[-1]
    stop = hold(sandbox, STILL, 4)[-1].position - fast.position
    assert stop[0] == pytest.approx(seen["stop"][0], rel=0.15)


def test_it_tilts_to_accelerate_and_turns_as_told(seen):
    assert 0.3 < seen["tilt"] < 0.7
    assert seen["turned"] == pytest.approx(0.9, abs=0.15)


def test_the_range_sensor_sees_where_things_are(seen):
    assert len(seen["mast"]) > 50
    assert np.median(np.abs(seen["mast"] - 0.4)) < 0.05


def test_the_engine_reports_a_contact_only_without_the_reflex(seen):
    contacts, distance = seen["guarded"]
    assert contacts == 0
    assert 0.5 < distance < 0.85
    assert seen["unguarded"] >= 1


@pytest.mark.parametrize(("sink", "contacts"), [(0.5, 0), (3.0, 1)])
def test_only_a_gentle_touchdown_is_intended(envelope, sink, contacts):
    sandbox = Sandbox(envelope, World(), (0, 0, 2))
    assert hold(sandbox, (0, 0, -sink), 6)[-1].position[2] < 0.1
    assert sandbox.contacts.count == contacts
