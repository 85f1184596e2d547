"""Whether a loop is worth closing."""

import numpy as np
import pytest
from support.cards import hop, run_of

from clc_ros.core.episode import Episode, Track
from clc_ros.core.policy import Learning
from clc_ros.skills.candidate import Found
from clc_ros.skills.economics import worth_of


def worth(count=8, risk="medium", seconds=30.0, spread=0.0, bounds=None, **record):
    track = Track(np.array([0.0, seconds]), np.zeros((2, 3)))
    planned = run_of(hop(risk=risk)).model_copy(update={"mode": "interpreter"} | record)
    episodes = {i: Episode(i, track, record=planned if record else None) for i in range(count)}
    loop = Found("loop", list(episodes), [], 3, None, spread=spread)
    return worth_of(loop, episodes, bounds or Learning())


def test_a_well_repeated_imported_motion_pays_by_the_defaults():
    found = worth(count=3, spread=0.8)
    assert found.pays
    assert "saving" not in found.measured


def test_the_saving_is_the_planners_measured_time():
    found = worth(decision_ms=400.0, bounds=Learning(worth=0))
    assert (found.saving, found.pays) == (pytest.approx(0.4), True)
    assert "saving" in found.measured


@pytest.mark.parametrize(
    "change",
    [
        {"risk": "critical"},
        {"seconds": 600.0},
        {"interventions": ["obstacle"]},
        {"bounds": Learning(horizon=1)},
    ],
    ids=str,
)
def test_a_quick_plan_is_not_worth_a_skill_that_costs_more(change):
    assert worth(decision_ms=5.0).pays
    rejected = worth(decision_ms=5.0, **change)
    assert not rejected.pays
    assert f"= {sum(rejected.costs.values()):.3g} s" in str(rejected)
