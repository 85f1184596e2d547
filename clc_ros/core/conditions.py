"""What a run depends on beside its task's arguments and its start."""

from collections.abc import Mapping
from typing import TypeAlias

# By name. One that is left out is not known; in a simulator it has its usual value.
Conditions: TypeAlias = Mapping[str, float]

UNITS = {
    "payload": "kg",  # Carried beyond what the envelope describes.
    "wind": "m/s",
    "noise": "",  # Of the state estimate, as a multiple of the sandbox's usual noise.
    "delay": "s",  # Of commands, beyond the usual.
    "battery": "",  # The share of its charge that is left.
    "clearance": "m",  # From the path of the drone's centre, or of the tool, to an obstacle.
    "pace": "",  # The share of the skill's full speed.
}
