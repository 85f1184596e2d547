"""Commands that write and read the user's files."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from clc_ros.cli.options import JsonOption, valued
from clc_ros.cli.output import print_json

commands = typer.Typer()


@commands.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")] = Path(),
    urdf: Annotated[
        Path | None, typer.Option(metavar="FILE", help="An arm's. Without it, a drone.")
    ] = None,
    profile: Annotated[str, valued("NAME", "A shipped one to extend.")] = "",
    json: JsonOption = False,
) -> None:
    """Write a commented starting configuration for your robot."""
    from clc_ros.tuning.starter import create

    files = create(folder, urdf, profile)
    if json:
        print_json({"files": files})
    else:
        print("Wrote", *files, sep="\n  ")
        print(f"Enter your robot's bounds, and then run: clc check {shlex.quote(str(files[0]))}")


@commands.command()
def check(file: Annotated[Path, typer.Argument(metavar="FILE")], json: JsonOption = False) -> None:
    """Check an envelope, world, profile, card, mission, scenario, suites or task types."""
    from clc_ros.core import yaml_file
    from clc_ros.core.mission import parse_mission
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
    elif "skill" in keys:
        from clc_ros.skills.sheet import Sheet

        sheet = document.validate(Sheet)
        kind, content = "card", sheet.model_dump(exclude_none=True, exclude={"routes", "ranges"})
        lines = [f"{sheet.skill}: `clc skills import` checks its ranges and its calls"]
    elif "mission" in keys:
        mission = parse_mission(document)
        kind, content = "mission", mission.model_dump(exclude_none=True)
        lines = [f"{mission.name}: {', '.join(c.type or str(c.skill) for c in mission.tasks)}"]
    elif "suites" in keys:
        from clc_ros.ratchet.suites import SuiteFile, scenarios_of

        suites = document.validate(SuiteFile)
        kind, content = "suites", suites.model_dump()
        found = {name: scenarios_of(document, suites, name) for name in suites.suites}
        lines = [f"{name}: {', '.join(s.name for s in each)}" for name, each in found.items()]
    elif "steps" in keys:
        from clc_ros.sim.scenario import Scenario

        kind, content = "scenario", Scenario.of(file.stem, document).script.model_dump()
        lines = ["its names and its tasks are checked against the robot when it runs"]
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
    from clc_ros.core.policy import Policy
    from clc_ros.ratchet.settings import RatchetSettings
    from clc_ros.recorder.settings import RecorderSettings
    from clc_ros.reflex.robots import load_envelope
    from clc_ros.routing.settings import RouterSettings

    envelope = load_envelope(file)
    read_parameters(RecorderSettings, "recorder", file)
    Policy.from_yaml(file)
    RouterSettings.from_yaml(file)
    RatchetSettings.from_yaml(file)
    return envelope.model_dump(), envelope.describe()
