"""MAVLink 2 messages to and from bytes."""

from collections.abc import Callable
from typing import Any

from clc_ros.core.errors import UnavailableError

try:
    from pymavlink.dialects.v20 import common as mav
except ImportError:
    raise UnavailableError("the MAVLink link needs: pip install pymavlink pyserial") from None

# Of a setpoint, only the velocity and the yaw rate count.
VELOCITY_ONLY = 0b0101_1100_0111


class Packets:
    """`out` has pymavlink's `..._send` methods, and gives each packet to `write`."""

    def __init__(self, write: Callable[[bytes], None], system: int, component: int) -> None:
        self.write = write
        self.out = mav.MAVLink(self, system, component)
        self.out.robust_parsing = True

    def read(self, data: bytes) -> list[Any]:
        """The whole and valid messages so far. A stream may be cut anywhere."""
        return [each for each in self.out.parse_buffer(data) or () if each.get_msgId() >= 0]
