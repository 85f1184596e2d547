"""Workers of a Dask cluster. Its scheduler gives the jobs of a lost worker to another."""

import itertools
import logging
import pickle
import re
import threading
from collections.abc import Generator, Mapping
from contextlib import closing, suppress
from queue import Empty, SimpleQueue
from typing import Any

from clc_ros.core.errors import InputError, UnavailableError
from clc_ros.core.workers.fingerprint import source_digest
from clc_ros.core.workers.local import LocalPool
from clc_ros.core.workers.pool import Function, Lost, Raised, answer

_ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[\w:.%]+\]):(?P<port>\d{1,5})", re.ASCII)
_CONNECTING = 10.0  # s
_DESERTED = 120  # s without any worker, after which a campaign gives up
_AHEAD = 8  # Jobs for each worker that the scheduler holds at a time.
_ALONE = threading.Lock()  # The planner's random numbers belong to the whole process.


class ClusterPool:
    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise UnavailableError(
                "--scheduler needs Dask; install it with `pip install 'clc-ros[cluster]'`"
            ) from None
        self._address = address
        # A client that is given an unusable address hangs as it closes.
        if not (found := _ADDRESS.fullmatch(address)) or not 0 < int(found["port"]) < 65536:
            raise InputError(f"--scheduler: {address[:99]!r} is no address such as tcp://HOST:8786")
        secured = distributed.Security().get_connection_args("client")["ssl_context"]
        if address.startswith("tls:") and not secured:
            raise InputError(f"--scheduler: {address} needs certificates in Dask's configuration")
        for name in ("distributed.client", "distributed.utils"):  # They log each loss's traceback.
            logging.getLogger(name).setLevel(logging.CRITICAL)
        try:
            self._client = distributed.Client(address, timeout=_CONNECTING, set_as_default=False)
        except (ValueError, TypeError, RuntimeError) as error:
            raise InputError(f"--scheduler: {address} cannot be used: {error}") from None
        except OSError:
            raise UnavailableError(f"no Dask scheduler answers at {address}") from None

    def run(
        self, function: Function, items: Mapping[int, Any], fresh: bool
    ) -> Generator[tuple[int, Any], None, None]:
        import cloudpickle

        waiting, source = iter(items.items()), source_digest()
        sent: dict[Any, int] = {}
        ended: SimpleQueue[Any] = SimpleQueue()
        try:
            while True:
                room = _AHEAD * max(self._size(), 1) - len(sent)
                for key, item in itertools.islice(waiting, max(room, 0)):
                    # As bytes, or Dask would look through it for tasks of its own.
                    job = cloudpickle.dumps((function, item))
                    future = self._client.submit(_work, job, source, fresh, pure=False)
                    sent[future] = key
                    future.add_done_callback(ended.put)
                if not sent:
                    return
                future = self._next(ended)
                yield sent.pop(future), self._result(future)
        finally:
            with suppress(Exception):  # The scheduler may be what has failed.
                self._client.cancel(list(sent))

    def close(self) -> None:
        self._client.close(timeout=2)

    def _size(self) -> int:
        try:
            if self._client.status == "running":
                return len(self._client.nthreads())
        except (OSError, AttributeError, RuntimeError):
            pass
        raise self._gone()

    def _next(self, ended: SimpleQueue[Any]) -> Any:
        deserted = 0
        while deserted < _DESERTED:
            with suppress(Empty):
                return ended.get(timeout=1.0)
            deserted = 0 if self._size() else deserted + 1
            if deserted == 3:
                logging.getLogger(__name__).warning("Waiting for a worker at %s", self._address)
        raise UnavailableError(f"the cluster at {self._address} has no workers")

    def _result(self, future: Any) -> Any:
        import distributed

        try:
            return pickle.loads(future.result())
        except distributed.KilledWorker:
            return Lost("it took down each worker that tried it")
        except (distributed.CancelledError, OSError):
            raise self._gone() from None
        except Exception as error:  # Not the job's: those come as answers.
            raise UnavailableError(
                f"the cluster at {self._address} cannot run a job; its scheduler and workers "
                f"need the same clc as this machine: {error}"
            ) from None

    def _gone(self) -> UnavailableError:
        return UnavailableError(
            f"the scheduler at {self._address} is gone; repeat the command to resume"
        )


def _work(job: bytes, source: str, fresh: bool) -> bytes:
    """On a worker."""
    if source != source_digest():
        cause = "a worker of the cluster has another version of clc, so its results might differ"
        return pickle.dumps(Raised(UnavailableError(cause), ""))
    with _ALONE:
        function, item = pickle.loads(job)
        if not fresh:
            return pickle.dumps(answer(function, item))
        with closing(LocalPool(1)) as pool:
            return pickle.dumps(dict(pool.run(function, {0: item}, fresh))[0])
