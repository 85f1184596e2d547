"""A scenario: a script of hazards, and conditions on the simulator's truth. For any robot."""

import hashlib
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Self

from clc_ros.core import paths, yaml_file
from clc_ros.core.errors import InputError, choices
from clc_ros.core.task_type import TaskType
from clc_ros.core.world import World
from clc_ros.core.yaml_file import Document
from clc_ros.sim import expression
from clc_ros.sim.script import Script, formulas_in, names_in

SHIPPED = paths.SHARE / "sim" / "scenarios"


@dataclass(frozen=True)
class Scenario:
    name: str
    script: Script
    document: Document
    # For one that gives tasks, `furnished` fills these in.
    task_types: Mapping[str, TaskType] = field(default_factory=dict)
    world: World | None = None  # None if the script draws its own.

    @classmethod
    def from_yaml(cls, path: Path) -> Self:
        return cls.of(path.stem, yaml_file.load(path))

    @classmethod
    def of(cls, stem: str, document: Document) -> Self:
        script = document.validate(Script)
        _check_kind(script, document)
        if script.world and not script.world.name:
            site = script.world.model_copy(update={"name": re.sub(r"\W", "_", stem)[:64]})
            script = script.model_copy(update={"world": site})
        placed: set[str] = set()
        for index, step in enumerate(script.steps):
            for name, shape in (step.shapes | step.people).items():
                (placed.add if shape else placed.discard)(name)
            for name in step.moves.keys() - placed:
                cause = f"nothing of that name is there; {choices(name, placed)}"
                raise document.error(("steps", index, "moves", name), cause)
        return cls(stem, script, document)

    def digest(self) -> str:
        """Of all that it does, wherever its files are."""
        script = self.script.model_copy(update={"tasks": None, "world_file": None})
        parts = (script, self.world, *self.task_types.values())
        text = " ".join(each.digest() for each in parts if each)
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    def unhurried(self) -> Self:
        """With no task so urgent that it cannot wait for an interpreter."""
        steps = tuple(
            step.model_copy(update={"task": step.task.model_copy(update={"latency": "L0"})})
            if step.task
            else step
            for step in self.script.steps
        )
        return replace(self, script=self.script.model_copy(update={"steps": steps}))

    @property
    def uses(self) -> set[str]:
        """Every name in its formulas."""
        return names_in(self.script)

    @property
    def has_one_map(self) -> bool:
        """Whether its world is the same for every seed, as a skill needs."""
        drawn = set(self.script.draw)
        for name, formula in self.script.let.items():
            drawn |= {name} if drawn & names_in(formula) else set()
        return not drawn & names_in(self.script.world)

    def check_names(self, scales: Collection[str], measures: Collection[str]) -> None:
        """Raises InputError for a name that is unknown where it is used, or is already taken."""
        known = set(scales)

        def use(value: Any, *key: str | int) -> None:
            for place, text in formulas_in(value, key):
                for name in set(expression.names(text, text.condition)) - known:
                    raise self.document.error(place, f"{name} is unknown; {choices(name, known)}")

        def define(variables: dict[str, Any], *key: str | int) -> None:
            for name, value in variables.items():
                use(value, *key, name)
                if name in scales or name in measures:
                    raise self.document.error((*key, name), "is the name of a scale or a measure")
                known.add(name)

        script = self.script
        use(script.needs, "needs")
        define(script.draw, "draw")
        define(script.let, "let")
        for key in ("world", "start", "conditions"):
            use(getattr(script, key), key)
        known.update(measures)
        use(script.always, "always")
        for index, step in enumerate(script.steps):
            use(step.when, "steps", index, "when")
            define(step.let, "steps", index, "let")
            use(step, "steps", index)


def find(robot: str, wanted: Iterable[str] = ()) -> list[Scenario]:
    """By name or tag among the shipped ones, or by file or folder. By default all shipped."""
    shipped = _shipped(robot)
    found: dict[str, Scenario] = {}
    for word in list(wanted) or ["all"]:
        chosen = [each for each in shipped if word in ("all", each.name, *each.script.tags)]
        for scenario in chosen or _own(word, robot, shipped):
            first = found.setdefault(scenario.name, scenario)
            if first.script != scenario.script:
                raise scenario.document.error((), f"has the name of {first.document.source}")
    return list(found.values())


@cache
def _shipped(robot: str) -> list[Scenario]:
    return _in_folder(SHIPPED / robot)


def _check_kind(script: Script, document: Document) -> None:
    given = script.model_fields_set
    if not script.orders:
        for key in given & {"tasks", "world", "world_file", "start", "conditions"}:
            raise document.error((key,), "applies only where a step has a `task`")
        if not any(step.proves for step in script.steps):
            raise document.error(("steps",), "none has `proves`, to show that the test was real")
    elif "stage" in given:
        raise document.error(("stage",), "does not apply where a step has a `task`; use `start`")
    elif script.world and script.world_file:
        raise document.error(("world_file",), "cannot be given together with `world`")
    elif not script.steps[-1].expects:
        raise document.error(("steps",), "the last has no `expects`, to judge the task by")


def _own(word: str, robot: str, shipped: list[Scenario]) -> list[Scenario]:
    path = Path(word).expanduser()
    if not (path.exists() or path.suffix or "/" in word):
        valid = {name for each in shipped for name in ("all", each.name, *each.script.tags)}
        raise InputError(f"{word!r} is no scenario, tag or file; {choices(word, valid)}")
    scenarios = _in_folder(path) if path.is_dir() else [Scenario.from_yaml(path)]
    if fitting := [each for each in scenarios if each.script.robot == robot]:
        return fitting
    raise InputError(f"{path}: holds no scenario with `robot: {robot}`")


def _in_folder(folder: Path) -> list[Scenario]:
    files = (each for each in folder.rglob("[!.]*") if each.suffix.lower() in (".yaml", ".yml"))
    return [Scenario.from_yaml(each) for each in sorted(files)]
