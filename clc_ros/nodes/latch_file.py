import os
from pathlib import Path
from urllib.parse import quote


def state_folder() -> Path:
    return Path(os.environ.get("ROS_HOME") or Path.home() / ".ros") / "clc"


class LatchFile:
    """Exists while a node's emergency stop is latched, so that a restart does not clear it."""

    def __init__(self, node: str, domain: int) -> None:
        self._path = state_folder() / f"{domain}{quote(node, safe='')}.latched"
        self.latched = self._path.exists()

    def save(self, latched: bool) -> None:
        """Raises OSError."""
        self.latched = latched
        self._path.parent.mkdir(parents=True, exist_ok=True)
        if latched:
            self._path.touch()
        else:
            self._path.unlink(missing_ok=True)
        folder = os.open(self._path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
