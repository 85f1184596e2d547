"""For tests of a stack that runs in real time."""

import yaml

from clc_ros.core import paths
from support.command import processes_naming
from support.ros_robot import wait_until


def patient_config(folder):
    """The shipped drone, but a busy machine is no fault."""
    config = yaml.safe_load(paths.DRONE_CONFIG.read_text())
    reflex = config["/**/reflex"]["ros__parameters"]
    reflex["timeouts"] = {"state": 1.0, "command": 1.0}
    reflex["obstacles"]["timeout"] = 1.5
    reflex["failsafes"] = {
        "deadline_missed": {"limit": 5},
        "controller_unresponsive": {"limit": 50},
    }
    (path := folder / "patient.yaml").write_text(yaml.safe_dump(config))
    return path


def pid_of(node, namespace):
    def found():
        ours = set(processes_naming(f"__ns:={namespace}\0"))
        return ours & set(processes_naming(f"\0node\0{node}\0"))

    (pid,) = wait_until(found)
    return pid
