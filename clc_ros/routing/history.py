"""What has happened lately: the attempts, and the changes of the map."""

import logging
import math
import sqlite3
import time
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from clc_ros.core.plan import Segment
from clc_ros.core.robot import BARRIERS
from clc_ros.core.routing import Attempt, Routing
from clc_ros.core.schema import Array
from clc_ros.core.world import Shape, World
from clc_ros.planning.robots import Rules, point_of
from clc_ros.routing.decision import Decision
from clc_ros.store.attempts import AttemptLog, Logged

MEMORY = 600.0  # s for which an attempt is recent
SETTLING = 10.0  # s for which a change of the map is
_MOST_ATTEMPTS = 30
_WAY_POINTS = 8
_LONGEST_FAILURE = 200  # characters


@dataclass
class _Entry:
    t: float
    attempt: Attempt
    id: int | None = None  # In the log.
    routing: Routing | None = None  # Its decision's, until the outcome is known.


class History:
    """What failed in a rehearsal is logged, but never held against the real robot."""

    def __init__(self, log: AttemptLog, clock: Callable[[], float], rehearsal: bool) -> None:
        self._log, self._clock, self._rehearsal = log, clock, rehearsal
        self._entries: deque[_Entry] = deque(maxlen=_MOST_ATTEMPTS)
        self._changes: deque[tuple[float, list[Shape]]] = deque(maxlen=20)
        if not rehearsal:
            offset = clock() - time.time()
            real = (each for each in log.all() if not each.rehearsal)
            self._entries.extend(_Entry(each.at + offset, each.attempt) for each in real)

    def recent(self) -> list[Attempt]:
        """Oldest first."""
        now = self._clock()
        return [each.attempt for each in self._entries if abs(now - each.t) < MEMORY]

    def called(self, decision: Decision) -> None:
        """An interpreter has answered, or has failed to."""
        attempt = _attempt(decision)
        if not (decision.plan or decision.requests):
            failure = decision.reason[:_LONGEST_FAILURE]
            attempt = attempt.model_copy(update={"outcome": "no_plan", "failure": failure})
        self._entries.append(_Entry(self._clock(), attempt, routing=decision.routing))
        self._write(self._entries[-1])

    def ended(self, decision: Decision, outcome: dict[str, Any]) -> None:
        entry = next((each for each in self._entries if each.routing is decision.routing), None)
        if entry is None:
            self._entries.append(entry := _Entry(0.0, _attempt(decision)))
        entry.t, entry.routing = self._clock(), None
        entry.attempt = entry.attempt.model_copy(update=outcome)
        if decision.routing.interpreter or entry.attempt.outcome == "failed" or self._had_failed():
            self._write(entry)

    def map_changed(self, before: World, after: World) -> None:
        shapes = [each for name, each in after.shapes.items() if before.shapes.get(name) != each]
        shapes += [each for name, each in before.shapes.items() if name not in after.shapes]
        if shapes:
            self._changes.append((self._clock(), shapes))

    def changes(self) -> list[list[Shape]]:
        """For each recent change of the map, the shapes that came, moved or went."""
        now = self._clock()
        return [shapes for t, shapes in self._changes if abs(now - t) < SETTLING]

    def _had_failed(self) -> bool:
        """A skill's success is worth a row only where it ends a run of failures."""
        return any(each.skill and each.outcome == "failed" for each in self.recent())

    def _write(self, entry: _Entry) -> None:
        try:
            entry.id = self._log.put(Logged(time.time(), self._rehearsal, entry.attempt), entry.id)
        except sqlite3.OperationalError as error:  # A full disk must not fail a task.
            logging.getLogger(__name__).error("the gate's log cannot be written: %s", error)


def _attempt(decision: Decision) -> Attempt:
    return Attempt(
        task=decision.task.name,
        world=decision.task.world.name,
        skill=decision.skill,
        interpreter=decision.routing.interpreter,
        hint=decision.routing.hint,
    )


def failure_of(
    decision: Decision,
    rules: Rules,
    position: Array,
    done: int,
    failure: str,
    causes: Collection[str],
) -> dict[str, Any]:
    """The fields of an attempt that has failed after `done` moves."""
    fields: dict[str, Any] = {"outcome": "failed", "failure": failure[:_LONGEST_FAILURE]}
    if not np.isfinite(position).all():
        return fields
    away = math.dist(position, decision.plan[0].move.start)
    fields["moved"] = away > rules.tracking.stray or any(
        math.dist(each.move.start, each.move.goal) > rules.tracking.stray
        for each in decision.plan[:done]
    )
    fields["stopped"] = not BARRIERS.isdisjoint(causes)
    if done < len(decision.plan) and decision.plan[done].move.free:
        fields |= _scene(decision.plan[done], position, rules)
    return fields


def _scene(segment: Segment, position: Array, rules: Rules) -> dict[str, Any]:
    path = segment.trajectory.positions
    away = np.linalg.norm(path - position, axis=1)
    nearest = int(away.argmin())
    beyond = np.flatnonzero(away[nearest:] > away[nearest] + rules.tracking.leash[1])
    place = point_of(position, rules)
    ahead = point_of(path[nearest + beyond[0] if len(beyond) else -1], rules) - place
    if not (length := math.hypot(*ahead)):
        return {}
    way = path[np.linspace(0, len(path) - 1, _WAY_POINTS).astype(int)]
    return {
        "place": tuple(place.round(3).tolist()),
        "ahead": tuple((ahead / length).round(3).tolist()),
        "way": list(map(tuple, way.round(2).tolist())),
    }
