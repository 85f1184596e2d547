"""`clc import`."""

import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from clc_ros.cli.opening import open_store, open_workers
from clc_ros.cli.options import JobsOption, JsonOption, SchedulerOption, StoreOption, valued
from clc_ros.cli.output import print_json, print_table, showing_progress
from clc_ros.core.errors import InputError

commands = typer.Typer()


class TimeUnit(StrEnum):
    s = "s"
    ms = "ms"
    us = "us"
    ns = "ns"
    day = "day"


@commands.command("import")
def import_(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="ULogs, bags, tables and scans.")
    ],
    topic: Annotated[str | None, valued("NAME", "A bag's odometry, poses or joints.")] = None,
    columns: Annotated[
        str | None, valued("NAMES", "A table's, such as t,x,y,z or t=stamp,z=alt.")
    ] = None,
    time_unit: Annotated[
        TimeUnit | None, typer.Option(help="A table's, where its header does not say.")
    ] = None,
    ground: Annotated[float | None, valued("Z", "The height of a scan's ground.")] = None,
    config: Annotated[Path | None, valued("FILE", "With the recorder's event rules.")] = None,
    robot_name: Annotated[str, valued("NAME", "The robot that these logs are from.")] = "",
    store: StoreOption = None,
    jobs: JobsOption = 0,
    scheduler: SchedulerOption = None,
    json: JsonOption = False,
) -> None:
    """Add logs, tables and scans to the store. A bad file does not stop the others."""
    from clc_ros.importers.importer import import_files, printable
    from clc_ros.importers.log import Options

    if ground is not None and not abs(ground) < 1e7:
        raise InputError(f"--ground: {ground} is not a height in metres")
    if len(robot_name) > 64 or not robot_name.isprintable():
        raise InputError(f"--robot-name: {robot_name[:70]!a} is not up to 64 printable characters")
    rules = _rules(config) if config else {}
    files, errors = [], []
    with (
        open_store(store) as opened,
        showing_progress() as progress,
        open_workers(jobs, scheduler, progress) as workers,
    ):
        options = Options(time_unit, columns, topic, ground, rules, progress, robot_name)
        for done, entry in enumerate(import_files(opened, paths, options, workers), 1):
            if isinstance(entry, InputError):
                errors.append({"path": printable(paths[done - 1]), "error": str(entry)})
            else:
                files.append(entry)
            progress("Importing", done, len(paths))
    if json:
        print_json({"files": files, "errors": errors})
    elif files:
        _show(files)
    if errors:
        raise InputError("\nclc: ".join(each["error"] for each in errors))


def _rules(config: Path) -> Any:
    from clc_ros.core.parameters import read_parameters
    from clc_ros.recorder.settings import RecorderSettings

    return read_parameters(RecorderSettings, "recorder", config).rules


def _show(files: list[dict[str, Any]]) -> None:
    rows = [
        (
            each["path"],
            f"{each['duration_s']:.1f} s",
            f"{each['path_length_m']:.1f} m",
            each["episodes"],
            each["incidents"],
        )
        for each in files
        if "world" not in each
    ]
    if rows:
        print_table(("file", "duration", "length", "episodes", "incidents"), rows, "")
    for each in files:
        for warning in each["warnings"]:
            print(f"{each['path']}: {warning}")
        if "world" in each:
            print(f"{each['path']}: to avoid it, use --world {shlex.quote(each['world'])}")
    if any(each["incidents"] for each in files):
        print("`clc incidents list` shows the incidents.")
