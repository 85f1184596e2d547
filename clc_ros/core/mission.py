"""Several tasks in a row, as users write them."""

from pathlib import Path
from typing import Any, Self

from pydantic import Field, JsonValue, model_validator

from clc_ros.core import yaml_file
from clc_ros.core.schema import Model, Name
from clc_ros.core.task_type import Postcondition, Step, TaskType, Wait


class Call(Model):
    """A task type, or a skill that is called by name."""

    type: Name | None = None
    skill: Name | None = None
    arguments: dict[str, JsonValue] = {}

    @model_validator(mode="before")
    @classmethod
    def _from_bare_name(cls, value: Any) -> Any:
        return {"type": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _names_one(self) -> Self:
        if (self.type is None) == (self.skill is None):
            raise ValueError("needs either `type` or `skill`")
        return self


class Mission(Model):
    name: Name = "mission"
    tasks: list[Call] = Field(min_length=1, max_length=1000)
    postconditions: list[Postcondition] = Field(default=[], max_length=100)

    @model_validator(mode="after")
    def _is_judged_at_its_end(self) -> Self:
        if any(each.circled for each in self.postconditions):
            raise ValueError("`circled` is a task's postcondition; a mission has near and landed")
        for near in (each.near for each in self.postconditions if each.near):
            for value in (near.to, near.within):
                if str(value).startswith("$") and (value != "$start" or value == near.within):
                    raise ValueError(f"near cannot take {value}: a mission has no arguments")
        return self

    @property
    def ending(self) -> TaskType:
        """A task type that does nothing, and has the mission's postconditions."""
        return TaskType(steps=[Step(wait=Wait(seconds=1))], postconditions=self.postconditions)


class MissionFile(Model):
    mission: Mission


def parse_mission(document: yaml_file.Document) -> Mission:
    return document.validate(MissionFile).mission


def load_mission(path: Path) -> Mission:
    return parse_mission(yaml_file.load(path))
