"""Commands that read the user's files."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from clc_ros.cli.common import (
    JsonOption,
    StoreOption,
    open_store,
    print_json,
    print_table,
    showing_progress,
)
from clc_ros.core.errors import InputError

commands = typer.Typer()


class TimeUnit(StrEnum):
    s = "s"
    ms = "ms"
    us = "us"
    ns = "ns"


@commands.command("import")
def import_(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Tables of t, x, y, z.")],
    time_unit: Annotated[
        TimeUnit | None, typer.Option(help="Where the header does not say.")
    ] = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Add flights to the store. A bad file does not stop the others."""
    from clc_ros.importers.table import read_table

    files: list[dict[str, Any]] = []
    errors = []
    with open_store(store) as opened, showing_progress() as progress:
        for done, path in enumerate(paths, 1):
            try:
                table = read_table(path, time_unit)
            except InputError as error:
                errors.append({"path": str(path), "error": str(error)})
            else:
                if not opened.add_episode(table.track, source=_printable(path)):
                    table.warnings.append("this flight is already in the store")
                sizes = {
                    "duration_s": round(table.track.duration, 4),
                    "path_length_m": round(table.track.length, 4),
                }
                files.append(
                    {
                        "path": _printable(path),
                        **sizes,
                        "partial": table.partial,
                        "warnings": table.warnings,
                    }
                )
            progress("Importing", done, len(paths))
    if json:
        print_json({"files": files, "errors": errors})
    elif files:
        rows = [
            (
                f["path"],
                f"{f['duration_s']:.1f} s",
                f"{f['path_length_m']:.1f} m",
                "; ".join(f["warnings"]),
            )
            for f in files
        ]
        print_table(("file", "duration", "length", ""), rows, "")
    if errors:
        raise InputError("\nclc: ".join(each["error"] for each in errors))


@commands.command()
def check(file: Annotated[Path, typer.Argument(metavar="FILE")], json: JsonOption = False) -> None:
    """Check an envelope, a world, a profile or a file of task types, and say what it holds."""
    from clc_ros.core import yaml_file
    from clc_ros.core.profile import Profile
    from clc_ros.core.task_type import TaskTypes
    from clc_ros.core.world import World

    document = yaml_file.load(file)
    keys = set(document.data) if isinstance(document.data, dict) else set()
    if "task_types" in keys:
        types = document.validate(TaskTypes).task_types
        kind, content = (
            "task types",
            {name: each.model_dump(exclude_none=True) for name, each in types.items()},
        )
        lines = [
            f"{name}({', '.join(each.arguments)}): {', '.join(step.kind for step in each.steps)}"
            for name, each in types.items()
        ]
    elif keys & set(World.model_fields):
        world = document.validate(World)
        kind, content = "world", world.model_dump()
        lines = [
            f"shapes: {', '.join(world.shapes) or 'none'}",
            f"places: {', '.join(world.places) or 'none'}",
        ]
    elif keys & set(Profile.model_fields):
        profile = Profile.from_yaml(file)
        kind, content = "profile", profile.model_dump(exclude_none=True)
        lines = [f"{name} is {topic}" for name, topic in profile.topics.items()]
        lines.append(f"actions: {', '.join(profile.actions) or 'none'}")
    else:
        kind, (content, lines) = "envelope", _envelope(file)
    if json:
        print_json({"kind": kind, "content": content})
    else:
        print(f"{file}: valid {kind}", *lines, sep="\n  ")


def _envelope(file: Path) -> tuple[dict[str, Any], list[str]]:
    from clc_ros.core.parameters import read_parameters
    from clc_ros.recorder.settings import RecorderSettings
    from clc_ros.reflex.robots import load_envelope

    envelope = load_envelope(file)
    read_parameters(RecorderSettings, "recorder", file)
    return envelope.model_dump(), envelope.describe()


def _printable(path: Path) -> str:
    """A file's name may hold bytes that are not text."""
    return str(path).encode(errors="backslashreplace").decode()
