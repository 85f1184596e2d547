"""Turns what a robot senses into signals, and those into events. Live and imported logs alike."""

import math
import statistics
from collections import deque
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from clc_ros.core.incident import Event, Note
from clc_ros.core.schema import Array
from clc_ros.core.world import World
from clc_ros.events.rules import BUILT_IN, Rule, RuleWatch
from clc_ros.events.surroundings import Surroundings

_SPAN = 0.3  # s over which motion is differentiated
_GAP = 1.0  # s between two samples beyond which nothing is inferred from them
_REGULAR = 20  # messages before a stream is expected to go on
_SHORTEST_SILENCE = 0.1  # s; a dropout is measured in periods, or in these if they are longer


class Monitor:
    """Times are seconds on one clock, and rise. Positions are in the world frame.

    `rules` replace the built-in ones of the same name, and add to them. `radius` is the robot's.
    The caller empties `events`, and `recoveries`, which note the end of each.
    """

    def __init__(
        self,
        rules: Mapping[str, Rule] | None = None,
        world: World | None = None,
        radius: float = 0.0,
    ) -> None:
        self.rules = {n: r for n, r in {**BUILT_IN, **(rules or {})}.items() if r.enabled}
        self.events: list[Event] = []
        self.recoveries: list[Note] = []
        self.surroundings = Surroundings(world, radius)
        self.position: Array | None = None
        self.velocity = np.zeros(3)
        self._watches: dict[tuple[str, str], RuleWatch] = {}
        self._motions: deque[tuple[float, Array, Array | None, float | None]] = deque()
        self._turn = (-math.inf, 0.0)  # When a yaw rate was last commanded, and which.
        self._streams: dict[str, _Stream] = {}

    def signal(self, name: str, t: float, value: Any, source: str = "") -> None:
        """For the rule of that name. Each `source` is watched apart."""
        if (watch := self._watches.get((name, source))) is None:
            if name not in self.rules:
                return
            watch = self._watches[name, source] = RuleWatch(self.rules[name])
        if change := watch.update(t, value):
            rule, data = watch.rule, {"source": source} if source else {}
            if change == "ended":
                lasted = {"cause": name, "lasted": round(t - watch.since, 3)}
                self.recoveries.append(Note(t, "outcome", "recovery", data | lasted))
                watch.since = math.inf
            else:
                limit = rule.model_dump(include={"above", "below", "equals"}, exclude_none=True)
                shown = round(value, 4) if isinstance(value, float) else value
                self.events.append(
                    Event(t, name, rule.severity, rule.trigger, data | limit | {"value": shown})
                )

    def motion(
        self,
        t: float,
        position: Array,
        velocity: Array | None = None,
        yaw: float | None = None,
        deviation: float | None = None,
    ) -> None:
        """`deviation` is the position's standard one, along its worst axis."""
        self.signal("localisation_uncertain", t, deviation)
        if not math.isfinite(position.sum() + (0.0 if velocity is None else velocity.sum())):
            return
        motions = self._motions
        if motions and t <= motions[-1][0]:
            return
        if motions and t - motions[-1][0] > _GAP:
            motions.clear()
        if len(motions) > 1:
            last_t, last, last_velocity, _ = motions[-1]
            usual = (
                self.velocity
                if velocity is None or last_velocity is None
                else (velocity + last_velocity) / 2
            )
            jump = math.dist(position, last + (t - last_t) * usual)
            self.signal("localisation_jump", t, jump)
            if self._is_active("localisation_jump"):
                motions.clear()
        motions.append((t, position, velocity, yaw))
        while len(motions) > 2 and t - motions[1][0] >= _SPAN:
            motions.popleft()
        self.position = position
        self.surroundings.has_been_at(position)
        if len(motions) > 1:
            self._differentiate()

    def commanded_turn(self, t: float, yaw_rate: float) -> None:
        self._turn = t, yaw_rate

    def cloud(self, t: float, points: Array, source: str = "") -> None:
        """(N, 3) finite points in the world frame."""
        if self.position is not None:
            for name, value in self.surroundings.signals(
                t, points, self.position, self.velocity, source
            ):
                self.signal(name, t, value, source)

    def actuators(self, t: float, levels: Iterable[float]) -> None:
        """The output of each motor, from 0 to 1."""
        if known := [abs(float(each)) for each in levels if math.isfinite(each)]:
            self.signal("saturation", t, max(known))
            self.signal("thrust_imbalance", t, max(known) - min(known))

    def heard(self, stream: str, t: float) -> None:
        """Of a sensor. Once it has come regularly, its silence is a dropout."""
        if (known := self._streams.get(stream)) is None:
            known = self._streams[stream] = _Stream(t)
        if t - known.last > _SHORTEST_SILENCE:
            self.signal("sensor_dropout", t, known.silence(t), stream)
        known.hear(t)
        if self._is_active("sensor_dropout", stream):
            self.signal("sensor_dropout", t, 0.0, stream)

    def tick(self, t: float) -> None:
        """Notices silence while it lasts. Without it, a dropout shows when it ends."""
        for name, stream in self._streams.items():
            self.signal("sensor_dropout", t, stream.silence(t), name)

    def _is_active(self, name: str, source: str = "") -> bool:
        return (watch := self._watches.get((name, source))) is not None and watch.active

    def _differentiate(self) -> None:
        (began, start, first, first_yaw), (t, end, last, yaw) = self._motions[0], self._motions[-1]
        span = t - began
        travelled = (end - start) / span
        self.velocity = travelled if last is None else last
        if span < _SPAN:
            return
        if first is not None and last is not None:
            self.signal("hard_acceleration", t, math.dist(first, last) / span)
            self.signal("slip", t, math.dist(travelled, (first + last) / 2))
        elif len(self._motions) > 2:
            then, middle, *_ = self._motions[len(self._motions) // 2]
            change = math.dist((end - middle) / (t - then), (middle - start) / (then - began))
            self.signal("hard_acceleration", t, 2 * change / span)
        if yaw is not None and first_yaw is not None and t - self._turn[0] < _GAP:
            rate = math.remainder(yaw - first_yaw, math.tau) / span
            self.signal("yaw_drift", t, abs(rate - self._turn[1]))


class _Stream:
    def __init__(self, t: float) -> None:
        self.last = t
        self._gaps: list[float] = []
        self._period = math.inf

    def hear(self, t: float) -> None:
        if t > self.last:
            self._gaps.append(t - self.last)
        self.last = t
        if len(self._gaps) == _REGULAR:
            usual, longer = statistics.median(self._gaps), sorted(self._gaps)[-3]
            regular = longer < max(3 * usual, _SHORTEST_SILENCE)
            self._period, self._gaps = max(usual, _SHORTEST_SILENCE) if regular else math.inf, []

    def silence(self, t: float) -> float:
        return (t - self.last) / self._period


def incidents_among(events: Iterable[Event], post: float) -> list[list[Event]]:
    """The triggers, grouped as a recorder would: one within `post` of the last joins it."""
    groups: list[list[Event]] = []
    for event in sorted((each for each in events if each.trigger), key=lambda each: each.t):
        if groups and event.t <= groups[-1][-1].t + post:
            groups[-1].append(event)
        else:
            groups.append([event])
    return groups
