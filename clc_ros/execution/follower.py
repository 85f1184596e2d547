import math

import numpy as np

from clc_ros.core.plan import Segment
from clc_ros.core.robot import Command, State
from clc_ros.core.rules import FlightRules
from clc_ros.core.schema import Array

_LEASH = (0.6, 1.0)  # m of error at which the reference begins to slow, and at which it waits
_ARRIVED = 0.2  # m
_AT_REST = 0.3  # m/s
_TOUCHDOWN_SPEED = 0.35  # m/s
_TOUCHDOWN_TIME = 0.4  # s
_VELOCITY_GAIN = 0.4
_ON_COURSE = 0.15  # rad


class Follower:
    """Tracks one segment. Its reference waits for the robot, so a stop does not leave it behind."""

    def __init__(self, segment: Segment, rules: FlightRules, t: float) -> None:
        self.move, self._trajectory, self._rules = segment.move, segment.trajectory, rules
        # Sending the velocity this early makes up for the lag of a typical vehicle.
        self._lead = 0.7 * rules.lag
        self._clock = -self._lead
        self._pace = 1.0
        self._last = t
        self._grounded_for = 0.0
        self._course = _first_course(segment, rules)  # To turn to before setting off.
        self.began = self.ended = t  # When the reference left its start and reached its goal.
        self.stalled_for = 0.0
        self.worst_error = 0.0
        self.done = False

    @property
    def progress(self) -> float:
        return min(max(self._clock / self._trajectory.duration, 0.0), 1.0)

    def step(self, state: State, stopped: bool) -> Command:
        """`stopped`: the reflex is not following commands."""
        dt = min(max(state.t - self._last, 0.0), 0.2)
        self._last = state.t
        if self._course is not None:
            if abs(math.remainder(self._course - state.yaw, math.tau)) > _ON_COURSE:
                self.stalled_for += dt
                hold = _at_most(self.move.start - state.position, _LEASH[0]) * (
                    0.5 / self._rules.lag
                )
                return Command(hold, self._turn(state, self._course), self.move.phase)
            self._course = None
        self._advance(state, stopped, dt)

        trajectory, lag = self._trajectory, self._rules.lag
        error = trajectory.position(self._clock) - state.position
        self.worst_error = max(self.worst_error, math.hypot(*error))
        ahead = self._pace * trajectory.velocity(self._clock + self._pace * self._lead)
        slip = self._pace * trajectory.velocity(self._clock) - state.velocity
        velocity = ahead + _VELOCITY_GAIN * slip + _at_most(error, _LEASH[1]) * (0.75 / lag)

        at_end = self._clock >= trajectory.duration
        if self.move.phase == "landing":
            velocity[2] = min(velocity[2], -_TOUCHDOWN_SPEED) if at_end else velocity[2]
            settled = at_end and not stopped and on_ground(state, self.move.goal[2], self._rules)
            self._grounded_for = self._grounded_for + dt if settled else 0.0
            self.done = self._grounded_for >= _TOUCHDOWN_TIME
        elif self.move.kind == "wait":
            velocity, self.done = velocity * (state.position[2] > self._rules.fence.min[2]), at_end
        else:
            near = math.hypot(*error) < _ARRIVED
            self.done = at_end and near and math.hypot(*state.velocity) < _AT_REST
        return Command(velocity, self._yaw_rate(state, ahead), self.move.phase)

    def _advance(self, state: State, stopped: bool, dt: float) -> None:
        trajectory = self._trajectory
        behind = trajectory.position(self._clock) - state.position
        slack = (_LEASH[1] - math.hypot(*behind)) / (_LEASH[1] - _LEASH[0])
        recovery = dt * self._rules.acceleration / self._rules.speed
        self._pace = 0.0 if stopped else max(0.0, min(1.0, slack, self._pace + recovery))
        # While braking, the robot runs ahead. The reference follows, so that it need not fly back.
        overrun = self._pace < 1.0 and float(behind @ trajectory.velocity(self._clock)) < 0
        rate = 1.0 if overrun else self._pace
        running = self._clock < trajectory.duration
        self.stalled_for = 0.0 if running and rate > 0.2 else self.stalled_for + dt
        if self._clock <= 0:
            self.began = state.t
        if running:
            self.ended = state.t
        self._clock += rate * dt

    def _yaw_rate(self, state: State, velocity: Array) -> float:
        heading = self.move.heading
        if isinstance(heading, str):
            if heading == "keep" or math.hypot(velocity[0], velocity[1]) < _AT_REST:
                return 0.0
            heading = math.atan2(velocity[1], velocity[0])
        elif isinstance(heading, np.ndarray):
            toward = heading - state.position - self._lead * state.velocity
            heading = math.atan2(toward[1], toward[0])
        return self._turn(state, heading)

    def _turn(self, state: State, heading: float) -> float:
        rate = math.remainder(heading - state.yaw, math.tau) / self._rules.lag
        return min(max(rate, -self._rules.yaw_rate), self._rules.yaw_rate)


def _first_course(segment: Segment, rules: FlightRules) -> float | None:
    """A drone that only sees ahead looks where it is going before it goes fast."""
    if rules.sees_sideways or segment.move.speed <= rules.unseen_speed:
        return None
    offsets = segment.trajectory.positions[:, :2] - segment.move.start[:2]
    away = offsets[np.hypot(*offsets.T) > 0.5]
    return math.atan2(away[0, 1], away[0, 0]) if len(away) else None


def on_ground(state: State, ground: float, rules: FlightRules) -> bool:
    """Low enough to be standing, and neither sinking nor rising."""
    return bool(state.position[2] - ground < rules.body and abs(state.velocity[2]) < 0.12)


def _at_most(vector: Array, length: float) -> Array:
    return vector * (length / max(length, math.hypot(*vector)))
