"""Commands on what the store remembers."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from clc_ros.cli.common import (
    ConfigOption,
    JsonOption,
    StoreOption,
    open_store,
    print_json,
    print_table,
    showing_progress,
)
from clc_ros.core.errors import InputError, choices

skills = typer.Typer(help="The learned skills.", no_args_is_help=True)
commands = typer.Typer()
commands.add_typer(skills, name="skills")


@commands.command()
def learn(
    config: ConfigOption = None,
    profile: Annotated[
        str, typer.Option(help="It says what named actions do in the sandbox.", show_default=False)
    ] = "",
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Find repeated work in the store, and turn it into skills that are verified in the sandbox."""
    from clc_ros.core.policy import Policy
    from clc_ros.nodes.stack import find_setup, for_simulation, robot_of
    from clc_ros.reflex.robots import load_envelope
    from clc_ros.skills.learner import Learner

    setup = find_setup(config=config, profile=profile)
    envelope = load_envelope(setup.config)
    actions = for_simulation(setup, robot_of(setup.config)).load_profile()
    with open_store(store) as opened, showing_progress() as progress:
        loops = Learner(opened, envelope, progress, actions, Policy.from_yaml(setup.config)).learn()
    if json:
        print_json({"loops": [asdict(loop) for loop in loops]})
    else:
        rows = [(loop.skill or "-", len(loop.episodes), loop.reason) for loop in loops]
        print_table(("skill", "episodes", "reason"), rows, "Nothing in the store repeats.")


@commands.command()
def report(
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default in the store.")
    ] = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Write one HTML page with the flights, tasks, skills and incidents."""
    from clc_ros.report import write_report

    with open_store(store) as opened:
        path = write_report(opened, output)
    if json:
        print_json({"report": path})
    else:
        print(path)


@skills.command("list")
def list_skills(store: StoreOption = None, json: JsonOption = False) -> None:
    """The latest version of each skill."""
    with open_store(store) as opened:
        cards = opened.cards()
    keys = ("name", "version", "state", "grade")
    if json:
        print_json({"skills": [card.model_dump(include={*keys, "variables"}) for card in cards]})
    else:
        rows = [
            [*(getattr(card, key) for key in keys), ", ".join(card.of_role("parameter"))]
            for card in cards
        ]
        print_table((*keys, "parameters"), rows, "No skills yet.")


@skills.command()
def show(name: str, store: StoreOption = None, json: JsonOption = False) -> None:
    """A skill's card. Only --json has its splines."""
    with open_store(store) as opened:
        cards = {card.name: card for card in opened.cards()}
    if name not in cards:
        raise InputError(f"there is no skill {name!r}; {choices(name, cards)}")
    card = cards[name]
    if json:
        print_json(card.model_dump(exclude_none=True))
        return
    print(f"{card.label}: {card.state}, {card.grade}, {card.definition.risk} risk")
    print(card.definition.description, end="\n\n")
    rows = [(key, each, each.role, each.evidence) for key, each in card.variables.items()]
    print_table(("variable", "verified for", "role", ""), rows, "It has no variables.")
