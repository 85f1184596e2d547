"""The options and arguments that several commands take."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from clc_ros.core.errors import InputError


class Robot(StrEnum):
    drone = "drone"
    arm = "arm"


class Engine(StrEnum):
    embedded = "embedded"
    gazebo = "gazebo"


def valued(metavar: str, text: str, *flags: str) -> Any:
    """An option whose help hides its default."""
    return typer.Option(*flags, metavar=metavar, help=text, show_default=False)


StoreOption = Annotated[
    Path | None, valued("DIR", "By default $CLC_STORE, or ~/.local/share/clc/store.")
]
ConfigOption = Annotated[
    Path | None, valued("FILE", "The envelope. By default the simulated drone's.")
]
WorldOption = Annotated[Path | None, valued("FILE", "Shapes and named places.")]
TasksOption = Annotated[Path | None, valued("FILE", "Task types.")]
NamespaceOption = Annotated[
    str, typer.Option(help="The robot's ROS namespace.", show_default=False)
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
JobsOption = Annotated[
    int, typer.Option("--jobs", min=0, max=256, help="Local processes; 0 is one for each core.")
]
SchedulerOption = Annotated[
    str | None, valued("ADDRESS", "Run on the Dask cluster with this scheduler.")
]
RobotOption = Annotated[str, valued("drone|arm", "Whose shipped files are the defaults.")]
ProfileOption = Annotated[str, valued("NAME|FILE", "The robot's topics, frames and actions.")]
SkillArgument = Annotated[str, typer.Argument(metavar="NAME[@VERSION]")]
ByOption = Annotated[str, valued("PERSON", "For the audit. By default you.")]
ReasonOption = Annotated[str, valued("TEXT", "For the audit.")]


def pairs(words: list[str] | None) -> dict[str, str]:
    found = {}
    for word in words or []:
        key, equals, value = (each.strip() for each in word.partition("="))
        if not (key and equals and value) or key in found:
            raise InputError(f"{word!r} is not KEY=VALUE, with a key of its own")
        found[key] = value
    return found


def task_arguments(words: list[str] | None) -> dict[str, Any]:
    """A value stays text, or a list of texts; its task type knows what to make of it."""
    return {
        key: [each.strip() for each in value.strip("[]() ").split(",")] if "," in value else value
        for key, value in pairs(words).items()
    }
