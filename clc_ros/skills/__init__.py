"""From episodes to verified skills: detect, abstract, synthesize, verify, register."""

from clc_ros.motion.learning import fit_primitive
from clc_ros.skills.detect.loops import find_loops

__all__ = ["find_loops", "fit_primitive"]
