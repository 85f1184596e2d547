import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from clc_ros.core.errors import UnavailableError


@contextmanager
def only_ratchet(store: Path) -> Iterator[None]:
    """Two cycles at once would each overwrite what the other has locked in."""
    with (store.expanduser() / "ratchet.lock").open("w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UnavailableError(f"{store}: another `clc ratchet run` is at work here") from None
        yield
