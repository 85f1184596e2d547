"""How the stack is wired to one kind of robot."""

from pathlib import Path
from typing import Self

from clc_ros.core import yaml_file
from clc_ros.core.actions import Action
from clc_ros.core.schema import Model, Name


class Profile(Model):
    actions: dict[Name, Action] = {}

    @classmethod
    def from_yaml(cls, path: Path) -> Self:
        return yaml_file.load(path).validate(cls)
