"""Starts a stack's processes, keeps them up, and leaves none behind."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Self

from clc_ros.core import interrupts, shared_memory
from clc_ros.nodes.process import LINGER, RESTART_DELAY, Process

_GRACE = 8.0  # s from the request to end until the kill
_PR_SET_PDEATHSIG = 1
_BAD_INPUT = 2  # A node's exit status


class Supervisor:
    def __init__(self, processes: list[Process]) -> None:
        self._processes = {process.node: process for process in processes}
        self._children: dict[str, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> Self:
        try:
            for node in self._processes:
                self._start(node)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
        for child in self._children.values():
            child.terminate()
        deadline = time.monotonic() + _GRACE
        for child in self._children.values():
            try:
                child.wait(max(0.0, deadline - time.monotonic()))
            except subprocess.TimeoutExpired:
                child.kill()
                child.wait()
        shared_memory.sweep()
        signal.signal(signal.SIGINT, interrupt)

    def ended(self) -> dict[str, int]:
        """The nodes that have ended, each with its exit status."""
        statuses = {node: child.poll() for node, child in self._children.items()}
        return {node: status for node, status in statuses.items() if status is not None}

    def kill(self, node: str) -> None:
        """As a crash would. Only `keep_up` starts it again."""
        self._children[node].kill()
        self._children[node].wait()

    def keep_up(self, say: Callable[[str], None]) -> int:
        """Starts again what ends, until a vital node does. Returns the stack's exit status."""
        ended_at: dict[str, float] = {}
        while True:
            time.sleep(0.1)
            for node, status in self.ended().items():
                process = self._processes[node]
                if node not in ended_at:
                    ended_at[node] = time.monotonic()
                    say(f"the {node} node ended with status {status}")
                waited = time.monotonic() - ended_at[node]
                if process.vital and (status == _BAD_INPUT or waited > LINGER):
                    return _BAD_INPUT if status == _BAD_INPUT else 1
                if process.restarts and waited > RESTART_DELAY:
                    say(f"starting the {node} node again")
                    del ended_at[node]
                    self._start(node)

    @interrupts.deferred()
    def _start(self, node: str) -> None:
        process, prctl = self._processes[node], ctypes.CDLL(None).prctl
        self._children[node] = subprocess.Popen(
            process.command(),
            env=os.environ | process.environment,
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr.fileno(),
            process_group=0,  # Ctrl-C comes to us, and we pass it on once.
            preexec_fn=lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGTERM),  # If we are killed.
        )
