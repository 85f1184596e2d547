"""The control-barrier reflex. It works alone, in front of any controller."""

from clc_ros.reflex.arm import ArmReflex
from clc_ros.reflex.drone import DroneReflex

__all__ = ["ArmReflex", "DroneReflex"]
