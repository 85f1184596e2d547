from dataclasses import replace

import numpy as np
import pytest
from support.routing import FERRY, HERE, Yard, ball
from support.traps import trapped

from clc_ros.core.world import World
from clc_ros.store.attempts import AttemptLog


def fail_at(yard, *places, cause="obstacle"):
    for place in places:
        yard.router.note(yard.decide(), np.array([*place, 2.0]), 0, "it got no further", [cause])


@pytest.mark.parametrize(
    ("sign", "places", "cause"),
    [
        (None, [(3, 0)], "obstacle"),
        ("repeated_stops", [(3, 0), (3, 0.5)], "obstacle"),
        ("oscillation", [(3, 3.5), (3, -3.5), (3, 3.5)], "obstacle"),
        ("same_plan", [(2, 0), (3, 0)], "residual"),
        (None, [(-15, 15), (-15, 15)], "obstacle"),  # Far from this task's way.
    ],
)
def test_each_sign_gives_its_hint_and_the_planner_heeds_it(tmp_path, envelope, sign, places, cause):
    yard = Yard(tmp_path, envelope)
    fail_at(yard, *places, cause=cause)
    decision = yard.decide()
    hint, path = decision.routing.hint, decision.plan[0].trajectory.positions
    assert (hint and hint.sign) == sign and np.allclose(path[-1], (8, 0, 2))
    if hint:
        regions = World(shapes={f"r{i}": each for i, each in enumerate(hint.avoid)})
        assert hint.avoid and regions.distance(path, ground=False).min() > 0.3


def test_plans_without_motion_give_a_hint(tmp_path, envelope):
    yard = Yard(tmp_path, envelope)
    yard.change_map(cart=ball(8, 0))
    hints = [yard.decide().routing.hint for _ in range(3)]
    assert hints[:2] == [None, None] and hints[2].sign == "no_motion"


def test_it_never_blocks_a_goal_inside_what_is_to_be_avoided(tmp_path, envelope):
    yard = Yard(tmp_path, envelope)
    fail_at(yard, (7, 0), (7, 0))
    decision = yard.decide()
    assert decision.routing.hint.avoid and decision.plan
    assert decision.task.arguments == FERRY.arguments


def test_each_call_is_logged_with_what_followed_but_a_dry_one_is_not(tmp_path, envelope):
    yard = Yard(tmp_path, envelope)
    fail_at(yard, (3, 0), (3, 0))
    yard.router.begin(FERRY, HERE, dry=True).wait()
    yard.router.note(yard.decide(), HERE, 1)
    yard.decide(replace(FERRY, arguments={"to": "gate", "height": 30}))
    log = [each.attempt for each in AttemptLog(yard.store.database).all()]
    assert [each.outcome for each in log] == ["failed", "failed", "done", "no_plan"]
    assert [bool(each.hint) for each in log[:3]] == [False, False, True]


def test_a_drone_that_only_sees_ahead_gets_round_an_unmapped_wall_untouched(tmp_path):
    result = trapped(tmp_path, "wall", "camera", gate=True, seed=0, most_calls=8)
    assert (result["ok"], result["contacts"]) == (True, 0) and "repeated_stops" in result["signs"]
