"""A simulated scan reads back from each kind of message."""

from contextlib import closing

import numpy as np
import pytest
from builtin_interfaces.msg import Time
from scipy.spatial import KDTree
from sensor_msgs.msg import CameraInfo
from support.ros_robot import Peer, new_namespace, wait_until

from clc_ros.core import point_cloud, ranges
from clc_ros.nodes.messages import SCANS
from clc_ros.nodes.sensor_output import SensorOutput
from clc_ros.reflex.sensors import Source

pytestmark = pytest.mark.ros

SEEN = np.array([[2.0, 1.0, 0.5], [3.0, -2.0, -1.0], [1.0, 0.1, 0.2]])
HIDDEN_OR_OUT_OF_VIEW = np.array([2 * SEEN[2], [1.0, 2.0, 0.0], [-1.0, 0.0, 0.0]])


def read_back(source, points):
    with closing(Peer(new_namespace())) as peer:
        output, scans, calibrations = SensorOutput(peer.node, source), [], []
        peer.node.create_subscription(SCANS[source.type], source.topic, scans.append, 1)
        peer.node.create_subscription(CameraInfo, source.calibration_topic, calibrations.append, 1)

        def heard():
            output.publish(points, Time(sec=1))
            return scans and (calibrations or source.type != "depth")

        wait_until(heard)
    if source.type == "depth":
        return ranges.from_depth(scans[0], calibrations[0], 0.05)
    return (
        ranges.from_laser(scans[0], 0.05) if source.type == "scan" else point_cloud.unpack(scans[0])
    )


@pytest.mark.parametrize(("kind", "axes"), [("depth", (1, 1, 1)), ("scan", (1, 1, 0))])
def test_an_image_or_a_laser_scan_has_the_nearest_point_of_each_ray_in_view(kind, axes):
    source = Source(type=kind, topic="front/scan", fov=(1.5, 1.0))
    found = read_back(source, np.vstack([SEEN, HIDDEN_OR_OUT_OF_VIEW]))
    assert not np.isnan(found).any()
    hits = found[np.isfinite(found[:, 0])]
    assert len(hits) == len(SEEN)
    assert KDTree(hits).query(SEEN * axes)[0].max() < 0.02


def test_an_optical_cloud_has_z_forward_and_y_down():
    found = read_back(Source(topic="points", fov=(1.5, 1.0), optical=True), SEEN[:1])
    assert found.tolist() == [[-1.0, -0.5, 2.0]]


@pytest.mark.parametrize("kind", list(SCANS))
def test_a_scan_that_met_nothing_does_not_read_as_blind(kind):
    found = read_back(Source(type=kind, topic="scan", fov=(1.5, 1.0)), np.empty((0, 3)))
    assert len(found)
    assert np.isposinf(found).all()
