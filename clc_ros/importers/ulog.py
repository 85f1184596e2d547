"""The flight and the events in a PX4 ULog. Times are seconds since the autopilot started."""

import hashlib
import math
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from clc_ros.core.episode import XYZ
from clc_ros.core.errors import InputError
from clc_ros.core.incident import Event
from clc_ros.events.monitor import Monitor
from clc_ros.importers.log import Log, Options
from clc_ros.importers.trail import FARTHEST, Trail
from clc_ros.importers.ulog_blocks import blocks

_ARMED = 2
_AUTOMATIC = (3, 5, 14, 18)  # nav_state: mission, return, offboard, land
_MANUAL = (0, 1, 2, 10, 15)  # manual, altitude, position, acro, stabilised
_FAILSAFE = re.compile(r"failsafe (activated|enabled)", re.IGNORECASE)
_FIELDS = re.compile(
    r"v?[xyz]|eph|(v_)?(xy|z)_(valid|reset_counter)|control\[\d+\]|remaining|connected"
    r"|(arming|nav)_state|failsafe|failure_detector_status|filter_fault_flags|manual_lockdown|kill"
)
_STRAY = 3600e6  # µs after the other topics' last time, beyond which a time is damage

Row = dict[str, Any]


def read_ulog(path: Path, options: Options) -> Log:
    log, flight = Log(), _Flight(Monitor(options.rules))
    last, dropouts = 0.0, []
    for block in blocks(path, log, options.progress):
        ends = [
            float(each.data["timestamp"][-1])
            for each in block.data_list
            if "timestamp" in each.data
        ]
        if not ends:
            continue
        latest = float(np.median(ends)) + _STRAY
        for t, read, row in sorted(flight.samples(block, latest), key=lambda each: each[0]):
            read(t, row)
        tagged = (each for group in block.logged_messages_tagged.values() for each in group)
        for each in (*block.logged_messages, *tagged):
            flight.text(each.timestamp / 1e6, each.message)
        dropouts += [(max(each.timestamp, last) / 1e6, each.duration) for each in block.dropouts]
        last = max(last, *(end for end in ends if end < latest))
        log.duration = max(last - block.start_timestamp, 0) / 1e6
    if not last:
        raise InputError(f"{path}: ends before its first sample")
    flight.finish(log)
    if dropouts:
        lost = sum(milliseconds for _, milliseconds in dropouts)
        log.warnings.append(f"the logger had {len(dropouts)} dropouts, of {lost} ms in all")
    log.events += [
        Event(t, "log_dropout", "low", False, {"lasted": ms / 1e3}) for t, ms in dropouts
    ]
    with path.open("rb") as file:
        log.key = hashlib.file_digest(file, "sha256").hexdigest()
    return log


