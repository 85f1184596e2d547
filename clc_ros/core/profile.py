"""How the stack is wired to one kind of robot."""

from pathlib import Path
from typing import Literal, Self

from pydantic import model_validator

from clc_ros.core import paths, yaml_file
from clc_ros.core.actions import Action, RosName
from clc_ros.core.errors import InputError, choices
from clc_ros.core.schema import Model, Name

SHIPPED = paths.SHARE / "config" / "profiles"


class Profile(Model):
    robot: Literal["drone", "arm"] | None = None
    topics: dict[RosName, RosName] = {}  # For a name of the stack's, the robot's.
    output: Literal["position", "velocity", "trajectory"] | None = None
    actions: dict[Name, Action] = {}

    @model_validator(mode="after")
    def _fits_the_robot(self) -> Self:
        if self.output and self.robot != "arm":
            raise ValueError(f"output: {self.output} needs `robot: arm`")
        return self

    @classmethod
    def from_yaml(cls, path: Path) -> Self:
        return yaml_file.load(path).validate(cls)


def find_profile(name: str) -> Path:
    """A shipped profile by its name, or else a file."""
    shipped = {path.stem: path for path in SHIPPED.glob("*.yaml")}
    if name in shipped:
        return shipped[name]
    if "/" in name or "." in name:
        return Path(name).expanduser()
    raise InputError(
        f"there is no profile {name!r}; give a file's path, or {choices(name, shipped)}"
    )
