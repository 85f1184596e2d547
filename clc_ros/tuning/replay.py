"""Where the reflex would have stepped in on a logged flight, under some envelope."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from clc_ros.core.progress import Progress, silent
from clc_ros.core.robot import BARRIERS, ROUTINE
from clc_ros.core.schema import Array, Point, as_point
from clc_ros.importers.bag import Commands
from clc_ros.importers.reflex_log import ReflexLog
from clc_ros.reflex import DroneReflex
from clc_ros.reflex.envelope import Envelope
from clc_ros.tuning.scans import Scans

_NOTABLE = 0.1  # m/s by which a routine cause must change the command to be listed
_JOINED = 0.5  # s; two interventions for one cause that are nearer are one
_LONGEST_PAUSE = 10.0  # s of a silence that are stepped through; every timeout is shorter


@dataclass
class Intervention:
    start_s: float  # From the first odometry.
    end_s: float
    cause: str
    position: Point  # Where it began.
    largest_change: float  # m/s
    least_clearance: float | None  # m from the braking cone to the nearest margin


@dataclass(frozen=True)
class Replay:
    start_stamp: float  # s on the odometry's clock
    duration_s: float
    interventions: list[Intervention]
    least_clearance: float | None
    warnings: list[str]


class _Step(NamedTuple):
    t: float
    cause: str
    position: Array  # The last valid one.
    change: float  # m/s
    clearance: float


class _Health:
    """A log holds no reset, so the release of the emergency stop stands for one."""

    def __init__(self, log: ReflexLog) -> None:
        self._events = deque(log.health())
        self._pressed = self._held = False  # A press lasts for one step at least.
        self._tilts = np.arccos(log.odometry.world_from_body.as_matrix()[:, 2, 2].clip(-1, 1))

    def feed(self, reflex: DroneReflex, t: float, state: int) -> None:
        reflex.set_health(t, tilt=self._tilts[state])
        if self._pressed and not self._held:
            reflex.reset()
            self._pressed = False
        while self._events and self._events[0][0] <= t:
            stamp, name, value = self._events.popleft()
            if name != "emergency_stop":
                reflex.set_health(stamp, **{name: value})
            elif value:
                reflex.emergency_stop()
                self._pressed = self._held = True
            else:
                self._held = False


def replay(bag: ReflexLog, envelope: Envelope, progress: Progress = silent) -> Replay:
    """The drone flies as it did, so each step asks what the reflex would have said just there."""
    start, end = bag.odometry.times[[0, -1]].tolist()
    found: list[Intervention] = []
    latest: dict[str, Intervention] = {}
    least = None
    sources = {name: Scans(bag, envelope, name) for name in envelope.obstacles.sensors}
    for stamp, cause, position, change, clearance in _steps(
        bag, envelope, [*sources.values()], progress
    ):
        t, least = stamp - start, _least(least, clearance)
        if not cause or (cause in ROUTINE | BARRIERS and change < _NOTABLE):
            continue
        if cause not in latest or t - latest[cause].end_s > _JOINED:
            latest[cause] = Intervention(t, t, cause, as_point(position), 0.0, None)
            found.append(latest[cause])
        span = latest[cause]
        span.end_s, span.largest_change = t, max(span.largest_change, change)
        span.least_clearance = _least(span.least_clearance, clearance)
    warnings = [
        f"the log has no {envelope.obstacles.sensors[name].topic}, so its view is taken as clear"
        for name, scans in sources.items()
        if not scans.logged
    ]
    return Replay(start, end - start, found, least, warnings)


def _steps(
    bag: ReflexLog, envelope: Envelope, sources: list[Scans], progress: Progress
) -> Iterator[_Step]:
    odometry, reflex = bag.odometry, DroneReflex(envelope)
    requests, flown = _commands(bag, envelope)
    phases, health = deque(bag.phases()), _Health(bag)
    times = _step_times(
        max(each.begin for each in sources), odometry.times, requests, flown, 1 / envelope.rate
    )
    if len(times) == 0:
        raise bag.error("has no time at which odometry, commands and points overlap")

    position, taken = odometry.positions[np.isfinite(odometry.positions[:, 0])][0], -1
    for done, (t, state) in enumerate(zip(times.tolist(), odometry.latest(times), strict=True), 1):
        for scans in sources:
            scans.feed(reflex, t)
        health.feed(reflex, t, state)
        while phases and phases[0][0] <= t:
            reflex.set_phase(phases.popleft()[1])
        newest = _in_force(requests, t)
        request, taken = requests.velocities[newest] if newest > taken else None, newest
        here, velocity = odometry.positions[state], odometry.velocities[state]
        yaw_rate, age = requests.yaw_rates[newest], t - odometry.times[state]
        decision = reflex.step(t, here, velocity, request, yaw_rate, age)
        index = _in_force(flown, t)
        carried_out = np.nan_to_num(flown.velocities[index]) if index >= 0 else np.zeros(3)
        # The drone carried out the logged command, so the reflex must predict through that one.
        reflex.sent(carried_out)

        # Without a request there is none to change, but the drone may have been told to fly on.
        wanted = carried_out if "command_stale" in decision.causes else decision.requested
        position = here if np.isfinite(here).all() else position
        change = math.dist(wanted, decision.command)
        yield _Step(t, decision.cause, position, change, decision.clearance)
        if done % 500 == 0 or done == len(times):
            progress("Replaying", done, len(times))


def _commands(bag: ReflexLog, envelope: Envelope) -> tuple[Commands, Commands]:
    """What was requested and what was carried out. Without a reflex, one topic is both."""
    asked = bag.require("cmd_vel_in", "cmd_vel")
    requests = bag.commands(asked)
    flown = bag.commands("cmd_vel") if asked != "cmd_vel" and bag.topic("cmd_vel") else requests
    late = abs(requests.ages) > envelope.timeouts.command  # The node refuses these.
    return replace(requests, velocities=np.where(late[:, None], np.nan, requests.velocities)), flown


def _step_times(
    begin: float, states: Array, requests: Commands, flown: Commands, period: float
) -> Array:
    """At each command, as the node steps, and on its timer in between."""
    end = max(states[-1], min(flown.times[-1], states[-1] + _LONGEST_PAUSE))
    events = np.unique(np.concatenate([[begin, end], requests.times, flown.times]))
    events = events[(events >= begin) & (events <= end)]
    timers = [events]
    for index in np.flatnonzero(np.diff(events) > 1.5 * period):
        low, high = events[index : index + 2]
        # Where even the odometry is silent for long, as when a clock is set, nothing changes.
        inside = states[np.searchsorted(states, low) : np.searchsorted(states, high)]
        marks = np.concatenate([[low], inside, [high]])
        breaks = np.flatnonzero(np.diff(marks) > _LONGEST_PAUSE)
        for first, last in zip([0, *breaks + 1], [*breaks, -1], strict=True):
            until = min(marks[last] + _LONGEST_PAUSE, high - period / 2)
            timers.append(np.arange(marks[first] + period, until, period))
    return np.unique(np.concatenate(timers))


def _in_force(commands: Commands, t: float) -> int:
    """The index of the latest command, or -1 before the first."""
    return int(commands.times.searchsorted(t, "right")) - 1


def _least(known: float | None, value: float) -> float | None:
    if not math.isfinite(value):
        return known
    return value if known is None else min(known, value)
