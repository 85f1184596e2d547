"""The reflex of a serial arm. SciPy and Pinocchio are imported only when an arm is loaded."""

from clc_ros.reflex.arm.envelope import ArmEnvelope
from clc_ros.reflex.arm.reflex import ArmReflex

__all__ = ["ArmEnvelope", "ArmReflex"]
