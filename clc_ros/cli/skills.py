"""Commands that read the library, or decide on it. None of them runs a simulator."""

from pathlib import Path
from typing import Annotated

import typer

from clc_ros.cli import skill_work
from clc_ros.cli.options import (
    ByOption,
    ConfigOption,
    JsonOption,
    ReasonOption,
    SkillArgument,
    StoreOption,
    TasksOption,
    WorldOption,
)
from clc_ros.cli.output import plain, print_json, print_table
from clc_ros.cli.skill_library import library, task_types, tell, who
from clc_ros.cli.skill_target import Target
from clc_ros.core import paths
from clc_ros.core.errors import InputError, choices
from clc_ros.core.text import write_text

skills = typer.Typer(help="The skill library.", no_args_is_help=True)
commands = typer.Typer()
commands.add_typer(skills, name="skills")

OutputOption = Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE")]


@skills.command("list")
def list_skills(
    everything: Annotated[
        bool, typer.Option("--all", help="Every version, and the reflex's own cards.")
    ] = False,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Of each skill, the version that is in force, or else the newest."""
    from clc_ros.skills.built_in import BUILT_IN
    from clc_ros.skills.description import summary

    with library(store, None) as (opened, _):
        shelf, cards = opened.shelf, opened.cards()
        waiting = [each.label for each in shelf.waiting() if each.state == "tested"]
        if everything:
            cards = [
                *(c for name in shelf.names() for c in shelf.versions(name)),
                *BUILT_IN.values(),
            ]
    if json:
        print_json({"skills": [summary(card) for card in cards]})
        return
    keys = ("name", "version", "state", "grade", "risk")
    rows = [[*(getattr(c, key) for key in keys), ", ".join(c.of_role("parameter"))] for c in cards]
    print_table((*keys, "parameters"), rows, "No skills yet.")
    if waiting:
        print(f"\nWaiting for a person: {', '.join(waiting)}")


@skills.command()
def show(
    name: SkillArgument,
    config: ConfigOption = None,
    world: WorldOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """A skill's card, and what blocks it: on this robot and in this world, if they are given."""
    from clc_ros.cli.skill_text import print_card
    from clc_ros.core.world import World
    from clc_ros.skills.description import described
    from clc_ros.skills.learner import Learner

    digest = Target.of(config, "").envelope.digest() if config else None
    site_map = World.from_yaml(world) if world else None
    with library(store, config) as (opened, registry):
        try:
            card = registry.look_up(name)
        except InputError:
            taught = [each for each in opened.episodes() if each.mark == name]
            is_arm = not config and any(each.names[0] != "x" for each in taught)
            target = Target.of(config, "", "arm" if is_arm else "")
            loops = Learner(opened, target.envelope, policy=target.policy).survey()
            if not (loop := next((each for each in loops if each.name == name), None)):
                raise
            why = "`clc learn` has yet to verify it" if loop.due else loop.reason
            if json:
                print_json({"name": name, "episodes": loop.episodes, "blockers": [why]})
            else:
                print(f"{name} is no skill yet: {why}")
            return
        document = described(card, opened, registry, digest, site_map)
    if json:
        print_json(document)
    else:
        print_card(card, document)


@skills.command()
def new(
    name: str,
    task_type: Annotated[
        str, typer.Option("--type", help="One of the task types.", show_default=False)
    ] = "",
    output: OutputOption = None,
    tasks: TasksOption = None,
    world: WorldOption = None,
    json: JsonOption = False,
) -> None:
    """Write NAME.yaml, a card to edit and then to import. It overwrites nothing."""
    from clc_ros.core.task_type import load_task_types
    from clc_ros.core.world import World
    from clc_ros.skills.governance import free_name
    from clc_ros.skills.sheet_writing import starter

    name, types = free_name(name), task_types(tasks)
    if task_type and task_type not in types:
        raise InputError(f"there is no task type {task_type[:80]!r}; {choices(task_type, types)}")
    if task_type and not (tasks or world):  # The demo's types name the demo's places.
        world = (
            paths.DEMO_WORLD if task_type in load_task_types(paths.DRONE_TASKS) else paths.ARM_WORLD
        )
    site = World.from_yaml(world) if world else None
    if (output := output or Path(f"{name}.yaml")).exists():
        raise InputError(f"{output}: is there already")
    write_text(output, starter(name, task_type, types.get(task_type), site))
    if json:
        print_json({"file": output})
    else:
        print(f"Wrote {output}. Edit it, and then use `clc skills import`.")


@skills.command()
def export(name: SkillArgument, output: OutputOption = None, store: StoreOption = None) -> None:
    """A card as YAML, by default on standard output."""
    from clc_ros.skills.sheet_writing import written

    with library(store, None) as (opened, registry):
        text = written(registry.find(name), opened.shelf.renamed)
    if output:
        write_text(output, text)
    else:
        typer.echo(text.encode(), nl=False)  # UTF-8, whatever the locale.


@skills.command("import")
def import_card(
    file: Annotated[Path, typer.Argument(metavar="FILE")],
    name: Annotated[str, typer.Option(help="In place of the file's.", show_default=False)] = "",
    by: ByOption = "",
    tasks: TasksOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Add a card as a new version. It has no grade and no approval until it is verified here."""
    from clc_ros.skills.governance import free_name
    from clc_ros.skills.sheet import read_card

    with library(store, None) as (_, registry):
        card = read_card(file, task_types(tasks), registry.current, name and free_name(name))
        card = registry.enter(card, by=who(by))
        tell(registry, [card], json)
    if not json:
        print(f"Next: clc skills verify {card.name}")


@skills.command()
def rename(
    name: str, new_name: str, by: ByOption = "", store: StoreOption = None, json: JsonOption = False
) -> None:
    """Give all versions of a skill another name. Its grade and its approval stay."""
    with library(store, None) as (_, registry):
        tell(registry, [registry.rename(name, new_name, who(by))], json)


@skills.command()
def approve(
    name: SkillArgument,
    by: ByOption = "",
    reason: ReasonOption = "",
    config: ConfigOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Vouch for one version that has passed its tests, on the robot and map that it passed on."""
    with library(store, config) as (_, registry):
        tell(registry, [registry.approve(name, who(by), plain(reason))], json)


@skills.command()
def rollback(
    name: SkillArgument,
    by: ByOption = "",
    reason: ReasonOption = "",
    config: ConfigOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Return to that version, or else to the last one that was in force. It is on probation."""
    with library(store, config) as (_, registry):
        tell(registry, [registry.rollback(name, who(by), plain(reason))], json)


@skills.command()
def retire(
    name: SkillArgument,
    by: ByOption = "",
    reason: ReasonOption = "",
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Take a skill, or one version, out of use. `rollback` brings it back."""
    with library(store, None) as (_, registry):
        tell(registry, [registry.retire(name, plain(reason) or "retired", who(by))], json)


for command in (skill_work.verify, skill_work.revise, skill_work.answer, skill_work.certify):
    skills.command()(command)
