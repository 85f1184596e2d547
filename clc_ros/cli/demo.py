"""`clc demo`."""

import tempfile
import time
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from clc_ros.cli.opening import open_store
from clc_ros.cli.options import Engine, JsonOption, Robot
from clc_ros.cli.output import print_json, showing_progress
from clc_ros.core import paths
from clc_ros.core.errors import InputError

commands = typer.Typer()


@commands.command()
def demo(
    robot: Annotated[Robot, typer.Option(help="The robot whose story runs.")] = Robot.drone,
    sim: Annotated[
        Engine, typer.Option(help="Gazebo runs it through ROS 2 nodes.")
    ] = Engine.embedded,
    seed: Annotated[int, typer.Option(min=0, max=10**6, help="Picks the tasks and the noise.")] = 0,
    store: Annotated[Path | None, typer.Option(metavar="DIR", help="By default a new one.")] = None,
    json: JsonOption = False,
) -> None:
    """A robot learns a skill from its tasks, meets hazards, and revises it when it drifts."""
    say = partial(typer.echo, err=json)
    say(f"Starting the {sim.value} simulator.")
    from clc_ros.core.trace import levels
    from clc_ros.demo import arm, drone, story
    from clc_ros.nodes.options import find_setup, for_simulation
    from clc_ros.report import write_report

    setup = for_simulation(find_setup(robot.value, store=store or _new_store()), robot.value)
    with open_store(setup.store) as opened, showing_progress() as progress:
        earlier = len(opened.incidents())

        def start(seed: int) -> AbstractContextManager[story.Stack]:
            if sim == Engine.gazebo:
                from clc_ros.nodes.remote import remote_stack

                return remote_stack(setup, sim.value, seed)
            from clc_ros.demo.embedded import EmbeddedStack

            return EmbeddedStack(setup, seed, progress)

        chosen = (arm if robot == Robot.arm else drone).STORY
        played = story.play(chosen, start, opened.trace, seed, say)
        records, contacts = played.records, played.contacts
        level = levels(opened.trace.events()).level
        incidents, report = len(opened.incidents()) - earlier, write_report(opened)

    say(f"\nContacts: {contacts}. Incidents: {incidents}. `clc levels`: L{level}.")
    say(f"Store:  {opened.root}\nReport: {report}")
    if json:
        keys = {"mode", "ok", "decision_ms", "reason", "skill", "failure", "interventions"}
        tasks = [
            each.model_dump(include=keys) | {"arguments": each.task.arguments} for each in records
        ]
        print_json(
            {
                "tasks": tasks,
                "contacts": contacts,
                "incidents": incidents,
                "level": level,
                "report": report,
                "store": opened.root,
            }
        )
    if contacts or not all(each.ok for each in records):
        raise typer.Exit(1)


def _new_store() -> Path:
    """Never the default store: the story needs an empty one, and is no part of a robot's past."""
    folder = paths.data_home() / "demos"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        return Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=folder))
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}; choose another place with --store") from None
