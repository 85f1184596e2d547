import math

import numpy as np
import pytest

from clc_ros.core import paths
from clc_ros.core.episode import TaskState
from clc_ros.core.robot import Command
from clc_ros.core.setup import Setup
from clc_ros.demo.embedded import EmbeddedStack
from clc_ros.routing.decision import Request
from clc_ros.store import Store


def steer(loop, seconds):
    until = loop.state.t + seconds
    while loop.state.t < until:
        loop.step(Command(np.array([1.0, 0.0, 0.0])))


def test_what_is_flown_by_hand_is_kept_as_a_demonstration_and_a_task_is_not(tmp_path):
    with EmbeddedStack(Setup(paths.DRONE_CONFIG, store=tmp_path)) as stack:
        loop = stack.rig.loop
        assert stack.run(Request("takeoff", {"height": 1.5})).ok
        steer(loop, 2.0)
        loop.idle(3.5)
        steer(loop, 0.3)  # A nudge shows nothing.
    with Store(tmp_path) as store:
        task, by_hand = store.episodes()
    assert (task.record.mode, by_hand.record.mode) == ("interpreter", "external")
    assert by_hand.record.ok and 1.8 < by_hand.track.length < 2.5


@pytest.mark.parametrize("deaf_for", [1.5, 4.0, math.inf])
def test_a_task_whose_first_states_are_lost_is_no_demonstration(tmp_path, deaf_for):
    """DDS may connect a recorder to the reflex before the router. What came before stays one."""
    with EmbeddedStack(Setup(paths.DRONE_CONFIG, store=tmp_path)) as stack:
        loop, stated = stack.rig.loop, stack.dispatcher.task_state
        assert stack.run(Request("takeoff", {"height": 1.5})).ok
        steer(loop, 2.0)
        heard_from = loop.state.t + deaf_for
        stack.dispatcher.task_state = lambda: stated() if loop.state.t > heard_from else TaskState()
        climb = stack.run(Request("takeoff", {"height": 7}))
        assert climb.ok and climb.ended - climb.began > 5
    with Store(tmp_path) as store:
        _, by_hand, task = (each.record for each in store.episodes())
    assert (by_hand.mode, task.id) == ("external", climb.id)
    assert by_hand.ended <= climb.began
