from dataclasses import replace

import numpy as np
import pytest
from support.routing import FERRY, HERE, YARD, Yard, ball, ferry, ferry_type

from clc_ros.core.errors import InputError
from clc_ros.core.policy import Policy
from clc_ros.core.standing import Certificate
from clc_ros.routing.decision import Request


@pytest.fixture
def yard(tmp_path, envelope):
    return Yard(tmp_path, envelope)


def failed_checks(decision):
    return [check.name for each in decision.routing.candidates for check in each.failed]


def with_arguments(**changes):
    return replace(FERRY, arguments=FERRY.arguments | changes)


def fail_twice(yard):
    for _ in range(2):
        yard.router.note(yard.decide(), HERE, 0, "it strayed")


def shuffle_the_map(yard):
    for x in (3, 4):
        yard.change_map(cart=ball(x, 2.2))


def test_a_covered_task_gets_the_skill_and_its_record_has_every_check(yard):
    assert yard.decide().mode == "interpreter"
    yard.add(ferry())
    decision = yard.decide(replace(FERRY, conditions={"wind": 5.0}))
    assert (decision.mode, decision.skill) == ("skill", "ferry@1")
    assert np.allclose(decision.plan[0].trajectory.positions[-1], (8, 0, 2))
    record = decision.record(None, 0.0, 1.0)
    (candidate,) = record.routing.candidates
    assert len(candidate.checks) == 10 and not candidate.failed
    assert (record.routing.permissions, record.routing.fallback) == (["move"], "interpreter")
    assert (record.routing.pace, record.conditions) == (0.8, {"wind": 5.0})  # On probation.


NEAR_MISSES = {
    "too high": ("range", {"request": with_arguments(height=3.0 + 1e-9)}),
    "too low": ("range", {"request": with_arguments(height=1.5 - 1e-9)}),
    "another place": ("range", {"request": with_arguments(to="well")}),
    "another start": ("preconditions", {"at": (1.001, 0, 2)}),
    "wind": ("preconditions", {"request": replace(FERRY, conditions={"wind": 5.01})}),
    "a payload": ("novelty", {"request": replace(FERRY, conditions={"payload": 0.1})}),
    "holding": ("novelty", {"holding": {"box": ball(0, 0)}}),
    "blocked": ("motion", {"change": lambda yard: yard.change_map(cart=ball(4, 0))}),
    "failures": ("recent_failures", {"change": fail_twice}),
    "restless map": ("stability", {"change": shuffle_the_map}),
    "withdrawn": ("standing", {"change": lambda yard: yard.router.registry.withdraw("ferry", "")}),
}


@pytest.mark.parametrize(("check", "case"), NEAR_MISSES.values(), ids=NEAR_MISSES)
def test_each_check_alone_keeps_a_skill_out_however_it_is_asked_for(yard, check, case):
    yard.add(ferry())
    case = {"request": FERRY} | case
    case.pop("change", lambda _: None)(yard)
    request = case.pop("request")
    for asked, mode in (
        (request, "interpreter"),
        (replace(request, type="", skill="ferry"), "refused"),
        (replace(request, latency="L3"), "reflex"),
    ):
        decision = yard.decide(asked, **case)
        assert (decision.mode, failed_checks(decision)) == (mode, [check])
        assert bool(decision.plan) == (mode == "interpreter")


@pytest.mark.parametrize("change", [fail_twice, shuffle_the_map])
def test_what_was_recent_is_forgotten(yard, change):
    yard.add(ferry())
    change(yard)
    yard.now = 601.0
    assert yard.decide().mode == "skill"


def test_a_stop_from_outside_and_changes_far_away_are_not_held_against_a_skill(yard):
    yard.add(ferry())
    for x in (3, 4):
        yard.router.note(yard.decide(), HERE, 0, "cancelled", interrupted=True)
        yard.change_map(cart=ball(x, 9))
    assert yard.decide().mode == "skill"


def test_recent_failures_outlast_a_restart(tmp_path, yard, envelope):
    yard.add(ferry())
    fail_twice(yard)
    assert failed_checks(Yard(tmp_path, envelope).decide()) == ["recent_failures"]


