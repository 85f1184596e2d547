"""Physical bounds that hold for every stop in a log, with an allowance."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from clc_ros.core.progress import Progress, silent
from clc_ros.importers.bag import Bag, Odometry
from clc_ros.reflex.envelope import Vehicle
from clc_ros.tuning.response import Fit, Response, fit_stop, peak_acceleration, travel
from clc_ros.tuning.stops import MIN_SPEED, Stop, find_stops

ALLOWANCE = 1.2  # Each bound lies this factor beyond the worst that was measured.
_DRIFT_ALLOWANCE = 0.05  # m/m more, since straight stops in calm air show next to none
_MIN_STOPS = 3
_NEAR_TOP_SPEED = 0.8
_TRACKING_ERROR = 0.1  # m/s


@dataclass(frozen=True)
class Identified:
    """`measured` and `bounds` have the keys of the envelope's `vehicle`."""

    measured: dict[str, float]
    bounds: dict[str, float]
    fits: list[Fit]
    warnings: list[str]


def identify(bag: Bag, base: Vehicle, progress: Progress = silent) -> Identified:
    """Raises InputError, saying what is lacking, unless the log supports every bound."""
    odometry = bag.odometry
    stops, flaws = find_stops(odometry, bag.commands(bag.require("cmd_vel", "cmd_vel_in")))
    whole = [stop for stop in stops if stop.settled]
    if len(whole) < _MIN_STOPS:
        raise bag.error(_too_few(odometry, len(whole), len(stops) - len(whole), flaws))
    fits = []
    for stop in whole:
        fits.append(fit_stop(stop))
        progress("Fitting stops", len(fits), len(whole))
    measured = _extremes(fits, odometry, base)
    if not any(fit.saturated for fit in fits) and not _near_top_speed(fits, base):
        raise bag.error(_never_saturated(fits, measured["braking"], base))

    bounds = _with_allowance(measured, fits, float(np.median(np.diff(odometry.times))), base)
    warnings = [f"left out {count} stop(s) with {flaw}" for flaw, count in flaws.items()]
    factor = _widening(bag, bounds, stops, fits, base.position_error / 2 + 0.01)
    if factor > 1:
        bounds["response_time"] *= factor
        bounds["braking"] /= factor
        warnings.append(f"braking and response_time are {factor - 1:.0%} wider to hold every stop")
    return Identified(measured, _rounded(bounds), fits, warnings + _gaps(fits, base))


def _widening(
    bag: Bag, bounds: dict[str, float], stops: list[Stop], fits: list[Fit], noise: float
) -> float:
    """By how much braking and lag must widen until no stop is longer by over `noise` metres.

    A fit is a mean over its stop, but it is the distance that keeps the margin. So the distance
    has the last word, for the stops that were cut short too.
    """
    lag, braking, delay = bounds["response_time"], bounds["braking"], bounds["command_delay"]
    for factor in np.geomspace(1, 2, 15).tolist():
        wider = Response(lag * factor, braking / factor, delay)
        overrun, start = max((_overrun(stop, wider, fits), stop.start) for stop in stops)
        if overrun <= noise:
            return float(factor)
    raise bag.error(
        f"at {start:.1f} s: the drone ran {overrun:.2f} m beyond twice the bounds of its other "
        "stops, so it was not following these commands"
    )


def _at_limit(fits: list[Fit]) -> list[Fit]:
    """The stops that show the limit of the brakes.

    A slow stop is over before the drone has tilted fully, which looks like a lower limit. A much
    faster stop in the same direction shows the true one.
    """
    saturated = [fit for fit in fits if fit.saturated]
    return [
        fit
        for fit in saturated
        if not any(
            other.stop.speed > 1.5 * fit.stop.speed
            and other.stop.direction @ fit.stop.direction > 0.8
            for other in saturated
        )
    ]


def _extremes(fits: list[Fit], odometry: Odometry, base: Vehicle) -> dict[str, float]:
    responses = [fit.response for fit in fits]
    hardest = max(each.acceleration for each in responses)
    limits = [fit.response.acceleration for fit in _at_limit(fits)]
    return {
        "braking": min(limits, default=hardest),
        "response_time": max(each.lag for each in responses),
        "command_delay": max(each.delay for each in responses),
        "drift": max(_drift(fit, base.position_error / 2) for fit in fits),
        "min_response_time": min(each.lag for each in responses),
        "max_acceleration": max(
            hardest, peak_acceleration(odometry.times, odometry.velocities, 0.3)
        ),
    }


