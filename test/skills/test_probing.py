"""Verification by grade, and the search for what a skill depends on."""

import numpy as np
import pytest
from scipy.stats import binom
from support.cards import hop
from support.planted import Planted

from clc_ros.core.evidence import success_bound
from clc_ros.core.progress import silent
from clc_ros.core.workers import Workers
from clc_ros.core.world import World
from clc_ros.sim.trial import Testbed
from clc_ros.skills import cases
from clc_ros.skills.boundary import RESOLUTION, find_boundaries
from clc_ros.skills.examiner import Examiner
from clc_ros.skills.verify import verdict, verify


def verified(card, testbed, earlier=None):
    return verify(cases.recalled(card, World(), [], testbed), testbed, earlier=earlier)


@pytest.fixture(scope="module")
def laggard(envelope):
    return Planted(envelope, weakness="delay", gain=4.0)


@pytest.fixture(scope="module")
def probed(laggard):
    return verified(hop(), laggard)


@pytest.mark.parametrize("seed", range(20))
def test_the_search_brackets_each_boundary_in_four_probes(seed):
    edges = dict(zip("abcde", np.random.default_rng(seed).uniform(0, 1.6, 5), strict=True))
    asked = []

    def oracle(probes):
        asked.extend(name for name, _ in probes)
        return [share >= edges[name] for name, share in probes]

    for name, bracket in find_boundaries(edges, oracle).items():
        if edges[name] > 1:
            assert (bracket.passes, bracket.fails, asked.count(name)) == (1, None, 1)
        else:
            assert bracket.passes < edges[name] <= bracket.fails <= bracket.passes + RESOLUTION
            assert asked.count(name) == 4


@pytest.mark.parametrize(("successes", "runs"), [(1, 1), (17, 17), (18, 20), (1, 9), (297, 300)])
def test_a_rate_at_the_bound_does_that_well_once_in_twenty_times(successes, runs):
    assert binom.sf(successes - 1, runs, success_bound(successes, runs)) == pytest.approx(0.05)


def test_a_hidden_dependence_becomes_the_only_precondition(probed):
    assert probed.grade == "adversarial-tested"
    assert list(probed.of_role("precondition")) == ["delay"]
    assert "height" in probed.of_role("parameter")
    assert "sensing" in probed.monitoring.watched
    assert any("delay=" in each for each in probed.failure_modes)


def test_no_failure_lies_inside_the_range_on_the_card(probed):
    failures = [each for each in probed.verification.probes if each.outcome == "failed"]
    assert failures
    for probe in failures:
        values = (probe.conditions | probe.arguments).items()
        assert not all(probed.variables[name].covers(value) for name, value in values)


def test_each_bound_has_been_run_with_all_the_others(probed):
    harsh = [each for each in probed.verification.runs if each.stage == "adversarial"]
    assert len(harsh) >= 3
    for name in ("payload", "wind", "noise", "delay"):
        assert {each.conditions[name] for each in harsh} == set(probed.variables[name].high)


def test_a_probe_holds_all_that_it_takes_to_repeat_it(probed, laggard):
    probe = probed.verification.runs[-1]
    case = cases.case_of(probe, cases.recalled(probed, World(), [], laggard).example)
    examiner = Examiner(probed, laggard, Workers(), silent)
    assert examiner.run(probe.stage, [case], probe.seed) == [probe]


def test_a_skill_that_never_meets_its_postcondition_earns_no_grade(envelope):
    definition = hop().definition.model_dump() | {"steps": [{"takeoff": {"height": "$height"}}]}
    card = verified(hop(definition=definition, routes=[[]]), Testbed(envelope))
    assert card.grade == "unverified"
    assert "failed verification: with height=" in verdict(card)


def test_a_range_that_lies_mostly_beyond_the_fence_is_not_verified(envelope):
    card = hop(variables={"height": {"low": [9.9], "high": [40.0]}})
    assert "declined too much" in verdict(verified(card, Testbed(envelope)))
