"""Stands in for a robot's commander in a scenario: a process of its own, which can be killed."""

import sys
from pathlib import Path

from geometry_msgs.msg import TwistStamped
from sensor_msgs.msg import JointState

from clc_ros.nodes.runtime import StackNode, run

SCRIPT = "script"
REQUESTS = {"drone": (TwistStamped, "cmd_vel_in"), "arm": (JointState, "joint_velocity_in")}


class CommanderNode(StackNode):
    def __init__(self, name: str, parameter_files: list[Path]) -> None:
        super().__init__(name, parameter_files)
        message_type, topic = REQUESTS[self.option("robot", "drone")]
        requests = self.create_publisher(message_type, topic, 10)

        def listen() -> None:
            """The scenario begins once we listen, so the reflex must hear us too by then."""
            if requests.get_subscription_count() >= 2:
                timer.cancel()
                self.create_subscription(message_type, SCRIPT, requests.publish, 10)

        timer = self.create_timer(0.02, listen)


NODE = CommanderNode

if __name__ == "__main__":
    run("commander", sys.argv[1:])
