"""What the commands on skills share: options, and the robot and the world that they mean."""

import getpass
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from clc_ros.cli.common import open_store, print_json
from clc_ros.core import paths
from clc_ros.core.errors import InputError

if TYPE_CHECKING:
    from clc_ros.core.card import Card
    from clc_ros.core.policy import Policy
    from clc_ros.core.profile import Profile
    from clc_ros.core.progress import Progress
    from clc_ros.core.task_type import TaskType
    from clc_ros.core.workers import Workers
    from clc_ros.core.world import World
    from clc_ros.reflex.robots import AnyEnvelope
    from clc_ros.skills.registry import Registry
    from clc_ros.skills.workshop import Workshop
    from clc_ros.store import Store

SkillArgument = Annotated[str, typer.Argument(metavar="NAME[@VERSION]")]
ProfileOption = Annotated[
    str, typer.Option(metavar="NAME|FILE", help="The robot's profile.", show_default=False)
]
ByOption = Annotated[
    str, typer.Option(metavar="PERSON", help="For the audit. By default you.", show_default=False)
]
ReasonOption = Annotated[str, typer.Option(help="For the audit.", show_default=False)]

_ARM_STEPS = ("move_joints", "move_tool", "move_linear")


@dataclass(frozen=True)
class Site:
    config: Path
    envelope: "AnyEnvelope"
    profile: "Profile"
    policy: "Policy"

    @classmethod
    def of(cls, config: Path | None, profile: str, robot: str = "") -> "Site":
        from clc_ros.core.policy import Policy
        from clc_ros.nodes.stack import find_setup, for_simulation
        from clc_ros.reflex.robots import load_envelope

        setup = find_setup(robot, config, profile=profile)
        envelope = load_envelope(setup.config)
        actions = for_simulation(setup, envelope.robot).load_profile()
        return cls(setup.config, envelope, actions, Policy.from_yaml(setup.config))

    @classmethod
    def for_card(cls, card: "Card", config: Path | None, profile: str) -> "Site":
        """A shipped robot stands in only for a card that has known no other."""
        is_arm = any(step.kind in _ARM_STEPS for step in card.definition.steps)
        site = cls.of(config, profile, "arm" if is_arm and not config else "")
        if not config and card.verification and not card.verified_under(site.envelope.digest()):
            raise InputError(f"{card.label} is for no shipped robot; give --config")
        return site

    def world_for(self, card: "Card", file: Path | None, store: "Store") -> "World":
        """Without a file, the map that it was verified with, if that is shipped or recorded."""
        from clc_ros.core.footing import map_digest
        from clc_ros.core.world import World

        if file:
            return World.from_yaml(file)
        if card.world is None:
            return World()
        shipped = [World(), *map(World.from_yaml, (paths.DEMO_WORLD, paths.ARM_WORLD))]
        recorded = [each.record.task.world for each in reversed(store.episodes()) if each.record]
        for world in (each for each in (*recorded, *shipped) if each.name == card.world):
            if card.verification is None or card.verification.world == map_digest(card, world):
                return world.with_shapes(world.surveyed)
        raise InputError(f"{card.label} is for the world {card.world}; give --world")

    def workshop(self, store: "Store", progress: "Progress", workers: "Workers") -> "Workshop":
        from clc_ros.skills.workshop import Workshop

        return Workshop(store, self.envelope, self.profile, self.policy, progress, workers)


@contextmanager
def library(root: Path | None, config: Path | None) -> Iterator[tuple["Store", "Registry"]]:
    from clc_ros.core.policy import Policy
    from clc_ros.skills.registry import Registry

    policy = Policy.from_yaml(config)
    with open_store(root) as store:
        yield store, Registry(store, policy)


def task_types(file: Path | None) -> dict[str, "TaskType"]:
    """The user's, or else those of both shipped robots."""
    from clc_ros.core.task_type import load_task_types

    if file:
        return load_task_types(file)
    return load_task_types(paths.ARM_TASKS) | load_task_types(paths.DRONE_TASKS)


def who(by: str) -> str:
    from clc_ros.skills.governance import person

    try:
        return person(plain(by or getpass.getuser()))
    except (KeyError, OSError):  # A container's user may have no name.
        return f"user {os.getuid()}"


def plain(text: object) -> str:
    """On one line, with nothing that a terminal would obey or a database refuse."""
    return "".join(each if each.isprintable() else " " for each in str(text))


def pairs(words: list[str] | None) -> dict[str, str]:
    found = {}
    for word in words or []:
        key, equals, value = (each.strip() for each in word.partition("="))
        if not (key and equals and value) or key in found:
            raise InputError(f"{word!r} is not KEY=VALUE, with a key of its own")
        found[key] = value
    return found


def tell(registry: "Registry", cards: list["Card"], json: bool, **more: object) -> None:
    """How these versions now stand."""
    from clc_ros.skills.description import summary

    if json:
        skills = [summary(each) | {"blockers": registry.obstacles(each)} for each in cards]
        print_json({"skills": skills, **more})
    else:
        print(*(plain(registry.standing(each)) for each in cards), sep="\n")
