"""A UDP socket or a serial port, read on a thread of its own. Writing never waits.

pymavlink's own would share a port with another robot's stack, and answer everyone that it hears.
"""

import math
import os
import select
import socket
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from clc_ros.core.address import Address
from clc_ros.core.errors import UnavailableError

_LOYALTY = 2.0  # s of silence before a listener takes another peer
_BACKLOG = 2000  # reads


class Port:
    """Each read is stamped by `clock` as it arrives, and then `wake` is called."""

    def __init__(
        self, address: Address, clock: Callable[[], float], wake: Callable[[], None] = lambda: None
    ) -> None:
        self._address, self._clock, self._wake = address, clock, wake
        self._peer: Any = None
        self._heard_at = -math.inf
        self._reads: deque[tuple[float, bytes]] = deque(maxlen=_BACKLOG)
        self._failure = ""
        try:
            self._file = self._serial() if address.kind == "serial" else self._udp()
        except (OSError, ValueError) as error:
            raise UnavailableError(f"{address} cannot be opened: {error}") from None
        self._running = True
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def take(self) -> list[tuple[float, bytes]]:
        if self._failure:
            raise UnavailableError(f"{self._address} has failed: {self._failure}")
        return [self._reads.popleft() for _ in range(len(self._reads))]

    def write(self, data: bytes) -> None:
        with suppress(OSError):  # A full buffer or a cut link loses the packet, as a radio would.
            if self._address.kind == "serial":
                os.write(self._file.fileno(), data)
            elif self._peer:
                self._file.sendto(data, self._peer)

    def close(self) -> None:
        self._running = False
        self._thread.join()
        self._file.close()

    def _udp(self) -> Any:
        place = (socket.gethostbyname(self._address.place), self._address.number)
        port = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        port.setblocking(False)
        if self._address.kind == "udpout":
            self._peer = place
            return port
        try:
            port.bind(place)
        except OSError:
            port.close()
            raise
        return port

    def _serial(self) -> Any:
        try:
            import serial
        except ImportError:
            raise UnavailableError("a serial link needs: pip install pymavlink pyserial") from None
        return serial.Serial(self._address.place, self._address.number, timeout=0, exclusive=True)

    def _run(self) -> None:
        try:
            while self._running:
                if select.select([self._file], [], [], 0.1)[0] and (data := self._read()):
                    self._reads.append((self._clock(), data))
                    self._wake()
        except OSError as error:
            self._failure = str(error)
            self._wake()

    def _read(self) -> bytes:
        if self._address.kind == "serial":
            return bytes(self._file.read(4096))
        try:
            data, sender = self._file.recvfrom(65536)
        except (BlockingIOError, ConnectionRefusedError):
            return b""
        if self._address.kind == "udpin" and time.monotonic() - self._heard_at > _LOYALTY:
            self._peer = sender
        if sender != self._peer:
            return b""
        self._heard_at = time.monotonic()
        return bytes(data)
