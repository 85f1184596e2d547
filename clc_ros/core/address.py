"""Where an autopilot is, written as other MAVLink tools write it."""

import re
from dataclasses import dataclass
from typing import Self

from clc_ros.core.errors import InputError

_FORMS = "udpin:HOST:PORT to listen, udpout:HOST:PORT to call, or DEVICE,BAUD"


@dataclass(frozen=True)
class Address:
    kind: str  # udpin, udpout or serial
    place: str  # The host or the device.
    number: int  # The port or the baud rate.

    @classmethod
    def parse(cls, text: str) -> Self:
        udp = re.fullmatch(r"(udpin|udpout):([\w.-]+):(\d{1,5})", text, re.ASCII)
        if udp and 0 < int(udp[3]) < 65536:
            return cls(udp[1], udp[2], int(udp[3]))
        if serial := re.fullmatch(r"(/[^,\0]+),([1-9]\d{2,7})", text, re.ASCII):
            return cls("serial", serial[1], int(serial[2]))
        raise InputError(f"{text!r} is no autopilot's address; write {_FORMS}")

    def __str__(self) -> str:
        if self.kind == "serial":
            return f"{self.place},{self.number}"
        return f"{self.kind}:{self.place}:{self.number}"

    def other_end(self, peer: str) -> "Address":
        """What the autopilot opens. `peer` is the host that listens on all of its interfaces."""
        if self.kind == "udpin":
            return Address("udpout", peer if self.place == "0.0.0.0" else self.place, self.number)
        return Address("udpin", self.place, self.number) if self.kind == "udpout" else self
