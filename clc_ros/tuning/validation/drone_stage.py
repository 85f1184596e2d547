"""Where a drone's scenario is flown, and the lengths and times that it is scaled by."""

import math
from dataclasses import dataclass

import numpy as np

from clc_ros.core.geofence import Geofence
from clc_ros.core.schema import Array
from clc_ros.reflex.envelope import Envelope, Hover
from clc_ros.reflex.sensors import Sensor
from clc_ros.sim.simulator import PERIOD, steps_per_scan
from clc_ros.tuning.validation.harness import Frame, UnstagedError, watchdog_timeout

_CANDIDATES = 400
_OPEN = 1e4  # m to each side of the fence that stands in for the user's


@dataclass(frozen=True)
class Course:
    envelope: Envelope
    frame: Frame
    speed: float  # The most that the envelope allows here.
    ahead: float  # To the fence.

    @property
    def yaw(self) -> float:
        """With which the furthest-seeing sensor looks along the way."""
        sensor = _forward(self.envelope)
        return self.frame.heading - (sensor.mount.rpy[2] if sensor else 0.0)

    def scales(self) -> dict[str, float]:
        envelope, speed = self.envelope, self.speed
        vehicle, obstacles = envelope.vehicle, envelope.obstacles
        stop_time = _time_to_change(envelope, speed)
        return {
            "top_speed": speed,
            "free_speed": envelope.free_speed,
            "radius": vehicle.radius,
            "margin": obstacles.margin,
            "berth": _berth(envelope),
            "run_up": _run_up(envelope, speed),
            "stop": envelope.stopping_distance(speed),
            "stop_time": stop_time,
            "sight": _sight(envelope, speed),
            "ahead": self.ahead,
            "watchdog": watchdog_timeout(envelope.rate),
            "rest": 0.1 + vehicle.wind_drift,
            "scan_period": steps_per_scan(envelope) * PERIOD,
            "sensor_timeout": min(each.timeout for each in obstacles.sensors.values()),
            "patience": 20 + 10 * stop_time,
        }


def in_the_open(envelope: Envelope, rng: np.random.Generator) -> Course:
    """Without the user's fence, which would slow the drone before an obstacle had to."""
    speed, ground = _level_speed(envelope), envelope.column.ground
    height = 1.0 + 2 * _berth(envelope) + _width(envelope, speed)
    fence = Geofence(min=(-_OPEN, -_OPEN, ground + 0.5), max=(_OPEN, _OPEN, ground + _OPEN))
    frame = Frame(np.array([0.0, 0.0, ground + height]), rng.uniform(-math.pi, math.pi))
    opened = envelope.model_copy(update={"geofence": fence, "hover": Hover()})
    return Course(opened, frame, speed, _OPEN)


def at_the_fence(envelope: Envelope, rng: np.random.Generator, upward: bool = False) -> Course:
    """Among random straight runs inside the user's fence, one that allows the most speed."""
    fence, top = envelope.geofence, envelope.free_speed if upward else _level_speed(envelope)
    berth, floor = _berth(envelope), envelope.column.ground + _berth(envelope)
    longest = 1.2 * (_run_up(envelope, top) + _sight(envelope, top))
    along = np.linspace(0, longest, 200)
    speeds = np.linspace(top, 0, 50, endpoint=False).tolist()
    needs = np.array(
        [
            (
                _run_up(envelope, s) + _sight(envelope, s) - berth,
                _width(envelope, s) + _slack(envelope),
            )
            for s in speeds
        ]
    )
    best: Course | None = None
    points = rng.uniform(fence.min, fence.max, (_CANDIDATES, 3))
    for point in points[fence.room(points) > 0]:
        heading = rng.uniform(-math.pi, math.pi)
        way = np.array([0.0, 0.0, 1.0] if upward else [math.cos(heading), math.sin(heading), 0.0])
        # Back from where this line meets the fence, as far as there is room.
        line = _exit(fence, point, way) - along[:, None] * way
        room = np.minimum(fence.room(line), line[:, 2] - floor)
        room[1 + np.argmax(np.append(room[1:], 0) <= 0) :] = 0
        start = max(np.flatnonzero(room > _slack(envelope)), default=0)
        fits = (needs <= (along[start], room[start // 2 : start + 1].mean())).all(axis=1)
        if fits.any() and (best is None or speeds[fits.argmax()] > best.speed):
            frame = Frame(line[start], heading)
            best = Course(envelope, frame, speeds[fits.argmax()], float(along[start]))
            if best.speed == top:
                break
    if best is None:
        raise UnstagedError("the fence leaves no room for a run at it", needed=True)
    return best


def _exit(fence: Geofence, point: Array, way: Array) -> Array:
    """The last point of a ray before it first leaves the fence."""
    length = 1.01 * math.dist(fence.min, fence.max)
    for _ in range(3):
        line = point + np.linspace(0, length, 200)[:, None] * way
        point, length = line[np.argmax(fence.room(line) <= 0) - 1], 1.01 * length / 199
    return point


def _forward(envelope: Envelope) -> Sensor | None:
    level = (s for s in envelope.obstacles.sensors.values() if s.faces(s.mount.rpy[2], 0.0))
    return max(level, key=lambda each: each.range, default=None)


def _level_speed(envelope: Envelope) -> float:
    """With only the sensor that looks ahead, or else into what none has seen."""
    if (sensor := _forward(envelope)) is None:
        return envelope.free_speed
    alone = envelope.obstacles.model_copy(update={"sources": {"ahead": sensor}})
    return max(envelope.free_speed, envelope.model_copy(update={"obstacles": alone}).top_speed)


def _berth(envelope: Envelope) -> float:
    """What the reflex keeps between the centre of a drone at rest and a point."""
    rules = envelope.flight_rules()
    return rules.body + rules.slack


def _slack(envelope: Envelope) -> float:
    """And the same, without wind, from the fence."""
    return envelope.vehicle.position_error + 0.15


def _time_to_change(envelope: Envelope, speed: float) -> float:
    """From rest to within a few percent of this speed, or back."""
    vehicle = envelope.vehicle
    return vehicle.command_delay + speed / vehicle.braking + 3 * vehicle.response_time


def _run_up(envelope: Envelope, speed: float) -> float:
    return speed * _time_to_change(envelope, speed) - envelope.stopping_distance(speed)


def _creep(envelope: Envelope, speed: float) -> float:
    closing = envelope.vehicle.wind_drift + envelope.obstacles.speed
    return closing * _time_to_change(envelope, speed)


def _width(envelope: Envelope, speed: float) -> float:
    return envelope.vehicle.drift * envelope.stopping_distance(speed) + _creep(envelope, speed)


def _sight(envelope: Envelope, speed: float) -> float:
    """From the centre to the nearest obstacle for which the envelope promises a stop."""
    return envelope.stopping_distance(speed) + _width(envelope, speed) + _berth(envelope)
