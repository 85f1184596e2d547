import mmap
import os
import re
from contextlib import ExitStack
from pathlib import Path

import pytest
from rclpy.node import Node

from clc_ros.nodes.runtime import ros

pytestmark = pytest.mark.ros

DOMAIN = 100  # No other test has it.
FIRST = 7400 + 250 * DOMAIN + 11


def listened_to():
    """As offsets from the domain's first port."""
    files = (os.path.realpath(each) for each in Path("/proc/self/fd").iterdir())
    ports = (int(found[1]) for each in files if (found := re.search(r"_port(\d+)_el$", each)))
    return {each - FIRST for each in ports if each >= FIRST}


@pytest.mark.parametrize(("stale", "taken"), [((), 0), ((0,), 2), ((0, 4), 6), ((250,), 0)])
def test_a_node_takes_no_port_whose_old_segment_is_still_written_to(monkeypatch, stale, taken):
    monkeypatch.setenv("ROS_DOMAIN_ID", str(DOMAIN))
    with ExitStack() as peer:
        for offset in stale:
            (port := Path(f"/dev/shm/fastrtps_port{FIRST + offset}")).write_bytes(b"0")
            file = peer.enter_context(port.open())
            peer.enter_context(mmap.mmap(file.fileno(), 1, access=mmap.ACCESS_READ))
            port.unlink()
        with ros([]) as executor:
            executor.add_node(Node("newcomer"))
            executor.spin_once(timeout_sec=0)
            assert listened_to() == {taken}
    assert listened_to() == set()
