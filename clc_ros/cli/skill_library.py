"""What the commands on skills share: the library, who asks, and how a skill then stands."""

import getpass
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from clc_ros.cli.opening import open_store
from clc_ros.cli.output import plain, print_json
from clc_ros.core import paths

if TYPE_CHECKING:
    from clc_ros.core.card import Card
    from clc_ros.core.task_type import TaskType
    from clc_ros.skills.registry import Registry
    from clc_ros.store import Store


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


def tell(registry: "Registry", cards: list["Card"], json: bool, **more: object) -> None:
    """How these versions now stand."""
    from clc_ros.skills.description import summary

    if json:
        skills = [summary(each) | {"blockers": registry.obstacles(each)} for each in cards]
        print_json({"skills": skills, **more})
    else:
        print(*(plain(registry.standing(each)) for each in cards), sep="\n")
