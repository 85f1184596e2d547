import numpy as np

from clc_ros.core import paths
from clc_ros.core.robot import Command
from clc_ros.core.setup import Setup
from clc_ros.demo.embedded import EmbeddedStack
from clc_ros.routing.decision import Request
from clc_ros.store import Store


def test_what_is_flown_by_hand_is_kept_as_a_demonstration_and_a_task_is_not(tmp_path):
    with EmbeddedStack(Setup(paths.DRONE_CONFIG, store=tmp_path)) as stack:
        loop = stack.rig.loop

        def steer(seconds):
            until = loop.state.t + seconds
            while loop.state.t < until:
                loop.step(Command(np.array([1.0, 0.0, 0.0])))

        assert stack.run(Request("takeoff", {"height": 1.5})).ok
        steer(2.0)
        loop.idle(3.5)
        steer(0.3)  # A nudge shows nothing.
    with Store(tmp_path) as store:
        task, by_hand = store.episodes()
    assert (task.record.mode, by_hand.record.mode) == ("interpreter", "external")
    assert by_hand.record.ok and 1.8 < by_hand.track.length < 2.5
