"""The arm's stack: reflex, recorder, skill library and router, and a simulator if asked for."""

from launch import LaunchDescription

from clc_ros.nodes.launching import URDF, describe


def generate_launch_description() -> LaunchDescription:
    return describe("arm", **URDF)
