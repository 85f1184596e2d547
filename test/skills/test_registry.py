import random
import sqlite3

import pytest
from support.cards import hop, run_of, verified

from clc_ros.core.card import Provenance, Variable
from clc_ros.core.errors import InputError
from clc_ros.core.policy import Policy
from clc_ros.core.standing import Approval, Certificate
from clc_ros.core.world import Place, Sphere, World
from clc_ros.skills import guards
from clc_ros.skills.registry import Registry
from clc_ros.store import Store
from clc_ros.store.shelf import MOST_ENTRIES, MOST_VERSIONS, Shelf

DAY = 86_400


class Library(Registry):
    def __init__(self, root, envelope, **policy):
        self.store, self.envelope, self.now = Store(root), envelope, 1.8e9
        super().__init__(self.store, Policy(**policy), lambda: self.now)

    def add(self, card, world=None, grade="adversarial-tested"):
        return self.enter(verified(card, self.envelope, world, grade))

    def fly(self, name, *faults):
        for fault in faults:
            self.note_run(run_of(self.find(name), fault))
        return self.find(name)

    def blocked(self, name, world=None, by=""):
        return "; ".join(
            self.blockers(self.find(name), self.envelope.digest(), world or World(), by)
        )

    def states(self, name="hop"):
        return [each.state for each in self.store.shelf.versions(name)]


@pytest.fixture
def library(tmp_path, envelope):
    return Library(tmp_path, envelope)


def certificate(card):
    return Certificate(campaign="mine", scenarios=["wall"], runs=5, at=0.0, basis=card.basis)


def test_a_medium_skill_runs_at_once_on_probation_and_earns_its_full_pace(library):
    card = library.add(hop(monitoring={"worst_error": 0.5}))
    assert (card.state, library.blocked("hop"), library.pace(card)) == ("probationary", "", 0.8)
    assert library.monitoring(card).worst_error < 0.5
    for unproven in ({"interventions": ["obstacle"]}, {"ok": False, "failure": "cancelled"}):
        library.note_run(run_of(card, **unproven))
    for repeated in [run_of(card)] * 3:
        library.note_run(repeated)
    assert library.fly("hop", "").state == "probationary"
    card = library.fly("hop", "")
    assert (card.state, card.grade, library.pace(card)) == ("active", "runtime-monitored", 1.0)
    assert library.monitoring(card).worst_error == 0.5
    moves = [each.after for each in library.store.shelf.audit("hop") if each.before != each.after]
    assert moves == [*guards.LADDER, "active"]


def test_each_failure_takes_a_skill_one_step_down(library):
    library.add(hop())
    library.fly("hop", "", "", "")
    steps = [library.fly("hop", "it strayed").state for _ in range(3)]
    assert steps == ["monitored", "probationary", "retired"]
    assert "retired" in library.blocked("hop")


def test_a_failure_on_probation_restores_the_version_that_did_well(library):
    library.add(hop())
    library.fly("hop", "", "", "")
    library.add(hop(highest=3.0))
    assert library.states() == ["revised", "probationary"]
    assert library.fly("hop", "it strayed").version == 1
    assert library.states() == ["probationary", "retired"]


@pytest.mark.parametrize("flaw", ["low grade", "no evidence", "edited since", "permissions"])
def test_a_flawed_version_never_displaces_the_one_in_force(library, envelope, flaw):
    library.add(hop())
    good = verified(hop(highest=3.0), envelope)
    change = {
        "low grade": {"grade": "synthetic-passed"},
        "no evidence": {"verification": None, "state": "active", "grade": "certified"},
        "edited since": {"pace": 0.5},
        "permissions": {"permissions": ["takeoff"]},
    }[flaw]
    assert not library.enter(good.model_copy(update=change)).in_force
    assert library.find("hop").version == 1 and not library.blocked("hop")
    assert library.blocked("hop@2")
    with pytest.raises(InputError, match="must pass its tests"):
        library.approve("hop@2", "ada")
    with pytest.raises(InputError, match="has been in force"):
        library.rollback("hop@2", "ada")


