import math
from contextlib import closing

import numpy as np
import pytest
import yaml
from sensor_msgs.msg import JointState, PointCloud2
from std_msgs.msg import String
from support.arm_work import PICK_PLACE, own_arm
from support.command import clc_json, processes_naming
from support.ros_robot import Peer, new_namespace, wait_until

from clc_ros.core import paths, point_cloud
from clc_ros.nodes import messages
from clc_ros.nodes.options import find_setup, for_simulation
from clc_ros.nodes.process import Process
from clc_ros.nodes.remote import remote_stack
from clc_ros.nodes.stack import robot_stack
from clc_ros.nodes.supervisor import Supervisor
from clc_ros.routing.decision import Request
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


def test_joint_states_are_read_by_name_from_several_messages_without_velocity():
    reader, states = messages.JointReader(("a", "b")), []
    for t in np.arange(0, 0.1, 0.002):
        for name, position in ((["x", "b"], [9.0, 2 * t]), (["a"], [-t]), (["x"], [1.0])):
            message = JointState(name=name, position=position)
            message.header.stamp = messages.to_stamp(t)
            states.append(reader.read(message))
    assert states[0] is None
    assert not any(states[2::3])
    assert states[-2].position == pytest.approx([-0.098, 0.196])
    assert states[-2].velocity == pytest.approx([-1, 2], rel=0.1)


def test_the_arm_on_robot_description_takes_the_place_of_the_files(tmp_path):
    longer = (paths.SHARE / "sim/models/arm.urdf").read_text().replace('"0 0 0.16"', '"0 0 0.2"')
    with closing(Peer(new_namespace())) as peer:
        peer.node.create_publisher(String, "robot_description", messages.LATEST).publish(
            String(data=longer)
        )
        setup = find_setup("arm", store=tmp_path)
        with Supervisor(
            robot_stack(setup, "embedded", peer.namespace, 5.0, urdf="robot_description")
        ):
            wait_until(lambda: peer.node.count_publishers("joint_states"), 120)
            assert clc_json("task", "goto", "to=0.3,-0.2,0.4", "--namespace", peer.namespace)["ok"]
            (episode,) = wait_until(Store(tmp_path).episodes)
    shipped_tip = own_arm()[1].kinematics.tool(episode.track.positions[-1])[0]
    assert shipped_tip == pytest.approx((0.3, -0.2, 0.44), abs=0.005)


def test_a_mounted_cameras_cloud_is_in_its_own_frame(tmp_path):
    config = yaml.safe_load(paths.ARM_CONFIG.read_text())
    reflex = config["/**/reflex"]["ros__parameters"]
    reflex["arm"]["urdf"] = str(paths.SHARE / "sim/models/arm.urdf")
    down = {"xyz": [0.5, -0.6, 2.0], "rpy": [0, math.pi / 2, 0]}
    source = {"topic": "above", "mount": down, "fov": [0.1, 0.1], "optical": True}
    reflex["obstacles"]["sources"] = {"above": source}
    (path := tmp_path / "arm.yaml").write_text(yaml.safe_dump(config))
    setup, clouds = for_simulation(find_setup("arm", path, store=tmp_path), "arm"), []
    with closing(Peer(new_namespace())) as peer:
        peer.node.create_subscription(PointCloud2, "above", clouds.append, 1)
        alone = {"config": str(path), "world": str(setup.world), "lockstep": False}
        with Supervisor([Process("arm_simulator", peer.namespace, alone)]):
            wait_until(lambda: clouds)
    table = np.median(point_cloud.unpack(clouds[0]), axis=0)
    assert table == pytest.approx([0, 0, 2], abs=0.02)
