"""Ctrl-C, and SIGTERM, which is taken for the same."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


def raising() -> list[int]:
    """From now on both raise KeyboardInterrupt, unless ignored. The list gets each that comes."""
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, interrupt)
    return received


@contextmanager
def deferred() -> Iterator[None]:
    """Ctrl-C waits for the end of the block. Raised in one of a fork's hooks, it would be lost."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    received: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM)
    handlers = {n: signal.signal(n, lambda number, _: received.append(number)) for n in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])
