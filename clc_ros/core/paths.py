"""Where the shipped files and the user's data live."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
SHARE = _PACKAGE / "share" if (_PACKAGE / "share").is_dir() else _PACKAGE.resolve().parent

DRONE_CONFIG = SHARE / "config" / "drone.yaml"
DRONE_TASKS = SHARE / "config" / "drone_tasks.yaml"
ARM_CONFIG = SHARE / "config" / "arm.yaml"
ARM_TASKS = SHARE / "config" / "arm_tasks.yaml"
ARM_WORLD = SHARE / "sim" / "worlds" / "cell.yaml"
DEMO_WORLD = SHARE / "sim" / "worlds" / "site.yaml"


def data_home() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "clc"


def default_store() -> Path:
    return Path(os.environ.get("CLC_STORE") or data_home() / "store")
