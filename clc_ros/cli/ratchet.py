"""Commands that prove that the stack gets better, and has lost nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from clc_ros.cli.opening import open_store, open_workers
from clc_ros.cli.options import (
    ConfigOption,
    JobsOption,
    JsonOption,
    ProfileOption,
    Robot,
    SchedulerOption,
    StoreOption,
    TasksOption,
    WorldOption,
    valued,
)
from clc_ros.cli.output import print_json, print_table, showing_progress

if TYPE_CHECKING:
    from clc_ros.core.setup import Setup

ratchet = typer.Typer(help="Run suites, and lock in what is mastered.", no_args_is_help=True)
commands = typer.Typer()
commands.add_typer(ratchet, name="ratchet")


LastRobotOption = Annotated[
    Robot | None, typer.Option(help="By default that of the last cycle.", show_default=False)
]
SuitesOption = Annotated[list[Path] | None, valued("FILE", "Suites of your own; may be repeated.")]


@ratchet.command()
def run(
    robot: LastRobotOption = None,
    config: ConfigOption = None,
    world: WorldOption = None,
    tasks: TasksOption = None,
    profile: ProfileOption = "",
    suites: SuitesOption = None,
    vehicle: Annotated[
        Path | None, valued("FILE", "Build the robot anew, from this envelope, and start again.")
    ] = None,
    calibration: Annotated[
        list[Path] | None, valued("PATH", "Tables of demonstrations, or a folder of them.")
    ] = None,
    transfer: Annotated[
        bool, typer.Option("--transfer", help="Run each scenario in Gazebo too.")
    ] = False,
    cycles: Annotated[int, typer.Option(min=1, max=1000)] = 1,
    store: StoreOption = None,
    jobs: JobsOption = 0,
    scheduler: SchedulerOption = None,
    json: JsonOption = False,
) -> None:
    """Run the suites, try the cheapest remedy for what fails, and keep it if nothing is lost."""
    from clc_ros.ratchet.cycle import turn
    from clc_ros.ratchet.lock import only_ratchet

    setup = _setup(robot, config, world, tasks, store, profile)
    inputs = {"suites": suites or (), "vehicle": vehicle, "calibration": calibration or ()}
    with (
        _contexts(setup, jobs, scheduler, transfer=transfer, **inputs) as open_context,
        only_ratchet(setup.store),
    ):
        for _ in range(cycles):
            typer.echo(str(turn(context := open_context())), err=json)
    _show(setup.store, context.robot, json)


@ratchet.command()
def status(
    robot: LastRobotOption = None, store: StoreOption = None, json: JsonOption = False
) -> None:
    """The suites, the escrow and what to try next, as of the last cycle."""
    _show(store, robot.value if robot else "", json)


@ratchet.command()
def gate(
    robot: LastRobotOption = None,
    config: ConfigOption = None,
    world: WorldOption = None,
    tasks: TasksOption = None,
    profile: ProfileOption = "",
    suites: SuitesOption = None,
    store: StoreOption = None,
    jobs: JobsOption = 0,
    scheduler: SchedulerOption = None,
    json: JsonOption = False,
) -> None:
    """Judge your own change: exit with 1 if it is unsafe, or loses what was locked in."""
    from clc_ros.ratchet.cycle import judge_only

    setup = _setup(robot, config, world, tasks, store, profile)
    with _contexts(setup, jobs, scheduler, suites=suites or ()) as open_context:
        verdict = judge_only(open_context())
    if json:
        print_json(verdict)
    else:
        _print_suites(verdict["suites"])
        print("\nPassed." if verdict["ok"] else "\nRejected:", *verdict["reasons"], sep="\n  ")
    raise typer.Exit(0 if verdict["ok"] else 1)


def _setup(
    robot: Robot | None,
    config: Path | None,
    world: Path | None,
    tasks: Path | None,
    store: Path | None,
    profile: str,
) -> "Setup":
    from clc_ros.nodes.options import find_setup, for_simulation, robot_of

    name = robot.value if robot else ""
    if not (name or config or profile):
        with open_store(store) as opened:
            name = next(iter(opened.ledger.robots()), "")
    setup = find_setup(name, config, world, tasks, store, profile)
    return for_simulation(setup, robot_of(setup.config))


@contextmanager
def _contexts(setup: "Setup", jobs: int, scheduler: str | None, **inputs: Any) -> Iterator[Any]:
    """Gives a function that opens one on the store as it then is."""
    from clc_ros.ratchet.context import Context, Inputs

    with (
        open_store(setup.store) as store,
        showing_progress() as progress,
        open_workers(jobs, scheduler, progress) as workers,
    ):
        yield lambda: Context(store, Inputs(setup, **inputs), workers, progress)


def _show(store: Path | None, robot: str, json: bool) -> None:
    from clc_ros.ratchet.status import status as status_of

    with open_store(store) as opened:
        found = status_of(opened, robot)
    if json:
        print_json(found)
    elif not found["cycle"]:
        print("No cycle has run yet; begin with `clc ratchet run`.")
    else:
        print(f"\nThe {found['robot']} after cycle {found['cycle']}, ", end="")
        print(f"with a held-out score of {found['held_out']:.2f}:\n")
        _print_suites(found["suites"])
        print()
        keys = ("id", "status", "severity", "recurrences", "cluster", "reason")
        rows = [[each[key] for key in keys] for each in found["escrow"]]
        print_table(("escrow", *keys[1:]), rows, "Nothing is in escrow.")
        print()
        rows = [
            [each["name"], each["failures"], each["step"], each["hypothesis"] or each["evidence"]]
            for each in found["next_steps"]
        ]
        print_table(("cluster", "failures", "next step", "why"), rows, "No failure awaits a step.")


def _print_suites(suites: list[dict[str, Any]]) -> None:
    rows = [
        [
            each["name"],
            each["status"],
            f"{each['score']:.2f}",
            f"{each['threshold']:.2f}",
            each["critical_failures"],
            each.get("reason") or "; ".join(each.get("vetoes", ())[:1]),
        ]
        for each in suites
    ]
    print_table(("suite", "status", "score", "threshold", "critical", ""), rows, "There is none.")
