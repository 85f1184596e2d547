"""Set-up stages in the user's cache directory, each safe to repeat and to interrupt."""

import fcntl
import hashlib
import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "clc"


class SetupError(Exception):
    """Set-up cannot go on. The message says what the user has to do."""


def digest(parts: Iterable[str | Path]) -> str:
    """A short key for some texts and the contents of some files."""
    total = hashlib.sha256()
    for part in parts:
        total.update(part.read_bytes() if isinstance(part, Path) else part.encode())
        total.update(b"\0")
    return total.hexdigest()[:12]


def marker(directory: Path) -> Path:
    return directory.with_name(directory.name + ".done")


def ensure(directory: Path, version: str, title: str, make: Callable[[], None]) -> None:
    """Call `make` unless it has already run to its end for this version of the directory."""
    done = marker(directory)

    def finished() -> bool:
        return directory.is_dir() and done.is_file() and done.read_text() == version

    if finished():
        return
    try:
        directory.parent.mkdir(parents=True, exist_ok=True)
        with directory.with_name(directory.name + ".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if finished():
                return
            print(f"run: {title} in {directory}", file=sys.stderr, flush=True)
            done.unlink(missing_ok=True)
            make()
            done.write_text(version)
    except OSError as error:
        raise SetupError(f"{title} failed: {error}") from error


def call(*command: str | Path, env: Mapping[str, str] | None = None) -> None:
    """Run a set-up command with its output on standard error."""
    status = subprocess.call(command, env=env, stdin=subprocess.DEVNULL, stdout=sys.stderr)
    if status != 0:
        words = " ".join([Path(command[0]).name, *map(str, command[1:4])])
        raise SetupError(f"`{words} ...` failed with status {status}; its output is above.")
