"""Starts a stack's processes and leaves none behind."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from typing import Self

from clc_ros.nodes.stack import Process

_GRACE = 8.0  # s from the request to end until the kill
_PR_SET_PDEATHSIG = 1


class Supervisor:
    def __init__(self, processes: list[Process]) -> None:
        self._processes = processes
        self._children: dict[str, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> Self:
        prctl = ctypes.CDLL(None).prctl
        try:
            for process in self._processes:
                self._children[process.node] = subprocess.Popen(
                    [sys.executable, "-P", "-m", "clc_ros", *process.arguments()],
                    env=os.environ | process.environment,
                    stdin=subprocess.DEVNULL,
                    stdout=sys.stderr.fileno(),
                    process_group=0,  # Ctrl-C comes to us, and we pass it on once.
                    preexec_fn=lambda: prctl(
                        _PR_SET_PDEATHSIG, signal.SIGTERM
                    ),  # If we are killed.
                )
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
        signal.signal(signal.SIGINT, interrupt)

    def ended(self) -> dict[str, int]:
        """The nodes that have ended, each with its exit status."""
        statuses = {node: child.poll() for node, child in self._children.items()}
        return {node: status for node, status in statuses.items() if status is not None}