def test_high_risk_needs_approval_of_that_exact_version(library, envelope):
    card = verified(hop(risk="high"), envelope)
    forged = Approval(by="ada", at=0.0, basis=card.basis)
    card = library.enter(card.model_copy(update={"approval": forged, "grade": "human-approved"}))
    assert (card.state, card.grade) == ("tested", "adversarial-tested")
    library.add(hop(risk="high", highest=3.0))
    with pytest.raises(InputError, match="hop@1 or hop@2"):
        library.approve("hop", "ada")
    with pytest.raises(InputError, match="name of the person"):
        library.approve("hop@1", " ")
    assert library.approve("hop@1", "ada").grade == "human-approved"
    assert not library.blocked("hop") and "approval of hop@2" in library.blocked("hop@2")
    assert library.demote("hop", "doubt", "adversarial-tested").state == "tested"


def test_critical_risk_needs_a_certificate_an_approval_and_approval_of_each_run(library):
    card = library.add(hop(risk="critical"))
    assert library.approve("hop", "ada").state == "tested"
    with pytest.raises(InputError, match="has changed"):
        library.certify(card, certificate(hop()), "ada")
    assert library.certify(card, certificate(card), "ada").grade == "certified"
    assert "each run" in library.blocked("hop") and not library.blocked("hop", by="ada")


def test_the_policy_holds_even_for_a_skill_that_is_in_force(library, tmp_path, envelope):
    library.add(hop())
    assert "approval" in Library(tmp_path, envelope, unasked_risk="low").blocked("hop")
    strict = Library(tmp_path, envelope, withheld=["land"])
    assert "withholds" in strict.blocked("hop")
    assert strict.add(hop("other")).state == "tested"
    assert library.review() == ["other@1 is probationary"]


def test_a_revision_beyond_the_bounds_waits_for_a_person(library):
    library.add(hop())
    library.withdraw("hop", "drift")
    library.add(hop(highest=3.0, provenance=Provenance(needs_approval=True)))
    assert [each.label for each in library.store.shelf.withdrawn()] == ["hop@1"]
    assert library.approve("hop", "ada").label == "hop@2"
    assert not library.blocked("hop") and not library.store.shelf.withdrawn()


def test_only_a_change_that_concerns_a_skill_blocks_it(library):
    def ball(x):
        return Sphere(type="sphere", center=(x, 0, 1), radius=1.0)

    def site(pad=1.0, other=2.0, **shapes):
        places = {"pad": Place(position=(pad, 0, 0)), "other": Place(position=(other, 0, 0))}
        return World(name="site", places=places, shapes={"near": ball(4), "far": ball(40)} | shapes)

    start = Variable(role="precondition", low=[0, 0, 0], high=[0, 0, 0])
    variables = hop().variables | {"start": start, "pad": Variable(places=["pad"])}
    card = library.add(hop(world="site", variables=variables), site())
    live = site().updated({"crate": ball(2), "near": None}).updated({"crate": ball(3)})
    assert set(live.shapes) == {"crate", "far"}
    for harmless in (site(other=3.0), site(far=ball(30)), live):
        assert not library.blocked("hop", harmless)
    for changed in (site(pad=1.5), site(near=ball(3)), site(far=ball(5))):
        assert "the map has changed" in library.blocked("hop", changed)
    assert library.blockers(card, "other", site()) == ["it was verified under another envelope"]


def test_an_approval_does_not_pass_to_another_robot(library, envelope):
    library.add(hop(risk="high"))
    card = library.approve("hop", "ada")
    assert library.enter(verified(card, envelope), of=card) == card
    other = envelope.model_copy(update={"rate": 33.0})
    again = library.enter(verified(card, other), of=card)
    assert (again.label, again.state, again.approval) == ("hop@2", "tested", None)


