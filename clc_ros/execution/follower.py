import math

from clc_ros.core.plan import Segment
from clc_ros.core.robot import Command, State
from clc_ros.core.rules import Tracking
from clc_ros.core.schema import Array

_LONGEST_STEP = 0.2  # s of the reference, however long no state came
_FIRST_STEP = 0.025  # A decision may have delayed the first command, and the robot still stands.


class Follower:
    """Tracks one segment. Its reference waits for the robot, so a stop does not leave it behind."""

    def __init__(self, segment: Segment, tracking: Tracking, t: float) -> None:
        self.move, self._trajectory, self._tracking = segment.move, segment.trajectory, tracking
        self._clock = -tracking.lead
        self._pace = 1.0
        self._first = self._last = t
        self.began = self.ended = t  # When the reference left its start and reached its goal.
        self.stalled_for = 0.0
        self.error = self.worst_error = 0.0
        self._squares, self._ticks = 0.0, 0
        self.done = False

    @property
    def progress(self) -> float:
        return min(max(self._clock / self._trajectory.duration, 0.0), 1.0)

    @property
    def mean_error(self) -> float:
        """The root mean square."""
        return math.sqrt(self._squares / max(self._ticks, 1))

    def step(self, state: State, stopped: bool) -> Command:
        """`stopped`: the reflex is not following commands."""
        velocity, _ = self._track(state, stopped, self._elapsed(state))
        return Command(velocity, tool=self.move.tool)

    def _elapsed(self, state: State) -> float:
        longest = _FIRST_STEP if self._last == self._first else _LONGEST_STEP
        dt, self._last = min(max(state.t - self._last, 0.0), longest), state.t
        return dt

    def _track(self, state: State, stopped: bool, dt: float) -> tuple[Array, Array]:
        """The velocity to command, and the part of it that is the reference's own."""
        self._advance(state, stopped, dt)
        trajectory, tracking = self._trajectory, self._tracking
        error = trajectory.position(self._clock) - state.position
        self.error = math.hypot(*error)
        self.worst_error = max(self.worst_error, self.error)
        self._squares, self._ticks = self._squares + self.error**2, self._ticks + 1
        ahead = self._pace * trajectory.velocity(self._clock + self._pace * tracking.lead)
        slip = self._pace * trajectory.velocity(self._clock) - state.velocity
        self.done = self._clock >= trajectory.duration and (
            self.move.still
            or (self.error < tracking.arrived and math.hypot(*state.velocity) < tracking.at_rest)
        )
        correction = tracking.damping * slip + tracking.gain * at_most(error, tracking.leash[1])
        return ahead + correction, ahead

    def _advance(self, state: State, stopped: bool, dt: float) -> None:
        trajectory, (slows, waits) = self._trajectory, self._tracking.leash
        behind = trajectory.position(self._clock) - state.position
        slack = (waits - math.hypot(*behind)) / (waits - slows)
        recovered = self._pace + dt * self._tracking.recovery
        self._pace = 0.0 if stopped else max(0.0, min(1.0, slack, recovered))
        # While braking, the robot runs ahead. The reference follows, so that it need not go back.
        overrun = self._pace < 1.0 and float(behind @ trajectory.velocity(self._clock)) < 0
        rate = 1.0 if overrun else self._pace
        running = self._clock < trajectory.duration
        self.stalled_for = 0.0 if running and rate > 0.2 else self.stalled_for + dt
        if self._clock <= 0:
            self.began = state.t
        if running:
            self.ended = state.t
        self._clock += rate * dt


def at_most(vector: Array, length: float) -> Array:
    return vector * (length / max(length, math.hypot(*vector)))
