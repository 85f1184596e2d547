"""What the reflex's causes mean for a task, and how each is cleared."""

from clc_ros.core.robot import BARRIERS, ROUTINE, ReflexReport

_NEVER_WAITED_OUT = ("emergency_stop", "clock", "position_jump")  # Nor is any that latches.
_ADVICE = {
    "emergency_stop": "release the emergency stop",
    "protective_stop": "clear the stop on the robot's own controller",
    "clock": "check that /clock runs and that all stamps are on one clock; see `clc doctor`",
    "state_invalid": "the robot's state is not finite; restart its driver or estimator",
    "state_stale": "the robot's state does not arrive; see `clc doctor`",
    "battery_critical": "change the battery",
    "battery_low": "land and change the battery",
    "battery_stale": "the battery does not report; check its topic",
    "position_jump": "wait for the position to be steady",
    "localisation_uncertain": "wait for a better position estimate",
    "tilt": "set the vehicle upright",
    "controller_unresponsive": "check that the robot follows commands, and is in the right mode",
    "weak_braking": "lighten the robot, or lower the envelope's braking; see `clc identify`",
    "hover_timeout": "let the drone land",
    "sensor_blind": "uncover the sensor, or mend its messages; see `clc doctor`",
    "sensor_stale": "bring the silent sensor back; see `clc doctor`",
    "people_stale": "bring the report of people back",
    "deadline_missed": "lighten the computer's load",
    "command_invalid": "send finite, timely commands in a known frame",
    "person": "it goes on once the person has stepped away",
    "obstacle": "remove the obstacle, or move away from it",
    "unseen": "it keeps slow until a sensor sees the way",
    "geofence": "move away from the fence",
    "keep_out": "move away from the keep-out zone",
    "workspace": "move away from the edge of the workspace",
    "joint_limit": "move the joint away from its limit",
    "self_collision": "move the links apart",
}


def final_cause(report: ReflexReport) -> str:
    """The cause, if any, after which a task goes on only when a person says so."""
    final = (*_NEVER_WAITED_OUT, *(report.latched if report.taken_over else ()))
    return next((cause for cause in report.causes if cause in final and cause not in ROUTINE), "")


def latch(report: ReflexReport) -> str:
    """The cause, if any, that keeps the robot stopped until a reset."""
    stops = report.taken_over or "emergency_stop" in report.latched
    return report.latched[0] if stops and report.latched else ""


def holding_cause(report: ReflexReport) -> str:
    """What holds the robot back, if anything does: a fault that stops it, or else a barrier."""
    causes = [cause for cause in report.causes if cause not in ROUTINE]
    stopped = report.taken_over
    return next((cause for cause in causes if (cause in BARRIERS) != stopped), "")


def explained(report: ReflexReport) -> list[dict[str, object]]:
    """Each active cause, whether it is latched, and how to clear it."""
    return [
        {
            "cause": cause,
            "latched": cause in report.latched,
            "clear": _ADVICE.get(cause, "remove its cause")
            + (", then run `clc reset`" if cause in report.latched else ""),
        }
        for cause in dict.fromkeys((*report.causes, *report.latched))
        if cause not in ROUTINE or cause in report.latched
    ]
