"""Commands that tune the reflex from a recorded flight."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from clc_ros.cli.options import ConfigOption, JsonOption, valued
from clc_ros.cli.output import print_json, print_table, showing_progress
from clc_ros.core import paths
from clc_ros.core.errors import InputError
from clc_ros.core.text import write_text

if TYPE_CHECKING:
    from clc_ros.tuning.identify import Identified

commands = typer.Typer()


def _topic(what: str) -> Any:
    return valued("TOPIC", f"{what}, if named otherwise.")


LogArgument = Annotated[
    Path, typer.Argument(metavar="LOG", help="A ROS 2 bag: its directory or an .mcap file.")
]
OdomOption = Annotated[str | None, _topic("The odometry")]
SentOption = Annotated[str | None, _topic("The commands that the drone carried out")]


@commands.command()
def identify(
    log: LogArgument,
    config: ConfigOption = None,
    output: Annotated[
        Path | None,
        valued("FILE", "By default standard output."),
    ] = None,
    odom: OdomOption = None,
    cmd_vel: SentOption = None,
    json: JsonOption = False,
) -> None:
    """Fit braking, lag, delay and drift to a flight, and write the envelope with those bounds."""
    from clc_ros.importers.bag import Bag
    from clc_ros.reflex.envelope import Envelope
    from clc_ros.tuning import envelope_file
    from clc_ros.tuning import identify as fitting

    if output and output.exists() and output.resolve().is_relative_to(log.resolve()):
        raise InputError(f"{output}: is part of the log; choose another --output")
    base = config or paths.DRONE_CONFIG
    vehicle = Envelope.from_yaml(base).vehicle
    topics = {"odom": odom, "cmd_vel": cmd_vel}
    with showing_progress() as progress, Bag(log, topics, progress) as bag:
        found = fitting.identify(bag, vehicle, progress)
    if not config:
        found.warnings.append("without --config, all other values are the simulated drone's")
    try:
        Envelope.from_yaml(base, overrides={f"vehicle.{k}": v for k, v in found.bounds.items()})
    except InputError as error:
        raise InputError(f"{log}: the drone's bounds fit no envelope: {error}") from None

    summary = _summary(found, fitting.ALLOWANCE)
    text = envelope_file.with_vehicle(base, found.bounds, summary)
    if output:
        write_text(output, text)
    if json:
        print_json(_identified(found, fitting.ALLOWANCE) | {"output": output, "envelope": text})
    elif output:
        print(*summary, f"Wrote {output}", sep="\n")
    else:
        print(text, end="")


@commands.command()
def replay(
    log: LogArgument,
    config: Annotated[Path, typer.Option(metavar="FILE", help="The envelope to try.")],
    odom: OdomOption = None,
    cmd_vel: SentOption = None,
    cmd_vel_in: Annotated[str | None, _topic("The commands that were requested")] = None,
    points: Annotated[str | None, _topic("The point clouds")] = None,
    json: JsonOption = False,
) -> None:
    """Show where the reflex would have intervened in a flight, under an envelope."""
    from clc_ros.importers.reflex_log import ReflexLog
    from clc_ros.reflex.envelope import Envelope
    from clc_ros.tuning import replay as replaying

    envelope = Envelope.from_yaml(config)
    topics = {"odom": odom, "cmd_vel": cmd_vel, "cmd_vel_in": cmd_vel_in, "points": points}
    with showing_progress() as progress, ReflexLog(log, topics, progress) as bag:
        result = replaying.replay(bag, envelope, progress)
    if json:
        return print_json(asdict(result))
    rows = [
        (
            f"{each.start_s:.2f} to {each.end_s:.2f} s",
            each.cause,
            ", ".join(f"{value:.1f}" for value in each.position),
            f"{each.largest_change:.2f} m/s",
            _metres(each.least_clearance),
        )
        for each in result.interventions
    ]
    headings = "time", "cause", "place", "largest change", "least clearance"
    print_table(headings, rows, "The reflex would not have intervened.")
    print(f"Least clearance in {result.duration_s:.1f} s: {_metres(result.least_clearance)}")
    for warning in result.warnings:
        print(f"Warning: {warning}")
    return None


def _summary(found: "Identified", allowance: float) -> list[str]:
    speeds = [fit.stop.speed for fit in found.fits]
    return [
        f"From {len(speeds)} stops at {min(speeds):.1f} to {max(speeds):.1f} m/s. Each bound lies "
        f"a factor of at least {allowance:g} beyond the worst measured.",
        *(
            f"  {name:<18} measured {found.measured[name]:6.3f}, bound {bound:5.2f}"
            for name, bound in found.bounds.items()
        ),
        *(f"Warning: {warning}" for warning in found.warnings),
    ]


def _identified(found: "Identified", allowance: float) -> dict[str, Any]:
    stops = [
        {
            "start_s": fit.stop.start,
            "speed": fit.stop.speed,
            "direction": fit.stop.direction.tolist(),
            "saturated": fit.saturated,
            **asdict(fit.response),
        }
        for fit in found.fits
    ]
    return {
        "vehicle": found.bounds,
        "measured": found.measured,
        "allowance": allowance,
        "stops": stops,
        "warnings": found.warnings,
    }


def _metres(value: float | None) -> str:
    return "unknown" if value is None else f"{value:.2f} m"
