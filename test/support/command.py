"""Runs `clc` as a user would."""

import json
import subprocess
import sys
from pathlib import Path

CLC = [sys.executable, "-m", "clc_ros"]


def clc(*words, timeout=600):
    result = subprocess.run(
        [*CLC, *map(str, words)], capture_output=True, text=True, timeout=timeout
    )
    assert "Traceback" not in result.stderr, result.stderr
    return result


def clc_json(*words, status=0, timeout=600):
    result = clc(*words, "--json", timeout=timeout)
    assert result.returncode == status, result.stderr + result.stdout
    return json.loads(result.stdout)


def processes_naming(text):
    """The ids of live processes with the text in their command line."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            if text.encode() in path.read_bytes():
                found.append(int(path.parent.name))
        except OSError:
            continue
    return found
