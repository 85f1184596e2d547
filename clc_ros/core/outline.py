"""Steps as a card's author writes them: those of a task type, and calls of other skills."""

from typing import Any

from clc_ros.core.schema import Model, Name, Number, Point
from clc_ros.core.task_type import Reference, Step


class Call(Model):
    skill: Name
    arguments: dict[Name, Number | Point | Reference | Name] = {}


class Part(Step):
    call: Call | None = None

    def written(self) -> Any:
        """As in a file."""
        body = self.body.model_dump(mode="json", exclude_defaults=True)
        return {self.kind: body} if body else self.kind