def _with_allowance(
    measured: dict[str, float], fits: list[Fit], period: float, base: Vehicle
) -> dict[str, float]:
    """`period` is the odometry's, which limits how finely the delay can be seen."""
    most = measured["max_acceleration"] * ALLOWANCE
    if not any(fit.saturated for fit in fits):
        most *= 2  # A reversal asks for twice as much as a stop.
    if _untested(fits):
        most = max(most, base.max_acceleration)
    return {
        "braking": min(measured["braking"] / ALLOWANCE, 50.0),
        "response_time": max(measured["response_time"] * ALLOWANCE, 0.02),
        "command_delay": measured["command_delay"] * ALLOWANCE + period / 2,
        "drift": measured["drift"] * ALLOWANCE + _DRIFT_ALLOWANCE,
        "min_response_time": max(measured["min_response_time"] / ALLOWANCE, 0.01),
        "max_acceleration": min(most, 100.0),
    }


def _rounded(bounds: dict[str, float]) -> dict[str, float]:
    """To two decimals, each toward its safe side."""
    lower = ("braking", "min_response_time")
    return {
        name: (math.floor if name in lower else math.ceil)(round(100 * value, 6)) / 100
        for name, value in bounds.items()
    }


def _drift(fit: Fit, noise: float) -> float:
    """Metres aside of the model's path for each metre flown, beyond `noise` metres."""
    stop, span = fit.stop, slice((fit.stop.settled or 0) + 1)
    flown = (stop.positions - stop.positions[0])[span]
    off = flown - travel(stop, fit.response, fit.velocity)[span]
    aside = np.linalg.norm(off - np.outer(off @ stop.direction, stop.direction), axis=1)
    distance = np.cumsum(np.abs(np.diff(flown @ stop.direction, prepend=0.0)))
    # In the first part of a stop the ratio is one of two small and noisy lengths.
    return float(max(0.0, ((aside - noise) / np.maximum(distance, distance[-1] / 2)).max()))


def _overrun(stop: Stop, response: Response, fits: list[Fit]) -> float:
    """Metres by which the drone went further than a vehicle with this response would."""
    velocity = next((fit.velocity for fit in fits if fit.stop is stop), stop.velocities[0])
    flown = (stop.positions - stop.positions[0]) @ stop.direction
    allowed = travel(stop, response, velocity) @ stop.direction
    span = slice((stop.settled or len(flown)) + 1)
    return float(flown[span].max() - allowed[span].max())


def _near_top_speed(fits: list[Fit], base: Vehicle) -> bool:
    return max(fit.stop.speed for fit in fits) >= _NEAR_TOP_SPEED * base.max_speed


def _untested(fits: list[Fit]) -> list[str]:
    """The directions of travel in which no stop reached the limit."""
    names = ("east", "north", "up", "west", "south", "down")
    tested = np.array([fit.stop.direction for fit in fits if fit.saturated]).reshape(-1, 3)
    axes = np.vstack([np.eye(3), -np.eye(3)])
    return [name for name, axis in zip(names, axes, strict=True) if not any(tested @ axis > 0.6)]


def _gaps(fits: list[Fit], base: Vehicle) -> list[str]:
    """What the bounds assume that the log does not show."""
    gaps = []
    if not any(fit.saturated for fit in fits):
        gaps.append("the brakes never reached their limit, so braking is only what was seen")
    elif untested := _untested(fits):
        gaps.append(
            f"no stop reached the braking limit while flying {', '.join(untested)}; "
            "the bounds assume that the drone brakes no worse that way"
        )
    if not _near_top_speed(fits, base):
        gaps.append(
            f"the fastest stop was from {max(fit.stop.speed for fit in fits):.1f} m/s, but "
            f"vehicle.max_speed is {base.max_speed:g} m/s; lower it, or record faster stops"
        )
    if (error := max(fit.tracking_error for fit in fits)) > _TRACKING_ERROR:
        gaps.append(
            f"the drone still moved {error:.2f} m/s off its command after a stop; "
            "vehicle.position_error must allow for that"
        )
    return gaps


def _too_few(odometry: Odometry, whole: int, cut_short: int, flaws: Counter[str]) -> str:
    top = np.nanmax(np.linalg.norm(odometry.velocities, axis=1))
    notes = [f"{count} more had {flaw}" for flaw, count in flaws.items()]
    if cut_short:
        notes.append(f"{cut_short} more ended before the drone had slowed as told")
    if top < MIN_SPEED:
        notes.append(f"the drone never flew faster than {top:.2f} m/s")
    return (
        f"holds too little braking: {whole} whole stop(s), and {_MIN_STOPS} are needed"
        f"{''.join(f'; {note}' for note in notes)}. "
        "Fly at full speed, command zero at once, and hold that until the drone is at rest"
    )


def _never_saturated(fits: list[Fit], seen: float, base: Vehicle) -> str:
    top = max(fit.stop.speed for fit in fits)
    return (
        f"holds too little braking: no stop reached the limit of the brakes. The fastest was from "
        f"{top:.1f} m/s and showed {seen:.1f} m/s². Record stops from vehicle.max_speed, "
        f"{base.max_speed:g} m/s, or lower that to {top:.1f}"
    )
