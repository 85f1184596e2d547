"""Lists the public interface, a line for each name. Run it to pin what has been added."""

import ast
import importlib
import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

import typer
from pydantic import BaseModel

from clc_ros import nodes
from clc_ros.cli import app

ROOT = Path(__file__).resolve().parent.parent
NODES = Path(nodes.__file__).parent
PINNED = ROOT / "test" / "fixtures" / "surface.txt"

_PACKAGES = ("reflex", "recorder", "skills")
_FILES = {
    "drone": "reflex.envelope.Envelope",
    "arm": "reflex.arm.ArmEnvelope",
    "recorder": "recorder.settings.RecorderSettings",
    "skill_library": "core.policy.Policy",
    "router": "routing.settings.RouterSettings",
    "ratchet": "ratchet.settings.RatchetSettings",
    "world": "core.world.World",
    "tasks": "core.task_type.TaskTypes",
    "profile": "core.profile.Profile",
    "mission": "core.mission.MissionFile",
    "card": "skills.sheet.Sheet",
    "scenario": "sim.scenario.Script",
    "suite": "ratchet.suites.SuiteFile",
}
_ENDPOINTS = ("create_publisher", "create_subscription", "create_service", "ActionServer")


def lines() -> list[str]:
    keys = (line for name, model in _FILES.items() for line in _keys(f"yaml {name}", _named(model)))
    commands = _commands("clc", typer.main.get_command(app))
    return sorted({*_python(), *commands, *keys, *_messages(), *_endpoints(), *_launch()})


def _named(path: str) -> Any:
    module, _, name = path.rpartition(".")
    return getattr(importlib.import_module(f"clc_ros.{module}"), name)


def _python() -> Iterator[str]:
    """Of a class, only the members that the manual names."""
    pages = (ROOT / "docs" / f"{name}.md" for name in ("reference", "arm", "recorder"))
    named = set(re.findall(r"[`.](\w+)[`(]", "".join(page.read_text() for page in pages)))
    for package in _PACKAGES:
        for name in _named(f"{package}.__all__"):
            found = _named(f"{package}.{name}")
            members = [each for each in dir(found) if each in named]
            parts = {name: found} | {f"{name}.{each}": getattr(found, each) for each in members}
            for label, part in parts.items():
                yield f"python {package}.{label}"
                yield from (f"python {package}.{label} {each}" for each in _arguments(part))


def _arguments(function: Any) -> Iterator[str]:
    """Each with its place. A native function tells them only in its docstring."""
    try:
        names = list(inspect.signature(function).parameters)
    except (TypeError, ValueError):
        signature = (function.__doc__ or "").partition("\n")[0] if callable(function) else ""
        names = re.findall(r"[( ](\w+): ", signature)
    yield from (f"{i} {name}" for i, name in enumerate(n for n in names if n != "self"))


def _commands(words: str, command: Any) -> Iterator[str]:
    yield words
    yield from (f"{words} {flag}" for each in command.params for flag in each.opts)
    for name, each in getattr(command, "commands", {}).items():
        yield from _commands(f"{words} {name}", each)


def _keys(prefix: str, kind: Any, seen: tuple[Any, ...] = ()) -> Iterator[str]:
    if not (inspect.isclass(kind) and issubclass(kind, BaseModel)):
        for each in get_args(kind):
            yield from _keys(prefix, each, seen)
    elif kind not in seen:
        for name, field in kind.model_fields.items():
            yield (key := f"{prefix} {field.alias or name}")
            yield from _keys(key, field.annotation, (*seen, kind))


def _messages() -> Iterator[str]:
    for path in (ROOT / "interfaces").glob("*/*"):
        for part, text in enumerate(path.read_text().split("\n---")):
            fields = filter(None, (line.partition("#")[0].split() for line in text.splitlines()))
            yield from (f"ros {path.name} {part} {' '.join(each)}" for each in fields)


def _endpoints() -> Iterator[str]:
    """The topics, services and actions whose names the nodes spell out, or a default source."""
    obstacles = _named("reflex.arm.settings.Obstacles")(margin=0.0, timeout=1.0)
    yield from (f"ros {each.topic} PointCloud2" for each in obstacles.sensors.values())
    for path in NODES.glob("*.py"):
        for call in ast.walk(ast.parse(path.read_text())):
            if isinstance(call, ast.Call) and ast.unparse(call.func).endswith(_ENDPOINTS):
                for kind, name in zip(call.args, call.args[1:3], strict=False):
                    if isinstance(name, ast.Constant) and isinstance(name.value, str):
                        yield f"ros {name.value} {ast.unparse(kind).rpartition('.')[2]}"
    for path in (ROOT / "cpp_reflex" / "ros").iterdir():
        found = re.findall(r'CLC_MESSAGE_TYPE\(\w+, (\w+)\),\s*"([\w/]+)"', path.read_text())
        yield from (f"ros {name} {kind}" for kind, name in found)


def _launch() -> Iterator[str]:
    yield from (f"launch {path.name}" for path in (ROOT / "launch").glob("*.py"))
    text = (NODES / "launching.py").read_text()
    yield from (f"launch {name}:=" for name in re.findall(r'"(\w+)": \("', text))


if __name__ == "__main__":
    earlier = PINNED.read_text().splitlines() if PINNED.exists() else []
    PINNED.write_text("".join(f"{line}\n" for line in sorted({*earlier, *lines()})))
