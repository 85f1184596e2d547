"""The flight recorder. It works alone, with or without ROS."""

from clc_ros.recorder.recorder import Recorder

__all__ = ["Recorder"]