class _Flight:
    """Takes the samples of the topics that matter, in order of time."""

    def __init__(self, monitor: Monitor) -> None:
        self._monitor, self._trail = monitor, Trail(XYZ)
        self._readers: dict[str, Callable[[float, Row], None]] = {
            "vehicle_local_position": self._position,
            "vehicle_status": self._status,
            "estimator_status": self._estimator,
            "actuator_motors": lambda t, row: monitor.actuators(t, row.values()),
            "actuator_armed": self._kill_switch,
            "battery_status": self._battery,
            "vehicle_gps_position": lambda t, _: monitor.heard("gps", t),
            "distance_sensor": lambda t, _: monitor.heard("distance_sensor", t),
        }
        self._armed, self._mode = False, -1
        self._last, self._invalid, self._breaks, self._was_valid = -math.inf, 0, 0, False
        self._flags_down: set[str] = set()

    def samples(self, block: Any, latest: float) -> Iterator[tuple[float, Any, Row]]:
        for topic in block.data_list:
            if topic.name in self._readers and topic.multi_id == 0 and "timestamp" in topic.data:
                names = list(filter(_FIELDS.fullmatch, topic.data))
                columns = (topic.data[name].tolist() for name in ("timestamp", *names))
                for stamp, *values in zip(*columns, strict=True):
                    if stamp < latest:
                        row = dict(zip(names, values, strict=True))
                        yield stamp / 1e6, self._readers[topic.name], row

    def text(self, t: float, message: str) -> None:
        """A failsafe that is brief, or that only warns, is announced but sets no flag."""
        if _FAILSAFE.search(message) and (rule := self._monitor.rules.get("failsafe")):
            event = Event(t, "failsafe", rule.severity, rule.trigger, {"text": message.strip()})
            self._monitor.events.append(event)

    def finish(self, log: Log) -> None:
        self._trail.finish(log)
        log.events, log.recoveries = self._monitor.events, self._monitor.recoveries
        flags = " or ".join(sorted(self._flags_down)) or "a finite value"
        if self._trail.pieces and self._invalid:
            log.warnings.append(f"{self._invalid} positions without {flags} were left out")
        elif self._invalid:
            log.warnings.append(f"holds no motion: the position is never valid; it lacks {flags}")
        elif not self._trail.pieces:
            log.warnings.append("holds no motion: vehicle_local_position was not logged")
        if len(log.tracks) > 1:
            log.warnings.append("it was split where the position was lost or reset; no jump counts")
        if self._armed and not log.partial:
            log.lacks("the log ends while the vehicle is armed, so it may be cut off")

    def _position(self, t: float, row: Row) -> None:
        if t <= self._last:
            return
        self._last = t
        self._monitor.heard("position", t)
        position = _east_north_up(row, "")
        down = [flag for flag in ("xy_valid", "z_valid") if not row.get(flag, True)]
        valid = not down and sum(map(abs, position)) < FARTHEST
        if valid or (self._was_valid and self._armed):
            self._monitor.signal("estimator_failure", t, int(not valid), "position_invalid")
        self._breaks += valid and not self._was_valid
        self._was_valid = valid
        if not valid:
            self._invalid += 1
            self._flags_down.update(down)
            return
        # The step at a reset of the estimator was not flown.
        piece = self._breaks, row.get("xy_reset_counter"), row.get("z_reset_counter")
        self._trail.add(piece, (t, *position))
        has_velocity = row.get("v_xy_valid") and row.get("v_z_valid")
        velocity = np.array(_east_north_up(row, "v")) if has_velocity else None
        if self._armed or self._mode < 0:  # An estimator that settles on the ground is no news.
            self._monitor.motion(t, np.array(position), velocity, None, row.get("eph"))

    def _status(self, t: float, row: Row) -> None:
        self._armed, mode = row.get("arming_state") == _ARMED, row.get("nav_state", 0)
        took_over = self._armed and self._mode in _AUTOMATIC and mode in _MANUAL
        self._mode = mode
        self._monitor.signal("human_override", t, int(took_over), "mode")
        self._monitor.signal("failsafe", t, self._armed * row.get("failsafe", 0))
        failures = self._armed * row.get("failure_detector_status", 0)
        self._monitor.signal("vehicle_failure", t, failures, "failure_detector_status")

    def _estimator(self, t: float, row: Row) -> None:
        faults = row.get("filter_fault_flags")
        self._monitor.signal("estimator_failure", t, faults, "filter_fault_flags")

    def _kill_switch(self, t: float, row: Row) -> None:
        killed = int(self._armed and bool(row.get("kill") or row.get("manual_lockdown")))
        self._monitor.signal("human_override", t, killed, "kill_switch")

    def _battery(self, t: float, row: Row) -> None:
        if row.get("connected", True) and row.get("remaining", -1) >= 0:
            self._monitor.signal("battery_low", t, row["remaining"])


def _east_north_up(row: Row, prefix: str) -> tuple[float, float, float]:
    north, east, down = (row.get(prefix + axis, math.nan) for axis in XYZ)
    return east, north, -down
