"""Runs `clc` as a user would."""

import json
import os
import subprocess
import sys
from pathlib import Path

from support import forked

CLC = [sys.executable, "-m", "clc_ros"]
_FRESH = {"--namespace", "gazebo", "node", "validate", "certify"}


def installed(program, folder):
    """Options that run this `clc` in that folder, with nothing of ROS or the checkout in sight."""
    variables = {"PATH": os.defpath, "HOME": str(folder), "LANG": "C.UTF-8"}
    blas = {name: value for name, value in os.environ.items() if name.startswith("OPENBLAS")}
    return {"program": [program], "cwd": folder, "env": variables | blas}


def clc(*words, timeout=600, program=None, **options):
    """In a test it is forked, unless it is another `program` or is to reach ROS or Gazebo."""
    words = list(map(str, words))
    if program or options or _FRESH & set(words) or "pytest" not in sys.modules:
        options |= {"capture_output": True, "text": True, "timeout": timeout}
        result = subprocess.run([*(program or CLC), *words], **options)
    else:
        result = forked.run(words, timeout)
    assert "Traceback" not in result.stderr, result.stderr
    return result


def clc_json(*words, status=0, **options):
    result = clc(*words, "--json", **options)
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
