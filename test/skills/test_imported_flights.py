import csv
from collections import Counter

import numpy as np
import pytest
from support import flights
from support.command import clc_json

from clc_ros.core.episode import Episode, Track
from clc_ros.core.progress import silent
from clc_ros.core.setup import Setup
from clc_ros.core.world import World
from clc_ros.demo.embedded import EmbeddedStack
from clc_ros.routing.decision import Request
from clc_ros.routing.router import Router
from clc_ros.skills.detect.motion_loops import find_motion_loops
from clc_ros.store import Store

SHAPES = [*flights.LAPS, "survey"]


@pytest.mark.long
def test_the_public_flights_give_a_skill_for_each_repeated_shape(public_data, tmp_path):
    with (public_data / "flight_labels.csv").open() as file:
        labels = {
            str(public_data / "flights" / row["file"]): row["shape"] for row in csv.DictReader(file)
        }
    assert len(clc_json("import", *labels, "--store", tmp_path)["files"]) == len(labels)
    loops = clc_json("learn", "--store", tmp_path)["loops"]
    for shape in ("circle", "figure8", "oval"):
        loop = max(loops, key=lambda each: [labels[path] for path in each["sources"]].count(shape))
        counts = Counter(labels[path] for path in loop["sources"])
        assert counts[shape] >= 0.6 * list(labels.values()).count(shape)
        assert counts[shape] + (counts["helix"] if shape == "circle" else 0) >= 0.9 * counts.total()
        flown = clc_json("task", "--sandbox", "--skill", loop["skill"], "--store", tmp_path)
        assert (flown["mode"], flown["contacts"], flown["interventions"]) == ("skill", 0, [])


@pytest.mark.parametrize(("seed", "noise"), [(0, 0.002), (1, 0.01), (2, 0.03)])
def test_other_shapes_are_told_apart_at_any_place_heading_size_and_speed(seed, noise):
    rng = np.random.default_rng(seed)
    names = rng.permutation(SHAPES * 5 + ["wander"] * 8).tolist()
    episodes = [
        Episode(i, Track(*flights.flight(name, rng, noise)), source=name)
        for i, name in enumerate(names)
    ]
    found = [
        Counter(each.source for each in loop.motions)
        for loop in find_motion_loops(episodes, silent)
    ]
    assert all(len(counts) == 1 for counts in found), found
    assert {name for counts in found for name in counts if counts[name] >= 3} == set(SHAPES), found


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("flights"), np.random.default_rng(5)
    names = ["trefoil", "survey"] * 4 + ["square", "wander"]
    files = [
        flights.save(folder / f"{name}_{i}.csv", *flights.flight(name, rng))
        for i, name in enumerate(names)
    ]
    clc_json("import", *files, "--store", folder)
    loops = clc_json("learn", "--store", folder)["loops"]
    return folder, {loop["sources"][0].rpartition("/")[2].partition("_")[0]: loop for loop in loops}


def test_a_shape_needs_three_flights_to_become_a_skill(learned):
    _, loops = learned
    assert {name for name, loop in loops.items() if loop["skill"]} == {"trefoil", "survey"}
    assert "1 of the 3" in loops["square"]["reason"]


def test_learning_again_keeps_the_names_and_versions(learned):
    folder, loops = learned
    assert [each["skill"] for each in clc_json("learn", "--store", folder)["loops"]] == [
        each["skill"] for each in loops.values()
    ]
    assert {
        each["version"] for each in clc_json("skills", "list", "--store", folder)["skills"]
    } == {1}


def test_size_and_speed_have_their_effect(learned):
    folder, loops = learned
    name = loops["trefoil"]["skill"]
    card = next(each for each in Store(folder).cards() if each.name == name)
    size, speed = card.variables["size"], card.variables["speed"]
    for wanted in [(size.low[0], speed.low[0]), (size.high[0], 1.5 * speed.low[0])]:
        with EmbeddedStack(Setup(store=folder)) as stack:
            record = stack.run(Request("", dict(zip(("size", "speed"), wanted, strict=True)), name))
        assert (record.failure, record.interventions) == ("", [])
        move = record.moves[1]
        path = Store(folder).episodes()[-1].track.at(np.arange(move.began, move.ended, 0.4))
        assert np.linalg.norm(path[:, None] - path, axis=2).max() == pytest.approx(
            wanted[0], rel=0.1
        )
        assert np.linalg.norm(np.diff(path, axis=0), axis=1).max() / 0.4 == pytest.approx(
            wanted[1], rel=0.2
        )


def test_a_skill_of_unknown_risk_does_not_move_a_robot(learned, envelope):
    folder, loops = learned
    router = Router(Store(folder), envelope, World(), {})
    decision = router.decide(Request("", {}, loops["survey"]["skill"]), np.zeros(3))
    assert (decision.mode, decision.plan) == ("refused", [])
    assert "risk is high" in decision.reason
