"""Runs `clc` in a process forked from one that has done the imports, which take seconds."""

import contextlib
import importlib
import multiprocessing
import os
import pkgutil
import subprocess
import sys
import tempfile
from pathlib import Path

import clc_ros

CONTEXT = multiprocessing.get_context("forkserver")
_OWN = ("__main__", "nodes", "gazebo", "cluster", "adapters", "vision")  # These start threads.


def _modules():
    root = Path(clc_ros.__file__).parent
    folders = [root, *(each.parent for each in root.rglob("*/__init__.py"))]
    for folder in folders:
        package = ".".join(folder.relative_to(root.parent).parts)
        for module in pkgutil.iter_modules([str(folder)], f"{package}."):
            if not any(part in module.name for part in _OWN):
                yield module.name


CONTEXT.set_forkserver_preload(list(_modules()))


def _main(words, variables, directory, folder):
    os.environ.clear()
    os.environ.update(variables)
    os.chdir(directory)
    for number, name in ((1, "out"), (2, "err")):
        os.dup2(os.open(folder / name, os.O_WRONLY | os.O_APPEND), number)
    sys.argv = ["clc", *words]
    importlib.import_module("clc_ros.cli").main()


def run(words, timeout):
    """As `subprocess.run`, with the output captured as text."""
    with tempfile.TemporaryDirectory() as name:
        out, err = Path(name, "out"), Path(name, "err")
        out.touch(), err.touch()
        arguments = (words, dict(os.environ), Path.cwd(), Path(name))
        process = CONTEXT.Process(target=_main, args=arguments)
        process.start()
        try:
            process.join(timeout)
            if (status := process.exitcode) is None:
                raise subprocess.TimeoutExpired(words, timeout)
        finally:
            with contextlib.suppress(ProcessLookupError):
                process.kill()
        return subprocess.CompletedProcess(words, status, out.read_text(), err.read_text())
