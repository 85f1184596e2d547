"""A small skill's real runs in the sandbox, and what the stack makes of them unasked."""

import shutil
import time

import numpy as np
import pytest
from support.cards import hop, run_of, verified

from clc_ros.core.episode import Track
from clc_ros.core.policy import Policy
from clc_ros.core.trace import levels
from clc_ros.core.world import World
from clc_ros.skills import cases
from clc_ros.skills.attempt import planned
from clc_ros.skills.caretaker import Caretaker
from clc_ros.skills.learner import Learner
from clc_ros.skills.skill import Skill
from clc_ros.skills.workshop import Workshop
from clc_ros.store import Store

HEAVY = {"payload": 0.25}


class Site:
    def __init__(self, root, envelope, clock=time.time, **policy):
        self.store = Store(root)
        self.workshop = Workshop(self.store, envelope, policy=Policy(**policy))
        self.registry = self.workshop.registry
        self.caretaker = Caretaker(self.store, self.workshop, World(), clock)

    def fly(self, count, conditions=None, landing=1.0):
        """The errors of the `landing` are made so many times larger."""
        for _ in range(count):
            card, testbed = self.registry.find("hop"), self.workshop.learner.testbed
            task, pace = (
                cases.recalled(card, World(), [], testbed).example,
                self.registry.pace(card),
            )
            plan = planned(Skill(card), task, testbed.rules, pace)
            flown = testbed.run(task, plan, conditions or {}, self.store.episode_count())
            up, down = flown.moves
            moves = [up, down.model_copy(update={"error": landing * down.error})]
            routing = {"pace": pace * card.pace}
            worst = max(flown.worst_error, moves[1].error)
            record = run_of(card, moves=moves, residual=worst, routing=routing)
            record = record.model_copy(update={"task": task})
            self.store.add_episode(Track(np.arange(2.0), np.zeros((2, 3))), record)
            self.registry.note_run(record)

    def states(self):
        return [each.state for each in self.store.shelf.versions("hop")]

    def own_acts(self):
        return [each.summary for each in self.store.trace.events() if each.trigger == "self"]

    def revisions(self):
        return [(e.made_by, e.governance) for e in self.store.trace.events() if e.kind == "revise"]


@pytest.fixture(scope="module")
def settled(tmp_path_factory, envelope):
    site = Site(tmp_path_factory.mktemp("settled"), envelope)
    site.registry.enter(site.workshop.learner.verified(hop(), World()))
    site.fly(4)
    assert (site.caretaker.tend(), site.caretaker.waiting) == ([], True)
    assert (site.states(), site.own_acts(), site.revisions()) == (["active"], [], [])
    site.store.close()
    return site.store.root


@pytest.fixture
def root(settled, tmp_path):
    return shutil.copytree(settled, tmp_path / "store")


def test_beyond_the_users_bound_a_revision_waits_for_a_person(root, envelope):
    site = Site(root, envelope, revision={"most": {"payload": 0.1}, "slowest": 1.0})
    site.fly(2, HEAVY)
    *_, outcome = site.caretaker.tend()
    assert outcome.endswith("it waits, since a person must approve a payload above 0.1 kg")
    revised = site.registry.find("hop@2")
    assert (revised.state, revised.pace, site.revisions()) == ("tested", 1.0, [])
    assert revised.expects == pytest.approx(HEAVY, rel=0.3)
    assert (revised.routes, revised.definition) == (hop().routes, hop().definition)
    assert Site(root, envelope).caretaker.tend() == []  # Nor does a restart try it again.

    site.registry.approve("hop@2", "an operator")
    assert levels(site.store.trace.events()).level == 4
    site.fly(1, HEAVY)
    assert (site.revisions(), levels(site.store.trace.events()).level) == (
        [("agent", "approved")],
        5,
    )
    site.registry.rollback("hop", "an operator")
    assert site.revisions()[1:] == [("user", "none")]


@pytest.mark.parametrize("idle", [False, True])
def test_a_drifting_skill_stays_on_probation_while_the_robot_works_or_revising_is_off(
    root, envelope, idle
):
    site = Site(root, envelope, idle={"revise": not idle})
    site.fly(1, HEAVY)
    assert (site.caretaker.tend(lambda: idle), site.states()) == ([], ["active"])
    for _ in range(4):
        site.fly(1, HEAVY)
        site.caretaker.tend(lambda: idle)
        assert site.states() == ["probationary"]
    assert site.caretaker.tend(lambda: idle) == []
    assert (set(site.own_acts()), site.caretaker.waiting) == ({"demote hop@1"}, idle)
    site.fly(3)
    assert (site.caretaker.tend(), site.states()) == ([], ["active"])


def test_a_drift_that_nothing_explains_is_looked_into_once_and_revises_nothing(root, envelope):
    site = Site(root, envelope)
    site.fly(3, landing=20)
    assert site.caretaker.tend()[-1] == "no condition in the sandbox explains the drift of hop@1"
    site.fly(1, landing=20)
    site.caretaker.tend()
    assert (site.states(), site.own_acts().count("revise hop@1")) == (["probationary"], 1)


def test_a_skill_that_a_person_retires_meanwhile_is_not_brought_back(root, envelope):
    site = Site(root, envelope, revision={"slowest": 1.0})

    def verify_while_it_is_retired(card, *_):
        site.registry.retire("hop", "no longer wanted", "an operator")
        return verified(card, envelope)

    site.workshop.learner.verified = verify_while_it_is_retired
    site.fly(2, HEAVY)
    assert site.caretaker.tend()[-1].endswith("its revision is dropped")
    assert site.states() == ["retired"]


def test_old_evidence_is_renewed_once_if_the_user_allows(root, envelope):
    def later():
        return time.time() + 200 * 86_400

    assert Site(root, envelope, later, idle={"verify": False}).caretaker.tend() == []
    site = Site(root, envelope, later)
    assert "hop@1 passed" in site.caretaker.tend()[0]
    assert (site.caretaker.tend(), site.own_acts()) == ([], ["verify hop@1"])
    assert (site.states(), site.revisions()) == (["active"], [])


def test_learning_leaves_a_demoted_skill_alone(story, tmp_path, envelope):
    store = Store(shutil.copytree(story["store"], tmp_path / "store"))
    slower = envelope.vehicle.model_copy(update={"max_speed": 4.0})
    other = envelope.model_copy(update={"vehicle": slower})
    registry = Workshop(store, envelope).registry
    assert [each.due for each in Learner(store, other).survey()] == [True]
    registry.withdraw("inspect-site", "it drifts")
    (loop,) = Learner(store, other).learn()
    assert (loop.tried, "is demoted" in loop.reason) == (False, True)
