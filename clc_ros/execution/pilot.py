"""What following means beyond position for a drone: its heading, and the ground."""

import math

import numpy as np

from clc_ros.core.plan import Segment
from clc_ros.core.robot import Command, State
from clc_ros.core.rules import FlightRules
from clc_ros.core.schema import Array
from clc_ros.execution.follower import Follower, at_most

_TOUCHDOWN_SPEED = 0.35  # m/s
_TOUCHDOWN_TIME = 0.4  # s
_SETTLED_SPEED = 0.12  # m/s
_SMOOTHING = 0.1  # s, over which a velocity's noise averages out
_CREEP = 0.03  # m/s
_ON_COURSE = 0.15  # rad
_OVERHEAD = 1.0  # m from a point, within which it has no direction


class Pilot(Follower):
    def __init__(self, segment: Segment, rules: FlightRules, t: float) -> None:
        super().__init__(segment, rules.tracking, t)
        self._rules = rules
        self._grounded_for = self._climb = 0.0
        self._course = _first_course(segment, rules)  # To turn to before setting off.

    def step(self, state: State, stopped: bool) -> Command:
        dt, move, rules = self._elapsed(state), self.move, self._rules
        if self._course is not None:
            if abs(math.remainder(self._course - state.yaw, math.tau)) > _ON_COURSE:
                self.stalled_for += dt
                hold = holding_velocity(move.start, state, rules)
                return Command(hold, self._turn(state, self._course), move.phase)
            self._course = None

        velocity, ahead = self._track(state, stopped, dt)
        if move.phase == "landing":
            at_end = self.progress == 1.0
            velocity[2] = min(velocity[2], -_TOUCHDOWN_SPEED) if at_end else velocity[2]
            self._climb += (state.velocity[2] - self._climb) * dt / (_SMOOTHING + dt)
            resting = abs(self._climb) < _SETTLED_SPEED and on_ground(state, move.goal[2], rules)
            settled = at_end and resting and not stopped
            self._grounded_for = self._grounded_for + dt if settled else 0.0
            # One that is still in the air may take its lag to show that it sinks.
            self.done = self._grounded_for >= max(_TOUCHDOWN_TIME, rules.lag)
        elif move.still:
            velocity = velocity * (state.position[2] > rules.fence.min[2])
        self.done = self.done and self._faces_its_way(state)
        # One that only sees ahead must also look where it creeps, and where it is held back from.
        course = ahead if rules.sees_sideways or self.error < self._tracking.leash[0] else velocity
        return Command(velocity, self._yaw_rate(state, course), move.phase)

    def _faces_its_way(self, state: State) -> bool:
        heading = self.move.heading
        if isinstance(heading, str):
            return True
        if isinstance(heading, np.ndarray):
            if math.dist(heading[:2], state.position[:2]) < _OVERHEAD:
                return True
            heading = math.atan2(heading[1] - state.position[1], heading[0] - state.position[0])
        return abs(math.remainder(heading - state.yaw, math.tau)) <= _ON_COURSE

    def _yaw_rate(self, state: State, velocity: Array) -> float:
        heading = self.move.heading
        if isinstance(heading, str):
            least = self._tracking.at_rest if self._rules.sees_sideways else _CREEP
            if heading == "keep" or math.hypot(velocity[0], velocity[1]) < least:
                return 0.0
            heading = math.atan2(velocity[1], velocity[0])
        elif isinstance(heading, np.ndarray):
            toward = heading - state.position - self._tracking.lead * state.velocity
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


def holding_velocity(anchor: Array, state: State, rules: FlightRules) -> Array:
    """What keeps a drone at a point, gently."""
    return at_most(anchor - state.position, rules.tracking.leash[0]) * (0.5 / rules.lag)


def on_ground(state: State, ground: float, rules: FlightRules) -> bool:
    """Low enough to be standing, and slower than a touchdown. One noisy state shows no more."""
    low = state.position[2] - ground < rules.body
    return bool(low and abs(state.velocity[2]) < _TOUCHDOWN_SPEED)
