import shutil

from clc_ros.core.incident import SEVERITIES, Incident
from clc_ros.store import Store


class Budget:
    """Keeps a store's clips within a number of bytes."""

    def __init__(self, store: Store, limit: int) -> None:
        self._store, self._limit = store, limit
        self.measure()

    def measure(self) -> None:
        """Call when no clip is open."""
        self._closed = [(each, _size(each)) for each in self._store.incidents() if each.clip]
        self._closed.sort(key=lambda pair: (SEVERITIES.index(pair[0].severity), pair[0].id))
        self._used = sum(size for _, size in self._closed)

    def spend(self, size: int, on: Incident) -> bool:
        """Make room by evicting the least severe, oldest clips; never one more severe than `on`."""
        if self._used + size > self._limit:
            rank = SEVERITIES.index(on.severity)
            spare = sum(n for each, n in self._closed if SEVERITIES.index(each.severity) <= rank)
            if self._used - spare + size > self._limit:
                return False
        while self._used + size > self._limit:
            incident, freed = self._closed.pop(0)
            self._store.forget_clip(incident)
            shutil.rmtree(str(incident.clip), ignore_errors=True)
            self._used -= freed
        self._used += size
        return True


def _size(incident: Incident) -> int:
    return sum(path.stat().st_size for path in incident.clip.glob("*")) if incident.clip else 0
