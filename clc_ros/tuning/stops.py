"""The parts of a flight in which the drone was told to brake hard."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.integrate import cumulative_trapezoid

from clc_ros.core.schema import Array
from clc_ros.importers.bag import Commands, Odometry

MIN_SPEED = 0.5  # m/s; from less, noise hides the response
_ABRUPT = 0.5  # s within which the command must fall; after a slower fall, lag and delay look alike
_LONGEST_GAP = 0.25  # s between two samples of odometry
_LONGEST_STOP = 30.0  # s
_LONGEST_DELAY = 1.0  # s, as in the envelope
_SETTLED = 0.1  # The share of the first velocity error that may be left.


@dataclass(frozen=True)
class Stop:
    """A stop, a sharp slowing or a reversal. Its times count from the command to brake."""

    start: float  # s from the start of the log
    times: Array  # (N,)
    positions: Array  # (N, 3)
    velocities: Array  # (N, 3)
    command_times: Array  # (M,) reaching back to what may still be in flight
    commands: Array  # (M, 3)
    direction: Array  # (3,) the unit vector of travel
    speed: float
    settled: int | None  # The sample at which it has slowed as told; None if it never did.


def find_stops(odometry: Odometry, commands: Commands) -> tuple[list[Stop], Counter[str]]:
    """The stops that were recorded well, and the number of others for each reason."""
    stops: list[Stop] = []
    flaws: Counter[str] = Counter()
    for stop in _candidates(odometry, commands):
        if flaw := _flaw(stop):
            flaws[flaw] += 1
        else:
            stops.append(stop)
    return stops, flaws


def _candidates(odometry: Odometry, commands: Commands) -> Iterator[Stop]:
    times = commands.times
    velocities = odometry.velocities[odometry.latest(times)]
    speeds = np.linalg.norm(velocities, axis=1)
    directions = velocities / np.maximum(speeds, 1e-9)[:, None]
    braking = (speeds >= MIN_SPEED) & ((commands.velocities * directions).sum(axis=1) <= speeds / 2)
    braking &= (times > odometry.times[0]) & (times < odometry.times[-1])
    busy_until = -np.inf
    for index in np.flatnonzero(braking[1:] & ~braking[:-1]) + 1:
        # The last of these was in force _ABRUPT ago, however seldom commands are sent.
        since = max(0, int(np.searchsorted(times, times[index] - _ABRUPT, "right")) - 1)
        before = commands.velocities[since:index] @ directions[index]
        steady = np.flatnonzero(before >= 0.85 * speeds[index])
        if times[index] >= busy_until and len(steady):
            stop = _cut(odometry, commands, since + int(steady[-1]) + 1, int(index))
            busy_until = odometry.times[0] + stop.start + stop.times[-1]
            yield stop


def _cut(odometry: Odometry, commands: Commands, onset: int, braking: int) -> Stop:
    """From the command `onset` until the drone has settled, or is told something else."""
    t0 = commands.times[onset]
    first = int(odometry.latest(t0))
    velocity = odometry.velocities[odometry.latest(commands.times[braking])]
    speed = float(np.linalg.norm(velocity))
    direction = velocity / speed

    end = _release(commands, braking, velocity)
    samples = slice(first, int(odometry.latest(end)) + 1)
    in_force = np.searchsorted(commands.times, odometry.times[samples]) - 1
    targets = np.fmin.accumulate(commands.velocities[np.maximum(in_force, braking)] @ direction)
    excess = odometry.velocities[samples] @ direction - targets
    slowed = np.flatnonzero(excess <= _SETTLED * (speed - targets))
    settled = int(slowed[0]) if len(slowed) else None
    if settled:  # As long again shows the tail, which tells the lag from the limit.
        changed = np.flatnonzero(targets[settled:] < targets[settled] - 0.2 * speed)
        tail = changed[0] if len(changed) else settled + 5
        samples = slice(first, min(samples.stop, first + settled + max(1, tail)))
    earliest = max(0, int(np.searchsorted(commands.times, t0 - _LONGEST_DELAY - _LONGEST_GAP)) - 1)
    sent = slice(earliest, int(np.searchsorted(commands.times, odometry.times[samples][-1])) + 1)
    return Stop(
        float(t0 - odometry.times[0]),
        odometry.times[samples] - t0,
        odometry.positions[samples],
        odometry.velocities[samples],
        commands.times[sent] - t0,
        commands.velocities[sent],
        direction,
        speed,
        settled,
    )


def _release(commands: Commands, braking: int, velocity: Array) -> float:
    """When the pilot first eases off or steers, after the command `braking`."""
    speed, limit = np.linalg.norm(velocity), commands.times[braking] + _LONGEST_STOP
    later = commands.velocities[braking : np.searchsorted(commands.times, limit)]
    along = later @ velocity / speed
    aside = later - np.outer(along, velocity / speed)
    released = along > np.fmin.accumulate(along) + 0.2 * speed
    released |= np.linalg.norm(aside - aside[0], axis=1) > 0.2 * speed
    return float(commands.times[braking + np.argmax(released)] if released.any() else limit)


def _flaw(stop: Stop) -> str | None:
    """Only the recording is judged here. Dropping a stop for being poor would flatter the drone."""
    if not all(np.isfinite(each).all() for each in (stop.positions, stop.commands)):
        return "invalid odometry or commands"
    if len(stop.times) < 8:
        return "too few samples of odometry before the next command"
    if np.diff(stop.times).max() > _LONGEST_GAP:
        return f"a gap of over {_LONGEST_GAP} s in the odometry"
    travel = stop.positions - stop.positions[0]
    reckoned = cumulative_trapezoid(stop.velocities, stop.times, axis=0, initial=0)
    mismatch, distance = (np.linalg.norm(v, axis=1).max() for v in (travel - reckoned, travel))
    if mismatch > 0.15 + 0.25 * distance:
        return "a velocity that disagrees with the positions (twist must be in the child frame)"
    return None
