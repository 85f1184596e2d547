"""Hardware in the loop: one computer's part, while another runs the rest in real time."""

from launch import LaunchDescription

from clc_ros.nodes.launching import AUTOPILOT, URDF, describe


def generate_launch_description() -> LaunchDescription:
    return describe(
        "",
        side=(None, "This computer's part: robot (the stack) or simulator"),
        peer=("", "The other computer's address; by default both parts are on this one"),
        robot=("", "drone or arm; by default what the envelope says, or else a drone"),
        sim=("gazebo", "The simulator: embedded or gazebo"),
        **AUTOPILOT,
        **URDF,
    )
