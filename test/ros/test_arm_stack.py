import pytest
from support.arm_work import PICK_PLACE
from support.command import processes_naming

from clc_ros.nodes.remote import remote_stack
from clc_ros.nodes.stack import find_setup, for_simulation
from clc_ros.routing.router import Request
from clc_ros.sim.arm.hazards import Visit
from clc_ros.store import Store

pytestmark = pytest.mark.ros


@pytest.mark.gazebo
def test_in_gazebo_a_part_is_moved_past_a_person_through_the_nodes(tmp_path):
    """The whole story is in bench/story.py."""
    setup = for_simulation(find_setup("arm", store=tmp_path), "arm")
    with remote_stack(setup, "gazebo", seed=0) as stack:
        stack.arm(Visit(type="person", seconds=1))
        record = stack.run(Request("pick_place", PICK_PLACE))
        assert (record.failure, record.interventions, stack.contacts) == ("", ["person"], 0)
    assert [each.action for each in record.results] == ["grip", "release"]
    with Store(tmp_path) as store:
        assert [each.causes for each in store.incidents()] == [["person"]]
        assert store.episodes()[0].track.positions.shape[1] == 6
    assert processes_naming(str(tmp_path)) == []
