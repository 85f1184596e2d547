"""The drone's faults, with their defaults. No action cuts the motors."""

from clc_ros.reflex.failsafes import failsafe, failsafes_model
from clc_ros.reflex.quantity import quantity

_STOP = ("stop",)  # Without a state there is nothing to land by.
_STOP_OR_LAND = ("stop", "land")
_ANY = ("stop", "land", "filter")

DroneFailsafes = failsafes_model(
    emergency_stop=failsafe("`emergency_stop` was true", _STOP_OR_LAND, "reset"),
    clock=failsafe("Time ran backward or stood still, or a stamp lies in the future", _STOP),
    state_invalid=failsafe("The state is not finite", _STOP),
    state_stale=failsafe("The state is older than `timeouts.state`", _STOP),
    battery_critical=failsafe(
        "The battery is nearly empty",
        ("land", "stop", "filter"),
        "reset",
        limit=quantity("", 0, 1, "The share of charge", 0.1),
    ),
    position_jump=failsafe(
        "The position moved in a way that the velocity does not explain",
        _ANY,
        hysteresis=1.0,
        limit=quantity("m", 0.05, 1000, "From one state to the next", 1.0),
    ),
    localisation_uncertain=failsafe(
        "The odometry's own covariance is too large",
        _ANY,
        hysteresis=1.0,
        limit=quantity("m", 0.01, 1000, "The standard deviation along any axis", 1.0),
    ),
    tilt=failsafe(
        "The vehicle leans too far",
        _ANY,
        hysteresis=1.0,
        limit=quantity("rad", 0.05, 3.15, "From upright", 1.0),
    ),
    controller_unresponsive=failsafe(
        "The vehicle does not react to its commands",
        _ANY,
        "reset",
        limit=quantity("m/s", 0.1, 50, "The least tracking error that counts", 0.5),
        time=quantity("s", 0.5, 60, "For which it lasts", 2.0),
    ),
    weak_braking=failsafe(
        "The vehicle slows less than the envelope promises",
        _ANY,
        "reset",
        limit=quantity("", 0.1, 1, "The least share of the promised change in speed", 0.6),
    ),
    hover_timeout=failsafe(
        "The reflex has held the vehicle in the air for too long",
        ("land", "stop"),
        "reset",
        limit=quantity("s", 1, 86400, "Without following a command", 300.0),
    ),
    sensor_blind=failsafe("A scan is malformed or holds no reading", _STOP_OR_LAND),
    sensor_stale=failsafe("A source's last scan is older than its timeout", _STOP_OR_LAND),
    battery_stale=failsafe("The battery has not reported for `timeouts.battery`", _ANY),
    deadline_missed=failsafe(
        "The node's loop did not run on time",
        _ANY,
        hysteresis=0.5,
        limit=quantity("s", 0.001, 5, "By which a step may be late", 0.25),
    ),
    command_invalid=failsafe(
        "The command is not finite, late or in an unknown frame", _STOP_OR_LAND
    ),
    command_stale=failsafe("No command has come for `timeouts.command`", _STOP_OR_LAND),
    battery_low=failsafe(
        "The battery is low",
        ("filter", "stop", "land"),
        hysteresis=10.0,
        limit=quantity("", 0, 1, "The share of charge", 0.25),
    ),
)