def test_a_skill_that_fails_when_verified_again_leaves_force(library, envelope):
    card = library.add(hop())
    assert library.enter(verified(card, envelope, grade="unverified"), of=card).state == "probed"
    assert library.enter(verified(card, envelope), of=card).state == "probationary"


def test_callers_leave_force_with_what_they_call_and_return_with_it(library):
    library.add(hop())
    assert library.add(hop("twice", calls=["hop@1"])).in_force
    assert library.add(hop("mild", "low", calls=["hop@1"])).state == "candidate"
    library.rename("hop", "jump", "ada")
    library.add(hop(highest=3.0))  # The learner knows it by its first name.
    assert library.states("jump") == ["revised", "probationary"]
    assert library.obstacles(library.find("twice")) == ["it calls jump@1, which is not in force"]
    assert library.blocked("twice")
    library.rollback("jump", "ada")
    assert not library.blocked("twice")


def test_unused_stale_and_superseded_skills_retire(library):
    for card in (hop("narrow"), hop("wide", highest=3.0), hop("idle", task_type="other")):
        library.add(card)
    assert library.review() == []
    library.fly("wide", "", "", "")
    assert library.review() == ["narrow@1 is retired: superseded by wide@1"]
    for days, news in ((91, "idle@1 is retired: unused"), (300, "wide@1 is retired: stale")):
        library.now += days * DAY
        library.fly("wide", "")
        assert [each[: len(news)] for each in library.review()] == [news]
    assert library.rollback("idle", "ada").in_force


def test_a_clock_that_is_set_late_retires_nothing(library):
    library.now = 20.0
    library.add(hop())
    library.now = 1.8e9
    assert library.review() == []


def test_a_router_is_told_only_of_what_changed(library):
    shelf = library.store.shelf
    for name in "abc":
        library.add(hop(name))
    seen = shelf.changes()
    library.fly("a", "")
    assert shelf.since(seen) == {}
    library.rename("b", "d", "ada")
    library.rename("d", "e", "ada")
    assert shelf.since(seen) == {"b": None, "d": None, "e": library.find("e")}


def test_versions_and_audit_are_bounded_and_keep_what_can_be_restored(library):
    library.add(hop())
    library.add(hop(highest=2.5))
    for i in range(70):
        library.add(hop(highest=3.0 + i), grade="unverified")
    assert len(library.states()) == MOST_VERSIONS
    assert len(library.store.shelf.audit("hop")) == MOST_ENTRIES
    assert library.rollback("hop", "ada").version == 1


def test_any_history_leaves_the_registry_sound_wherever_it_is_cut(library, monkeypatch):
    rng, shelf, put = random.Random(0), library.store.shelf, Shelf.put

    def failing(self, card):
        put(self, card)
        if rng.random() < 0.05:
            raise sqlite3.OperationalError("disk I/O error")

    def everything():
        return [(shelf.versions(name), shelf.audit(name)) for name in shelf.names()]

    monkeypatch.setattr(Shelf, "put", failing)
    seen = set()
    for _ in range(300):
        risk, label = rng.choice(["low", "high"]), f"hop@{rng.randint(1, 4)}"
        label = rng.choice([label, "hop", "hop"])
        grade = rng.choice(["synthetic-passed", "adversarial-tested"])
        change, *arguments = rng.choice(
            [
                (library.add, hop(risk=risk, highest=rng.uniform(2, 3)), None, grade),
                (library.approve, label, "ada"),
                (library.rollback, label, "ada"),
                (library.demote, label, "doubt", rng.choice([None, grade])),
                (library.retire, label, "done"),
                *[(library.fly, "hop", rng.choice(["", "", "", "it strayed"]))] * 6,
            ]
        )
        before = everything()
        try:
            change(*arguments)
        except (InputError, sqlite3.OperationalError):
            assert everything() == before
        in_force = [each for each in shelf.versions("hop") if each.in_force]
        assert len(in_force) <= 1 and not any(guards.unfit(c, library.policy) for c in in_force)
        seen |= set(library.states())
    assert seen >= {"probed", "tested", "probationary", "active", "revised", "retired"}
