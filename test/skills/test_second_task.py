"""Another task type in another world, both defined only in YAML."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from clc_ros.core import paths
from clc_ros.core.setup import Setup
from clc_ros.demo.embedded import EmbeddedStack
from clc_ros.routing.decision import Request
from clc_ros.sim.trial import Testbed
from clc_ros.skills.detect import task_loops
from clc_ros.skills.learner import Learner
from clc_ros.skills.verify import verdict, verify
from clc_ros.store import Store

FILES = Path(__file__).parent.parent / "worlds"
SPOTS = [(x, y, z) for x in (7, 9) for y in (-2, 2) for z in (2, 3.5)]
NEW = Request("deliver", {"spot": (8.2, 0.7, 2.9)})


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    setup = Setup(
        world=FILES / "yard.yaml",
        tasks=FILES / "yard_tasks.yaml",
        store=tmp_path_factory.mktemp("yard"),
    )
    with EmbeddedStack(setup) as stack:
        for spot in SPOTS:
            assert not Store(setup.store).cards()
            record = stack.run(Request("deliver", {"spot": spot}))
            assert (record.mode, record.failure) == ("interpreter", "")
            verdicts = stack.learn()
    assert "passed" in verdicts[0]
    return setup


@pytest.fixture
def setup(taught, tmp_path):
    return replace(taught, store=shutil.copytree(taught.store, tmp_path / "store"))


def run(setup, request=NEW):
    with EmbeddedStack(setup, seed=1) as stack:
        record = stack.run(request)
        assert stack.contacts == 0
    return record


def edited(path, old, new, folder):
    assert old in path.read_text()
    (folder / path.name).write_text(path.read_text().replace(old, new))
    return folder / path.name


def test_a_new_task_goes_to_the_skill_after_a_restart(setup):
    record = run(setup)
    assert (record.mode, record.skill, record.failure, record.interventions) == (
        "skill",
        "deliver-yard@1",
        "",
        [],
    )


def test_the_card_says_what_varied_and_what_never_did(setup):
    (card,) = Store(setup.store).cards()
    roles = [card.variables[name].role for name in ("spot", "dwell", "start")]
    assert roles == ["parameter", "precondition", "precondition"]
    assert str(card.variables["spot"]) == "[7, -2, 2] to [9, 2, 3.5] m"
    assert not set(card.provenance.fitted_on) & set(card.provenance.held_out)


def test_ways_round_opposite_sides_are_never_averaged(setup):
    (card,) = Store(setup.store).cards()
    sideways = [np.array(route.spline.control)[:, 1] for route in card.routes[1]]
    widest = [each[np.abs(each).argmax()] for each in sideways]
    assert min(widest) < -1 < 1 < max(widest)
    assert min(map(abs, widest)) > 1


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"spot": (9.1, 0, 3)}, "spot [9.1, 0.0, 3.0] is outside its verified range"),
        ({"spot": (8, 0, 3), "dwell": 2}, "dwell 2.0 is outside its verified range (1 s)"),
    ],
)
def test_outside_the_range_the_interpreter_takes_over(setup, arguments, reason):
    record = run(setup, Request("deliver", arguments))
    assert (record.mode, record.ok) == ("interpreter", True)
    assert reason in record.reason


def test_a_skill_called_by_name_has_no_fallback(setup):
    record = run(setup, Request("", {"spot": (12, 0, 3)}, "deliver-yard"))
    assert (record.mode, record.ok, record.moves) == ("refused", False, [])


def test_a_changed_map_blocks_the_skill(setup, tmp_path):
    world = edited(setup.world, "size: [3.0, 4.0, 9.0]", "size: [3.0, 16.0, 9.0]", tmp_path)
    record = run(replace(setup, world=world))
    assert (record.mode, record.ok) == ("interpreter", True)
    assert "the map has changed" in record.reason


def test_a_changed_task_type_does_not_use_the_old_skill(setup, tmp_path):
    tasks = edited(setup.tasks, "height: 2.5}", "height: 3.0}", tmp_path)
    assert "task type has changed" in run(replace(setup, tasks=tasks)).reason


def test_a_changed_envelope_blocks_the_skill(setup, tmp_path):
    slower = replace(
        setup, config=edited(paths.DRONE_CONFIG, "braking: 3.0", "braking: 2.6", tmp_path)
    )
    assert "another envelope" in run(slower).reason


def test_learning_again_changes_nothing(setup, envelope):
    store = Store(setup.store)
    before = store.cards()
    assert [loop.skill for loop in Learner(store, envelope).learn()] == ["deliver-yard"]
    assert store.cards() == before


def test_a_skill_that_skips_its_work_fails_verification(taught, envelope, rules):
    (loop,) = task_loops.find_task_loops(Store(taught.store).episodes())
    candidate = task_loops.synthesize(loop, rules)
    routes = [[] if index == 3 else each for index, each in enumerate(candidate.card.routes)]
    without_sweep = replace(candidate, card=candidate.card.model_copy(update={"routes": routes}))
    card = verify(without_sweep, Testbed(envelope))
    assert card.grade == "unverified"
    assert "from the task's path" in verdict(card)