def test_a_skill_needs_its_grade_its_permissions_its_envelope_and_its_map(tmp_path, envelope):
    def verdict(name, grade="adversarial-tested", change=lambda _: None, **options):
        yard = Yard(tmp_path / name, envelope, **options)
        yard.add(ferry(risk=options.get("risk", "medium")), grade=grade)
        assert yard.decide().mode == ("skill" if name in ("envelope", "map") else "interpreter")
        change(yard.router)
        decision = yard.decide()
        assert failed_checks(decision) == ["standing"]
        return decision.reason

    slower = envelope.model_copy(update={"rate": envelope.rate / 2})
    resurveyed = YARD.model_validate(YARD.model_dump() | {"shapes": {}})
    assert "its grade is" in verdict("grade", "synthetic-passed")
    assert "approval" in verdict("risk", risk="high")
    assert "withholds" in verdict("policy", policy=Policy(withheld=["move"]))
    assert "another envelope" in verdict("envelope", change=lambda r: r.set_envelope(slower))
    assert "map has changed" in verdict("map", change=lambda r: r.set_world(resurveyed))


def test_a_changed_task_type_no_longer_matches(yard):
    yard.add(ferry(definition=ferry_type("low")))
    assert failed_checks(yard.decide()) == ["match"]


def test_each_run_of_a_critical_skill_needs_a_name(tmp_path, envelope):
    yard = Yard(tmp_path, envelope, "critical")
    card, registry = yard.add(ferry(risk="critical")), yard.router.registry
    proof = Certificate(campaign="c", scenarios=[], runs=1, at=0, basis=card.basis)
    registry.certify(registry.approve("ferry", "the owner"), proof, "the owner")
    for name in ("", "  "):
        asked = yard.decide(replace(FERRY, approved_by=name))
        assert (asked.mode, asked.plan) == ("ask", [])
    decision = yard.decide(replace(FERRY, approved_by="the owner"))
    assert (decision.mode, decision.routing.approved_by) == ("skill", "the owner")


def test_an_urgent_task_never_reaches_an_interpreter(yard):
    yard.add(ferry())
    assert yard.decide(replace(FERRY, latency="L3")).routing.fallback == "hold"
    for request in (replace(FERRY, latency="L4"), Request("ferry", latency="L3")):
        decision = yard.router.begin(request, HERE).poll()
        assert (decision.mode, decision.plan, decision.routing.interpreter) == ("reflex", [], "")


def test_missing_arguments_are_asked_for_and_an_impossible_task_is_refused(yard):
    asked = yard.decide(Request("ferry", {"height": 2}))
    assert (asked.mode, asked.reason) == ("ask", "ferry needs to (a place: gate, well)")
    with pytest.raises(InputError, match="needs to"):
        yard.router.validate(Request("ferry", {"height": 2}), complete=True)
    refused = yard.decide(with_arguments(height=30))
    assert (refused.mode, refused.plan) == ("refused", []) and "the fence" in refused.reason


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        (Request("fery"), "did you mean 'ferry'"),
        (Request("ferry", {"hight": 2}), "did you mean 'height'"),
        (Request(skill="nothing"), "no skill"),
        (Request(), "exactly one"),
        (Request(text=" "), "exactly one"),
        (Request("ferry", text=" "), "exactly one"),
        (replace(FERRY, skill="ferry"), "exactly one"),
        (replace(FERRY, latency="L9"), "latency"),
        (replace(FERRY, conditions={"rain": 1.0}), "no condition"),
        (replace(FERRY, conditions={"wind": float("nan")}), "finite"),
        (Request(text="go " * 1000), "2000"),
    ],
)
def test_what_is_no_task_is_an_error(yard, request_, cause):
    with pytest.raises(InputError, match=cause):
        yard.decide(request_)


def test_among_many_skills_the_one_that_fits_is_weighed_first(yard):
    for i in range(40):
        yard.add(ferry(f"band-{i}", heights=(1.5 + i / 10, 1.55 + i / 10)))
    for i in np.random.default_rng(0).permutation(40):
        routing = yard.decide(with_arguments(height=1.52 + i / 10)).routing
        assert [each.skill for each in routing.candidates] == [f"band-{i}@1"]
    missed = yard.decide(with_arguments(height=2.56))
    assert missed.mode == "interpreter" and missed.routing.candidates[0].skill == "band-10@1"
    assert len(missed.routing.candidates) + missed.routing.unlisted == 40
    yard.router.registry.rename("band-3", "third", "the owner")
    yard.router.registry.retire("band-4", "unused")
    assert yard.decide(with_arguments(height=1.82)).skill == "third@1"
    assert yard.decide(with_arguments(height=1.92)).mode == "interpreter"


def test_a_plan_is_checked_against_the_map_as_it_is_when_the_interpreter_answers(yard):
    deciding = yard.router.begin(FERRY, HERE)
    yard.change_map(cart=ball(4, 0))
    decision = deciding.wait()
    assert decision.mode == "refused" and "the map changed" in decision.reason
