import pytest
from support import two_hosts
from support.hil_flight import hil_flight
from support.ros_stack import patient_config

pytestmark = pytest.mark.ros


def test_on_two_hosts_a_cut_link_stops_the_drone_and_the_pilots_switch_ends_a_task(tmp_path):
    """bench/hil.py flies the same in Gazebo, with the shipped envelope and each link."""
    if not two_hosts.possible():
        pytest.skip("this needs network namespaces, veth and tc")
    config = str(patient_config(tmp_path))
    seen = hil_flight(tmp_path, profile="px4", sim="embedded", config=config, loss=0.02, cut=3)
    assert seen["stop_m"] < 4  # The climb had 8 m to go.
    assert seen["task"] != ""
    assert "took over, in POSCTL" in seen["last"]
    assert seen["contacts"] == 0
