"""The drone's stack: reflex, recorder, skill library and router, and a simulator if asked for."""

from launch import LaunchDescription

from clc_ros.nodes.launching import AUTOPILOT, describe


def generate_launch_description() -> LaunchDescription:
    return describe("drone", **AUTOPILOT)
