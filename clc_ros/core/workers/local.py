"""Processes on this machine.

They are forked, so one starts in milliseconds with all that is already imported and built. The
standard pool would not say which job had killed its process, nor end a job that is running.
"""

import ctypes
import os
import pickle
import signal
import sys
import time
import traceback
import warnings
from collections import Counter, deque
from collections.abc import Collection, Generator, Mapping
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, NoReturn

from clc_ros.core import interrupts
from clc_ros.core.workers.pool import Function, Lost, answer

_ATTEMPTS = 3
_GRACE = 10.0  # s in which an interrupted job may clean up
_PR_SET_PDEATHSIG = 1
_ENDINGS = {signal.SIGINT, signal.SIGTERM}
# A crash is the job's own doing, and a second attempt might hide it.
_FROM_OUTSIDE = {-signal.SIGKILL, -signal.SIGTERM}


class LocalPool:
    def __init__(self, size: int) -> None:
        self._size = size
        self._children: set[_Child] = set()
        self._idle: list[_Child] = []

    def run(
        self, function: Function, items: Mapping[int, Any], fresh: bool
    ) -> Generator[tuple[int, Any], None, None]:
        waiting, attempts = deque(items), Counter[int]()
        busy: dict[Any, tuple[_Child, int]] = {}
        done: list[tuple[int, Any]] = []
        try:
            while waiting or busy or done:
                while waiting and len(busy) < self._size:
                    key = waiting.popleft()
                    attempts[key] += 1
                    child = self._start(function, items[key], fresh)
                    busy[child.line] = child, key
                yield from done  # Only now, so that the processes work while the caller does.
                done = []
                for child, key in _answered(busy):
                    result = self._collect(child, fresh)
                    del busy[child.line]
                    if child.was_killed(result) and attempts[key] < _ATTEMPTS:
                        waiting.appendleft(key)
                    else:
                        done.append((key, result))
        finally:
            self._end([child for child, _ in busy.values()])

    def close(self) -> None:
        self._idle.clear()
        self._end(list(self._children))

    def _start(self, function: Function, item: Any, fresh: bool) -> "_Child":
        if self._idle and not fresh:
            child = self._idle.pop()
            with suppress(OSError):  # It has died meanwhile, as collecting will find.
                child.line.send((function, item))
            return child
        for stream in (sys.stdout, sys.stderr):
            stream.flush()
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, _ENDINGS)  # Until each side is ready.
        try:
            self._children.add(child := _Child(function, item))
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        return child

    def _collect(self, child: "_Child", fresh: bool) -> Any:
        try:
            data = child.line.recv_bytes() if child.line.poll() else b""
        except (EOFError, OSError):
            data = b""
        if fresh or not data:
            self._end([child])
        else:
            self._idle.append(child)
        return pickle.loads(data) if data else Lost(child.ending)

    def _end(self, children: Collection["_Child"]) -> None:
        for child in children:
            child.signal(signal.SIGTERM)
        deadline = time.monotonic() + _GRACE
        try:
            while not all(child.has_ended() for child in children) and time.monotonic() < deadline:
                time.sleep(0.002)
        finally:  # Also at a second Ctrl-C.
            for child in children:
                child.signal(signal.SIGKILL)
                child.has_ended(0)
                child.line.close()
                self._children.discard(child)


class _Child:
    def __init__(self, function: Function, item: Any) -> None:
        self.line, theirs = Pipe()
        self._status: int | None = None
        parent = os.getpid()
        with warnings.catch_warnings():  # Of threads, such as a progress bar's: no job needs them.
            warnings.simplefilter("ignore", DeprecationWarning)
            self._pid = os.fork()
        if not self._pid:
            _serve(theirs, parent, function, item)
        theirs.close()

    @property
    def ending(self) -> str:
        if self._status is not None and self._status < 0:
            return f"its process ended on {signal.Signals(-self._status).name}"
        return f"its process ended with status {self._status}"

    def was_killed(self, result: Any) -> bool:
        return isinstance(result, Lost) and self._status in _FROM_OUTSIDE

    def has_ended(self, options: int = os.WNOHANG) -> bool:
        if self._status is None:
            pid, status = os.waitpid(self._pid, options)
            self._status = os.waitstatus_to_exitcode(status) if pid else None
        return self._status is not None

    def signal(self, number: int) -> None:
        if not self.has_ended():
            os.kill(self._pid, number)


def _answered(busy: Mapping[Any, tuple[_Child, int]]) -> list[tuple[_Child, int]]:
    """Or ended: a process that one has forked may hold its line open."""
    ready = wait(list(busy), timeout=1.0) if busy else []
    return [job for line, job in busy.items() if line in ready or job[0].has_ended()]


def _serve(line: Connection, parent: int, function: Function, item: Any) -> NoReturn:
    """The first job comes with the fork, and the others down the line."""
    interrupted: list[int] = []  # A library may wrap the KeyboardInterrupt, or swallow it.
    try:
        sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)  # Even if the parent ignores it.
        interrupted = interrupts.raising()
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C comes to the parent, which ends us.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _ENDINGS)
        while os.getppid() == parent and not interrupted:
            result = answer(function, item)
            if not interrupted:
                line.send(result)
                function, item = line.recv()
    except Exception:
        if not interrupted:
            traceback.print_exc()
    finally:
        try:
            if interrupted:
                signal.signal(signal.SIGTERM, signal.SIG_DFL)
                signal.raise_signal(signal.SIGTERM)
        finally:  # Also at a second signal: it must never return into its parent's code.
            os._exit(1)
